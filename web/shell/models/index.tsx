/** Getting a model into the tab, and managing those that are stored. */

import "./models.css";
import { computed } from "@preact/signals";
import { serverReady, undecided } from "../server/state";
import { state } from "./state";

export { followModels } from "./events";
export { ModelGate } from "./ModelGate";
export { ModelMenu } from "./ModelMenu";

/** A message can be sent, and the page knows where it would go. */
export const modelReady = computed(
  () => serverReady.value || (state.value.ready !== undefined && !undecided.value),
);

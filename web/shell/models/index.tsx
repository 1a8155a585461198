/** Getting a model into the tab, and managing those that are stored. */

import "./models.css";
import { computed } from "@preact/signals";
import { state as remote } from "../server/state";
import { state } from "./state";

export { ModelGate } from "./ModelGate";
export { ModelMenu } from "./ModelMenu";

export const modelReady = computed(() => state.value.ready !== undefined || remote.value.ready === true);

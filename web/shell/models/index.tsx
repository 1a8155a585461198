/** Getting a model into the tab, and managing those that are stored. */

import "./models.css";
import { usePart } from "../cell";
import { state } from "./state";

export { ModelGate } from "./ModelGate";
export { ModelMenu } from "./ModelMenu";

export function useModelReady(): boolean {
  return usePart(state, ({ ready }) => ready !== undefined);
}

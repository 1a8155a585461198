/** Getting a model into the tab, and managing those that are stored. */

import "./models.css";
import { usePart } from "../cell";
import { useServerReady } from "../server";
import { state } from "./state";

export { ModelGate } from "./ModelGate";
export { ModelMenu } from "./ModelMenu";

export function useModelReady(): boolean {
  const onServer = useServerReady();
  return usePart(state, ({ ready }) => ready !== undefined) || onServer;
}

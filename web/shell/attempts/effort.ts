/** How hard the model is to think about the next messages. It lasts as long as the tab. */

import { signal } from "@preact/signals";
import type { ChatSend } from "../../generated/protocol";
import { keep, recall } from "../preferences";

export type Effort = NonNullable<ChatSend["data"]["effort"]>;
export const EFFORTS: Effort[] = ["quick", "normal", "harder"];

export const effort = signal(EFFORTS.find((each) => each === recall("effort", "tab")) ?? "normal");

export function chooseEffort(chosen: Effort): void {
  effort.value = chosen;
  keep("effort", chosen, "tab");
}

import type { ChatStep } from "../../generated/protocol";

/** What the transcript gives to each message that it draws. */
export interface StepProps {
  chat: string;
  step: ChatStep;
  last: boolean;
  /** Another tab is writing here. */
  readOnly: boolean;
  /** A new reply can be asked for now. */
  canAsk: boolean;
  /** The reader has scrolled up, so nothing should fold by itself. */
  away: boolean;
}

/**
 * Carries wrong numbers through the parser, which keeps no positions. Each is wrapped in noncharacters, the
 * code points that Unicode keeps for a program's own use.
 */

import type { ReplySlip } from "../../generated/protocol";

/** Captures the number as written, and the right one. */
export const SLIP = /\uFDD0([^\uFDD0-\uFDD2]*)\uFDD1([^\uFDD0-\uFDD2]*)\uFDD2/g;

/** `slips` are in order, and their places count from `offset` characters before `text`. */
export function withSlips(text: string, slips: ReplySlip[], offset: number): string {
  // A model cannot write a mark of its own.
  const clean = text.replace(/[\uFDD0-\uFDD2]/g, "\uFFFD");
  let [result, at] = ["", 0];
  for (const { index, written, right } of slips) {
    const start = index - offset;
    if (start < at || !clean.startsWith(written, start)) continue;
    result += `${clean.slice(at, start)}\uFDD0${written}\uFDD1${right}\uFDD2`;
    at = start + written.length;
  }
  return result + clean.slice(at);
}

/** The text as it was written. */
export function withoutSlips(text: string): string {
  return text.replace(/\uFDD1[^\uFDD0-\uFDD2]*\uFDD2|[\uFDD0-\uFDD2]/g, "");
}

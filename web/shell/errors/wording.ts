/**
 * Python words its errors in English, and sends the code and the values too. Each file in zh-Hans/ words one area's
 * errors in Chinese. A key is `code`, or `code.reason` where a code has several wordings; `{name}` is a value.
 */

import type { ChatFailure, WorkerError } from "../../generated/protocol";
import { language } from "../language";

const areas = import.meta.glob<Record<string, string>>("./zh-Hans/*.json", {
  eager: true,
  import: "default",
});
const chinese = new Map(Object.values(areas).flatMap(Object.entries<string>));
const PLACE = /\{(\w+)\}/g;

export function failureOf({ code, data, details, params }: WorkerError): ChatFailure {
  return { code, text: data, details, params };
}

/** Nothing in English, or where no wording fits, as for a failure that was stored without its values. */
export function translated({ code, params = {} }: Pick<ChatFailure, "code" | "params">): string | undefined {
  if (language.value === "en") return undefined;
  return [chinese.get(`${code}.${params.reason}`), chinese.get(code)]
    .find((text) => text && [...text.matchAll(PLACE)].every(([, name]) => name in params))
    ?.replace(PLACE, (_, name) => params[name].toLocaleString("en"));
}

/** Sizes, times and names as people read them. */

import type { Models } from "../../generated/protocol";
import { language } from "../language";

const UNITS = [
  ["GB", 1e9],
  ["MB", 1e6],
  ["kB", 1e3],
] as const;

export function bytes(size: number): string {
  const [unit, scale] = UNITS.find(([, scale]) => size / scale >= 0.9995) ?? ["B", 1];
  const value = size / scale;
  return `${value.toFixed(value < 9.95 && scale > 1 ? 1 : 0)} ${unit}`;
}

export function duration(seconds: number): string {
  const [unit, scale] = seconds < 90 ? ["second", 1] : seconds < 5400 ? ["minute", 60] : ["hour", 3600];
  return Math.ceil(seconds / scale).toLocaleString(language.value, { style: "unit", unit });
}

/** Nothing for a model that came from a folder. */
export function hostOf(hub: string): string | undefined {
  return URL.canParse(hub) ? new URL(hub).host : undefined;
}

export function ownerOf(model: string): string {
  return model.slice(0, Math.max(0, model.indexOf("/")));
}

/** With the owner, where the name alone would not tell it from a stored model. */
export function titleOf(model: string, library: Models | undefined): string {
  const nameOf = (each: string) => each.replace(/^.*\//, "");
  const shared = library?.stored.some(
    (other) => other.model !== model && nameOf(other.model) === nameOf(model),
  );
  return library?.catalog.find((entry) => entry.model === model)?.title ?? (shared ? model : nameOf(model));
}

/** The settings that new chats start with, and named presets. All tabs share them. */

import { computed, signal } from "@preact/signals";
import type { ChatSettings, Preset, Presets } from "../../generated/protocol";
import { keep, PREFIX, recallJson } from "../preferences";

export const NO_SETTINGS: ChatSettings = { system: "", options: {} };

const stored = (): Presets => ({ version: 1, named: [], ...recallJson<Presets>("presets") });
const all = signal(stored());
addEventListener("storage", (event) => {
  if ((event as StorageEvent).key === `${PREFIX}presets`) all.value = stored();
});

export const presets = computed(() => all.value.named);
export const defaultSettings = computed(() => all.value.default ?? NO_SETTINGS);

export function sameSettings(one: ChatSettings, other: ChatSettings): boolean {
  const plain = ({ system, options, python }: ChatSettings) =>
    JSON.stringify([
      system,
      python === true,
      Object.entries(options)
        .filter(([, value]) => value !== undefined)
        .sort(),
    ]);
  return plain(one) === plain(other);
}

/** Changes nothing, and returns false, if the browser has no room for it. */
function change(part: Partial<Presets>): boolean {
  const next = { ...all.value, ...part };
  if (!keep("presets", JSON.stringify(next))) return false;
  all.value = next;
  return true;
}

export function setDefaultSettings(settings: ChatSettings): boolean {
  return change({ default: sameSettings(settings, NO_SETTINGS) ? undefined : settings });
}

/** Takes the place of a preset of the same name. */
export function putPreset(preset: Preset): boolean {
  const named = [...presets.value.filter(({ name }) => name !== preset.name), preset];
  return change({ named: named.sort((one, other) => one.name.localeCompare(other.name)) });
}

export function removePreset(name: string): boolean {
  return change({ named: presets.value.filter((preset) => preset.name !== name) });
}

export function exportedPresets(): Presets | undefined {
  return all.value.default || presets.value.length ? all.value : undefined;
}

/** Overwrites nothing: a preset that differs from its namesake is numbered, and a default that is set here stays. */
export function importPresets(given: Presets | undefined): { presets: number; tookDefault: boolean } {
  const named = [...presets.value];
  const known = new Map(named.map((preset) => [preset.name, preset.settings]));
  for (const { name: stem, settings } of given?.named ?? []) {
    let name = stem;
    for (let number = 2; !sameSettings(known.get(name) ?? settings, settings); number++)
      name = `${stem} (${number})`;
    if (!known.has(name)) named.push({ name, settings });
    known.set(name, settings);
  }
  const added = named.length - presets.value.length;
  const tookDefault = !all.value.default && given?.default !== undefined;
  const kept = given && change({ named, default: all.value.default ?? given.default });
  return kept ? { presets: added, tookDefault } : { presets: 0, tookDefault: false };
}

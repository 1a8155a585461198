import { effect, signal } from "@preact/signals";
import { keep, recall } from "./preferences";

export type Language = "en" | "zh-Hans";

const preferred = recall("language") ?? navigator.languages.find((tag) => /^(en|zh)\b/.test(tag)) ?? "en";

export const language = signal<Language>(preferred.startsWith("zh") ? "zh-Hans" : "en");

effect(() => {
  document.documentElement.lang = language.value;
});

export function chooseLanguage(chosen: Language): void {
  language.value = chosen;
  keep("language", chosen);
}

/** A folder's texts, each a string or a function that makes one. Reading a key gives it in the current language. */
export function strings<T extends object>(english: T, chinese: NoInfer<T>): Readonly<T> {
  return new Proxy(english, {
    get: (_, key) => (language.value === "en" ? english : chinese)[key as keyof T],
  });
}

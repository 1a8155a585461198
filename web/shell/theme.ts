import { Cell } from "./cell";
import { keep, recall } from "./preferences";

export const THEMES = ["system", "light", "dark"] as const;
export type Theme = (typeof THEMES)[number];

export const theme = new Cell<Theme>(THEMES.find((each) => each === recall("theme")) ?? "system");

document.documentElement.dataset.theme = theme.value;
theme.watch((chosen) => {
  document.documentElement.dataset.theme = chosen;
  keep("theme", chosen);
});

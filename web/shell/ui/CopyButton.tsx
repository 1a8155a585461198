import { useEffect, useState } from "preact/hooks";
import { strings } from "../language";
import { Icon, IconButton } from "./Icon";

const t = strings(
  { idle: "Copy", done: "Copied", failed: "Not copied: select the text instead" },
  { idle: "复制", done: "已复制", failed: "未能复制，请手动选择文本" },
);
const ICONS = { idle: "copy", done: "check", failed: "alert" } as const;

export function CopyButton({ text, worded = false }: { text: string; worded?: boolean }) {
  const [outcome, setOutcome] = useState<keyof typeof ICONS>("idle");
  useEffect(() => {
    if (outcome === "idle") return;
    const timer = setTimeout(() => setOutcome("idle"), 2000);
    return () => clearTimeout(timer);
  }, [outcome]);

  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
      setOutcome("done");
    } catch {
      setOutcome("failed");
    }
  }

  if (!worded) return <IconButton icon={ICONS[outcome]} label={t[outcome]} onClick={copy} />;
  return (
    <button type="button" class="button quiet small" onClick={copy}>
      <Icon name={ICONS[outcome]} />
      {t[outcome]}
    </button>
  );
}

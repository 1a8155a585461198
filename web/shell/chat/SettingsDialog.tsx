import { useState } from "preact/hooks";
import type { ChatSettings } from "../../generated/protocol";
import { send } from "../connection";
import { draftOf } from "../drafts/draft";
import { strings } from "../language";
import { t as shell } from "../strings";
import { Dialog } from "../ui/Dialog";
import { t as chatText } from "./strings";

const t = strings(
  {
    system: "System prompt",
    systemHint: "DeepSeek advises against one for R1: put instructions in your question.",
    temperature: ["Temperature", "Model’s default"],
    top_p: ["Top-p", "Model’s default"],
    top_k: ["Top-k", "Model’s default"],
    seed: ["Seed", "Random"],
    max_new_tokens: ["Length, in tokens", "Until the context is full"],
    thinking_budget: ["Thinking budget, in tokens", "No limit"],
    correct: "Correct arithmetic while writing",
    correctHint: "Python replaces a wrong result with the exact one, and the model goes on from there.",
  },
  {
    system: "系统提示词",
    systemHint: "DeepSeek 建议 R1 不使用系统提示词，而把要求写在问题里。",
    temperature: ["温度", "模型默认值"],
    top_p: ["Top-p", "模型默认值"],
    top_k: ["Top-k", "模型默认值"],
    seed: ["随机种子", "随机"],
    max_new_tokens: ["长度（词元）", "直到上下文用完"],
    thinking_budget: ["思考预算（词元）", "不限"],
    correct: "生成时更正计算错误",
    correctHint: "Python 会把算错的结果换成准确值，模型再从那里继续。",
  },
);

const WHOLE = { step: 1, max: 2 ** 32 - 1 };
const NUMBERS = [
  ["temperature", { min: 0, max: 5, step: "any" }],
  ["top_p", { min: 0, max: 1, step: "any" }],
  ["top_k", { min: 0, ...WHOLE }],
  ["seed", { min: 0, ...WHOLE }],
  ["max_new_tokens", { min: 1, ...WHOLE }],
  ["thinking_budget", { min: 0, ...WHOLE }],
] as const;

interface Props {
  chat: string | null;
  settings: ChatSettings;
  onClose: () => void;
}

export function SettingsDialog({ chat, settings: given, onClose }: Props) {
  // The fields keep what is typed, whatever arrives meanwhile.
  const [{ system, options }] = useState(given);

  function save(event: SubmitEvent) {
    event.preventDefault();
    const form = new FormData(event.currentTarget as HTMLFormElement);
    const numbers = NUMBERS.map(([name]) => [name, form.get(name) ? Number(form.get(name)) : undefined]);
    const settings = {
      system: String(form.get("system")),
      options: {
        ...options,
        ...Object.fromEntries(numbers),
        correct_arithmetic: form.has("correct") || undefined,
      },
    };
    if (chat === null) draftOf(null).configure(settings);
    else send({ type: "chat_change", data: { chat, settings } });
    onClose();
  }

  return (
    <Dialog title={shell.settings} onClose={onClose}>
      <form class="stack" onSubmit={save}>
        <label class="field">
          {t.system}
          <textarea class="input" name="system" rows={3} defaultValue={system} />
          <small>{t.systemHint}</small>
        </label>
        <div class="settings-numbers">
          {NUMBERS.map(([name, limits]) => (
            <label key={name} class="field">
              {t[name][0]}
              <input
                class="input"
                type="number"
                name={name}
                placeholder={t[name][1]}
                defaultValue={options[name]?.toString()}
                {...limits}
              />
            </label>
          ))}
        </div>
        <label class="choice">
          <input type="checkbox" name="correct" defaultChecked={options.correct_arithmetic} />
          <span>
            {t.correct}
            <small>{t.correctHint}</small>
          </span>
        </label>
        <div class="row end">
          <button type="button" class="button quiet" onClick={onClose}>
            {chatText.cancel}
          </button>
          <button type="submit" class="button primary">
            {chatText.save}
          </button>
        </div>
      </form>
    </Dialog>
  );
}

import { useId } from "preact/hooks";
import type { ChatSettings } from "../../generated/protocol";
import { state as models } from "../models/state";
import { server } from "../server/state";
import { t } from "./strings";

const WHOLE = { step: 1, max: 2 ** 32 - 1 };
const LIMITS = {
  temperature: { min: 0, max: 5, step: "any" },
  top_p: { min: 0, max: 1, step: "any" },
  top_k: { min: 0, ...WHOLE },
  seed: { min: 0, ...WHOLE },
  max_new_tokens: { min: 1, ...WHOLE },
  thinking_budget: { min: 0, ...WHOLE },
};
const NUMBERS = Object.keys(LIMITS) as (keyof typeof LIMITS)[];

interface Props {
  /** What the fields start with. Give a new `key` to start them again. */
  initial: ChatSettings;
  /** What they hold now. */
  settings: ChatSettings;
  onChange: (settings: ChatSettings) => void;
}

export function SettingsFields({ initial, settings, onChange }: Props) {
  const id = useId();
  const usual = server.value ? undefined : models.value.ready?.sampling;
  const set = (option: ChatSettings["options"]) =>
    onChange({ ...settings, options: { ...settings.options, ...option } });

  function reset(name: (typeof NUMBERS)[number]) {
    Object.assign(document.getElementById(id + name) as HTMLInputElement, { value: "" }).focus();
    set({ [name]: undefined });
  }

  return (
    <>
      <div class="field">
        <label for={`${id}system`}>{t.system}</label>
        <textarea
          id={`${id}system`}
          class="input"
          rows={3}
          dir="auto"
          aria-describedby={`${id}system-hint`}
          value={settings.system}
          onInput={(event) => onChange({ ...settings, system: event.currentTarget.value })}
        />
        <small id={`${id}system-hint`}>{t.systemHint}</small>
      </div>
      <div class="settings-numbers">
        {NUMBERS.map((name) => {
          const [label, hint, empty] = t.numbers[name];
          const fallback = usual?.[name];
          return (
            <div key={name} class="field">
              <div class="settings-label">
                <label id={`${id}${name}-label`} for={id + name}>
                  {label}
                </label>
                {settings.options[name] !== undefined && (
                  <button
                    type="button"
                    class="button quiet small"
                    aria-describedby={`${id}${name}-label`}
                    onClick={() => reset(name)}
                  >
                    {fallback === undefined ? t.reset : t.resetTo(fallback)}
                  </button>
                )}
              </div>
              <input
                id={id + name}
                class="input"
                type="number"
                aria-describedby={`${id}${name}-hint`}
                placeholder={fallback === undefined ? empty : t.modelsDefault(fallback)}
                defaultValue={initial.options[name]?.toString()}
                onInput={({ currentTarget: { value } }) => set({ [name]: value ? Number(value) : undefined })}
                {...LIMITS[name]}
              />
              <small id={`${id}${name}-hint`}>{hint}</small>
            </div>
          );
        })}
      </div>
      <label class="choice">
        <input
          type="checkbox"
          checked={settings.options.correct_arithmetic === true}
          onChange={(event) => set({ correct_arithmetic: event.currentTarget.checked || undefined })}
        />
        <span>
          {t.correct}
          <small>{server.value ? t.notOnServer : t.correctHint}</small>
        </span>
      </label>
      <label class="choice">
        <input
          type="checkbox"
          checked={settings.python === true}
          onChange={(event) => onChange({ ...settings, python: event.currentTarget.checked || undefined })}
        />
        <span>
          {t.python}
          <small>{server.value ? t.notOnServer : t.pythonHint}</small>
        </span>
      </label>
    </>
  );
}

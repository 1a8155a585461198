import { useState } from "preact/hooks";
import type { ChatSettings } from "../../generated/protocol";
import { send } from "../connection";
import { draftOf } from "../drafts/draft";
import { elsewhere } from "../state";
import { t as shell } from "../strings";
import { Dialog } from "../ui/Dialog";
import {
  defaultSettings,
  NO_SETTINGS,
  presets,
  putPreset,
  removePreset,
  sameSettings,
  setDefaultSettings,
} from "./presets";
import { SettingsFields } from "./SettingsFields";
import { t } from "./strings";

export function ChatSettingsDialog({
  chat,
  settings,
  onClose,
}: {
  chat: string | null;
  settings: ChatSettings;
  onClose: () => void;
}) {
  function apply(chosen: ChatSettings) {
    if (chat !== null) send({ type: "chat_change", data: { chat, settings: chosen } });
    else draftOf(null).configure(sameSettings(chosen, defaultSettings.value) ? undefined : chosen);
  }
  return (
    <Dialog title={shell.settings} onClose={onClose}>
      <SettingsForm given={settings} applyToChat={apply} onClose={onClose} />
    </Dialog>
  );
}

export function DefaultSettingsDialog({ onClose }: { onClose: () => void }) {
  return (
    <Dialog title={t.defaults} onClose={onClose}>
      <SettingsForm given={defaultSettings.value} onClose={onClose} />
    </Dialog>
  );
}

interface FormProps {
  given: ChatSettings;
  /** Without this, the form sets the defaults. */
  applyToChat?: (settings: ChatSettings) => void;
  onClose: () => void;
}

function SettingsForm({ given, applyToChat, onClose }: FormProps) {
  // The fields keep what is typed, whatever arrives meanwhile.
  const [start, setStart] = useState({ settings: given, key: 0 });
  const [settings, setSettings] = useState(given);
  const [asDefault, setAsDefault] = useState(!applyToChat);
  const [typedName, setTypedName] = useState("");
  const [noRoom, setNoRoom] = useState(false);
  const name = typedName.trim();
  const locked = applyToChat && elsewhere.value;

  function startFrom(chosen: ChatSettings) {
    setStart({ settings: chosen, key: start.key + 1 });
    setSettings(chosen);
  }

  function save(event: SubmitEvent) {
    event.preventDefault();
    const kept = (!name || putPreset({ name, settings })) && (!asDefault || setDefaultSettings(settings));
    if (!kept) return setNoRoom(true);
    applyToChat?.(settings);
    onClose();
  }

  return (
    <form class="stack" onSubmit={save}>
      {presets.value.length > 0 && <PresetPicker settings={settings} onPick={startFrom} />}
      <SettingsFields key={start.key} initial={start.settings} settings={settings} onChange={setSettings} />
      <div class="settings-part">
        {applyToChat && (
          <label class="choice">
            <input
              type="checkbox"
              checked={asDefault}
              onChange={(event) => setAsDefault(event.currentTarget.checked)}
            />
            {t.asDefault}
          </label>
        )}
        <label class="field">
          {t.presetName}
          <input
            class="input"
            maxLength={60}
            value={typedName}
            onInput={(event) => setTypedName(event.currentTarget.value)}
          />
          <small>
            {presets.value.some((preset) => preset.name === name) ? t.replaces : t.presetNameHint}
          </small>
        </label>
      </div>
      <div class="row end settings-foot">
        {(noRoom || locked) && (
          <p class="notice warning" role="alert">
            {locked ? t.locked : t.noRoom}
          </p>
        )}
        <button type="button" class="button quiet" onClick={onClose}>
          {t.cancel}
        </button>
        <button type="submit" class="button primary" disabled={locked}>
          {t.save}
        </button>
      </div>
    </form>
  );
}

/** Shows the preset that the fields agree with, if there is one. */
function PresetPicker({
  settings,
  onPick,
}: {
  settings: ChatSettings;
  onPick: (settings: ChatSettings) => void;
}) {
  const all = [{ name: t.modelsOwn, settings: NO_SETTINGS }, ...presets.value];
  const [picked, setPicked] = useState(-1);
  const agrees = (at: number) => at in all && sameSettings(all[at].settings, settings);
  const shown = agrees(picked) ? picked : all.findIndex((_, at) => agrees(at));
  return (
    <div class="field">
      <div class="settings-label">
        <label for="preset">{t.preset}</label>
        {shown > 0 && (
          <button type="button" class="button quiet small" onClick={() => removePreset(all[shown].name)}>
            {t.removePreset}
          </button>
        )}
      </div>
      <select
        id="preset"
        class="input"
        value={shown}
        onChange={({ currentTarget: { value } }) => {
          setPicked(Number(value));
          onPick(all[Number(value)].settings);
        }}
      >
        <option value={-1} hidden>
          {t.custom}
        </option>
        {all.map(({ name }, at) => (
          <option value={at}>{name}</option>
        ))}
      </select>
    </div>
  );
}

import { useState } from "preact/hooks";
import type { ChatSettings } from "../../generated/protocol";
import { send } from "../connection";
import { draftOf } from "../drafts/draft";
import { keep, recall } from "../preferences";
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
      <SettingsForm place={`chat.${chat ?? ""}`} given={settings} applyToChat={apply} onClose={onClose} />
    </Dialog>
  );
}

export function DefaultSettingsDialog({ onClose }: { onClose: () => void }) {
  return (
    <Dialog title={t.defaults} onClose={onClose}>
      <SettingsForm place="defaults" given={defaultSettings.value} onClose={onClose} />
    </Dialog>
  );
}

interface FormProps {
  /** Where this tab keeps what is typed until Save or Cancel, so that Escape or a reload loses none of it. */
  place: string;
  given: ChatSettings;
  /** Without this, the form sets the defaults. */
  applyToChat?: (settings: ChatSettings) => void;
  onClose: () => void;
}

function SettingsForm({ place, given, applyToChat, onClose }: FormProps) {
  // The fields keep what is typed, whatever arrives meanwhile.
  const key = `unsaved-settings.${place}`;
  const [unsaved] = useState((): ChatSettings | null => JSON.parse(recall(key, "tab") ?? "null"));
  const [start, setStart] = useState({ settings: unsaved ?? given, key: 0 });
  const [settings, showSettings] = useState(unsaved ?? given);
  /** The presets that Save will remove. */
  const [removed, setRemoved] = useState<string[]>([]);
  const [asDefault, setAsDefault] = useState(!applyToChat);
  const [typedName, setTypedName] = useState("");
  const [noRoom, setNoRoom] = useState(false);
  const name = typedName.trim();
  const locked = applyToChat && elsewhere.value;

  function setSettings(typed: ChatSettings) {
    keep(key, sameSettings(typed, given) ? "" : JSON.stringify(typed), "tab");
    showSettings(typed);
  }

  function end() {
    keep(key, "", "tab");
    onClose();
  }

  function startFrom(chosen: ChatSettings) {
    setStart({ settings: chosen, key: start.key + 1 });
    setSettings(chosen);
  }

  function save(event: SubmitEvent) {
    event.preventDefault();
    const kept =
      removed.every(removePreset) &&
      (!name || putPreset({ name, settings })) &&
      (!asDefault || setDefaultSettings(settings));
    if (!kept) return setNoRoom(true);
    applyToChat?.(settings);
    end();
  }

  return (
    <form class="stack" onSubmit={save}>
      {unsaved && <p class="notice">{t.unsaved}</p>}
      {presets.value.length > 0 && (
        <PresetPicker settings={settings} removed={removed} onPick={startFrom} onRemove={setRemoved} />
      )}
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
        <button type="button" class="button quiet" onClick={end}>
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
  removed,
  onPick,
  onRemove,
}: {
  settings: ChatSettings;
  removed: string[];
  onRemove: (names: string[]) => void;
  onPick: (settings: ChatSettings) => void;
}) {
  const all = [
    { name: t.modelsOwn, settings: NO_SETTINGS },
    ...presets.value.filter(({ name }) => !removed.includes(name)),
  ];
  const [picked, setPicked] = useState(-1);
  const agrees = (at: number) => at in all && sameSettings(all[at].settings, settings);
  const shown = agrees(picked) ? picked : all.findIndex((_, at) => agrees(at));
  return (
    <div class="field">
      <div class="settings-label">
        <label for="preset">{t.preset}</label>
        {shown > 0 && (
          <button
            type="button"
            class="button quiet small"
            onClick={() => onRemove([...removed, all[shown].name])}
          >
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
      <div class="row" role="status">
        {removed.length > 0 && (
          <>
            <small>{t.willRemove(removed)}</small>
            <button type="button" class="button small" onClick={() => onRemove(removed.slice(0, -1))}>
              {shell.undo}
            </button>
          </>
        )}
      </div>
    </div>
  );
}

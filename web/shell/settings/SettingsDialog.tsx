import "./settings.css";
import { useState } from "preact/hooks";
import { chooseLanguage, type Language, language } from "../language";
import { chooseTheme, THEMES, theme } from "../theme";
import { Dialog } from "../ui/Dialog";
import { IconButton } from "../ui/Icon";
import { DefaultSettingsDialog } from "./ChatSettingsDialog";
import { t } from "./strings";

const LANGUAGES: [Language, string][] = [
  ["en", "English"],
  ["zh-Hans", "简体中文"],
];

export function SettingsButton() {
  const [open, setOpen] = useState(false);
  return (
    <>
      <IconButton icon="gear" label={t.open} onClick={() => setOpen(true)} />
      {open && <SettingsDialog onClose={() => setOpen(false)} />}
    </>
  );
}

function SettingsDialog({ onClose }: { onClose: () => void }) {
  const [inDefaults, setInDefaults] = useState(false);
  const chosen = theme.value;
  return (
    <>
      <Dialog title={t.title} onClose={onClose}>
        <div class="stack">
          <div class="appearance">
            <fieldset>
              <legend>{t.theme}</legend>
              {THEMES.map((each) => (
                <label key={each} class="choice">
                  <input
                    type="radio"
                    name="theme"
                    checked={each === chosen}
                    onChange={() => chooseTheme(each)}
                  />
                  {t.themes[each]}
                </label>
              ))}
            </fieldset>
            <fieldset>
              <legend>{t.language}</legend>
              {LANGUAGES.map(([tag, name]) => (
                <label key={tag} class="choice" lang={tag}>
                  <input
                    type="radio"
                    name="language"
                    checked={tag === language.value}
                    onChange={() => chooseLanguage(tag)}
                  />
                  {name}
                </label>
              ))}
            </fieldset>
          </div>
          <div class="settings-part">
            <p class="muted">{t.defaultsHint}</p>
            <button type="button" class="button" aria-haspopup="dialog" onClick={() => setInDefaults(true)}>
              {t.defaults}…
            </button>
          </div>
          <div class="settings-part muted">
            <a href="./licenses.txt" target="_blank" rel="noopener">
              {t.licences}
            </a>
          </div>
        </div>
      </Dialog>
      {inDefaults && <DefaultSettingsDialog onClose={() => setInDefaults(false)} />}
    </>
  );
}

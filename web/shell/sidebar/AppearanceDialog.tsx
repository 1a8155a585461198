import { chooseLanguage, type Language, language } from "../language";
import { chooseTheme, THEMES, theme } from "../theme";
import { Dialog } from "../ui/Dialog";
import { t } from "./strings";

const LANGUAGES: [Language, string][] = [
  ["en", "English"],
  ["zh-Hans", "简体中文"],
];

export function AppearanceDialog({ onClose }: { onClose: () => void }) {
  const chosen = theme.value;
  return (
    <Dialog title={t.appearance} onClose={onClose}>
      <div class="appearance">
        <fieldset>
          <legend>{t.theme}</legend>
          {THEMES.map((each) => (
            <label key={each} class="choice">
              <input type="radio" name="theme" checked={each === chosen} onChange={() => chooseTheme(each)} />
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
    </Dialog>
  );
}

import "./attempts.css";
import { chooseEffort, EFFORTS, effort } from "./effort";
import { t } from "./strings";

export function EffortChoice() {
  return (
    <fieldset class="effort" aria-label={t.effort}>
      {EFFORTS.map((each) => (
        <button
          type="button"
          aria-pressed={effort.value === each}
          title={t.hints[each]}
          onClick={() => chooseEffort(each)}
        >
          {t.efforts[each]}
        </button>
      ))}
    </fieldset>
  );
}

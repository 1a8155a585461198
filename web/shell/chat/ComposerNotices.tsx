import { computed } from "@preact/signals";
import { type Draft, draftOf } from "../drafts/draft";
import { settingsInView } from "../drafts/sending";
import { translated } from "../errors/wording";
import { FailureText } from "../FailureText";
import { modelReady } from "../models";
import { goTo } from "../navigation";
import { ServerNotice } from "../server";
import { elsewhere, missing, snapshot, usage, vanished, writing } from "../state";
import { isReading } from "./attachments";
import { t } from "./strings";

const PROBLEMS_SHOWN = 5;

const holdsFiles = computed(() => snapshot.value?.steps.some((step) => step.message.attachments) ?? false);

/** What stands above the message box: where the draft will go, what it waits for, and what is wrong with it. */
export function ComposerNotices({ draft }: { draft: Draft }) {
  const fileProblems = draft.fileProblems.value;
  const failure = draft.refusal.value ?? usage.value?.failure;
  const [unkept, lost] = [draft.unkept.value, draft.lostFiles.value];
  const problems = [
    ...fileProblems
      .slice(0, PROBLEMS_SHOWN)
      .map((each) => (typeof each === "string" ? each : (translated(each) ?? each.text))),
    fileProblems.length > PROBLEMS_SHOWN && t.moreProblems(fileProblems.length - PROBLEMS_SHOWN),
    unkept && t.unkept[unkept],
    lost.length && t.lostFiles(lost),
  ].filter(Boolean);
  const waitsFor = isReading(draft)
    ? t.waitsForFiles
    : modelReady.value
      ? writing.value && t.waitsForReply
      : t.waitsForModel;
  return (
    <div class="composer-notices">
      <ServerNotice
        files={draft.attachments.value.length > 0 || holdsFiles.value}
        correcting={settingsInView.value?.options.correct_arithmetic === true}
      />
      <div role="status">
        {elsewhere.value && <p class="notice">{t.elsewhere}</p>}
        {draft.queued.value && waitsFor && <p class="notice">{waitsFor}</p>}
        {missing.value && (vanished.value || !draft.blank.value) && (
          <div class="notice warning row">
            {vanished.value && <p>{t.vanished}</p>}
            {!draft.blank.value && (
              <button type="button" class="button small" onClick={() => moveToNewChat(draft)}>
                {t.moveDraft}
              </button>
            )}
          </div>
        )}
      </div>
      {(failure || problems.length > 0) && (
        <div class="notice warning" role="alert">
          {failure && <FailureText failure={failure} />}
          {problems.map((problem) => (
            <p key={problem}>{problem}</p>
          ))}
        </div>
      )}
    </div>
  );
}

function moveToNewChat(draft: Draft): void {
  const [moved, there] = [draft.message, draftOf(null).message];
  draftOf(null).change({
    text: [there.text, moved.text].filter(Boolean).join("\n"),
    attachments: [...there.attachments, ...moved.attachments],
  });
  draft.change({ text: "", attachments: [] });
  goTo(null);
}

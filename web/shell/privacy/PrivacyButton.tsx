import { useState } from "preact/hooks";
import { strings } from "../language";
import { Icon } from "../ui/Icon";
import { forbidden } from "./state";

const t = strings(
  { privacy: "Privacy", off: "The network is switched off" },
  { privacy: "隐私", off: "网络已关闭" },
);

/** Its dialog loads on demand. */
export function PrivacyButton() {
  const [shown, setShown] = useState<typeof import("./PrivacyDialog") | null>(null);
  return (
    <>
      <button
        type="button"
        class={forbidden.value ? "icon-button lit" : "icon-button"}
        aria-label={t.privacy}
        aria-description={forbidden.value ? t.off : undefined}
        aria-haspopup="dialog"
        title={forbidden.value ? t.off : t.privacy}
        onClick={() => import("./PrivacyDialog").then(setShown, console.error)}
      >
        <Icon name={forbidden.value ? "shielded" : "shield"} />
      </button>
      {shown && <shown.PrivacyDialog title={t.privacy} onClose={() => setShown(null)} />}
    </>
  );
}

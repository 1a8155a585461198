import { useEffect, useId, useState } from "preact/hooks";
import { failureOf } from "../errors/wording";
import { FailureText } from "../FailureText";
import { Dialog } from "../ui/Dialog";
import type { Server } from "./saved";
import { showDialog, state, use } from "./state";
import { t } from "./texts";

const OWN = new URL("v1", location.href).href;
const PLAIN = { class: "input", autocapitalize: "off", autocomplete: "off", spellcheck: false } as const;

/** Whether `tabthink serve` serves this page. It asks only the page's own origin. */
async function servedWithApi(): Promise<boolean> {
  const response = await fetch(`${OWN}/models`).catch(() => undefined);
  return Boolean(
    response && response.status !== 404 && response.headers.get("content-type")?.includes("json"),
  );
}

export function ServerDialog() {
  const { server, trying, models, error } = state.value;
  const [form, setForm] = useState<Server>({ url: "", model: "", key: "", keepsKey: false, ...server });
  const modelId = useId();
  const edit = (part: Partial<Server>) => setForm((before) => ({ ...before, ...part }));
  useEffect(() => {
    if (!server) servedWithApi().then((yes) => yes && setForm((now) => ({ ...now, url: now.url || OWN })));
  }, []);
  const move = (url: string) => {
    showDialog(true);
    // The key and the model of the server in use are not for another.
    edit({
      url,
      ...(form.key === server?.key && { key: "" }),
      model: models || form.model === server?.model ? "" : form.model,
    });
  };
  const submit = (event: Event) => {
    event.preventDefault();
    use({ ...form, key: form.key.trim(), locked: undefined });
  };
  return (
    <Dialog title={t.title} onClose={() => showDialog(false)}>
      <form class="server-form" onSubmit={submit}>
        <p class="notice warning">{t.warning}</p>
        <label class="field">
          {t.address}
          <input
            {...PLAIN}
            required
            autofocus
            inputmode="url"
            placeholder="http://127.0.0.1:8000/v1"
            value={form.url}
            onInput={(event) => move(event.currentTarget.value)}
          />
          <small>
            {form.url === OWN ? t.thisServer : t.addressHint}{" "}
            {form.url !== OWN && <code>tabthink serve --allow-origin {location.origin}</code>}
          </small>
        </label>
        <label class="field">
          {t.key}
          <input
            {...PLAIN}
            type="password"
            value={form.key}
            onInput={(event) => edit({ key: event.currentTarget.value })}
          />
          <small>{t.optional}</small>
        </label>
        {form.key && (
          <label class="choice">
            <input
              type="checkbox"
              checked={form.keepsKey}
              onChange={(event) => edit({ keepsKey: event.currentTarget.checked })}
            />
            <span>
              {t.keepKey}
              <small>{t.keepKeyHint}</small>
            </span>
          </label>
        )}
        <label class="field" for={modelId}>
          {t.model}
          {models ? (
            <select
              id={modelId}
              class="input"
              required
              value={form.model}
              onChange={(event) => edit({ model: event.currentTarget.value })}
            >
              <option value="" />
              {models.map((model) => (
                <option key={model}>{model}</option>
              ))}
            </select>
          ) : (
            <input
              {...PLAIN}
              id={modelId}
              value={form.model}
              onInput={(event) => edit({ model: event.currentTarget.value })}
            />
          )}
          <small role="status">{models ? t.pick : t.modelHint}</small>
        </label>
        {error && (
          <div class="notice danger" role="alert">
            <FailureText failure={failureOf(error)} />
          </div>
        )}
        <div class="row end">
          <span class="muted" role="status">
            {trying && t.connecting}
          </span>
          <button type="submit" class="button primary">
            {t.use}
          </button>
        </div>
      </form>
    </Dialog>
  );
}

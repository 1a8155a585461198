import { signal } from "@preact/signals";
import { useEffect, useId } from "preact/hooks";
import { failureOf } from "../errors/wording";
import { FailureText } from "../FailureText";
import { Dialog } from "../ui/Dialog";
import { Waiting } from "../Waiting";
import { type Server, saved } from "./saved";
import { server as chosen, dialog, isThisComputer, showDialog, use } from "./state";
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

/** What was typed over the details of a known server, or of none. It outlives the dialog. */
const typed = signal<{ over?: string; form: Server } | null>(null);

// A key must not be left in the form after its server is.
chosen.subscribe(() => {
  typed.value = null;
});

export function ServerDialog() {
  const { trying, models, error } = dialog.value ?? {};
  const server = chosen.value ?? saved() ?? saved("server-aside");
  const current = (): Server =>
    typed.value && typed.value.over === server?.url
      ? typed.value.form
      : { url: "", model: "", key: "", keepsKey: false, ...server };
  const form = current();
  const modelId = useId();
  const edit = (part: Partial<Server>) => {
    typed.value = { over: server?.url, form: { ...current(), ...part } };
  };
  useEffect(() => {
    if (!form.url) void servedWithApi().then((yes) => yes && !current().url && edit({ url: OWN }));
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
    void use({ ...form, key: form.key.trim(), locked: undefined });
  };
  return (
    <Dialog title={t.title} onClose={() => showDialog(false)}>
      <form class="server-form" onSubmit={submit}>
        {isThisComputer(form.url) ? (
          <p class="notice">{t.staysHere}</p>
        ) : (
          <p class="notice warning">{t.warning}</p>
        )}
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
        {trying && <Waiting what={t.takesOver} />}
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

import "./privacy.css";
import { useEffect, useRef, useState } from "preact/hooks";
import { type Contact, contacts, listen, setForbidden } from "../../network/ledger";
import { exportChats } from "../actions";
import { sweep } from "../drafts/holding";
import { language } from "../language";
import { bytes } from "../models/words";
import { Dialog } from "../ui/Dialog";
import { eraseEverything, forbidden } from "./state";
import { type Kind, type Sizes, sizes } from "./stored";
import { t } from "./strings";

export function PrivacyDialog({ title, onClose }: { title: string; onClose: () => void }) {
  return (
    <Dialog title={title} onClose={onClose}>
      <div class="privacy">
        <Switch />
        <Hosts />
        <Stored />
      </div>
    </Dialog>
  );
}

function Switch() {
  const [wanted, setWanted] = useState<boolean>();
  const [failed, setFailed] = useState(false);

  async function turn(value: boolean) {
    setWanted(value);
    try {
      await setForbidden(value);
      forbidden.value = value;
      setFailed(false);
    } catch {
      setFailed(true);
    }
    setWanted(undefined);
  }

  return (
    <section>
      <label class="choice">
        <input
          type="checkbox"
          role="switch"
          checked={wanted ?? forbidden.value}
          aria-checked={wanted ?? forbidden.value}
          onChange={(event) => turn(event.currentTarget.checked)}
        />
        <span>
          {t.forbid}
          <small>{t.forbidHint(location.host)}</small>
        </span>
      </label>
      {failed && (
        <p class="notice danger" role="alert">
          {t.unswitched}
        </p>
      )}
    </section>
  );
}

const when = (time: number) =>
  new Date(time).toLocaleString(language.value, { dateStyle: "medium", timeStyle: "short" });

function Hosts() {
  const [list, setList] = useState<Contact[] | "unreadable">();
  useEffect(() => {
    const read = () => contacts().then(setList, () => setList("unreadable"));
    void read();
    return listen(read);
  }, []);
  const newestFirst = Array.isArray(list) ? list.toSorted((one, other) => other.last - one.last) : [];
  const since = Math.min(...newestFirst.map(({ first }) => first));
  return (
    <section aria-label={t.hosts}>
      <h3>{t.hosts}</h3>
      <ul>
        {[...Map.groupBy(newestFirst, ({ host }) => host)].map(([host, uses]) => (
          <li key={host}>
            <strong>{host}</strong>
            {uses.map(({ purpose, count, first, last, request }) => (
              <div key={purpose} title={request}>
                <span>
                  {t.purposes[purpose]} {purpose === "other" && <code>{request}</code>}
                </span>
                <small>
                  {(purpose === "site" ? t.visits : t.requests)(count)} ·{" "}
                  {[...new Set([when(first), when(last)])].join(" – ")}
                </small>
              </div>
            ))}
          </li>
        ))}
      </ul>
      <small>
        {list === "unreadable" ? t.unreadable : newestFirst.length > 0 && t.recorded(when(since))}
      </small>
    </section>
  );
}

const ALWAYS_LISTED: Kind[] = ["chats", "documents", "models", "settings"];

function Stored() {
  const [found, setFound] = useState<Sizes | "unreadable">();
  const [asking, setAsking] = useState(false);
  const buttons = useRef<HTMLDivElement>(null);
  useEffect(() => void (asking && buttons.current?.scrollIntoView()), [asking]);
  useEffect(() => {
    sweep()
      .then(sizes)
      .then(setFound, () => setFound("unreadable"));
  }, []);
  const known = typeof found === "object" ? found : undefined;
  const kinds = (Object.keys(t.kinds) as Kind[]).filter(
    (kind) => ALWAYS_LISTED.includes(kind) || known?.[kind],
  );
  const total = Object.values(known ?? {}).reduce((sum, each) => sum + each.bytes, 0);
  return (
    <section aria-label={t.stored}>
      <h3>{t.stored}</h3>
      <dl aria-busy={!found}>
        {kinds.map((kind) => (
          <div key={kind}>
            <dt>
              {t.kinds[kind]}
              {known?.[kind]?.count ? ` (${known[kind].count.toLocaleString("en")})` : ""}
            </dt>
            <dd>{known ? bytes(known[kind]?.bytes ?? 0) : "…"}</dd>
          </div>
        ))}
        <div>
          <dt>{t.total}</dt>
          <dd>{known ? bytes(total) : "…"}</dd>
        </div>
      </dl>
      {found === "unreadable" && <small>{t.unreadable}</small>}
      {asking && (
        <p class="notice warning" role="alert">
          {t.sure}
        </p>
      )}
      <div ref={buttons} class="row">
        <button type="button" class="button" onClick={() => setAsking(!asking)}>
          {asking ? t.keep : t.erase}
        </button>
        {asking && (
          <>
            <button type="button" class="button" onClick={() => exportChats("json")}>
              {t.exportFirst}
            </button>
            <button type="button" class="button danger" onClick={eraseEverything}>
              {t.eraseNow}
            </button>
          </>
        )}
      </div>
    </section>
  );
}

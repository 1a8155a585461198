import { useState } from "preact/hooks";
import { Icon } from "../ui/Icon";
import { download, sizeOf, source } from "./packages";
import { t } from "./strings";

/** Offers a package that the code lacked. The first click asks its size, and the second downloads it. */
export function Offer({ name, onStored }: { name: string; onStored: () => void }) {
  const [size, setSize] = useState<number | null>(null);
  const [state, setState] = useState<"idle" | "busy" | "failed" | "forbidden">("idle");

  async function next() {
    if (state === "busy") return;
    setState("busy");
    try {
      if (size === null) setSize(await sizeOf(name));
      else await download(name).then(onStored);
      setState("idle");
    } catch (error) {
      setState((error as Error).name === "NetworkOff" ? "forbidden" : "failed");
    }
  }

  return (
    <>
      {state === "failed" && <span role="alert">{t.unfetched(name, source.host)}</span>}
      {state === "forbidden" && <span role="alert">{t.forbidden(source.host)}</span>}
      <button type="button" class="button small" aria-busy={state === "busy"} onClick={next}>
        {state === "busy" ? <span class="pulse" /> : <Icon name="download" />}
        {size === null ? t.look(name, source.host) : t.get(name, (size / 1e6).toFixed(1), source.host)}
      </button>
    </>
  );
}

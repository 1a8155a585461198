import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { ChatEntry } from "../../generated/protocol";
import { deleteChat, exportChats, renameChat } from "../actions";
import { send } from "../connection";
import { language } from "../language";
import { linkTo } from "../navigation";
import { cancels, submits } from "../ui/keys";
import { Menu, type MenuItem } from "../ui/Menu";
import { t } from "./strings";

interface Props {
  entry: ChatEntry;
  current: boolean;
  activity: "running" | "queued" | null;
  onPick: () => void;
}

export function ChatRow({ entry: { id: chat, title, excerpt }, current, activity, onPick }: Props) {
  const [renaming, setRenaming] = useState(false);
  const row = useRef<HTMLLIElement>(null);
  const pick = useRef(onPick);
  pick.current = onPick;

  function remove() {
    const byKeyboard = row.current?.querySelector(":focus-visible") != null;
    // The row is about to go, and would take the keyboard's place with it.
    const neighbour = row.current?.nextElementSibling ?? row.current?.previousElementSibling;
    (neighbour?.querySelector("a") ?? document.querySelector<HTMLElement>(".new-chat"))?.focus();
    void deleteChat(chat, byKeyboard);
  }

  /** The box stays, with what was typed, until the title has been taken. */
  async function endRenaming(name: string | null, signal: AbortSignal) {
    if (name !== null && name !== title) await renameChat(chat, name, signal);
    if (signal.aborted) return;
    setRenaming(false);
    if (row.current?.querySelector("input:focus")) row.current.querySelector("a")?.focus();
  }

  // The list is drawn again whenever a reply starts or ends; most rows have nothing new.
  return useMemo(() => {
    const items: MenuItem[] = [
      { icon: "edit", label: t.rename, act: () => setRenaming(true) },
      { icon: "download", label: t.exportMarkdown, act: () => exportChats("markdown", chat) },
      { icon: "download", label: t.exportJson, act: () => exportChats("json", chat) },
      { icon: "download", label: t.exportNotebook, act: () => exportChats("notebook", chat) },
      { icon: "trash", label: t.delete, act: remove },
    ];
    if (activity)
      items.unshift({
        icon: "close",
        label: t.cancelReply,
        act: () => send({ type: "chat_stop", data: { chat } }),
      });
    return (
      <li ref={row} class={current ? "chat-row current" : "chat-row"}>
        <a href={linkTo(chat)} aria-current={current ? "page" : undefined} onClick={() => pick.current()}>
          <span id={`title-${chat}`} class="title">
            {title}
          </span>
          {activity && <span class="badge">{t[activity]}</span>}
          {excerpt && <small>{excerpt}</small>}
        </a>
        <Menu icon="more" label={t.actions} describedBy={`title-${chat}`} items={items} />
        {renaming && <TitleBox title={title} onEnd={endRenaming} />}
      </li>
    );
  }, [chat, title, excerpt, current, activity, renaming, language.value]);
}

function TitleBox({
  title,
  onEnd,
}: {
  title: string;
  /** `signal` is aborted if the user types on, or ends the renaming in another way. */
  onEnd: (title: string | null, signal: AbortSignal) => void;
}) {
  const box = useRef<HTMLInputElement>(null);
  const ending = useRef<AbortController | null>(null);
  useLayoutEffect(() => {
    box.current?.focus();
    box.current?.select();
  }, []);

  function goOn() {
    ending.current?.abort();
    ending.current = null;
  }

  function end(name: string | null) {
    if (name === null) goOn();
    if (ending.current) return;
    ending.current = new AbortController();
    onEnd(name, ending.current.signal);
  }

  return (
    <input
      ref={box}
      class="input"
      aria-label={t.title}
      defaultValue={title}
      onInput={goOn}
      onBlur={(event) => end(event.currentTarget.value)}
      onKeyDown={(event) => {
        if (!submits(event) && !cancels(event)) return;
        event.preventDefault();
        end(cancels(event) ? null : event.currentTarget.value);
      }}
    />
  );
}

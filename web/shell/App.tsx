import { signal } from "@preact/signals";
import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import { ChatPane } from "./chat/ChatPane";
import { focusComposer } from "./chat/focus";
import { Header } from "./Header";
import { language } from "./language";
import { Toasts, UnsavedNotice } from "./Notices";
import { goTo } from "./navigation";
import { keep, recall } from "./preferences";
import { Sidebar } from "./sidebar/Sidebar";
import { chatInView } from "./state";
import { t } from "./strings";

const narrowQuery = matchMedia("(max-width: 52rem)");
const narrowScreen = signal(narrowQuery.matches);
narrowQuery.addEventListener("change", ({ matches }) => {
  narrowScreen.value = matches;
});

export function App() {
  const spoken = language.value;
  const narrow = narrowScreen.value;
  const chat = chatInView.value;
  // On a narrow screen the sidebar is a drawer over the chat.
  const [drawn, setDrawn] = useState(false);
  const [docked, setDocked] = useState(recall("sidebar") !== "hidden");
  const [focusNext, setFocusNext] = useState<{ selector: string } | null>(null);
  const shown = narrow ? drawn : docked;

  function showSidebar(show: boolean, selector = show ? ".sidebar .icon-button" : ".header button") {
    (narrow ? setDrawn : setDocked)(show);
    if (!narrow) keep("sidebar", show ? "" : "hidden");
    setFocusNext({ selector });
  }

  function newChat() {
    goTo(null);
    setDrawn(false);
    setFocusNext({ selector: ".composer textarea" });
  }

  useLayoutEffect(() => {
    if (focusNext) document.querySelector<HTMLElement>(focusNext.selector)?.focus();
  }, [focusNext]);
  useLayoutEffect(() => setDrawn(false), [chat]);
  useEffect(() => {
    function onKeyDown(event: KeyboardEvent) {
      if (event.defaultPrevented || document.querySelector("dialog[open]")) return;
      const command =
        (event.ctrlKey || event.metaKey) && `${event.shiftKey ? "shift+" : ""}${event.key.toLowerCase()}`;
      if (command === "k") showSidebar(true, ".sidebar [type=search]");
      else if (command === "shift+o") newChat();
      else if (event.key === "Escape" && narrow && drawn) showSidebar(false);
      else return;
      event.preventDefault();
    }
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, [narrow, drawn]);

  return (
    <div class={narrow ? "frame narrow" : "frame"}>
      <div class="sidebar" hidden={!shown}>
        <Sidebar
          skip={
            !narrow && (
              <button type="button" class="button skip" onClick={focusComposer}>
                {t.skip}
              </button>
            )
          }
          onHide={() => showSidebar(false)}
          onNewChat={newChat}
          onPick={() => narrow && showSidebar(false)}
        />
      </div>
      {narrow && drawn && <div class="scrim" aria-hidden="true" onClick={() => showSidebar(false)} />}
      <main inert={narrow && drawn}>
        <Header sidebarShown={shown} onShowSidebar={() => showSidebar(true)} onNewChat={newChat} />
        <UnsavedNotice />
        <ChatPane key={spoken} />
      </main>
      <Toasts />
    </div>
  );
}

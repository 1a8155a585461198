import { useEffect, useState } from "preact/hooks";
import { usePart } from "./cell";
import { SettingsDialog } from "./chat/SettingsDialog";
import { ModelMenu } from "./models";
import { state } from "./state";
import { t } from "./strings";
import { IconButton } from "./ui/Icon";

interface Props {
  sidebarShown: boolean;
  onShowSidebar: () => void;
  onNewChat: () => void;
}

export function Header({ sidebarShown, onShowSidebar, onNewChat }: Props) {
  const chat = usePart(state, (now) => now.chat);
  const head = usePart(state, (now) => now.snapshot?.head);
  const elsewhere = usePart(state, (now) => now.snapshot?.elsewhere === true);
  const newSettings = usePart(state, (now) => now.newSettings);
  const [configuring, setConfiguring] = useState(false);
  const settings = chat === null ? newSettings : head?.settings;
  useEffect(() => {
    document.title = head ? `${head.title} · Tabthink` : "Tabthink";
  }, [head?.title]);
  return (
    <header class="header">
      {!sidebarShown && (
        <>
          <IconButton icon="menu" label={t.showSidebar} onClick={onShowSidebar} />
          <IconButton icon="plus" label={t.newChat} onClick={onNewChat} />
        </>
      )}
      <div class="header-title">{chat !== null && <h1>{head?.title ?? "Tabthink"}</h1>}</div>
      <ModelMenu />
      <IconButton
        icon="settings"
        label={t.settings}
        disabled={!settings || elsewhere}
        onClick={() => setConfiguring(true)}
      />
      {configuring && settings && (
        <SettingsDialog key={chat} chat={chat} settings={settings} onClose={() => setConfiguring(false)} />
      )}
    </header>
  );
}

import { useEffect, useState } from "preact/hooks";
import { settingsInView } from "./drafts/sending";
import { ModelMenu } from "./models";
import { PrivacyButton } from "./privacy/PrivacyButton";
import { ChatSettingsDialog } from "./settings/ChatSettingsDialog";
import { chatInView, elsewhere, head } from "./state";
import { t } from "./strings";
import { IconButton } from "./ui/Icon";

interface Props {
  sidebarShown: boolean;
  onShowSidebar: () => void;
  onNewChat: () => void;
}

export function Header({ sidebarShown, onShowSidebar, onNewChat }: Props) {
  const chat = chatInView.value;
  const title = head.value?.title;
  const [configuring, setConfiguring] = useState(false);
  const settings = settingsInView.value;
  useEffect(() => {
    document.title = title ? `${title} · Tabthink` : "Tabthink";
  }, [title]);
  return (
    <header class="header">
      {!sidebarShown && (
        <>
          <IconButton icon="menu" label={t.showSidebar} onClick={onShowSidebar} />
          <IconButton icon="plus" label={t.newChat} onClick={onNewChat} />
        </>
      )}
      <div class="header-title">{chat !== null && <h1>{title ?? "Tabthink"}</h1>}</div>
      <ModelMenu />
      <PrivacyButton />
      <IconButton
        icon="settings"
        label={t.settings}
        disabled={!settings || elsewhere.value}
        onClick={() => setConfiguring(true)}
      />
      {configuring && settings && (
        <ChatSettingsDialog
          key={chat}
          chat={chat}
          settings={settings}
          onClose={() => setConfiguring(false)}
        />
      )}
    </header>
  );
}

import "./sidebar.css";
import type { ComponentChildren } from "preact";
import { exportChats, importChats } from "../actions";
import { send } from "../connection";
import { query, search } from "../navigation";
import { SettingsButton } from "../settings/SettingsDialog";
import { t as shared } from "../strings";
import { Icon, IconButton } from "../ui/Icon";
import { Menu } from "../ui/Menu";
import { ChatList } from "./ChatList";
import { t } from "./strings";

interface Props {
  /** The first stop for a keyboard. */
  skip: ComponentChildren;
  onHide: () => void;
  onNewChat: () => void;
  onPick: () => void;
}

export function Sidebar({ skip, onHide, onNewChat, onPick }: Props) {
  return (
    <nav aria-label={t.chats}>
      {skip}
      <div class="sidebar-head">
        <span class="wordmark">Tabthink</span>
        <IconButton icon="menu" label={t.hide} onClick={onHide} />
      </div>
      <button type="button" class="button new-chat" onClick={onNewChat}>
        <Icon name="plus" />
        {shared.newChat}
      </button>
      <div class="search">
        <Icon name="search" />
        <input
          type="search"
          aria-label={t.search}
          placeholder={t.search}
          onFocus={() => send({ type: "chat_prepare_search" })}
          value={query.value}
          onInput={(event) => search(event.currentTarget.value)}
        />
      </div>
      <ChatList onPick={onPick} />
      <div class="sidebar-foot">
        <label class="button quiet small">
          <Icon name="upload" />
          {t.import}
          <input
            type="file"
            class="visually-hidden"
            accept=".json,.jsonl,.zip"
            onChange={({ currentTarget }) => {
              for (const file of currentTarget.files ?? []) importChats(file);
              currentTarget.value = "";
            }}
          />
        </label>
        <Menu
          icon="download"
          label={t.exportAll}
          items={[
            { icon: "file", label: t.exportJson, act: () => exportChats("json") },
            { icon: "file", label: t.exportMarkdown, act: () => exportChats("markdown") },
          ]}
        />
        <SettingsButton />
      </div>
    </nav>
  );
}

import { strings } from "./language";

export const t = strings(
  {
    newChat: "New chat",
    showSidebar: "Show the sidebar",
    skip: "Skip to writing",
    settings: "Chat settings",
    dismiss: "Dismiss",
    details: "Details",
    deleted: (title: string) => `Removed “${title}”`,
    undo: "Undo",
    importing: "Importing…",
    imported: (added: number, known: number) =>
      `Imported ${added.toLocaleString("en")} ${added === 1 ? "chat" : "chats"}.${known ? ` ${known.toLocaleString("en")} already here.` : ""}`,
    notImported: "Nothing was imported.",
    unsaved: "Not saved. The text is safe only while this tab is open.",
    saveAgain: "Try saving again",
    exportIt: (title: string) => `Export “${title}”`,
  },
  {
    newChat: "新对话",
    showSidebar: "显示侧边栏",
    skip: "跳到输入框",
    settings: "对话设置",
    dismiss: "关闭提示",
    details: "详细信息",
    deleted: (title) => `已删除“${title}”`,
    undo: "撤销",
    importing: "正在导入…",
    imported: (added, known) => `已导入 ${added} 个对话。${known ? `另有 ${known} 个已存在。` : ""}`,
    notImported: "没有导入任何内容。",
    unsaved: "未能保存。关闭此标签页后，这些文字将会丢失。",
    saveAgain: "重试保存",
    exportIt: (title) => `导出“${title}”`,
  },
);

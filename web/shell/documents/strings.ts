import type { Citation } from "../../generated/protocol";
import { strings } from "../language";

export const t = strings(
  {
    tooMany: (limit: number) => `One message takes at most ${limit} files.`,
    faults: (name: string) => ({
      unstarted: `What reads ${name} could not be loaded. If you are offline, connect once and try again.`,
      unread: `${name} could not be read. It may have been moved, or need more memory than there is.`,
      unstored: `${name} could not be stored. The browser's storage may be full.`,
    }),
    given: "Given to the model:",
    place: ({ name, page, sheet }: Citation) =>
      page ? `${name}, page ${page}` : sheet ? `${name}, sheet ${sheet}` : name,
    whole: (name: string) => `${name}, whole`,
    profiled: (name: string) => `${name}, as a profile`,
    summarised: (name: string) => `${name}, read in parts`,
    readingParts: (done: number, total: number) => `Read ${done} of ${total} parts…`,
    missing: (name: string) => `${name} is not stored in this browser. Attach it again.`,
    stages: { downloading: "loading text recognition", recognising: "recognising text" },
    library: "Add a folder or a stored file",
    folder: "Choose a folder",
    folderInput: "Folder of documents",
    again: "Or use a file again. Each stays in this browser until its last chat is deleted.",
    none: "Files that you attach will be listed here, to use again in other chats.",
  },
  {
    tooMany: (limit) => `每条消息最多添加 ${limit} 个文件。`,
    faults: (name) => ({
      unstarted: `无法载入读取 ${name} 所需的组件。如果当前离线，请联网一次后重试。`,
      unread: `无法读取 ${name}。文件可能已被移动，或所需内存过多。`,
      unstored: `无法保存 ${name}。浏览器的存储空间可能已满。`,
    }),
    given: "提供给模型的内容：",
    place: ({ name, page, sheet }) =>
      page ? `${name}，第 ${page} 页` : sheet ? `${name}，工作表 ${sheet}` : name,
    whole: (name) => `${name}，全文`,
    profiled: (name) => `${name}，概况`,
    summarised: (name) => `${name}，分段通读`,
    readingParts: (done, total) => `已读 ${done} 段，共 ${total} 段…`,
    missing: (name) => `此浏览器中没有保存 ${name}。请重新添加。`,
    stages: { downloading: "正在载入文字识别", recognising: "正在识别文字" },
    library: "添加文件夹或已保存的文件",
    folder: "选择文件夹",
    folderInput: "文档文件夹",
    again: "也可以再次使用以下文件。每个文件都保存在此浏览器中，直到用到它的最后一个对话被删除。",
    none: "你添加的文件会列在这里，可在其他对话中再次使用。",
  },
);

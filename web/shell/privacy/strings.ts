import type { Purpose } from "../../network/ledger";
import { strings } from "../language";
import type { Kind } from "./stored";

const counted = (count: number, noun: string) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export const t = strings(
  {
    forbid: "Forbid the network",
    forbidHint: (host: string) =>
      `The page and all its workers, in every tab, can then reach only this site, ${host}. Stored models go on working. Downloads, other servers and links do not.`,
    unswitched: "The switch has not moved, because the browser could not store it.",
    hosts: "Hosts contacted",
    purposes: {
      site: "To get Tabthink’s own files, and to look for a new version",
      model: "To look up or download a model",
      server: "As your server: it was asked for its models, or sent chats to reply to",
      package: "To download a Python package for Run",
      link: "You opened a link",
      other: "For",
    } as Record<Purpose, string>,
    requests: (count: number) => counted(count, "request"),
    visits: (count: number) => counted(count, "visit"),
    recorded: (since: string) => `Noted from the requests themselves, since ${since}.`,
    stored: "Stored on this device",
    kinds: {
      chats: "Chats",
      documents: "Attached files",
      models: "Models",
      settings: "Drafts, presets and settings",
      site: "The site, for offline use",
      packages: "Python packages",
      hosts: "The list of hosts",
      other: "Other",
    } as Record<Kind, string>,
    total: "In all",
    unreadable: "The browser does not let this page read its storage.",
    erase: "Erase everything…",
    sure: "All of this goes for good, and Tabthink closes in every tab. To open it again you need a connection.",
    keep: "Keep it",
    exportFirst: "Export the chats first",
    eraseNow: "Erase everything",
    erasure: {
      erasing: "Erasing…",
      erased: "Everything that Tabthink stored in this browser has been erased.",
      stuck: "Some of it could not be erased. Close Tabthink’s other tabs, and try again.",
      elsewhere: "Tabthink was closed here, so that what it stored could be erased.",
    },
    staysForbidden: "The network stays forbidden.",
    again: "Try again",
    open: "Open Tabthink",
  },
  {
    forbid: "禁止联网",
    forbidHint: (host) =>
      `开启后，所有标签页中的页面及其后台线程都只能访问本站 ${host}。已保存的模型照常可用；下载、其他服务器和链接则不可用。`,
    unswitched: "浏览器无法保存此设置，因此开关没有变化。",
    hosts: "连接过的主机",
    purposes: {
      site: "获取 Tabthink 自身的文件，并检查新版本",
      model: "查找或下载模型",
      server: "作为你的服务器：查询其模型，或发送对话请它回复",
      package: "下载运行代码所需的 Python 包",
      link: "你打开了链接",
      other: "请求",
    },
    requests: (count) => `${count} 次请求`,
    visits: (count) => `${count} 次访问`,
    recorded: (since) => `根据实际请求记录，自 ${since} 起。`,
    stored: "保存在本设备上的内容",
    kinds: {
      chats: "对话",
      documents: "附件",
      models: "模型",
      settings: "草稿、预设和设置",
      site: "供离线使用的网站文件",
      packages: "Python 包",
      hosts: "主机列表",
      other: "其他",
    },
    total: "合计",
    unreadable: "浏览器不允许此页面读取其存储。",
    erase: "清除全部…",
    sure: "以上内容将被永久删除，所有标签页中的 Tabthink 都会关闭。再次打开需要联网。",
    keep: "保留",
    exportFirst: "先导出对话",
    eraseNow: "清除全部",
    erasure: {
      erasing: "正在清除…",
      erased: "Tabthink 保存在此浏览器中的内容已全部清除。",
      stuck: "有些内容未能清除。请关闭 Tabthink 的其他标签页后重试。",
      elsewhere: "为了清除所保存的内容，此处的 Tabthink 已关闭。",
    },
    staysForbidden: "联网仍处于禁止状态。",
    again: "重试",
    open: "打开 Tabthink",
  },
);

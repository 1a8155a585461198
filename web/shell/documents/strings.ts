import type { Citation } from "../../generated/protocol";
import { strings } from "../language";

/** 1, 2, 3, 7 as "1–3, 7". */
const runs = (pages: number[]) =>
  pages
    .flatMap((page, at) => {
      const [continues, goesOn] = [pages[at - 1] === page - 1, pages[at + 1] === page + 1];
      return continues && goesOn ? [] : continues ? `–${page}` : `${at ? ", " : ""}${page}`;
    })
    .join("");
const files = (count: number) => (count === 1 ? "1 file" : `${count} files`);

export const t = strings(
  {
    tooMany: (limit: number) => `One message takes at most ${limit} files.`,
    faults: (name: string) => ({
      unstarted: `What reads ${name} could not be loaded. If you are offline, connect once and try again.`,
      unread: `${name} could not be read. It may have been moved, or need more memory than there is.`,
      unstored: `${name} could not be stored. The browser's storage may be full.`,
    }),
    given: "Given to the model:",
    place: ({ name, page, sheet }: Citation, last?: number) =>
      page
        ? `${name}, ${last ? `pages ${page}–${last}` : `page ${page}`}`
        : sheet
          ? `${name}, sheet ${sheet}`
          : name,
    whole: (name: string) => `${name}, whole`,
    profiled: (name: string) => `${name}, as a profile`,
    summarised: (name: string) => `${name}, read in parts`,
    readingParts: (done: number, total: number) => `Read ${done} of ${total} parts…`,
    missing: (name: string) => `${name} is not stored in this browser. Attach it again.`,
    stages: { downloading: "loading text recognition", recognising: "recognising text" },
    library: "Add a folder or a stored file",
    folder: "Choose a folder",
    folderInput: "Folder of documents",
    again: "Or use files again. Each stays in this browser while a chat or a collection has it.",
    none: "Files that you attach will be listed here, to use again in other chats.",
    files,
    someFiles: (count: number, total: number) =>
      total === 1 && count ? "the file" : `${count} of ${total} files`,
    allFiles: (count: number) => `All (${count})`,
    addTicked: (count: number) => (count ? `Add ${files(count)}` : "Add files"),
    tickTitle: "Files to ask about",

    read: {
      search: (what: string) => `Searched ${what}`,
      all: (what: string) => `Read ${what}`,
      each: (what: string) => `Asked ${what}, each by itself`,
      compare: (what: string) => `Compared ${what}`,
    },
    pages: (pages: number[]) => `${pages.length > 1 ? "pages" : "page"} ${runs(pages)}`,
    passagesFrom: (count: number) => `passages from ${count}`,
    byMeaning: "by keyword and meaning",
    byKeywordOnly: "by keyword only, this time",
    askAgain: "Ask again:",
    withAll: (count: number) => `with all ${count}`,
    ways: { search: "best passages", all: "read in full", each: "file by file", compare: "as a difference" },
    swapped: "old and new swapped",
    onlyNearest:
      "No word of the question is in the files. The model was given the passages nearest in meaning.",
    nothingMatches: "Nothing in the files matches this question, so the model was given no passage.",
    nothingOnPages:
      "Those pages do not exist, or nothing on them matches, so the model was given no passage.",

    askEach: "Ask each file",
    askEachOpening: "Ask each file:",
    fields: "Fields or questions, one to a line",
    fieldsExample: "Supplier\nNotice period\nIs there a penalty for late payment?",
    fieldsHelp: (count: number) => `Each becomes a column, with a row for each of ${files(count)}.`,
    makeTable: "Make the table",
    notReady: "This needs a loaded model that is not busy here.",
    file: "File",
    columns: ["page", "quotation"],
    asked: (done: number, total: number) => `${done} of ${total} files done`,
    notAsked: "not asked yet",
    shortPage: (page: number) => `p.\u00a0${page}`,
    states: {
      found: "",
      unquoted: "unverified: the quotation is not in the file",
      unsupported: "unverified: the value is not in the quotation",
      absent: "not found",
      unseen: "not found in the parts read",
      failed: "no answer",
    },
    unverified: "unverified",
    said: (state: string, value: string, quotation: string) =>
      `The model gave “${value}”, and quoted “${quotation}”. This is ${state}.`,
    doubtful: (count: number) =>
      `Python could not verify ${count === 1 ? "1 value" : `${count} values`} in the files. Check those that are marked.`,

    compare: "Compare",
    whatChanged: "What changed?",
    older: "Old version",
    newer: "New version",
    showChanges: "Show the changes",
    changes: (count: number, old: string, current: string) =>
      count
        ? `${count === 1 ? "1 change" : `${count} changes`} from ${old} to ${current}`
        : `${old} and ${current} have the same text`,
    showAll: (count: number) => `Show all ${count}`,
    showFewer: "Show fewer",
    onlyFirst: (count: number) =>
      `Only the first ${count} are kept. In a terminal, tabthink compare prints them all.`,
    givenChanges: (count: number) => `The model had room for only the first ${count}.`,

    collections: "Collections",
    collectionName: "Name of a collection",
    keepTicked: "Keep the ticked files",
    editCollection: (name: string) => `Change ${name}`,
    removeCollection: (name: string) => `Remove ${name}`,
    removed: (name: string) => `${name} was removed.`,
    replaced: (name: string) => `${name} was changed.`,
    undo: "Undo",
    collectionUnstored: "The collection could not be stored. The browser's storage may be full.",

    meaning: "Search by meaning",
    otherWords: "Find it in other words",
    meaningOffer:
      "A small multilingual model finds passages that say it in other words, or in another language. It runs on this device.",
    meaningOn: (size: string) =>
      `It is on for every question from now on. Its model takes ${size} in this browser.`,
    download: (size: string, host: string) => `Download ${size} from ${host}`,
    pause: "Pause",
    deleteModel: "Delete its model",
    preparing: (percent: number) => `Preparing the search by meaning: ${percent}%`,
  },
  {
    tooMany: (limit) => `每条消息最多添加 ${limit} 个文件。`,
    faults: (name) => ({
      unstarted: `无法载入读取 ${name} 所需的组件。如果当前离线，请联网一次后重试。`,
      unread: `无法读取 ${name}。文件可能已被移动，或所需内存过多。`,
      unstored: `无法保存 ${name}。浏览器的存储空间可能已满。`,
    }),
    given: "提供给模型的内容：",
    place: ({ name, page, sheet }, last) =>
      page ? `${name}，第 ${page}${last ? `–${last}` : ""} 页` : sheet ? `${name}，工作表 ${sheet}` : name,
    whole: (name) => `${name}，全文`,
    profiled: (name) => `${name}，概况`,
    summarised: (name) => `${name}，分段通读`,
    readingParts: (done, total) => `已读 ${done} 段，共 ${total} 段…`,
    missing: (name) => `此浏览器中没有保存 ${name}。请重新添加。`,
    stages: { downloading: "正在载入文字识别", recognising: "正在识别文字" },
    library: "添加文件夹或已保存的文件",
    folder: "选择文件夹",
    folderInput: "文档文件夹",
    again: "也可以再次使用以下文件。每个文件都保存在此浏览器中，直到没有对话或文件集再用到它。",
    none: "你添加的文件会列在这里，可在其他对话中再次使用。",
    files: (count) => `${count} 个文件`,
    someFiles: (count, total) => (total === 1 && count ? "该文件" : `${total} 个文件中的 ${count} 个`),
    allFiles: (count) => `全部（${count}）`,
    addTicked: (count) => (count ? `添加 ${count} 个文件` : "添加文件"),
    tickTitle: "要询问的文件",

    read: {
      search: (what) => `已搜索：${what}`,
      all: (what) => `已通读：${what}`,
      each: (what) => `已逐个询问：${what}`,
      compare: (what) => `已比较：${what}`,
    },
    pages: (pages) => `第 ${runs(pages)} 页`,
    passagesFrom: (count) => `段落来自其中 ${count} 个`,
    byMeaning: "按关键词和语义",
    byKeywordOnly: "本次仅按关键词",
    askAgain: "换种方式再问：",
    withAll: (count) => `用全部 ${count} 个`,
    ways: { search: "最相关的段落", all: "通读全文", each: "逐个文件", compare: "找出差异" },
    swapped: "对调新旧",
    onlyNearest: "文件中没有问题里的词。提供给模型的是语义最接近的段落。",
    nothingMatches: "文件中没有与这个问题相符的内容，因此没有向模型提供任何段落。",
    nothingOnPages: "这些页不存在，或其中没有相符的内容，因此没有向模型提供任何段落。",

    askEach: "逐个询问文件",
    askEachOpening: "逐个询问文件：",
    fields: "字段或问题，每行一个",
    fieldsExample: "供应商\n通知期限\n逾期付款是否有违约金？",
    fieldsHelp: (count) => `每行成为一列，${count} 个文件各占一行。`,
    makeTable: "生成表格",
    notReady: "需要已载入且在此对话中空闲的模型。",
    file: "文件",
    columns: ["页码", "引文"],
    asked: (done, total) => `已完成 ${done} 个文件，共 ${total} 个`,
    notAsked: "尚未询问",
    shortPage: (page) => `第\u00a0${page}\u00a0页`,
    states: {
      found: "",
      unquoted: "未核实：文件中没有这句引文",
      unsupported: "未核实：引文中没有这个值",
      absent: "未找到",
      unseen: "已读部分中未找到",
      failed: "没有回答",
    },
    unverified: "未核实",
    said: (state, value, quotation) => `模型给出“${value}”，并引用了“${quotation}”。${state}。`,
    doubtful: (count) => `有 ${count} 个值 Python 无法在文件中核实。请检查带标记的单元格。`,

    compare: "比较",
    whatChanged: "有哪些改动？",
    older: "旧版本",
    newer: "新版本",
    showChanges: "显示改动",
    changes: (count, old, current) =>
      count ? `从 ${old} 到 ${current} 有 ${count} 处改动` : `${old} 与 ${current} 的文字相同`,
    showAll: (count) => `显示全部 ${count} 处`,
    showFewer: "收起",
    onlyFirst: (count) => `只保留了前 ${count} 处。在终端运行 tabthink compare 可列出全部。`,
    givenChanges: (count) => `模型只容得下前 ${count} 处。`,

    collections: "文件集",
    collectionName: "文件集名称",
    keepTicked: "保存勾选的文件",
    editCollection: (name) => `修改 ${name}`,
    removeCollection: (name) => `移除 ${name}`,
    removed: (name) => `已移除 ${name}。`,
    replaced: (name) => `已修改 ${name}。`,
    undo: "撤销",
    collectionUnstored: "无法保存文件集。浏览器的存储空间可能已满。",

    meaning: "按语义搜索",
    otherWords: "查找换了说法的内容",
    meaningOffer: "一个小型多语言模型可以找到用其他说法或其他语言表达的段落。它在本设备上运行。",
    meaningOn: (size) => `此后每个问题都会使用它。它的模型在此浏览器中占用 ${size}。`,
    download: (size, host) => `从 ${host} 下载 ${size}`,
    pause: "暂停",
    deleteModel: "删除它的模型",
    preparing: (percent) => `正在准备语义搜索：${percent}%`,
  },
);

import { strings } from "../language";

export const t = strings(
  {
    opening: "Opening",
    pageOf: (page: number, total: number) => `Page ${page} of ${total}`,
    earlier: "Earlier text",
    later: "Later text",
    outdated: "This is the text as an earlier version of Tabthink read it.",
    recognised: "This text comes from text recognition, which is weak on formulas and handwriting.",
    review: (name: string) => `Text recognised in ${name}`,
    check: (doubtful: number) =>
      `Correct the text before you send it.${doubtful ? " Doubtful words are marked." : ""} Recognition is weak on formulas and handwriting.`,
    doubtful: (words: string[]) => (words.length ? `Doubtful: ${words.join(", ")}` : ""),
    recognisedText: "Recognised text",
    closeReview: "Hide the recognised text",
    unstored:
      "Your corrections could not be stored, and would not be sent. The browser's storage may be full.",
    picture: "The original",
    enlarge: "Enlarge",
    noPicture: "The original cannot be shown.",
  },
  {
    opening: "正在打开",
    pageOf: (page, total) => `第 ${page} 页，共 ${total} 页`,
    earlier: "前文",
    later: "后文",
    outdated: "这是旧版 Tabthink 读取的文字。",
    recognised: "这些文字来自文字识别，它不擅长公式和手写。",
    review: (name) => `从 ${name} 识别出的文字`,
    check: (doubtful) =>
      `发送前请核对并更正文字。${doubtful ? "没有把握的字词已标出。" : ""}文字识别不擅长公式和手写。`,
    doubtful: (words) => (words.length ? `没有把握：${words.join("、")}` : ""),
    recognisedText: "识别出的文字",
    closeReview: "收起识别出的文字",
    unstored: "无法保存你的更正，它们不会被发送。浏览器的存储空间可能已满。",
    picture: "原图",
    enlarge: "放大",
    noPicture: "无法显示原图。",
  },
);

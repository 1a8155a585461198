import { strings } from "../language";

export const t = strings(
  {
    run: "Run",
    hint: "Runs here, with the standard library and SymPy, and with no access to the network or your chats",
    stop: "Stop",
    stopCode: "Stop the code",
    states: (seconds: number) => ({
      starting: "Starting Python…",
      running: "Running…",
      finished: "Finished",
      failed: "Ended with an error",
      crashed: "Python broke down. The code may have run out of memory or nested too deeply.",
      unstarted: "Python could not be started. If you are offline, connect once and try again.",
      stopped: "Stopped",
      timeout: `Stopped at the time limit of ${seconds} seconds`,
    }),
    silent: "Finished, and printed nothing",
    cut: "The rest of the output is left out.",
    fix: "Ask the model to fix it",
    request: (error: string) => `I ran your code, and it failed:\n\n${error}\n\nPlease fix it.`,
  },
  {
    run: "运行",
    hint: "在本机运行，可用标准库和 SymPy，无法访问网络和你的对话",
    stop: "停止",
    stopCode: "停止运行代码",
    states: (seconds) => ({
      starting: "正在启动 Python…",
      running: "运行中…",
      finished: "运行完毕",
      failed: "运行出错",
      crashed: "Python 已崩溃。代码可能耗尽了内存，或嵌套过深。",
      unstarted: "无法启动 Python。如果当前离线，请联网一次后重试。",
      stopped: "已停止",
      timeout: `已达到 ${seconds} 秒的时间上限，运行终止`,
    }),
    silent: "运行完毕，没有输出",
    cut: "其余输出已省略。",
    fix: "请模型修正",
    request: (error) => `我运行了你的代码，出现以下错误：\n\n${error}\n\n请修正。`,
  },
);

import { strings } from "../language";

export const t = strings(
  {
    checking: "Python is checking the answer…",
    verdicts: {
      confirmed: "Answer confirmed by Python",
      contradicted: "Answer contradicted by Python",
      incomplete: "Answer incomplete, says Python",
      unchecked: "Answer not checked",
    },
    tell: "Tell the model",
    slips: (count: number) => `${count} ${count === 1 ? "slip" : "slips"} in the arithmetic`,
    wrote: { thinking: "The thinking has", answering: "The answer has" },
    hint: "Python recomputed this",
    corrected: "Python corrected the arithmetic:",
    corrections: (count: number) => `Python corrected the arithmetic ${count} times`,
    modelWrote: "(the model wrote ",
    times: (count: number) => (count > 1 ? `, ${count} times)` : ")"),
  },
  {
    checking: "Python 正在检验答案…",
    verdicts: {
      confirmed: "Python 已验证答案正确",
      contradicted: "Python 发现答案有误",
      incomplete: "Python 发现答案不完整",
      unchecked: "答案未经检验",
    },
    tell: "告诉模型",
    slips: (count) => `${count} 处计算错误`,
    wrote: { thinking: "思考中写的是", answering: "回答中写的是" },
    hint: "Python 重新计算了此处",
    corrected: "Python 更正了计算：",
    corrections: (count) => `Python 更正了 ${count} 处计算`,
    modelWrote: "（模型写的是 ",
    times: (count) => (count > 1 ? `，共 ${count} 次）` : "）"),
  },
);

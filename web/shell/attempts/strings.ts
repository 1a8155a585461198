import { strings } from "../language";

type Line = (count: number, all: number) => string;
const lines = <K extends string>(given: Record<K, Line>) => given;

export const t = strings(
  {
    effort: "Thinking effort",
    efforts: { quick: "Quick", normal: "Normal", harder: "Think harder" },
    hints: {
      quick: "Answers at once, without thinking first",
      normal: "Thinks, then answers",
      harder: "Writes several attempts together, and shows the answer that most of them share",
    },
    doubleCheck: "Double-check",
    outcomes: lines({
      writing: (count, all) => `${count} of ${all} attempts finished`,
      confirmed: (count, all) => `Python settled it, with ${count} of ${all} attempts in: `,
      contradicted: () => "Python contradicts every answer that the attempts gave",
      incomplete: () => "Python finds fault with every answer. The closest: ",
      cut: (count, all) => `${count} of ${all} attempts ${count === 1 ? "was" : "were"} cut short`,
      unanswered: (_, all) => `Wrote ${all} versions of this reply. They state no final answer to compare`,
      majority: (count, all) => `${count} of ${all} attempts agree: `,
      plurality: (count, all) => `The attempts disagree. Most often, in ${count} of ${all}: `,
      tied: () => "The attempts disagree, and no answer leads",
      alone: (_, all) => `Only 1 of ${all} attempts has an answer that stands: `,
    }),
    soFar: (count: number) => `; ${count} ${count === 1 ? "says" : "say"} `,
    verdicts: {
      confirmed: "confirmed by Python",
      contradicted: "contradicted by Python, so no votes",
      incomplete: "incomplete, says Python",
    },
    writing: "Still writing",
    unanswered: "No final answer",
    cut: "Cut short",
    spared: "Stopped once the vote was decided",
    caveat: "Agreement is evidence, not proof: the attempts can all make the same mistake.",
    show: (number: number) => `Show attempt ${number}`,
  },
  {
    effort: "思考力度",
    efforts: { quick: "快速", normal: "普通", harder: "深入思考" },
    hints: {
      quick: "不经思考，直接回答",
      normal: "先思考，再回答",
      harder: "同时进行多次尝试，并显示多数尝试得出的答案",
    },
    doubleCheck: "复核",
    outcomes: lines({
      writing: (count, all) => `${all} 次尝试中已完成 ${count} 次`,
      confirmed: (count, all) => `Python 已判定（${all} 次尝试中有 ${count} 次得出）：`,
      contradicted: () => "Python 发现所有尝试的答案都有误",
      incomplete: () => "Python 发现每个答案都有问题。最接近的是：",
      cut: (count, all) => `${all} 次尝试中有 ${count} 次被中断`,
      unanswered: (_, all) => `已写出这条回答的 ${all} 个版本，其中没有可供比较的最终答案`,
      majority: (count, all) => `${all} 次尝试中有 ${count} 次一致：`,
      plurality: (count, all) => `各次尝试不一致。出现最多的（${all} 次中 ${count} 次）：`,
      tied: () => "各次尝试不一致，没有领先的答案",
      alone: (_, all) => `${all} 次尝试中只有 1 次得出有效答案：`,
    }),
    soFar: (count) => `；${count} 次得出 `,
    verdicts: {
      confirmed: "Python 已验证",
      contradicted: "Python 发现有误，不计票",
      incomplete: "Python 发现不完整",
    },
    writing: "仍在生成",
    unanswered: "没有最终答案",
    cut: "被中断",
    spared: "投票已有结果，因此停止",
    caveat: "一致只是佐证，不是证明：各次尝试可能犯同样的错误。",
    show: (number) => `查看第 ${number} 次尝试`,
  },
);

/** A verdict's detail in Chinese, from the code and parameters that check/verdict.py lists. English is Python's own. */

type Params = Record<string, string | undefined>;

const FINDINGS: Record<string, (params: Params, wrong: boolean) => string> = {
  value: ({ subject, value, answer }, wrong) =>
    `Python 算得${subject ? ` ${subject} 的值` : "结果"}为 ${value}${wrong ? `，而不是 ${answer}` : ""}。`,
  equal: ({ subject, answer }) => `${subject} 与 ${answer} 相等。`,
  unequal: ({ subject, answer }) => `${subject} 与 ${answer} 不相等。`,
  antiderivative: ({ integrand, derivative }, wrong) =>
    wrong
      ? `被积函数是 ${integrand}，但答案的导数是 ${derivative}。`
      : `对答案求导，得到被积函数 ${integrand}。`,
  no_limit: ({ subject, left, right }) => `${subject} 不存在：左极限为 ${left}，右极限为 ${right}。`,
  solutions: ({ solutions, domain, extra, missing }) =>
    `Python ${solutions ? "求得的" : "发现没有"}${domain === "ℝ" ? "实数" : ""}解${solutions ? `为 ${solutions}` : ""}。` +
    (extra ? `答案中的 ${extra} 不是解。` : "") +
    (missing ? `答案遗漏了 ${missing}。` : ""),
  identity: () => "等式两边是同一个式子，所以任何数都是解。",
  not_understood: () => "Python 未能完全理解这个问题，因此没有检验答案。",
  no_answer: () => "Python 未能从回答中读出唯一的最终答案。",
  ambiguous: () => "问题或答案的写法有不止一种理解，因此没有给出结论。",
  too_large: () => "问题或答案过长，或计算量过大，超出了检验的范围。",
  uncertain: () => "Python 无法确定答案是否正确。",
  time_limit: () => "检验超时，已终止。",
  failed: () => "Python 未能完成检验。",
};

const NOTES: Record<string, string> = {
  rounded: "答案是它四舍五入后的值。",
  misrounded: "答案与之相符，但没有按题目要求取近似值。",
  estimate: "答案可能是估计值，或使用了其他单位。",
  form: "答案与之相等，但不是题目要求的形式。",
  unsimplified: "但答案还可以化简。",
  unfactored: "但答案还可以继续分解。",
  unknowns: "答案没有给出全部未知数。",
  constant: "答案没有写出积分常数。",
  unfinished: "答案与之相等，但可能不是题目要求的形式。",
  incomparable: "Python 无法把答案与之比较。",
};

/** Nothing for a verdict that was stored with no code. */
export function inChinese(verdict: string, code = "", params: Params = {}): string | undefined {
  const { withheld, note = "", convention } = params;
  const finding = FINDINGS[code]?.(params, (withheld ?? verdict) === "contradicted");
  if (!finding) return undefined;
  return [
    withheld && "之前的消息、文件或系统提示词可能设定了 Python 无法理解的条件。仅就这个问题而言：",
    finding,
    NOTES[note],
    convention && `这里按 ${convention} 理解。`,
  ].join("");
}

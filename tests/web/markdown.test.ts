// What a reply's Markdown and formulas are drawn as.
import { expect, test } from "vitest";
import { missing, Reply, remove } from "./drawing";

/** A reply as text: a typeset formula in ⟦ ⟧, a cell before ¦, and emphasis in tags. */
const outline = (text: string) =>
  new Reply(text).textAfter({
    ".katex": (each) =>
      each.replaceWith(`⟦${each.querySelector(".katex-html")?.textContent.replace(/[\s\u200b]/g, "")}⟧`),
    "th, td": (each) => each.append("¦"),
    "ol > li": (each) => each.prepend(`${(each as HTMLLIElement).value}. `),
    "em, strong, del, a, code": (each) => {
      each.prepend(`<${each.localName}>`);
      each.append("</>");
    },
  });

test.each([
  "π*r*r",
  "x²*y²*z and then 3*-2*-1",
  "a*b*c, (a+b)*(c+d)*2, 5%*3*.5, √2*√3*√6, |a|*|b|*|c|",
  "2**n + 3**n and 10**-3 + 10**-2",
  "2 * 3 * 4 and 2 *3* 4",
  "x^* and y^*, COUNT(*) or SUM(*), *.py,*.js",
  "体积是长*宽*高。总价=单价*数量*折扣",
  "{a}_{i} + {b}_{j} in __init__.py",
  "5$, or 7$",
  "5$/kg or 7$/kg, $ 5 or $ 6, 5 $ + 7 $ = 12 $",
  "$5 and then 7$; 价格$5，或者6$",
  "in ($) and out ($), $a,$b",
  "f[x](y), [0,1](2,3), handlers[0]()",
  "a stray \\) and \\]",
  "\\(\\href{https://example.org}{kept}\\)",
])("stays as written: %s", (text) => expect(outline(text)).toBe(text));

test.each([
  ["\\[ p = 20% \\times 50 = 10 \\]", "⟦p=20%×50=10⟧"],
  ["\\boxed{25%} \\(5\\% + 6%\\) $7% + 8$", "⟦25%⟧ ⟦5%+6%⟧ ⟦7%+8⟧"],
  ["\\[ \\text{Profit} = $500 - $300 \\]", "⟦Profit=$500−$300⟧"],
  ["\\(\\text{from $5 to $6} \\text{ if $x$ is}\\)", "⟦from$5to$6ifxis⟧"],
  ["\\(\\text{# of a_b & c} = 2\\)", "⟦#ofa_b&c=2⟧"],
  ["\\(\\ce{2H2 + O2}\\)", "⟦2HX2+OX2⟧"],
  ["\\[ a \\label{eq:a} \\] \\(b \\tag{1}\\)", "⟦a⟧ ⟦b(1)⟧"],
  ["$ a + b $, the $n$th and the $2^k$th", "⟦a+b⟧, the ⟦n⟧th and the ⟦2k⟧th"],
  ["\\[\\begin{array}{@{}r@{\\,}l@{}} 1 & 2 \\\\ \\cline{1-2} \\end{array}\\]", "⟦12⟧"],
  ["\\(\\begin{align*} a &= 1 \\end{align*}\\)", "⟦a=1⟧"],
  ["So:\n\n    \\[\n    a + b\n    \\]\n\n    then \\(c\\)", "So:⟦a+b⟧then ⟦c⟧"],
  ["So:\n\n    re.match(r'\\(a\\)')", "So:<code>re.match(r'\\(a\\)')</>"],
  ["1. So \\[\na\n- b\n\n+ c\n\\]\n2. d", "1. So ⟦a−b+c⟧2. d"],
  ["\\(a\\)*\\(b\\)*\\(c\\), open \\(x and \\(y\\)", "⟦a⟧*⟦b⟧*⟦c⟧, open \\(x and ⟦y⟧"],
  ["| A | B | C |\n|-|-|-|\n| Conditional | P(A|B) | 0.25 |", "A¦B¦C¦Conditional¦P(A|B)¦0.25¦"],
  ["| |x| | P(A | B) |\n|-|-|\n|`a|b`|$|x|$|\n| 1 | 2 | 3 |", "|x|¦P(A | B)¦<code>a|b</>¦⟦∣x∣⟧¦1¦2¦3¦"],
  ["| Cost ($) | Tax ($) |\n|-|-|\n| $5 | 6$ |\n|$|$|", "Cost ($)¦Tax ($)¦$5¦6$¦$¦$¦"],
  ["*斜体（注）*后面，~~删除（注）~~后面", "<em>斜体（注）</>后面，<del>删除（注）</>后面"],
  ["这是*重点*和**「粗体」**文字", "这是<em>重点</>和<strong>「粗体」</>文字"],
  [
    "*a*, **2*3*4**, ***b***, _c_, *well*-known",
    "<em>a</>, <strong>2*3*4</>, <em><strong>b</></>, <em>c</>, <em>well</>-known",
  ],
  ["|**a**| |**b**|", "|<strong>a</>| |<strong>b</>|"],
  ["100\n+ 26\n- 5\n\n+ 7\n\n- 1\n- 2\n\n+ word", "100+ 26- 5+ 712word"],
  ["3. a\n7. b\n7. c", "3. a7. b7. c"],
  ["```text and more\nx\n```", "text and more<code>x</>"],
  ['[a](https://example.org "b")', "<a>a (b)</>"],
])("is drawn: %s", (text, drawn) => expect(outline(text)).toBe(drawn));

// Each case has a reply's formulas, its code, and its text with each formula as ƒ.
test.each([
  [
    "- \\(a_1+b_1\\)\n- Energy:\n  \\[\n  E=\n  mc^2\n  \\]\n\n```\n\\(a_1+b_1\\) \\[ E=mc^2 \\]\n```",
    ["a_1+b_1", "E=\nmc^2"],
    ["\\(a_1+b_1\\) \\[ E=mc^2 \\]"],
    "ƒEnergy:ƒ",
  ],
  [
    "$2x+1=5$, $$3+4$$, and `echo $1` or `$a$`",
    ["2x+1=5", "3+4"],
    ["echo $1", "$a$"],
    "ƒ, ƒ, and echo $1 or $a$",
  ],
  ["Pay **$1.50**, earn $1.50, so $2x=3$.", ["2x=3"], [], "Pay $1.50, earn $1.50, so ƒ."],
  ["From $5-$10, or \\$3 and \\$4; $HOME/$USER", [], [], "From $5-$10, or $3 and $4; $HOME/$USER"],
  ["Answer: \\boxed{\\frac{1}{2}} and $ x $", ["\\boxed{\\frac{1}{2}}", "x"], [], "Answer: ƒ and ƒ"],
  ["\\[\na\n- b\n\n= c\n\\]", ["a\n- b\n\n= c"], [], "ƒ"],
  ["> \\[\n> a > b\n> \\]", ["a > b"], [], "ƒ"],
  ["| \\(|x|\\) | b |\n|-|-|\n| 1 | 2 |", ["|x|"], [], "ƒb12"],
  ["\\begin{align} a &= 1 \\end{align}", ["\\begin{align*} a &= 1 \\end{align*}"], [], "ƒ"],
  ["1. Run:\n   ```sh\n   echo $a$ \\(b\\)\n   ```\n2. See $c$", ["c"], ["echo $a$ \\(b\\)"], "Run:See ƒ"],
  ["Bad \\(\\nope{\\), and open \\(x", [], [], "Bad \\(\\nope{\\), and open \\(x"],
  ["2*3*4 = 24, x**2 + y**2, ~5 to ~6 &lt; 7", [], [], "2*3*4 = 24, x**2 + y**2, ~5 to ~6 < 7"],
  ["**答案：**是 **Answer:**\\(x\\) \ue0000\ue001", ["x"], [], "答案：是 Answer:ƒ \ue0000\ue001"],
  ["100.", [], [], "100."],
  ["\\(\\$80,000\\) at \\((1,20)\\)", ["\\$80{,}000", "(1,20)"], [], "ƒ at ƒ"],
  ["[1]: kept\n\nList<int> <b>too</b>", [], [], "[1]: keptList<int> <b>too</b>"],
])("formulas, prices and code are told apart: %s", (text, formulas, code, rest) => {
  const reply = new Reply(text);
  const texts = (selector: string) => reply.all(selector).map((each) => each.textContent.trim());
  expect([texts("annotation"), texts("code")]).toEqual([formulas, code]);
  expect(reply.textAfter({ ".katex": (each) => each.replaceWith("ƒ"), ".code": remove })).toBe(rest);
});

test("a display formula stays in its list item, a price in its bold type, and an answer in its box", () => {
  expect(new Reply("- Energy:\n  \\[\n  E=\n  mc^2\n  \\]").all("li .katex-display")).toHaveLength(1);
  expect(new Reply("Pay **$1.50**, earn $1.50, so $2x=3$.").all("strong")[0].textContent).toBe("$1.50");
  expect(new Reply("Answer: \\boxed{\\frac{1}{2}}").all(".fbox")).toHaveLength(1);
});

test("text that has taken some parser exponential or quadratic time is shown whole", () => {
  const lines = (count: number, line: (at: number) => string) =>
    Array.from({ length: count }, (_, at) => line(at)).join("\n");
  const units = ["[a", "*a ", "\\(a", "\\boxed{a", "$a ", "![a](", "`a``", "*a **a ", "|a"];
  for (const text of [
    ...[">", "> - "].flatMap((mark) =>
      [30, 99].map((depth) => lines(depth, (at) => `${mark.repeat(depth - at)}w${at}`)),
    ),
    ...units.map((unit) => unit.repeat(3000)),
    "*a ".repeat(3000) + "a* ".repeat(3000),
    lines(119, (at) => `${"    ".repeat(at + 1)}\\(a\\)`),
  ])
    expect(missing(text, new Reply(text).shown()), text.slice(0, 20)).toEqual([]);
});

// WGSL cannot ask for a loop to be unrolled, and compilers give up on long ones. Arrays that such a loop indexes
// then leave the registers, and its loads wait for each other.

const MARKED = /\/\* unroll(?: if (\w+))? \*\/ (for \(var (\w+) = 0u; \3 < (\w+); \3\+\+\) \{)/;

/**
 * Writes out each loop of `code` that is marked `unroll`, or `unroll if` a constant that is not 0. Its bound is a
 * number or one of `constants`, and it has no `break`.
 */
export function unroll(code: string, constants: Record<string, string>): string {
  const loop = MARKED.exec(code);
  if (!loop) return code;
  const number = (name: string) => Number.parseInt(constants[name] ?? name, 10);
  const [marked, condition = "1", head, counter, bound] = loop;
  const start = loop.index + marked.length;
  let end = start;
  for (let depth = 1; depth > 0 && end < code.length; end++)
    depth += Number(code[end] === "{") - Number(code[end] === "}");
  const body = unroll(code.slice(start, end), constants);
  const written = number(condition)
    ? Array.from(Array(number(bound)).keys(), (turn) => `{ const ${counter} = ${turn}u;${body}`)
    : [head + body];
  return [code.slice(0, loop.index), ...written, unroll(code.slice(end), constants)].join("\n");
}

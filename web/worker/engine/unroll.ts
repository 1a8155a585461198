// WGSL cannot ask for a loop to be unrolled, and compilers give up on long ones. Arrays that such a loop indexes
// then leave the registers, and its loads wait for each other.

const MARKED = /\/\* unroll \*\/ for \(var (\w+) = 0u; \1 < (\w+); \1\+\+\) \{/;

/** Writes out each marked loop of `code`. Its bound is a number or one of `constants`, and it has no `break`. */
export function unroll(code: string, constants: Record<string, string>): string {
  const loop = MARKED.exec(code);
  if (!loop) return code;
  const [head, counter, bound] = loop;
  const start = loop.index + head.length;
  let end = start;
  for (let depth = 1; depth > 0 && end < code.length; end++)
    depth += Number(code[end] === "{") - Number(code[end] === "}");
  const body = unroll(code.slice(start, end), constants);
  const turns = Array(Number.parseInt(constants[bound] ?? bound, 10)).keys();
  const written = Array.from(turns, (turn) => `{ const ${counter} = ${turn}u;${body}`);
  return [code.slice(0, loop.index), ...written, unroll(code.slice(end), constants)].join("\n");
}

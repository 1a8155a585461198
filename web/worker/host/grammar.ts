// XGrammar, which says what tokens a grammar allows next. Loaded for the first schema.
import type * as XGrammar from "@mlc-ai/web-xgrammar";
import runtime from "../../generated/runtime.json";
import { importModule } from "../site";

/** The package calls itself a module, but is a script that sets this global. */
declare const xgrammar: typeof XGrammar;

/** Frees WebAssembly memory once Python has let go of the object that used it. */
const unused = new FinalizationRegistry<Promise<{ dispose(): void }>>(async (held) => (await held).dispose());

export interface Vocabulary {
  model: { vocab: Record<string, number> | [string, number][] };
  added_tokens?: { id: number }[];
  decoder?: object;
}

/** Each token as the tokenizer spells it. Added tokens are empty, which no grammar allows. */
function tokensOf({ model: { vocab }, added_tokens = [] }: Vocabulary): string[] {
  const tokens = Array.isArray(vocab) ? vocab.map(([text]) => text) : [];
  if (!Array.isArray(vocab)) for (const text in vocab) tokens[vocab[text]] = text;
  for (const { id } of added_tokens) tokens[id] = "";
  // A mask is made of 32-bit words, and may have the bits past the last token set.
  tokens.length = 32 * Math.ceil(tokens.length / 32);
  return Array.from(tokens, (text) => text ?? "");
}

function start(grammar: XGrammar.CompiledGrammar) {
  const starting = xgrammar.GrammarMatcher.createGrammarMatcher(grammar);
  const matcher = {
    async advance(ids: string): Promise<Uint8Array> {
      const state = await starting;
      const fits = (JSON.parse(ids) as number[]).every((id) => state.acceptToken(id));
      if (!fits) throw new Error("the text so far does not fit it");
      return new Uint8Array((await state.getNextTokenBitmask()).buffer);
    },
  };
  unused.register(matcher, starting);
  return matcher;
}

export async function open(vocabulary: Vocabulary, end: number) {
  await importModule(runtime.xgrammar);
  const tokens = tokensOf(vocabulary);
  const kind = JSON.stringify(vocabulary.decoder ?? {}).includes("ByteLevel")
    ? "byte_level"
    : "byte_fallback";
  const info = await xgrammar.TokenizerInfo.createTokenizerInfo(tokens, kind, false, tokens.length, end);
  const compiler = await xgrammar.GrammarCompiler.createGrammarCompiler(info, false);
  info.dispose();
  const opened = {
    async compile(ebnf: string) {
      const compiled = await compiler.compileGrammar(ebnf);
      const grammar = { start: () => start(compiled) };
      unused.register(grammar, Promise.resolve(compiled));
      return grammar;
    },
  };
  unused.register(opened, Promise.resolve(compiler));
  return opened;
}

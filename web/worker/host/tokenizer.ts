import { Tokenizer } from "@huggingface/tokenizers";
import { openFile } from "../opfs";
import * as grammar from "./grammar";

interface Splitter {
  type: string;
  pretokenizers?: Splitter[];
  individual_digits?: boolean;
  prepend_scheme?: string;
}

/** Tokenizers.js takes only ASCII for digits, where `tokenizers` takes every numeral, such as ² and ٣. */
function withAllNumerals(step: Splitter): object {
  if (step.pretokenizers) return { ...step, pretokenizers: step.pretokenizers.map(withAllNumerals) };
  if (step.type !== "Digits") return step;
  return {
    type: "Split",
    pattern: { Regex: step.individual_digits ? "\\p{N}" : "\\p{N}+" },
    behavior: "Isolated",
  };
}

/** Opens a tokenizer.json, by its path or its contents, without its added tokens, which Python handles. */
export async function open(source: string | Uint8Array<ArrayBuffer>) {
  const file = typeof source === "string" ? await openFile(source) : new Blob([source]);
  const definition = JSON.parse(await file.text());
  const splitter: Splitter = definition.pre_tokenizer ?? {};
  // Python adds the space before a prompt's first text, as only it knows which text that is.
  const first = (splitter.pretokenizers ?? [splitter]).filter((step) => step.prepend_scheme === "first");
  for (const step of first) step.prepend_scheme = "never";
  const tokenizer = new Tokenizer(
    {
      ...definition,
      added_tokens: [],
      pre_tokenizer: definition.pre_tokenizer && withAllNumerals(definition.pre_tokenizer),
    },
    { clean_up_tokenization_spaces: false },
  );
  return {
    added: JSON.stringify(definition.added_tokens ?? []),
    spacesFirst: first.length > 0,
    encode: (text: string) => JSON.stringify(tokenizer.encode(text, { add_special_tokens: false }).ids),
    decode(ids: string): string {
      const known = (JSON.parse(ids) as number[]).filter((id) => tokenizer.id_to_token(id) !== undefined);
      return known.length ? tokenizer.decode(known) : "";
    },
    openGrammars: (end: number) => grammar.open(definition, end),
  };
}

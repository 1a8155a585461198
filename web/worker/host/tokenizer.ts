import { Tokenizer } from "@huggingface/tokenizers";
import { openFile } from "../opfs";

/** Opens a tokenizer.json without its added tokens, which Python handles. */
export async function open(path: string) {
  const definition = JSON.parse(await (await openFile(path)).text());
  const tokenizer = new Tokenizer(
    { ...definition, added_tokens: [] },
    { clean_up_tokenization_spaces: false },
  );
  return {
    added: JSON.stringify(definition.added_tokens ?? []),
    encode: (text: string) => JSON.stringify(tokenizer.encode(text, { add_special_tokens: false }).ids),
    decode(ids: string): string {
      const known = (JSON.parse(ids) as number[]).filter((id) => tokenizer.id_to_token(id) !== undefined);
      return known.length ? tokenizer.decode(known) : "";
    },
  };
}

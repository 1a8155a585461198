// What Python sees as the module `tabthink_host`.
import * as engine from "./engine";
import * as tokenizer from "./tokenizer";

export const host = { engine, tokenizer };

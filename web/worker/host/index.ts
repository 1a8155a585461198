// What Python sees as the module `tabthink_host`.
import { device } from "./device";
import { disk } from "./disk";
import * as engine from "./engine";
import { network } from "./network";
import * as tokenizer from "./tokenizer";

export const host = { device, disk, network, engine, tokenizer };

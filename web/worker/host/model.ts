// What Python needs to fetch and run a model: all of `tabthink_host` in the npm package, and part of it in the site.
import { base } from "../site";
import { device } from "./device";
import { disk } from "./disk";
import * as embedder from "./embedder";
import * as engine from "./engine";
import { network } from "./network";
import * as tokenizer from "./tokenizer";

export const modelHost = { base, device, disk, network, embedder, engine, tokenizer };

// What Python sees as the module `tabthink_host`.
import * as chats from "./chats";
import * as checker from "./checker";
import { device } from "./device";
import { disk } from "./disk";
import * as documents from "./documents";
import * as engine from "./engine";
import { network } from "./network";
import { server } from "./server";
import * as tabs from "./tabs";
import * as tokenizer from "./tokenizer";
import * as uploads from "./uploads";

export const host = {
  device,
  disk,
  network,
  server,
  engine,
  tokenizer,
  checker,
  chats,
  documents,
  tabs,
  uploads,
};

// What Python sees as the module `tabthink_host`.
import * as chats from "./chats";
import * as checker from "./checker";
import * as documents from "./documents";
import { modelHost } from "./model";
import { server } from "./server";
import * as tabs from "./tabs";
import * as uploads from "./uploads";

export const host = { ...modelHost, server, checker, chats, documents, tabs, uploads };

// dist/worker.js
import { giveHeadStart } from "./head-start";
import { host } from "./host";
import { serve } from "./serve";

serve(host, "tabthink.browser.main");
// Python reports a disk that cannot be read.
self.addEventListener("message", (event) => giveHeadStart(event).catch(() => {}));

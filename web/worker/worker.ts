// dist/worker.js
import { host } from "./host";
import { serve } from "./serve";

serve(host, "tabthink.browser.main");

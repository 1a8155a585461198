// The package's worker.js: the site's, without stored chats, the checker and servers.
import { modelHost } from "../worker/host/model";
import { serve } from "../worker/serve";

serve(modelHost, "tabthink.browser.core");

/** All that attaches files and lists sources. It loads with the first file, and not with the first visit. */

import "./documents.css";

export { FolderTools } from "./FolderTools";
export { Library } from "./Library";
export { viewers } from "./lazy";
export { Results } from "./Results";
export { addToDraft, cancel, readAll } from "./reading";
export { Sources } from "./Sources";
export { t as strings } from "./strings";

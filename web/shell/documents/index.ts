import "./documents.css";

export { Library } from "./Library";
export { addToDraft, cancel, readAll } from "./reading";
export { Sources } from "./Sources";
export { Viewer } from "./Viewer";

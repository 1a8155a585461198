import "./styles/tokens.css";
import "./styles/base.css";
import "./styles/frame.css";
import { render } from "preact";
import { App } from "./App";
import { connect } from "./actions";
import { ignoreDoubleClicks } from "./ui/clicks";

connect();
ignoreDoubleClicks();
render(<App />, document.getElementById("app") as HTMLElement);

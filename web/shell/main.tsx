import "./styles/tokens.css";
import "./styles/base.css";
import "./styles/frame.css";
import { render } from "preact";
import { App } from "./App";
import { connect } from "./actions";
import { followModels } from "./models";
import { runCalls } from "./run/calls";
import { ignoreDoubleClicks } from "./ui/clicks";

followModels();
connect();
runCalls();
ignoreDoubleClicks();
render(<App />, document.getElementById("app") as HTMLElement);

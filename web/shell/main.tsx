import "./styles/tokens.css";
import "./styles/base.css";
import "./styles/frame.css";
import { render } from "preact";
import { App } from "./App";
import { connect } from "./actions";
import { stayAwakeWhileWorking } from "./awake";
import { followModels } from "./models";
import { runCalls } from "./run/calls";
import { ignoreDoubleClicks } from "./ui/clicks";
import { keepFocusInPlace } from "./ui/focus";

followModels();
connect();
runCalls();
ignoreDoubleClicks();
keepFocusInPlace();
stayAwakeWhileWorking();
render(<App />, document.getElementById("app") as HTMLElement);

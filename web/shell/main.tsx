import "./styles/tokens.css";
import "./styles/base.css";
import "./styles/frame.css";
import { render } from "preact";
import { App } from "./App";
import { connect } from "./actions";

connect();
render(<App />, document.getElementById("app") as HTMLElement);

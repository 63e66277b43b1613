import "@fontsource-variable/inter/wght.css";
import "@fontsource-variable/jetbrains-mono/wght.css";
import "./styles/base.css";
import "./styles/layout.css";
import "./styles/results.css";
import "./styles/chain.css";
import { render } from "preact";
import { App } from "./App";
import { firstOpening } from "./state/session";

render(<App opening={await firstOpening()} />, document.body);

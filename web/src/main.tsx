import "@fontsource-variable/inter/wght.css";
import "@fontsource-variable/jetbrains-mono/wght.css";
import "./styles/base.css";
import "./styles/layout.css";
import "./styles/dialogs.css";
import "./styles/results.css";
import "./styles/chain.css";
import "./styles/outage.css";
import { render } from "preact";
import { App } from "./App";
import { Session } from "./state/session";
import { startKeeper } from "./storage/start";

const session = new Session(await startKeeper());
await session.openLink();
addEventListener("hashchange", session.openLink);
addEventListener("beforeunload", (event) => {
  if (session.keeper.isFailing) event.preventDefault();
});
render(<App session={session} />, document.body);

import { useLayoutEffect, useState } from "preact/hooks";
import { ExamplesDialog } from "../dialogs/Examples";
import { HistoryDialog } from "../dialogs/History";
import { WorkspacesDialog } from "../dialogs/Workspaces";
import { useJob } from "../engine/useJob";
import { toFragment } from "../state/link";
import { useSession } from "../state/session";
import { store, stored } from "../storage/local";
import { copy } from "./Copy";
import { Picker, TextField } from "./fields";
import { Icon, IconButton } from "./Icon";

const THEME_KEY = "coreplan.theme";

/** The page follows the system's theme until this is used. */
function ThemeButton() {
  const [theme, setTheme] = useState(() => stored("localStorage", THEME_KEY) ?? "");

  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
  }, [theme]);

  function toggle(): void {
    const isDark = theme ? theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    const next = isDark ? "light" : "dark";
    store("localStorage", THEME_KEY, next);
    setTheme(next);
  }

  return <IconButton icon="theme" label="Switch between light and dark" onClick={toggle} />;
}

function Settings() {
  const { workspace, update } = useSession();
  const { releases = [], platforms = [] } = useJob("supported", []).value ?? {};
  return (
    <div class="settings">
      <Picker
        label="Platform"
        value={workspace.platform}
        choices={[["", "detect"], ...platforms]}
        onChange={(platform) => update({ platform })}
      />
      {workspace.platform && (
        <TextField
          label="Kubernetes"
          hint="newest"
          value={workspace.kubernetes}
          onChange={(kubernetes) => update({ kubernetes })}
        />
      )}
      <Picker
        label="CoreDNS"
        value={workspace.coredns}
        choices={[["", "detect"], ...releases.toReversed()]}
        onChange={(coredns) => update({ coredns })}
      />
    </div>
  );
}

export function Header() {
  const { workspace, keeper, notify } = useSession();
  const [dialog, setDialog] = useState<"workspaces" | "history" | "examples">();
  const close = () => setDialog(undefined);

  async function share(): Promise<void> {
    const link = new URL(await toFragment(workspace), location.href).href;
    const isCopied = await copy(link);
    if (!isCopied) history.replaceState(null, "", link);
    const where = isCopied ? "Link copied." : "The link is in the address bar.";
    notify({ text: `${where} It holds the text of every tab; nothing was uploaded.` });
  }

  return (
    <header>
      <h1>
        <img src="./icon.svg" alt="" width="22" height="22" />
        coreplan
      </h1>
      <div class="workspace">
        <button
          type="button"
          aria-label={`Workspaces: ${keeper.open.name}`}
          aria-haspopup="dialog"
          onClick={() => setDialog("workspaces")}
        >
          <span class="name">{keeper.open.name}</span>
          <Icon name="down" />
        </button>
        <IconButton icon="history" label="History" onClick={() => setDialog("history")} />
      </div>
      <p class="tagline">See what a Corefile will do. Nothing leaves this page.</p>
      <Settings />
      <div class="actions">
        <button type="button" aria-haspopup="dialog" onClick={() => setDialog("examples")}>
          Examples
        </button>
        <button type="button" class="primary" onClick={share}>
          Share
        </button>
        <ThemeButton />
      </div>
      {dialog === "workspaces" && <WorkspacesDialog onClose={close} />}
      {dialog === "history" && <HistoryDialog onClose={close} />}
      {dialog === "examples" && <ExamplesDialog onClose={close} />}
    </header>
  );
}

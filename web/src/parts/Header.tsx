import type { Supported } from "coreplan";
import { useLayoutEffect, useState } from "preact/hooks";
import { EXAMPLES } from "../examples";
import { toFragment } from "../state/link";
import { store, stored } from "../state/saved";
import { useSession } from "../state/session";
import { parseWorkspace } from "../state/workspace";
import { copy } from "./Copy";
import { Picker, TextField } from "./fields";
import { IconButton } from "./Icon";

const THEME_KEY = "coreplan.theme";

/** The page follows the system's theme until this is used. */
function ThemeButton() {
  const [theme, setTheme] = useState(() => stored(THEME_KEY) ?? "");

  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
  }, [theme]);

  function toggle(): void {
    const isDark = theme ? theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    const next = isDark ? "light" : "dark";
    store(THEME_KEY, next);
    setTheme(next);
  }

  return <IconButton icon="theme" label="Switch between light and dark" onClick={toggle} />;
}

export function Header({ releases, platforms }: Supported) {
  const { workspace, update, notify } = useSession();

  function openExample(menu: HTMLSelectElement): void {
    const [title, example] = [menu.value, EXAMPLES[menu.value]];
    menu.value = "";
    if (example) update(parseWorkspace(example), `Opened “${title}”.`);
  }

  async function share(): Promise<void> {
    history.replaceState(null, "", await toFragment(workspace));
    const where = (await copy(location.href)) ? "Link copied." : "The link is in the address bar.";
    notify({ text: `${where} It holds the text of every tab; nothing was uploaded.` });
  }

  return (
    <header>
      <h1>
        <img src="./icon.svg" alt="" width="22" height="22" />
        coreplan
      </h1>
      <p class="tagline">See what a Corefile will do. Nothing leaves this page.</p>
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
      <div class="actions">
        <select aria-label="Examples" onChange={(event) => openExample(event.currentTarget)}>
          <option value="">Examples</option>
          {Object.keys(EXAMPLES).map((title) => (
            <option>{title}</option>
          ))}
        </select>
        <button type="button" class="primary" onClick={share}>
          Share
        </button>
        <ThemeButton />
      </div>
    </header>
  );
}

// Works out what each tab is for, and so the arguments that the command line would need. It runs in the worker.
import { type FileKind, type Files, fileKind, type Needs, type Settings, type Supply } from "coreplan";
import { BASELINE_FOLDER, baseName, OUTER_BASELINE, OUTER_BASELINE_FOLDER } from "../state/files";
import { type Failure, type Inputs, type Reading, type Tabs, type Use, usedAs } from "./inputs";
import { attempt, open } from "./projects";

type Tab = Tabs["files"][number];

/** A mounted file can import another, which is only asked for once the first is there. */
const MOST_ROUNDS = 4;
const RESOLV_CONF = "resolv.conf";
/** The middle of a line of CoreDNS's `log` plugin, unless it is only quoted in a comment. */
const LOG_LINE = /^[^#\n]{0,300} - \d+ "\w+ \w+ \S+ (udp|tcp) /m;

const USES_BY_NAME: [RegExp, Use][] = [
  [/\.overlay$/, "overlay"],
  [/coreplan-test\.ya?ml$/, "tests"],
  [/(^|\/)coreplan\.toml$/, "support"],
];

const USES_BY_KIND: Record<FileKind, Use> = {
  configuration: "configuration",
  cluster: "cluster",
  fragment: "overlay",
  other: "unused",
};

/** Only the tab that is being typed in has to be read again. */
let lastKinds = new Map<string, { text: string; context: string; value?: FileKind; failure?: Failure }>();

export function read(tabs: Tabs): Reading {
  // Logs are large, and every job would have to copy them.
  const sources = tabs.files.filter((tab) => evidentUse(tab) !== "log");
  const files = Object.fromEntries(sources.map((tab) => [tab.name, tab.text]));
  // A chart's templates mean nothing by themselves.
  const isFolder = tabs.isFolder || tabs.files.some((tab) => baseName(tab.name) === "Chart.yaml");
  const kinds = kindsOf(isFolder ? sources.filter((tab) => tab.role !== "auto") : sources, files, tabs.settings);

  const uses: Record<string, Use> = Object.create(null);
  const unreadable: Failure[] = [];
  for (const tab of tabs.files) {
    const { value: kind = "configuration", failure } = kinds.get(tab.name) ?? {};
    const use = isFolder ? useInFolder(tab) : useOf(tab, kind);
    // A failure without a place is about the settings, and `check` reports it.
    const isUnreadable = failure?.location && ["configuration", "cluster", "baseline", "tests"].includes(use);
    if (isUnreadable) unreadable.push(failure);
    uses[tab.name] = isUnreadable ? "unreadable" : use;
  }

  const filled = sources.filter((tab) => tab.text.trim());
  const resolvConf = filled.find((tab) => tab.name.replace(/^etc\//, "") === RESOLV_CONF)?.name;
  const settings = {
    ...tabs.settings,
    cluster: usedAs({ uses }, "cluster"),
    values: usedAs({ uses }, "values"),
    resolv_conf: resolvConf,
  };
  const mountable = filled.filter(
    (tab) => uses[tab.name] !== "baseline" && (tab.role === "auto" || tab.role === "support"),
  );

  const paths = isFolder ? ["."] : usedAs({ uses }, "configuration");
  const { inputs, needs } = withMounts({ files, paths, settings }, mountable);

  const mounted = [...Object.values(inputs.settings.mount ?? {}), ...(resolvConf ? [resolvConf] : [])];
  for (const name of mounted) uses[name] = "support";
  for (const name of needs.read) if (uses[name] === "unused" || uses[name] === "overlay") uses[name] = "support";

  const baselines = usedAs({ uses }, "baseline");
  let oldPaths = baselines.filter((name) => isFolder || kinds.get(name)?.value === "configuration");
  if (isFolder && oldPaths.length > 1) oldPaths = [OUTER_BASELINE];
  return {
    inputs,
    uses,
    oldPaths,
    shared: [...settings.cluster, ...settings.values, ...mounted],
    unreadable,
    unsupplied: needs.unsupplied,
  };
}

function kindsOf(tabs: Tab[], files: Files, settings: Settings): typeof lastKinds {
  const context = JSON.stringify([Object.keys(files), settings]);
  const entries = tabs.map(({ name, text }) => {
    const last = lastKinds.get(name);
    const isCurrent = last?.text === text && last.context === context;
    return [name, isCurrent ? last : { text, context, ...attempt(() => fileKind(files, name, settings)) }] as const;
  });
  lastKinds = new Map(entries);
  return lastKinds;
}

/** The use that the user chose, or that the name or a log's lines give away. */
function evidentUse({ name, text, role }: Tab): Use | undefined {
  if (role !== "auto") return role;
  if (name.startsWith(OUTER_BASELINE_FOLDER)) return "baseline";
  const byName = USES_BY_NAME.find(([pattern]) => pattern.test(name));
  if (byName) return byName[1];
  return LOG_LINE.test(text) ? "log" : undefined;
}

function useInFolder(tab: Tab): Use {
  const use = evidentUse(tab) ?? "searched";
  return use === "configuration" ? "searched" : use;
}

function useOf(tab: Tab, kind: FileKind): Use {
  if (!tab.text.trim()) return "unused";
  if (tab.role === "auto" && tab.name.startsWith(BASELINE_FOLDER)) return "baseline";
  // These are the endings that platforms import, so such a file is never a configuration by itself.
  if (!evidentUse(tab) && /\.(server|override)$/.test(tab.name)) return "unused";
  const use = evidentUse(tab) ?? USES_BY_KIND[kind];
  // The engine refuses the whole project if one file that is named can be no part of it.
  return use === "configuration" && kind === "other" ? "unused" : use;
}

/** Mounts each of `tabs` that is named as a file which CoreDNS asks for. It also gives what is needed after that. */
function withMounts(bare: Inputs, tabs: Tab[]): { inputs: Inputs; needs: Needs } {
  let inputs = bare;
  let needs = needsOf(inputs);
  for (let round = 0; round < MOST_ROUNDS; round++) {
    const mounts = needs.unsupplied.flatMap((supply) => mountsFor(supply, tabs));
    if (mounts.length === 0) break;
    const mount = { ...inputs.settings.mount, ...Object.fromEntries(mounts) };
    const paths = bare.paths.filter((path) => !Object.values(mount).includes(path));
    inputs = { ...bare, paths, settings: { ...bare.settings, mount } };
    needs = needsOf(inputs);
  }
  return { inputs, needs };
}

/** If the project cannot be opened, `check` says why. */
function needsOf(inputs: Inputs): Needs {
  return attempt(() => open(inputs).needs()).value ?? { read: [], unsupplied: [] };
}

/** The container's paths that tabs can supply, each with that tab's name. A tab is named as the end of the path. */
function mountsFor(supply: Supply, tabs: Tab[]): [string, string][] {
  const names = tabs.map((tab) => tab.name).sort((a, b) => b.length - a.length);
  if (supply.kind === "file") {
    const name = names.find((name) => supply.path.endsWith(`/${name}`));
    return name ? [[supply.path, name]] : [];
  }
  if (supply.kind !== "files") return [];
  const wildcard = baseName(supply.pattern);
  const folder = supply.pattern.slice(0, -wildcard.length);
  return names.flatMap((name): [string, string][] => {
    const path = folder + baseName(name);
    // A bare `*` would take every tab, so it only takes those that are named with their folder.
    const isMeant = path.endsWith(`/${name}`) && (wildcard !== "*" || name.includes("/"));
    return isMeant && matches(wildcard, baseName(name)) ? [[path, name]] : [];
  });
}

/** CoreDNS allows one `*` in a pattern. */
function matches(wildcard: string, name: string): boolean {
  const [start = "", end] = wildcard.split("*");
  return end !== undefined && name.startsWith(start) && name.slice(start.length).endsWith(end);
}

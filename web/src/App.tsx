import { useEffect, useState } from "preact/hooks";
import { useJob } from "./engine/useJob";
import { Header } from "./parts/Header";
import { NoticeBar } from "./parts/NoticeBar";
import { openFiles } from "./parts/openFiles";
import { Source } from "./parts/Source";
import { Tabs } from "./parts/Tabs";
import { inputsOf, selecting } from "./state/inputs";
import { type Opening, SessionContext, useNewSession } from "./state/session";
import { VIEWS } from "./state/workspace";
import { DiffView } from "./views/DiffView";
import { MergeView } from "./views/MergeView";
import { MigrateView } from "./views/MigrateView";
import { QueryView } from "./views/QueryView";

const TITLES = { query: "Query", merge: "Merge", migrate: "Migrate", diff: "Diff" };

export function App({ opening }: { opening: Opening }) {
  const session = useNewSession(opening);
  const { workspace, update } = session;
  const inputs = inputsOf(workspace);
  const check = useJob("check", [inputs]);
  const { releases = [], platforms = [] } = useJob("supported", []).value ?? {};
  const [isDragging, setDragging] = useState(false);

  // Query and Merge take one configuration.
  const names = check.value?.configurations.map((it) => it.name) ?? [];
  const selected = names.length > 1 ? (names.find((name) => name === workspace.select) ?? names[0]) : undefined;
  const one = selecting(inputs, selected);

  useEffect(() => {
    const listen = (type: "dragover" | "dragleave" | "drop") =>
      addEventListener(type, (event) => {
        if (!event.dataTransfer?.types.includes("Files")) return;
        event.preventDefault();
        setDragging(type === "dragover");
        if (type === "drop") openFiles([...event.dataTransfer.files], session);
      });
    (["dragover", "dragleave", "drop"] as const).forEach(listen);
  }, []);

  return (
    <SessionContext.Provider value={session}>
      <Header releases={releases} platforms={platforms} />
      <NoticeBar />
      <main class={isDragging ? "dragging" : ""}>
        <Source check={check} inputs={inputs} />
        <section class="pane" aria-label="Results">
          <div class="bar">
            <Tabs
              id="view"
              label="Views"
              tabs={VIEWS.map((view) => ({ key: view, content: TITLES[view] }))}
              selected={workspace.view}
              onSelect={(view) => update({ view })}
            />
            {selected && (workspace.view === "query" || workspace.view === "merge") && (
              <select
                aria-label="Configuration"
                value={selected}
                onChange={(e) => update({ select: e.currentTarget.value })}
              >
                {names.map((name) => (
                  <option>{name}</option>
                ))}
              </select>
            )}
          </div>
          <div class="view" id="view-panel" role="tabpanel" aria-label={TITLES[workspace.view]}>
            {workspace.view === "query" && <QueryView inputs={one} />}
            {workspace.view === "merge" && <MergeView inputs={one} />}
            {workspace.view === "migrate" && <MigrateView inputs={inputs} releases={releases} />}
            {workspace.view === "diff" && <DiffView inputs={inputs} releases={releases} />}
          </div>
        </section>
      </main>
    </SessionContext.Provider>
  );
}

// The pane with the views.
import { useAnalysis } from "../engine/analysis";
import { Picker } from "../parts/fields";
import { capitalised } from "../parts/Prose";
import { Tabs } from "../parts/Tabs";
import { useSession } from "../state/session";
import { VIEWS } from "../state/workspace";
import { DiffView } from "./DiffView";
import { MergeView } from "./MergeView";
import { MigrateView } from "./MigrateView";
import { OutageView } from "./OutageView";
import { PoliciesView } from "./PoliciesView";
import { QueryView } from "./QueryView";

/** Each view, and whether it works on one configuration at a time. */
const CONTENTS = {
  query: { View: QueryView, takesOne: true },
  outage: { View: OutageView, takesOne: true },
  policies: { View: PoliciesView, takesOne: false },
  merge: { View: MergeView, takesOne: true },
  migrate: { View: MigrateView, takesOne: false },
  diff: { View: DiffView, takesOne: false },
};

export function Results() {
  const { workspace, update } = useSession();
  const { check, chosen } = useAnalysis();
  const { View, takesOne } = CONTENTS[workspace.view];
  const selected = chosen?.settings.select?.[0];
  return (
    <section class="pane" aria-label="Results">
      <div class="bar">
        <Tabs
          id="view"
          label="Views"
          tabs={VIEWS.map((view) => ({ key: view, content: capitalised(view) }))}
          selected={workspace.view}
          onSelect={(view) => update({ view })}
        />
      </div>
      <div class="view" id="view-panel" role="tabpanel" aria-label={capitalised(workspace.view)}>
        {selected && takesOne && (
          <div class="form">
            <Picker
              label="Configuration"
              value={selected}
              choices={check.value?.configurations.map(({ name }) => name) ?? []}
              onChange={(select) => update({ select })}
            />
          </div>
        )}
        <View />
      </div>
    </section>
  );
}

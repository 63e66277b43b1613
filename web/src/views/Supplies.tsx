// The page's own ways to supply what the engine lacks.
import type { Answer, Supply } from "coreplan";
import { useAnalysis } from "../engine/analysis";
import type { Inputs } from "../engine/inputs";
import { SAMPLE_CLUSTER } from "../examples";
import { TextField } from "../parts/fields";
import { IconButton } from "../parts/Icon";
import { Section } from "../parts/results";
import { baseName, withNewFile } from "../state/files";
import { useSession } from "../state/session";
import type { Declaration } from "../state/workspace";

/** The path of a file that would supply it. */
function pathFor(supply: Supply): string | undefined {
  if (supply.kind === "file") return supply.path;
  return supply.kind === "files" ? supply.pattern.replace("*", "extra") : undefined;
}

/** A tab is named after the file alone, unless that could be taken for another file that is needed. */
function tabNameFor(supply: Supply, path: string, unsupplied: Supply[]): string {
  const namesakes = unsupplied.filter((other) => baseName(pathFor(other) ?? "") === baseName(path));
  const takesAnyName = supply.kind === "files" && baseName(supply.pattern) === "*";
  return namesakes.length > 1 || takesAnyName ? path.slice("/".length) : baseName(path);
}

function fieldId({ kind, name }: Pick<Declaration, "kind" | "name">): string {
  return `declaration-${kind}-${name}`;
}

/** Adds an empty tab, or goes to it if it has been added before. */
export function AddTabButton({ name }: { name: string }) {
  const { workspace, update, act, focusEditor } = useSession();
  const exists = workspace.files.some((file) => file.name === name);

  function add(): void {
    if (exists) update({ active: name });
    else act(`Added ${name}`, withNewFile(workspace, { name, text: "" }));
    focusEditor();
  }

  return (
    <button type="button" onClick={add}>
      {exists ? "Fill in" : "Add"} <code>{name}</code>
    </button>
  );
}

export function SupplyButton({ supply }: { supply: Supply }) {
  const { workspace, update } = useSession();
  const { reading } = useAnalysis();
  if (supply.kind === "file" || supply.kind === "files") {
    return <AddTabButton name={tabNameFor(supply, pathFor(supply) ?? "", reading.value?.unsupplied ?? [])} />;
  }

  const declaration = { ...supply, value: "" };

  function declare(): void {
    const id = fieldId(declaration);
    const isDeclared = workspace.declarations.some((other) => fieldId(other) === id);
    if (!isDeclared) update({ declarations: [...workspace.declarations, declaration] });
    // The field is there after the next render.
    setTimeout(() => document.getElementById(id)?.querySelector("input")?.focus());
  }

  return (
    <button type="button" onClick={declare}>
      {supply.kind === "plugin" ? "Declare the plugin" : "Set"} <code>{supply.name}</code>
    </button>
  );
}

/** Buttons for what the configuration reads, and was not given. */
export function NotSupplied({ answer, inputs }: { answer: Answer; inputs: Inputs }) {
  const { workspace, act } = useSession();
  const unsupplied = useAnalysis().reading.value?.unsupplied ?? [];
  const meetsCluster = answer.trace.some((step) => step.plugin === "kubernetes" && step.action !== "skipped");
  const lacksCluster = meetsCluster && !inputs.settings.cluster?.length;
  if (unsupplied.length === 0 && !lacksCluster) return null;
  return (
    <Section title="Not supplied">
      <div class="buttons">
        {unsupplied.map((supply) => (
          <SupplyButton supply={supply} />
        ))}
        {lacksCluster && (
          <>
            <AddTabButton name={SAMPLE_CLUSTER.name} />
            <button type="button" onClick={() => act("Added a sample cluster", withNewFile(workspace, SAMPLE_CLUSTER))}>
              Add a sample cluster
            </button>
          </>
        )}
      </div>
    </Section>
  );
}

/** The plugins and values that the user has declared. */
export function Declarations() {
  const { workspace, update } = useSession();
  const { declarations } = workspace;
  if (declarations.length === 0) return null;
  return (
    <ul class="declarations" aria-label="Declarations">
      {declarations.map((declaration, index) => (
        <li key={fieldId(declaration)} id={fieldId(declaration)}>
          {declaration.kind === "plugin" ? (
            <span class="muted">
              The image has <code>{declaration.name}</code>
            </span>
          ) : (
            <TextField
              label={declaration.name}
              hint="unknown"
              value={declaration.value}
              onChange={(value) => update({ declarations: declarations.with(index, { ...declaration, value }) })}
            />
          )}
          <IconButton
            icon="close"
            label={`Remove ${declaration.name}`}
            onClick={() => update({ declarations: declarations.toSpliced(index, 1) })}
          />
        </li>
      ))}
    </ul>
  );
}

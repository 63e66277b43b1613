import { useAnalysis } from "../engine/analysis";
import { type Inputs, usedAs } from "../engine/inputs";
import { useJob } from "../engine/useJob";
import { SAMPLE_OVERLAY } from "../examples";
import { Command, CopyButton } from "../parts/Copy";
import { Picker, Switch } from "../parts/fields";
import { Outcome } from "../parts/Outcome";
import { Code, Remarks, Section } from "../parts/results";
import { option, pathWords, settingsWords } from "../state/commands";
import { withNewFile } from "../state/files";
import { useSession } from "../state/session";
import { FORMS } from "../state/workspace";
import { Changes } from "./Changes";
import { subjectOf } from "./subject";

const TITLES = {
  "": "the base's own form",
  corefile: "Corefile",
  configmap: "ConfigMap",
  patch: "kubectl or Kustomize patch",
  eks: "EKS add-on values",
  "coredns-custom": "coredns-custom",
};

function stockOf({ files, settings }: Inputs, platform: string): Inputs {
  return { files, paths: [], settings: { ...settings, platform } };
}

function Overlay({ name }: { name: string }) {
  const { workspace, update, focusEditor } = useSession();

  function edit(): void {
    update({ active: name });
    focusEditor();
  }

  return (
    <Section
      title={`Overlay ${name}`}
      action={
        <button type="button" class="quiet" onClick={edit}>
          Edit
        </button>
      }
    >
      <pre class="code">{workspace.files.find((file) => file.name === name)?.text}</pre>
    </Section>
  );
}

export function MergeView() {
  const { workspace, update, act, apply } = useSession();
  const { reading, chosen, stockPlatform } = useAnalysis();
  const { emit, remove } = workspace.merge;
  const set = (change: Partial<typeof workspace.merge>) => update({ merge: { ...workspace.merge, ...change } });
  const overlays = reading.value ? usedAs(reading.value, "overlay") : [];
  const own = chosen?.paths.length ? chosen : undefined;
  // The stock must not stand in for a configuration that cannot be parsed for the moment.
  const onStock = workspace.merge.onStock || (!own && !reading.value?.unreadable.length);
  const base = onStock ? reading.value && stockOf(reading.value.inputs, stockPlatform) : own;
  const inputs = overlays.length > 0 ? base : undefined;
  const job = useJob("merge", inputs && [inputs, { overlays, remove, emit: emit || undefined }]);

  const invitation = (
    <>
      <p>An overlay is a Corefile fragment. Merging puts each of its lines where it takes effect.</p>
      <button type="button" onClick={() => act("Added an overlay", withNewFile(workspace, SAMPLE_OVERLAY))}>
        Add an overlay
      </button>
    </>
  );

  return (
    <>
      <div class="form">
        <Picker
          label="Base"
          value={onStock ? "stock" : "own"}
          choices={[
            ["own", own ? subjectOf(own) : "your configuration"],
            ["stock", `the stock of ${stockPlatform}`],
          ]}
          onChange={(choice) => set({ onStock: choice === "stock" })}
        />
        <Picker
          label="Result as"
          value={emit}
          choices={FORMS.map((form) => [form, TITLES[form]] as const)}
          onChange={(emit) => set({ emit })}
        />
        <Switch label="Take the overlay out" value={remove} onChange={(remove) => set({ remove })} />
      </div>
      <Outcome
        job={job}
        idle={overlays.length === 0 ? invitation : undefined}
        lead={
          inputs && (
            <p class="lead">
              <strong>{overlays.join(", ")}</strong> {remove ? "taken out of" : "laid over"}{" "}
              <strong>{subjectOf(inputs)}</strong>
              {!emit && !onStock && job.value?.changes.length === 0 && ": nothing changes"}
            </p>
          )
        }
      >
        {({ text, words, changes, diffs, warnings, lasting_way, assumptions }) => (
          <>
            {overlays.map((name) => (
              <Overlay name={name} />
            ))}
            <Remarks title="Warnings" tone="warning" remarks={[...warnings, ...(lasting_way ? [lasting_way] : [])]} />
            <Changes
              changes={changes}
              diffs={diffs}
              onApply={job.isPending ? undefined : () => apply(`Merged ${overlays.join(", ")}`, changes)}
            />
            {text !== null && (
              <Section title="Result" action={<CopyButton text={text} what="the result" />}>
                <Code text={text} words={words} />
              </Section>
            )}
            <Remarks title="Assumed" remarks={assumptions} />
          </>
        )}
      </Outcome>
      {inputs && (
        <Command
          words={[
            "merge",
            ...pathWords(inputs.paths),
            ...option("--overlay", ...pathWords(overlays)),
            ...option("--emit", emit),
            ...(remove ? ["--remove"] : []),
            ...settingsWords(inputs.settings),
            // A change to several files has no one document to print.
            ...(job.value?.text === null ? ["--diff"] : []),
          ]}
        />
      )}
    </>
  );
}

import type { Inputs } from "../engine/jobs";
import { useJob } from "../engine/useJob";
import { SAMPLE_OVERLAY } from "../examples";
import { Command, CopyButton } from "../parts/Copy";
import { Picker, Switch } from "../parts/fields";
import { Code, Outcome, Remarks, Section } from "../parts/results";
import { named, withNewFile } from "../state/files";
import { option, pathWords, settingsWords } from "../state/inputs";
import { useSession } from "../state/session";
import { FORMS } from "../state/workspace";
import { Changes } from "./Changes";

const TITLES = {
  "": "the base's own form",
  corefile: "Corefile",
  configmap: "ConfigMap",
  patch: "kubectl or Kustomize patch",
  eks: "EKS add-on values",
  "coredns-custom": "coredns-custom",
};

export function MergeView({ inputs }: { inputs: Inputs }) {
  const { workspace, update } = useSession();
  const { emit, remove } = workspace.merge;
  const overlays = named(workspace.files, "overlay");
  const job = useJob("merge", overlays.length ? [inputs, { overlays, remove, emit: emit || undefined }] : undefined);
  const base = inputs.paths.join(", ") || `the stock of ${inputs.settings.platform ?? "a platform"}`;

  return (
    <>
      <div class="form">
        <Picker
          label="Result as"
          value={emit}
          choices={FORMS.map((form) => [form, TITLES[form]] as const)}
          onChange={(emit) => update({ merge: { emit, remove } })}
        />
        <Switch
          label="Take the overlay out"
          value={remove}
          onChange={(remove) => update({ merge: { emit, remove } })}
        />
      </div>
      {overlays.length === 0 && (
        <div class="empty">
          <p>An overlay is a Corefile fragment. Merging puts each of its lines where it takes effect.</p>
          <button type="button" onClick={() => update(withNewFile(workspace, SAMPLE_OVERLAY))}>
            Add an overlay
          </button>
        </div>
      )}
      <Outcome job={job}>
        {({ text, words, changes, diffs, warnings, lasting_way, assumptions }) => (
          <>
            <p class="lead">
              <strong>{overlays.join(", ")}</strong> {remove ? "taken out of" : "laid over"} <strong>{base}</strong>
              {!emit && inputs.paths.length > 0 && changes.length === 0 && ": nothing changes"}
            </p>
            {workspace.files
              .filter((file) => file.role === "overlay")
              .map((file) => (
                <Section
                  title={`Overlay ${file.name}`}
                  action={
                    <button type="button" class="quiet" onClick={() => update({ active: file.name })}>
                      Edit
                    </button>
                  }
                >
                  <pre class="code">{file.text}</pre>
                </Section>
              ))}
            <Remarks title="Warnings" tone="warning" remarks={[...warnings, ...(lasting_way ? [lasting_way] : [])]} />
            <Changes changes={changes} diffs={diffs} isStale={job.isPending} />
            {text !== null && (
              <Section title="Result" action={<CopyButton text={text} what="the result" />}>
                <Code text={text} words={words} />
              </Section>
            )}
            <Remarks title="Assumed" remarks={assumptions} />
          </>
        )}
      </Outcome>
      <Command
        words={[
          "merge",
          // The command takes one base, so several files are named by their folder.
          ...(inputs.paths.length > 1 ? ["."] : pathWords(inputs.paths)),
          ...option("--overlay", ...(overlays.length ? pathWords(overlays) : ["FILE"])),
          ...option("--emit", emit),
          ...(remove ? ["--remove"] : []),
          ...settingsWords(inputs.settings),
        ]}
      />
    </>
  );
}

// Hover, completion and underlines.
import { autocompletion, type CompletionSource } from "@codemirror/autocomplete";
import type { Diagnostic } from "@codemirror/lint";
import type { EditorState, Extension } from "@codemirror/state";
import { hoverTooltip } from "@codemirror/view";
import type { Finding, Range } from "coreplan";
import { type ComponentChild, render } from "preact";
import { run } from "../engine/client";
import type { Inputs } from "../engine/jobs";
import { Prose } from "../parts/Prose";

function element(content: ComponentChild): HTMLElement {
  const holder = document.createElement("div");
  render(content, holder);
  return holder;
}

export function assistance(file: string, latest: () => Inputs): Extension {
  // The page's copy of the text may be a keystroke behind.
  const inputs = (state: EditorState) => ({ ...latest(), files: { ...latest().files, [file]: state.doc.toString() } });

  const hover = hoverTooltip(async ({ state }, offset) => {
    const { value } = await run("hover", [inputs(state), file, offset]);
    if (!value) return null;
    const manual = (
      <div class="manual">
        <code>{value.usage}</code>
        {[value.summary, ...value.notes].map((text) => (
          <p>
            <Prose text={text} />
          </p>
        ))}
      </div>
    );
    return { pos: value.from, end: value.to, create: () => ({ dom: element(manual) }) };
  });

  const complete: CompletionSource = async (context) => {
    if (!context.explicit && !context.matchBefore(/\w/)) return null;
    const { value } = await run("complete", [inputs(context.state), file, context.pos]);
    if (!value) return null;
    const options = value.items.map(({ word, usage, summary, deprecated }) => ({
      label: word,
      detail: deprecated ? "deprecated" : usage.slice(word.length),
      info: summary ? () => element(<Prose text={summary} />) : undefined,
      boost: deprecated ? -50 : 0,
    }));
    return { from: value.from, options, validFor: /^[\w-]*$/ };
  };

  return [hover, autocompletion({ override: [complete], icons: false })];
}

export function diagnostic(finding: Finding, range: Range, fix: () => void): Diagnostic {
  return {
    ...range,
    severity: finding.severity === "note" ? "info" : finding.severity,
    message: finding.message,
    renderMessage: () => element(<Prose text={finding.message} />),
    actions: finding.fix ? [{ name: `Fix: ${finding.fix.title.replaceAll("`", "")}`, apply: fix }] : [],
  };
}

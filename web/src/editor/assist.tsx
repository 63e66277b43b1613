// Hover and completion.
import {
  acceptCompletion,
  autocompletion,
  type CompletionSource,
  moveCompletionSelection,
  selectedCompletion,
} from "@codemirror/autocomplete";
import type { EditorState, Extension } from "@codemirror/state";
import { type Command, hoverTooltip, keymap } from "@codemirror/view";
import { type ComponentChild, render } from "preact";
import { run } from "../engine/client";
import type { Inputs } from "../engine/inputs";
import { Prose } from "../parts/Prose";

export function element(content: ComponentChild): HTMLElement {
  const holder = document.createElement("div");
  render(content, holder);
  return holder;
}

/** Without a list, this leaves the key to move the focus. */
const acceptSelectedOrFirst: Command = (view) => {
  if (!selectedCompletion(view.state)) moveCompletionSelection(true)(view);
  return acceptCompletion(view);
};

/** `latest` gives the file's name, and the project that it is in once that is known. */
export function assistance(latest: () => { name: string; inputs?: Inputs }): Extension {
  function argumentsAt(state: EditorState, offset: number): [Inputs, string, number] | undefined {
    const { name, inputs } = latest();
    // The page's copy of the text may be a keystroke behind.
    return inputs && [{ ...inputs, files: { ...inputs.files, [name]: state.doc.toString() } }, name, offset];
  }

  const hover = hoverTooltip(async ({ state }, offset) => {
    const args = argumentsAt(state, offset);
    const value = args && (await run("hover", args)).value;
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
    const args = argumentsAt(context.state, context.pos);
    const value = args && (await run("complete", args)).value;
    if (!value) return null;
    const options = value.items.map(({ word, usage, summary, deprecated }) => ({
      label: word,
      detail: deprecated ? "deprecated" : usage.slice(word.length),
      info: summary ? () => element(<Prose text={summary} />) : undefined,
      boost: deprecated ? -50 : 0,
    }));
    return { from: value.from, options, validFor: /^[\w-]*$/ };
  };

  return [
    hover,
    // Nothing is selected until an arrow key is pressed, so that Enter after a whole word starts a new line.
    autocompletion({ override: [complete], icons: false, selectOnOpen: false, interactionDelay: 0 }),
    keymap.of([{ key: "Tab", run: acceptSelectedOrFirst }]),
  ];
}

import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { EditorView } from "@codemirror/view";
import { tags } from "@lezer/highlight";

const tint = (color: string, percent: number) => `color-mix(in srgb, var(--${color}) ${percent}%, transparent)`;

// The library's own underlines and markers are images in data: URLs, which the page's policy forbids.
const severities = ["error", "warning", "info"].flatMap((severity) => {
  const color = `var(--${severity === "info" ? "note" : severity})`;
  const underline = {
    backgroundImage: "none",
    textDecoration: `underline wavy ${color} 1px`,
    textUnderlineOffset: "4px",
  };
  return [
    [`.cm-lintRange-${severity}`, underline],
    [`.cm-lint-marker-${severity}`, { content: "normal", background: color }],
    [`.cm-diagnostic-${severity}`, { borderLeft: `3px solid ${color}` }],
  ];
});

const control = { border: "1px solid var(--edge)", borderRadius: "5px", background: "var(--paper)", color: "inherit" };

export const theme = [
  EditorView.theme({
    ...Object.fromEntries(severities),
    "&": { height: "100%", color: "var(--ink)", fontSize: "13px" },
    "&.cm-focused": { outline: "none" },
    ".cm-scroller": { fontFamily: "var(--mono)", lineHeight: "20px" },
    ".cm-content": { padding: "10px 0", caretColor: "var(--accent)" },
    ".cm-content ::selection": { background: tint("accent", 26) },
    ".cm-gutters": { background: "var(--paper)", color: "var(--faint)", border: "none" },
    ".cm-lineNumbers .cm-gutterElement": { padding: "0 8px 0 0", minWidth: "24px", fontSize: "12px" },
    ".cm-activeLine": { background: tint("ink", 4) },
    ".cm-placeholder": { color: "var(--faint)" },
    ".cm-gutter-lint": { width: "16px" },
    ".cm-lint-marker": { width: "7px", height: "7px", margin: "4px 0 0 5px", borderRadius: "50%" },
    ".cm-lintRange-active": { background: "none" },
    ".cm-tooltip": {
      ...control,
      borderRadius: "8px",
      background: "var(--raised)",
      boxShadow: "var(--shadow)",
      fontFamily: "var(--sans)",
      lineHeight: "1.5",
      maxWidth: "min(34rem, 92vw)",
    },
    ".cm-tooltip .cm-tooltip-section:not(:first-child)": { borderTop: "1px solid var(--line)" },
    ".cm-tooltip code": { fontFamily: "var(--mono)", fontSize: "12px" },
    ".cm-diagnostic, .manual": { padding: "8px 12px" },
    ".manual > code": { color: "var(--accent)", fontWeight: "600" },
    ".manual p": { margin: "4px 0 0" },
    ".manual p + p": { color: "var(--muted)" },
    ".cm-diagnosticAction": { ...control, display: "block", margin: "8px 0 0", padding: "3px 9px" },
    ".cm-tooltip.cm-tooltip-autocomplete > ul": { fontFamily: "var(--mono)", padding: "4px", maxHeight: "16em" },
    ".cm-tooltip.cm-tooltip-autocomplete > ul > li": { padding: "3px 8px", borderRadius: "4px" },
    ".cm-tooltip.cm-tooltip-autocomplete > ul > li[aria-selected]": {
      background: tint("accent", 16),
      color: "inherit",
    },
    ".cm-completionMatchedText": { textDecoration: "none", fontWeight: "700", color: "var(--accent)" },
    ".cm-completionDetail": { fontStyle: "normal", color: "var(--muted)", fontSize: "12px" },
    ".cm-panels": { background: "var(--ground)", color: "inherit", fontFamily: "var(--sans)" },
    ".cm-panels.cm-panels-bottom": { borderTop: "1px solid var(--line)" },
    ".cm-textfield, .cm-button, .cm-button:active": { ...control, fontSize: "12px" },
    ".cm-panel.cm-search [name=close]": { color: "inherit" },
    ".cm-searchMatch, .cm-searchMatch-selected": { background: tint("warning", 25) },
  }),
  // A carrier's own text stays quiet, so that the Corefile inside it stands out.
  syntaxHighlighting(
    HighlightStyle.define([
      { tag: [tags.propertyName, tags.punctuation, tags.meta], color: "var(--muted)" },
      { tag: tags.comment, color: "var(--faint)" },
    ]),
  ),
];

// Findings and failures as underlines.
import type { Diagnostic } from "@codemirror/lint";
import type { Text } from "@codemirror/state";
import type { Finding, Location, Range } from "coreplan";
import type { Failure } from "../engine/inputs";
import { Prose } from "../parts/Prose";
import { element } from "./assist";

/** The engine counts columns in characters, and the editor in UTF-16 code units. */
function offsetOf(doc: Text, lineNumber: number, column: number): number {
  if (lineNumber > doc.lines) return doc.length;
  const line = doc.line(Math.max(lineNumber, 1));
  return line.from + [...line.text].slice(0, column - 1).join("").length;
}

export function rangeOf(doc: Text, { line, column, end_line, end_column }: Location): Range {
  return { from: offsetOf(doc, line, column), to: offsetOf(doc, end_line, end_column) };
}

/** A place that is only a point, such as where YAML stops making sense, gets its line underlined. */
function visibleRange(doc: Text, location: Location): Range {
  const range = rangeOf(doc, location);
  if (range.from < range.to) return range;
  let line = doc.lineAt(range.from);
  while (!line.text.trim() && line.number > 1) line = doc.line(line.number - 1);
  return { from: line.to - line.text.trimStart().length, to: line.to };
}

export function findingDiagnostic(doc: Text, finding: Finding, fix: () => void): Diagnostic {
  return {
    ...visibleRange(doc, finding),
    severity: finding.severity === "note" ? "info" : finding.severity,
    message: finding.message,
    renderMessage: () => element(<Prose text={finding.message} />),
    actions: finding.fix ? [{ name: `Fix: ${finding.fix.title.replaceAll("`", "")}`, apply: fix }] : [],
  };
}

/** It is undefined unless the failure is about a place in `file`. */
export function failureDiagnostic(doc: Text, { location, message }: Failure, file: string): Diagnostic | undefined {
  if (location?.file !== file) return undefined;
  const renderMessage = () => element(<Prose text={message} />);
  return { ...visibleRange(doc, location), severity: "error", message, renderMessage };
}

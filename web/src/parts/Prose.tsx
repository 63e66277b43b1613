// The engine's sentences, as the page shows them.
import type { ComponentChild } from "preact";
import { useContext } from "preact/hooks";
import { type Session, SessionContext } from "../state/session";

/** `:LINE` or `:LINE:COLUMN`, which is a place if it follows the name of a tab. */
const POSITION = /:(\d+)(?::(\d+))?/g;

/** What the page has in the place of some commands and flags. */
const PAGE_WORDS: [RegExp, string][] = [
  [/`coreplan merge`/g, "the Merge view"],
  [/`coreplan migrate`/g, "the Migrate view"],
  [/pass --platform\b/g, "pick a platform above"],
  [/name the release with --coredns[^;]*/g, "pick the CoreDNS release above"],
];

/** The text, with a button for each place in it that is in a tab. */
function withPlaces(text: string, { workspace, show }: Session): ComponentChild[] {
  const parts: ComponentChild[] = [];
  let copied = 0;
  for (const match of text.matchAll(POSITION)) {
    const before = text.slice(copied, match.index);
    const line = Number(match[1]);
    const file = workspace.files.find(
      ({ name }) => before.endsWith(name) && !/[\w./-]$/.test(before.slice(0, -name.length)),
    );
    // A zone and its port can look the same, but seldom name a line that a tab has.
    if (!file || line > file.text.split("\n").length) continue;
    const column = Number(match[2] ?? 1);
    const place = { file: file.name, line, column, end_line: line, end_column: Number.POSITIVE_INFINITY };
    parts.push(
      before.slice(0, -file.name.length),
      <button type="button" class="link" onClick={() => show(place)}>
        {file.name + match[0]}
      </button>,
    );
    copied = match.index + match[0].length;
  }
  return [...parts, text.slice(copied)];
}

/** Backticks mark code. Places can be clicked, unless the text is `inControl`, since buttons cannot be nested. */
export function Prose({ text, inControl }: { text: string; inControl?: boolean }) {
  // The editor's tooltips stand outside the app, and have no session.
  const session = useContext(SessionContext)?.session;
  const plain = (part: string) => (session && !inControl ? withPlaces(part, session) : part);
  return <>{text.split(/`([^`]*)`/).map((part, index) => (index % 2 ? <code>{part}</code> : plain(part)))}</>;
}

/** A flag outside backticks, which quote the user's own text, or one of coreplan's commands inside them. */
function speaksOfCommandLine(text: string): boolean {
  return /`(coreplan \w|merge --|--emit )/.test(text) || /(^|[\s(])--[a-z]/.test(text.replace(/`[^`]*`/g, ""));
}

/** A statement without the flags that the engine adds to it in parentheses. */
export function withoutFlags(text: string): string {
  return text.replace(/ \([^()]*\)/g, (aside) => (speaksOfCommandLine(aside) ? "" : aside));
}

/** Advice without the clauses that only the command line can follow. The page has buttons in their place. */
export function adviceForPage(text: string): string {
  const reworded = PAGE_WORDS.reduce((advice, [words, own]) => advice.replace(words, own), withoutFlags(text));
  const clauses = reworded.split("; ");
  return clauses.filter((clause) => !speaksOfCommandLine(clause)).join("; ");
}

/** A paragraph of advice, or nothing if none of it is for the page. */
export function Advice({ text }: { text: string | null | undefined }) {
  const advice = adviceForPage(text ?? "");
  if (!advice) return null;
  return (
    <p class="muted">
      <Prose text={capitalised(advice)} />
    </p>
  );
}

export function count(number: number, noun: string, plural = `${noun}s`): string {
  return `${number.toLocaleString("en")} ${number === 1 ? noun : plural}`;
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** Seconds as the command line prints them, such as `1h 30s`. */
export function duration(seconds: number): string {
  const parts = { h: Math.floor(seconds / 3600), m: Math.floor((seconds % 3600) / 60), s: seconds % 60 };
  const words = Object.entries(parts).flatMap(([unit, number]) =>
    number ? `${Number(number.toFixed(2))}${unit}` : [],
  );
  return words.join(" ") || "0s";
}

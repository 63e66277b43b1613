import type { Answer } from "coreplan";
import { Prose } from "../parts/Prose";
import { Badge } from "../parts/results";

/** One line on what became of a query. */
export function Headline({ answer }: { answer: Answer }) {
  const { outcome, rcode, unverified, reason = "" } = answer;
  const hop = answer.forwarded.at(-1);
  const data = answer.answer.map((record) => record.split(" ").slice(4).join(" "));
  const records = unverified.length > 0 ? "if the Service exists, which was not verified" : data.slice(0, 4).join(", ");
  const [tone, word, text] = (
    {
      answered: [rcode === "NOERROR" ? "good" : "error", rcode, records || (rcode === "NOERROR" ? "no records" : "")],
      forwarded: [
        "note",
        "forwarded",
        hop ? `to ${hop.to.join(" or ")}${hop.name === answer.name ? "" : ` as ${hop.name}`}` : "",
      ],
      dropped: ["error", "no reply", reason],
      unknown: ["warning", "unknown", reason],
    } as const
  )[outcome];
  return (
    <span class="headline">
      <Badge tone={tone}>{word}</Badge>
      <Prose text={text} />
    </span>
  );
}

function digText(answer: Answer): string {
  const sections = {
    ANSWER: [...answer.answer, ...answer.unverified],
    AUTHORITY: answer.authority,
    ADDITIONAL: answer.additional,
  };
  const [name, type] = answer.question?.split(" ") ?? [];
  const flags = [
    "qr",
    answer.authoritative && "aa",
    answer.truncated && "tc",
    "rd",
    answer.recursion_available && "ra",
  ];
  const counts = Object.entries(sections).map(([title, records]) => `${title}: ${records.length}`);
  const rows = Object.entries({ QUESTION: name ? [`;${name}  IN ${type}`] : [], ...sections }).map(
    ([title, records]) => [title, records.map((record) => record.split(" "))] as const,
  );
  const width = (column: number) =>
    rows.flatMap(([, all]) => all).reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0);
  const widths = [0, 1, 2, 3].map(width);
  const line = (row: string[]) =>
    row
      .map((field, column) => field.padEnd((widths[column] ?? -1) + 1))
      .join(" ")
      .trimEnd();
  return [
    `;; ->>HEADER<<- opcode: QUERY, status: ${answer.rcode}`,
    `;; flags: ${flags.filter(Boolean).join(" ")}; QUERY: ${name ? 1 : 0}, ${counts.join(", ")}`,
    ...rows.flatMap(([title, records]) => (records.length ? ["", `;; ${title} SECTION:`, ...records.map(line)] : [])),
  ].join("\n");
}

/** The reply as dig prints it, less its id and EDNS record. */
export function Dig({ answer }: { answer: Answer }) {
  const lines = digText(answer).split("\n");
  return (
    <pre class="code dig">
      {lines.map((line) => (
        <span class={line.startsWith(";") ? "muted" : ""}>{`${line}\n`}</span>
      ))}
    </pre>
  );
}

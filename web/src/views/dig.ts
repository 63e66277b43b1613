import type { Answer } from "coreplan";

/** The columns of a record that are aligned: its name, TTL, class and type. */
const ALIGNED_COLUMNS = [0, 1, 2, 3];

function headerLines(answer: Answer, sections: Record<string, string[]>): string[] {
  const flags = [
    "qr",
    answer.authoritative && "aa",
    answer.truncated && "tc",
    "rd",
    answer.recursion_available && "ra",
  ];
  const counts = Object.entries(sections).map(([title, records]) => `${title}: ${records.length}`);
  return [
    `;; ->>HEADER<<- opcode: QUERY, status: ${answer.rcode}`,
    `;; flags: ${flags.filter(Boolean).join(" ")}; QUERY: ${answer.question ? 1 : 0}, ${counts.join(", ")}`,
  ];
}

/** The reply in dig's form. It has no header if the response code is the upstream's to choose. */
export function digText(answer: Answer): string {
  const sections = {
    ANSWER: [...answer.answer, ...answer.unverified],
    AUTHORITY: answer.authority,
    ADDITIONAL: answer.additional,
  };
  const [name, type] = answer.question?.split(" ") ?? [];
  const printed = { QUESTION: name ? [`;${name}  IN ${type}`] : [], ...sections };
  const rows = Object.values(printed).flatMap((records) => records.map((record) => record.split(" ")));
  const widths = ALIGNED_COLUMNS.map((column) =>
    rows.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0),
  );

  function aligned(record: string): string {
    const fields = record.split(" ").map((field, column) => field.padEnd((widths[column] ?? -1) + 1));
    return fields.join(" ").trimEnd();
  }

  const paragraphs = Object.entries(printed)
    .filter(([, records]) => records.length > 0)
    .map(([title, records]) => [`;; ${title} SECTION:`, ...records.map(aligned)]);
  if (answer.rcode) paragraphs.unshift(headerLines(answer, sections));
  return paragraphs.map((lines) => lines.join("\n")).join("\n\n");
}

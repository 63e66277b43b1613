// Writes a policy into the file of tests.
import { useState } from "preact/hooks";
import { run } from "../engine/client";
import { Picker, TextField } from "../parts/fields";
import { withFileChanged, withNewFile } from "../state/files";
import { useSession } from "../state/session";

const TESTS_FILE = "coreplan-test.yaml";

/** Each expectation of a test that the form offers, with a likely value. */
const EXPECTATIONS = {
  never_forwarded_to: { title: "are never forwarded to", usual: "public" },
  forwarded_to: { title: "are forwarded to", usual: "private" },
  answered_by: { title: "are answered by", usual: "kubernetes" },
  rcode: { title: "get the code", usual: "NXDOMAIN" },
};

type Expectation = keyof typeof EXPECTATIONS;

function wordsIn(text: string): string[] {
  return text.split(/[\s,]+/).filter(Boolean);
}

/** `testsFile` is the name of the tab that the policy is added to, if there is one already. */
export function PolicyForm({ testsFile = TESTS_FILE }: { testsFile?: string }) {
  const session = useSession();
  const [names, setNames] = useState("");
  const [expectation, setExpectation] = useState<Expectation>("never_forwarded_to");
  const [value, setValue] = useState(EXPECTATIONS[expectation].usual);

  async function add(event: SubmitEvent): Promise<void> {
    event.preventDefault();
    const name = names.trim();
    const words = wordsIn(value);
    const title = `The names ${name} ${EXPECTATIONS[expectation].title} ${words.join(", ")}`;
    const policy = { title, name, [expectation]: words.length === 1 ? words[0] : words };
    const find = () => session.workspace.files.find((file) => file.name === testsFile);
    const before = find()?.text ?? "";
    const { value: text, failure } = await run("withPolicy", [before, policy]);
    const file = find();
    if (text === undefined || (file?.text ?? "") !== before) {
      const why = failure?.message ?? `Mend ${testsFile} first. It must be YAML with a list called tests.`;
      return session.notify({ text: `The policy was not added. ${why}`, isProblem: true });
    }
    session.act(`Added a policy for ${name}`, (latest) =>
      file
        ? withFileChanged(latest, file.id, { text })
        : { files: withNewFile(latest, { name: testsFile, text }).files },
    );
    setNames("");
  }

  function choose(next: Expectation): void {
    setExpectation(next);
    setValue(EXPECTATIONS[next].usual);
  }

  return (
    <form class="form" onSubmit={add}>
      <TextField label="Names" wide hint="*.corp.internal" value={names} onChange={setNames} />
      <Picker
        label="Rule"
        value={expectation}
        choices={Object.entries(EXPECTATIONS).map(([key, { title }]) => [key as Expectation, title] as const)}
        onChange={choose}
      />
      <TextField label="Value" value={value} onChange={setValue} />
      <button type="submit" class="fix" disabled={!names.trim() || !value.trim()}>
        Add
      </button>
    </form>
  );
}

import type { Answer, Chain, Lookup } from "coreplan";
import { useState } from "preact/hooks";
import type { Inputs } from "../engine/jobs";
import { useJob } from "../engine/useJob";
import { SAMPLE_CLUSTER } from "../examples";
import { Command } from "../parts/Copy";
import { Picker, Switch, TextField } from "../parts/fields";
import { Outcome, Remarks, Section } from "../parts/results";
import { withNewFile } from "../state/files";
import { option, pathWords, questionOf, settingsWords } from "../state/inputs";
import { useSession } from "../state/session";
import { ChainPicture } from "./ChainPicture";
import { Dig, Headline } from "./Reply";

const TYPES = ["A", "AAAA", "CNAME", "SRV", "PTR", "TXT", "MX", "NS", "SOA", "HTTPS", "CAA", "ANY", "AXFR"];

function Traced({ answer, chains }: { answer: Answer; chains: Chain[] }) {
  return (
    <>
      <Section title="Plugins, in the order in which they run">
        <ChainPicture answer={answer} chains={chains} />
      </Section>
      <Section title="Reply" action={<Headline answer={answer} />}>
        {answer.outcome === "answered" && <Dig answer={answer} />}
        {answer.outcome === "forwarded" && <p class="muted">The reply is whatever that upstream says.</p>}
      </Section>
      <Remarks title="Not every client takes it" tone="warning" remarks={answer.rejected ? [answer.rejected] : []} />
    </>
  );
}

function SearchWalk({ answer, lookup, chains }: { answer: Answer; lookup: Lookup; chains: Chain[] }) {
  const [chosen, choose] = useState<string>();
  const named = (name?: string) => lookup.attempts.find((attempt) => attempt.name === name);
  const shown = named(chosen) ?? named(lookup.glibc.tried.at(-1)) ?? answer;
  const endings = [`glibc: ${lookup.glibc.text}`, `musl: ${lookup.musl.text}`];
  return (
    <>
      <Section title={`Names that ${lookup.client} tries`}>
        <ol class="attempts">
          {lookup.attempts.map((attempt) => (
            <li>
              <button
                type="button"
                class="located"
                aria-pressed={attempt === shown}
                onClick={() => choose(attempt.name)}
              >
                <code class="what">{attempt.name}</code>
                <Headline answer={attempt} />
              </button>
            </li>
          ))}
        </ol>
      </Section>
      <Remarks title="Its lookup ends" remarks={lookup.bypass ? [lookup.bypass] : endings} />
      <Traced answer={shown} chains={chains} />
    </>
  );
}

export function QueryView({ inputs }: { inputs: Inputs }) {
  const { workspace, update } = useSession();
  const form = workspace.question;
  const set = (change: Partial<typeof form>) => update({ question: { ...form, ...change } });
  const question = questionOf(form);
  const job = useJob("query", question.name ? [inputs, question] : undefined);
  const [wantsMore, setWantsMore] = useState(false);
  const hasMore = Boolean(form.client || form.server || form.tcp);
  // The fields must stay while one is being emptied.
  const setMore: typeof set = (change) => {
    setWantsMore(true);
    set(change);
  };
  const name = question.name || "NAME";
  const flags = [
    ...option("-f", ...pathWords(inputs.paths)),
    ...option("--namespace", question.namespace),
    ...option("--client", question.client),
    ...option("--to", question.server),
    ...(form.tcp ? ["--tcp"] : []),
    ...settingsWords(inputs.settings),
  ];

  return (
    <>
      <div class="form">
        <TextField
          label="Name"
          wide
          hint="web.shop.svc.cluster.local"
          value={form.name}
          onChange={(name) => set({ name })}
        />
        <Picker label="Type" value={form.type} choices={TYPES} onChange={(type) => set({ type })} />
        <TextField
          label="From namespace"
          hint="none"
          value={form.namespace}
          onChange={(namespace) => set({ namespace })}
        />
        {wantsMore || hasMore ? (
          <div class="more">
            <TextField label="Client" hint="some pod" value={form.client} onChange={(client) => setMore({ client })} />
            <TextField
              label="Listener"
              hint="IP or :PORT"
              value={form.server}
              onChange={(server) => setMore({ server })}
            />
            <Switch label="TCP" value={form.tcp} onChange={(tcp) => setMore({ tcp })} />
          </div>
        ) : (
          <button type="button" class="quiet" onClick={() => setWantsMore(true)}>
            More
          </button>
        )}
      </div>
      {!question.name && <p class="empty">Type a name to see its way through the plugins.</p>}
      <Outcome job={job}>
        {({ answer, chains }) => (
          <>
            {answer.lookup ? (
              <SearchWalk answer={answer} lookup={answer.lookup} chains={chains} />
            ) : (
              <Traced answer={answer} chains={chains} />
            )}
            <Remarks title="Assumed" remarks={answer.assumptions} />
            {answer.unverified.length > 0 && !inputs.settings.cluster?.length && (
              <button type="button" onClick={() => update(withNewFile(workspace, SAMPLE_CLUSTER))}>
                Add a sample cluster
              </button>
            )}
          </>
        )}
      </Outcome>
      <Command
        words={name.startsWith("-") ? ["query", ...flags, "--", name, form.type] : ["query", name, form.type, ...flags]}
      />
    </>
  );
}

// The question that Query and Outage ask.
import { useState } from "preact/hooks";
import { useAnalysis } from "../engine/analysis";
import { Picker, Switch, TextField } from "../parts/fields";
import { questionOf } from "../state/question";
import { useSession } from "../state/session";

const TYPES = ["A", "AAAA", "CNAME", "SRV", "PTR", "TXT", "MX", "NS", "SOA", "HTTPS", "CAA", "ANY", "AXFR"];

export function QuestionForm() {
  const { workspace, update } = useSession();
  const { supported } = useAnalysis();
  const form = workspace.question;
  const [wantsMore, setWantsMore] = useState(false);
  const hasMore = Boolean(form.client || form.server || form.tcp);
  const set = (change: Partial<typeof form>) => update({ question: { ...form, ...change } });

  function setMore(change: Partial<typeof form>): void {
    // The fields must stay while one is being emptied.
    setWantsMore(true);
    set(change);
  }

  return (
    <div class="form">
      <TextField label="Name" wide hint="a name or an address" value={form.name} onChange={(name) => set({ name })} />
      <Picker label="Type" value={questionOf(form).type ?? ""} choices={TYPES} onChange={(type) => set({ type })} />
      <TextField
        label="From namespace"
        hint="none"
        value={form.namespace}
        onChange={(namespace) => set({ namespace })}
      />
      {wantsMore || hasMore ? (
        <div class="more">
          <TextField
            label="Client"
            hint={supported?.default_client}
            value={form.client}
            onChange={(client) => setMore({ client })}
          />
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
  );
}

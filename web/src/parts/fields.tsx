// Labelled controls.

interface Field<Value> {
  label: string;
  value: Value;
  onChange(value: Value): void;
}

export function TextField({ label, value, onChange, hint, wide }: Field<string> & { hint?: string; wide?: boolean }) {
  return (
    <label class={wide ? "field wide" : "field"}>
      <span>{label}</span>
      <input
        type="text"
        value={value}
        placeholder={hint}
        spellcheck={false}
        autocapitalize="off"
        autocomplete="off"
        onInput={(event) => onChange(event.currentTarget.value)}
      />
    </label>
  );
}

/** A value, or a value with its title. */
type Choice<Value> = Value | readonly [Value, string];

export function Picker<Value extends string>(props: Field<Value> & { choices: readonly Choice<Value>[] }) {
  const { label, value, onChange } = props;
  const choices = new Map(props.choices.map((choice) => (typeof choice === "string" ? [choice, choice] : choice)));
  // A link may hold a value that the list lacks.
  if (!choices.has(value)) choices.set(value, value);
  return (
    <label class="field">
      <span>{label}</span>
      <select aria-label={label} value={value} onChange={(event) => onChange(event.currentTarget.value as Value)}>
        {[...choices].map(([choice, title]) => (
          <option key={choice} value={choice}>
            {title}
          </option>
        ))}
      </select>
    </label>
  );
}

export function Switch({ label, value, onChange }: Field<boolean>) {
  return (
    <label class="switch">
      <input type="checkbox" checked={value} onChange={(event) => onChange(event.currentTarget.checked)} />
      {label}
    </label>
  );
}

// The question's form, as the engine takes it.
import type { Question } from "coreplan";
import * as v from "valibot";
import type { Workspace } from "./workspace";

type Form = Workspace["question"];

export function isAddress(text: string): boolean {
  return v.is(v.pipe(v.string(), v.ip()), text.trim());
}

/** An address in place of a name asks for a reverse lookup, whatever type is chosen. */
export function questionOf({ name, type, namespace, client, server, tcp }: Form): Question {
  const given = (text: string) => text.trim() || undefined;
  return {
    name: name.trim(),
    type: isAddress(name) ? "PTR" : type,
    namespace: given(namespace),
    client: given(client),
    server: given(server),
    tcp: tcp || undefined,
  };
}

export function formOf({ name, type = "A", namespace = "", client = "", server = "", tcp = false }: Question): Form {
  return { name, type, namespace, client, server, tcp };
}

/** Why the form cannot be asked yet. The engine judges the other fields. */
export function obstacleIn({ name, client }: Form): string | undefined {
  if (!name.trim()) return "Type a name, or an address for a reverse lookup.";
  if (!client.trim() || isAddress(client)) return undefined;
  return `The client \`${client.trim()}\` is not an IP address. Write one such as \`10.0.0.7\`, with no port or prefix length.`;
}

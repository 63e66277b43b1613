import { useEffect, useState } from "preact/hooks";
import { shellWord } from "../state/commands";
import { useSession } from "../state/session";

/** False where the browser forbids it, as on a page that is served without TLS. */
export async function copy(text: string): Promise<boolean> {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    return false;
  }
}

export function CopyButton({ text, what }: { text: string; what: string }) {
  const { notify } = useSession();
  const [isCopied, setCopied] = useState(false);

  useEffect(() => {
    const timer = isCopied ? setTimeout(() => setCopied(false), 1500) : undefined;
    return () => clearTimeout(timer);
  }, [isCopied]);

  async function onClick(): Promise<void> {
    if (await copy(text)) setCopied(true);
    else notify({ text: "The browser does not allow copying here. Select the text instead.", isProblem: true });
  }

  return (
    <button type="button" class="quiet" aria-label={isCopied ? "Copied" : `Copy ${what}`} onClick={onClick}>
      {isCopied ? "Copied" : "Copy"}
    </button>
  );
}

/** The command line that does the same on the same files. `lines` are its standard input. */
export function Command({ words, lines }: { words: string[]; lines?: string[] }) {
  const pipe = lines ? ["printf", "'%s\\n'", ...lines.map(shellWord), "|"] : [];
  const quoted = [...pipe, "coreplan", ...words.map(shellWord)];
  return (
    <div class="command">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <code tabIndex={0}>{quoted.map((word) => [<span>{word}</span>, " "])}</code>
      <CopyButton text={quoted.join(" ")} what={`the ${words[0]} command`} />
    </div>
  );
}

// A link's fragment is `#vVERSION.DATA`, where DATA is the workspace's JSON, compressed by zlib, in base64url.
import { fromVersion1 } from "./version1";
import { parseWorkspace, VERSION, type Workspace } from "./workspace";

/** The most bytes that a link may unpack to. */
const LARGEST = 16 << 20;

export async function toFragment(workspace: Workspace): Promise<string> {
  // Ids are random, so they would only make the link longer.
  const files = workspace.files.map(({ id: _, ...file }) => file);
  const json = JSON.stringify({ ...workspace, files });
  const stream = new Blob([json]).stream().pipeThrough(new CompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  return `#v${VERSION}.${base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "")}`;
}

/** The workspace, or else why the link cannot be opened. */
export async function fromFragment(fragment: string): Promise<Workspace | string> {
  const [, version, data = ""] = /^#v(\d+)\.(.*)$/.exec(fragment) ?? [];
  if (Number(version) > VERSION) return "This link was made by a newer playground, so it was not opened.";
  let size = 0;
  const limit = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, output) {
      size += chunk.length;
      if (size > LARGEST) throw new RangeError();
      output.enqueue(chunk);
    },
  });
  try {
    const binary = atob(data.replaceAll("-", "+").replaceAll("_", "/"));
    const bytes = Uint8Array.from(binary, (character) => character.charCodeAt(0));
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")).pipeThrough(limit);
    const json = await new Response(stream).json();
    return version === "1" ? fromVersion1(json) : parseWorkspace(json);
  } catch {
    return size > LARGEST
      ? `This link holds more than ${LARGEST >> 20} MiB, so it was not opened.`
      : "This link is damaged, perhaps cut short, so it was not opened. Ask for it again.";
  }
}

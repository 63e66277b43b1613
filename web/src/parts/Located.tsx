import type { Location, MaybeLocation } from "coreplan";
import type { ComponentChildren } from "preact";
import { useSession } from "../state/session";

/** A result has all the fields of a location, or none. */
const isLocation = (at: MaybeLocation): at is Location => at.file !== undefined;

/** A line of results that selects its place in the editor, unless that is in text which a platform supplies. */
export function Located({ at, children }: { at: MaybeLocation; children: ComponentChildren }) {
  const { workspace, show } = useSession();
  const isOpen = workspace.files.some((file) => file.name === at.file);
  const content = (
    <>
      <span class="what">{children}</span>
      <span class="place">{isOpen ? `${at.file}:${at.line}` : at.file}</span>
    </>
  );
  return isLocation(at) && isOpen ? (
    <button type="button" class="located" onClick={() => show({ ...at })}>
      {content}
    </button>
  ) : (
    <div class="located">{content}</div>
  );
}

import type { Location, MaybeLocation } from "coreplan";
import type { ComponentChildren } from "preact";
import { useSession } from "../state/session";

/** A result has all the fields of a location, or none. */
const isLocation = (at: MaybeLocation): at is Location => at.file !== undefined;

/** A line of results that selects its place in the editor, unless that is in text which a platform supplies. */
export function Located({ at, children }: { at: MaybeLocation; children: ComponentChildren }) {
  const { workspace, show } = useSession();
  const isOpen = isLocation(at) && workspace.files.some((file) => file.name === at.file);
  return (
    <div class="located">
      <span class="what">{children}</span>
      {isOpen ? (
        <button type="button" class="place" onClick={() => show(at)}>
          {at.file}:{at.line}
        </button>
      ) : (
        at.file && <span class="place">{at.file}</span>
      )}
    </div>
  );
}

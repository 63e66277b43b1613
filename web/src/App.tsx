import { useLayoutEffect, useState } from "preact/hooks";
import { AnalysisContext, useNewAnalysis } from "./engine/analysis";
import { useDrop } from "./files/drop";
import { Source } from "./files/Source";
import { Header } from "./parts/Header";
import { NoticeBar, StorageWarning } from "./parts/NoticeBar";
import { type Session, SessionContext, useSession } from "./state/session";
import { Results } from "./views/Results";

function Panes() {
  const session = useSession();
  const analysis = useNewAnalysis(session.workspace);
  const isDragging = useDrop(session);
  return (
    <AnalysisContext.Provider value={analysis}>
      <main class={isDragging ? "dragging" : ""}>
        <Source />
        <Results />
      </main>
    </AnalysisContext.Provider>
  );
}

export function App({ session }: { session: Session }) {
  const [, setRenders] = useState(0);

  useLayoutEffect(() => {
    session.onChange = () => setRenders((renders) => renders + 1);
  }, [session]);

  return (
    <SessionContext.Provider value={{ session }}>
      <Header />
      <StorageWarning />
      <NoticeBar />
      <Panes key={session.openings} />
    </SessionContext.Provider>
  );
}

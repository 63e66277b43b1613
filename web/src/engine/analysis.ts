// The jobs whose results every part of the page uses.
import type { Report, Supported } from "coreplan";
import { createContext } from "preact";
import { useContext, useEffect } from "preact/hooks";
import type { Workspace } from "../state/workspace";
import { hasCorefile, type Inputs, type Reading, tabsOf } from "./inputs";
import { type Progress, retryFailedJobs, useJob } from "./useJob";

export interface Analysis {
  supported?: Supported;
  reading: Progress<Reading>;
  check: Progress<Report>;
  /** It is absent while there is no Corefile. */
  inputs?: Inputs;
  /** The same, but also absent if the Corefile is a platform's stock, which `check`, `test` and `migrate` do not take. */
  own?: Inputs;
  /** The same as `inputs`, with only the chosen configuration if there are several. */
  chosen?: Inputs;
  /** The platform whose stock Corefile is offered for comparison. */
  stockPlatform: string;
}

const USUAL_PLATFORM = "kubeadm";

export function useNewAnalysis(workspace: Workspace): Analysis {
  const supported = useJob("supported", []).value;
  const reading = useJob("read", [tabsOf(workspace)]);
  const inputs = reading.value && hasCorefile(reading.value) ? reading.value.inputs : undefined;
  const check = useJob("check", inputs && [inputs]);

  // If an edit has brought the engine up after a failed load, the pickers need not wait for "Try again".
  useEffect(() => {
    if (reading.value && !supported) retryFailedJobs();
  }, [reading.value]);

  const configurations = check.value?.configurations ?? [];
  const selected = configurations.find(({ name }) => name === workspace.select) ?? configurations[0];
  const select = selected && configurations.length > 1 ? [selected.name] : undefined;
  return {
    supported,
    reading,
    check,
    inputs,
    own: inputs?.paths.length ? inputs : undefined,
    chosen: inputs && select ? { ...inputs, settings: { ...inputs.settings, select } } : inputs,
    stockPlatform: reading.value?.inputs.settings.platform ?? selected?.platforms[0] ?? USUAL_PLATFORM,
  };
}

export const AnalysisContext = createContext<Analysis | undefined>(undefined);

export function useAnalysis(): Analysis {
  const analysis = useContext(AnalysisContext);
  if (!analysis) throw new Error("there is no analysis outside the app");
  return analysis;
}

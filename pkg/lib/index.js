export {
  asMeant,
  default as init,
  explain,
  fileKind,
  Project,
  Session,
  stockCorefile,
  supported,
  test,
  unifiedDiff,
} from "../wasm/coreplan.js";
export { CoreplanError } from "./error.js";

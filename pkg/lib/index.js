export { default as init, explain, Project, Session, supported, test, unifiedDiff } from "../wasm/coreplan.js";
export { CoreplanError } from "./error.js";

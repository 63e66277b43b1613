export { default as init, explain, Project, supported, test, unifiedDiff } from "../wasm/coreplan.js";
export { CoreplanError } from "./error.js";

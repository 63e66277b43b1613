import { readFileSync } from "node:fs";
import { initSync } from "../wasm/coreplan.js";

initSync({ module: readFileSync(new URL("../wasm/coreplan_bg.wasm", import.meta.url)) });

export * from "./index.js";

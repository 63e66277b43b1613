//! The library's API for JavaScript. Options and results cross as the command line's JSON, whose types are in
//! `pkg/types`.

mod editor;
mod js;
mod offsets;
mod project;
mod session;

use std::collections::BTreeMap;
use std::sync::Arc;

use coreplan::change::FileChange;
use coreplan::{Files, MemoryFiles, Question};
use wasm_bindgen::prelude::*;

use js::{Returned, given, optional, returned};

#[wasm_bindgen(typescript_custom_section)]
const TYPES: &str = r#"import type * as T from "../types/index.js";"#;

/// Each file's text by its path.
type Texts = BTreeMap<String, String>;

fn in_memory(texts: &Texts) -> Arc<MemoryFiles> {
    Arc::new(texts.iter().collect())
}

/// Throws a panic's message to the caller, who would otherwise see only a trap called "unreachable".
#[wasm_bindgen(start)]
fn report_panics() {
    std::panic::set_hook(Box::new(|panic| {
        console_error_panic_hook::hook(panic);
        wasm_bindgen::throw_str(&format!("this is a bug in coreplan, which {panic}"));
    }));
}

/// Lets the package's tests see how a panic is reported. The package does not export it.
#[wasm_bindgen(js_name = provokePanic, skip_typescript)]
pub fn provoke_panic(message: &str) {
    panic!("{message}");
}

/// The CoreDNS releases and the platforms that this version knows.
#[wasm_bindgen(unchecked_return_type = "T.Supported")]
pub fn supported() -> Returned {
    returned(Ok(coreplan::supported::supported()))
}

/// Describes a rule or a plugin. With no name, it lists them all.
#[wasm_bindgen(unchecked_return_type = "T.Explanation")]
pub fn explain(
    #[wasm_bindgen(unchecked_optional_param_type = "string")] name: JsValue,
    #[wasm_bindgen(unchecked_optional_param_type = "T.ExplainOptions")] options: JsValue,
) -> Returned {
    let name: Option<String> = optional("name", &name)?;
    returned(coreplan::explain::explain(
        name.as_deref(),
        &optional("options", &options)?,
    ))
}

/// Runs the test files among `paths`, and those in the folders among them. By default it searches `.`.
#[wasm_bindgen(unchecked_return_type = "T.TestReport")]
pub fn test(
    #[wasm_bindgen(unchecked_param_type = "T.Files")] files: JsValue,
    #[wasm_bindgen(unchecked_optional_param_type = "readonly string[]")] paths: JsValue,
    #[wasm_bindgen(unchecked_optional_param_type = "T.Settings")] settings: JsValue,
) -> Returned {
    let files = in_memory(&given("files", &files)?);
    returned(coreplan::expect::test(
        files,
        &js::paths(&paths)?,
        &optional("settings", &settings)?,
    ))
}

/// A change as a unified diff.
#[wasm_bindgen(js_name = unifiedDiff)]
pub fn unified_diff(
    #[wasm_bindgen(unchecked_param_type = "T.FileChange")] change: JsValue,
) -> Result<String, JsValue> {
    #[derive(serde::Deserialize)]
    struct Given {
        file: String,
        before: String,
        after: String,
    }
    let Given {
        file,
        before,
        after,
    } = given("change", &change)?;
    Ok(FileChange::new(&file, &before, &after).diff())
}

/// The stock Corefile of a platform, which is `NAME` or `NAME@VERSION`.
#[wasm_bindgen(js_name = stockCorefile, unchecked_return_type = "string")]
pub fn stock_corefile(
    #[wasm_bindgen(unchecked_param_type = "string")] platform: JsValue,
) -> Returned {
    let platform: String = given("platform", &platform)?;
    returned(coreplan::supported::stock_corefile(&platform))
}

/// What one of the files is, by its content. It throws if the file is YAML or JSON that cannot be parsed.
#[wasm_bindgen(js_name = fileKind, unchecked_return_type = "T.FileKind")]
pub fn file_kind(
    #[wasm_bindgen(unchecked_param_type = "T.Files")] files: JsValue,
    #[wasm_bindgen(unchecked_param_type = "string")] file: JsValue,
    #[wasm_bindgen(unchecked_optional_param_type = "T.Settings")] settings: JsValue,
) -> Returned {
    let files: Arc<dyn Files> = in_memory(&given("files", &files)?);
    let file: String = given("file", &file)?;
    returned(coreplan::needs::file_kind(
        &files,
        &file,
        &optional("settings", &settings)?,
    ))
}

/// The question that a person meant by typing this one. It throws for a URL, a port, a space or a bad namespace.
#[wasm_bindgen(js_name = asMeant, unchecked_return_type = "T.Question")]
pub fn as_meant(
    #[wasm_bindgen(unchecked_param_type = "T.Question")] question: JsValue,
) -> Returned {
    returned(given::<Question>("question", &question)?.as_meant())
}

//! Values and errors on their way between Rust and JavaScript.

use coreplan::Error;
use js_sys::JSON;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use wasm_bindgen::prelude::*;

pub type Returned = Result<JsValue, JsValue>;

#[wasm_bindgen(raw_module = "../lib/error.js")]
extern "C" {
    type CoreplanError;

    #[wasm_bindgen(constructor)]
    fn new(message: &str, details: JsValue) -> CoreplanError;
}

#[wasm_bindgen(raw_module = "../lib/json.js")]
extern "C" {
    #[wasm_bindgen(catch, js_name = toJson)]
    fn to_json(value: &JsValue) -> Result<String, JsValue>;
}

/// The `CoreplanError` that JavaScript catches.
pub fn thrown(error: Error) -> JsValue {
    let details = json!({
        "kind": error.kind(),
        "location": error.location(),
        "help": error.help(),
    });
    match JSON::parse(&details.to_string()) {
        Ok(details) => CoreplanError::new(error.message(), details).into(),
        Err(exception) => exception,
    }
}

/// A result as the JavaScript value of its JSON.
pub fn returned(result: Result<impl Serialize, Error>) -> Returned {
    let json = serde_json::to_string(&result.map_err(thrown)?);
    JSON::parse(&json.map_err(|error| thrown(Error::new(error.to_string())))?)
}

/// Reads the argument called `name`. An error names the key that is wrong.
pub fn given<T: DeserializeOwned>(name: &str, value: &JsValue) -> Result<T, JsValue> {
    let invalid = |why: String| {
        let error = Error::new(format!("`{name}` is not valid: {why}"));
        thrown(error.with_help("the package's types give the form of each argument"))
    };
    // Errors from a `Value` have no line and column, which would point into JSON that the caller never saw.
    let json: Value =
        serde_json::from_str(&to_json(value)?).map_err(|error| invalid(error.to_string()))?;
    serde_path_to_error::deserialize(json).map_err(|error| invalid(error.to_string()))
}

/// Reads an argument that may be left out.
pub fn optional<T: DeserializeOwned + Default>(name: &str, value: &JsValue) -> Result<T, JsValue> {
    given::<Option<T>>(name, value).map(Option::unwrap_or_default)
}

/// Reads the argument `paths`, which by default is the working folder.
pub fn paths(value: &JsValue) -> Result<Vec<String>, JsValue> {
    Ok(given::<Option<_>>("paths", value)?.unwrap_or_else(|| vec![".".into()]))
}

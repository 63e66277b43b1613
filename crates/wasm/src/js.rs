//! Values and errors on their way between Rust and JavaScript.

use coreplan::Error;
use js_sys::JSON;
use serde::Serialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;

pub type Returned = Result<JsValue, JsValue>;

#[wasm_bindgen(raw_module = "../lib/error.js")]
extern "C" {
    type CoreplanError;

    #[wasm_bindgen(constructor)]
    fn new(message: &str, help: Option<&str>, refusal: bool) -> CoreplanError;
}

pub fn thrown(error: Error) -> JsValue {
    CoreplanError::new(error.message(), error.help(), error.is_refusal()).into()
}

pub fn returned(result: Result<impl Serialize, Error>) -> Returned {
    let json = serde_json::to_string(&result.map_err(thrown)?);
    JSON::parse(&json.map_err(|error| thrown(Error::new(error.to_string())))?)
}

/// The argument called `name`.
pub fn given<T: DeserializeOwned>(name: &str, value: &JsValue) -> Result<T, JsValue> {
    let json = JsValue::from(JSON::stringify(value)?).as_string();
    // By way of a `Value`, so that no type needs code of its own to read text.
    serde_json::from_str(json.as_deref().unwrap_or("null")).and_then(serde_json::from_value).map_err(|error| {
        // The place is in JSON that the caller never saw.
        let place = format!(" at line {} column {}", error.line(), error.column());
        let error = Error::new(format!("`{name}` is not valid: {}", error.to_string().trim_end_matches(&place)));
        thrown(error.with_help("the package's types give the form of each argument"))
    })
}

pub fn optional<T: DeserializeOwned + Default>(name: &str, value: &JsValue) -> Result<T, JsValue> {
    given::<Option<T>>(name, value).map(Option::unwrap_or_default)
}

pub fn paths(value: &JsValue) -> Result<Vec<String>, JsValue> {
    Ok(given::<Option<_>>("paths", value)?.unwrap_or_else(|| vec![".".into()]))
}

//! Values and errors on their way between Rust and JavaScript.

use coreplan::Error;
use js_sys::JSON;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use wasm_bindgen::prelude::*;

pub type Returned = Result<JsValue, JsValue>;

#[wasm_bindgen(raw_module = "../lib/error.js")]
extern "C" {
    type CoreplanError;

    #[wasm_bindgen(constructor)]
    fn new(message: &str, help: Option<&str>, refusal: bool) -> CoreplanError;
}

#[wasm_bindgen(raw_module = "../lib/json.js")]
extern "C" {
    #[wasm_bindgen(catch, js_name = toJson)]
    fn to_json(value: &JsValue) -> Result<String, JsValue>;
}

pub fn thrown(error: Error) -> JsValue {
    CoreplanError::new(error.message(), error.help(), error.is_refusal()).into()
}

pub fn returned(result: Result<impl Serialize, Error>) -> Returned {
    let json = serde_json::to_string(&result.map_err(thrown)?);
    JSON::parse(&json.map_err(|error| thrown(Error::new(error.to_string())))?)
}

/// The argument called `name`. It goes by way of a `Value`, so that no type needs code of its own to read text.
pub fn given<T: DeserializeOwned>(name: &str, value: &JsValue) -> Result<T, JsValue> {
    let json = to_json(value)?;
    let fault = |value| {
        serde_json::from_value::<T>(value)
            .err()
            .map(|error| error.to_string())
    };
    serde_json::from_str(&json).map_err(|error| invalid(name, &json, &error, &fault))
}

/// Names the key that is wrong, if one alone gives the same `fault`.
fn invalid(
    name: &str,
    json: &str,
    error: &serde_json::Error,
    fault: &dyn Fn(Value) -> Option<String>,
) -> JsValue {
    // The place is in JSON that the caller never saw.
    let place = format!(" at line {} column {}", error.line(), error.column());
    let mut why = error.to_string().replace(&place, "");
    if let Ok(Value::Object(fields)) = json.parse()
        && why.starts_with("invalid")
        && fault(Value::Object(Map::new())).is_none_or(|other| other != why)
        && let Some((key, _)) = fields.into_iter().find(|field| {
            let mut alone = Map::new();
            alone.insert(field.0.clone(), field.1.clone());
            fault(Value::Object(alone)).is_some_and(|other| other == why)
        })
    {
        why = format!("in `{key}`, {why}");
    }
    if let Some((found, expected)) = why.rsplit_once(", expected ")
        && (expected == "a map" || expected.starts_with("struct "))
    {
        why = format!("{found}, expected an object");
    }
    let error = Error::new(format!("`{name}` is not valid: {why}"));
    thrown(error.with_help("the package's types give the form of each argument"))
}

pub fn optional<T: DeserializeOwned + Default>(name: &str, value: &JsValue) -> Result<T, JsValue> {
    given::<Option<T>>(name, value).map(Option::unwrap_or_default)
}

pub fn paths(value: &JsValue) -> Result<Vec<String>, JsValue> {
    Ok(given::<Option<_>>("paths", value)?.unwrap_or_else(|| vec![".".into()]))
}

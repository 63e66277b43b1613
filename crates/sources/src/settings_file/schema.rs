//! The shape of `coreplan.toml`, from which its JSON Schema is generated.

use schemars::{JsonSchema, Schema};
use serde_json::{Value, json};

use super::read::{EntryKeys, FLAG_ONLY, TopKeys};
use crate::settings::Settings;

/// Settings for all that lies in this file's folder, and for the configurations that it declares.
#[derive(JsonSchema)]
#[schemars(title = "coreplan.toml", deny_unknown_fields, transform = without_flags)]
#[expect(dead_code, reason = "only the type's schema is used")]
pub struct Shape {
    #[schemars(flatten)]
    top: TopKeys,
    /// Paths that have a name or settings of their own.
    #[schemars(default)]
    configuration: Vec<Entry>,
    #[schemars(flatten)]
    settings: Settings,
}

/// One configuration, or a folder of them.
#[derive(JsonSchema)]
#[schemars(inline, deny_unknown_fields, transform = without_flags, extend("required" = json!(["paths"])))]
#[expect(dead_code, reason = "only the type's schema is used")]
struct Entry {
    #[schemars(flatten)]
    own: EntryKeys,
    #[schemars(flatten)]
    settings: Settings,
}

fn without_flags(schema: &mut Schema) {
    if let Some(Value::Object(properties)) = schema.get_mut("properties") {
        properties.shift_remove(FLAG_ONLY);
    }
}

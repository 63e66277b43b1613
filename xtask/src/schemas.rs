//! The JSON Schemas of the files that coreplan reads, and of what each command prints with `--format json`.

use coreplan::check::Report;
use coreplan::diff::Diff;
use coreplan::expect::TestReport;
use coreplan::explain::Explanation;
use coreplan::fix::Fixed;
use coreplan::format::Formatted;
use coreplan::list::Listing;
use coreplan::merge::Merged;
use coreplan::migrate::Migrated;
use coreplan::query::Answer;
use coreplan::render::Rendered;
use coreplan::replay::Replay;
use coreplan_sources::settings_file;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::{Map, Value, json};

use crate::Generated;

/// The Corefiles that `render` gives.
#[derive(JsonSchema)]
#[expect(dead_code, reason = "only the type's schema is used")]
struct RenderOutput {
    configurations: Vec<Rendered>,
}

/// The file that `init` wrote.
#[derive(JsonSchema)]
#[expect(dead_code, reason = "only the type's schema is used")]
struct InitOutput {
    file: String,
    content: String,
}

pub fn all() -> Vec<Generated> {
    vec![
        input::<settings_file::schema::Shape>("coreplan"),
        output::<Report>("check"),
        output::<Fixed>("check-diff"),
        output::<Diff>("diff"),
        output::<Explanation>("explain"),
        output::<Formatted>("fmt"),
        output::<InitOutput>("init"),
        output::<Listing>("list"),
        output::<Merged>("merge"),
        output::<Migrated>("migrate"),
        output::<Answer>("query"),
        output::<RenderOutput>("render"),
        output::<Replay>("replay"),
        output::<TestReport>("test"),
    ]
}

fn input<T: JsonSchema>(name: &str) -> Generated {
    file(
        name,
        &settings().into_generator().into_root_schema_for::<T>(),
    )
}

fn output<T: JsonSchema>(command: &str) -> Generated {
    let generator = settings().for_serialize().into_generator();
    file(
        &format!("output/{command}"),
        &generator.into_root_schema_for::<T>(),
    )
}

/// Draft 7 is the newest that the editors of YAML and TOML all read.
pub fn settings() -> SchemaSettings {
    SchemaSettings::draft07().with_transform(RecursiveTransform(optional_is_not_null))
}

/// A field that may be left out is left out when it has no value, so its type need not include null.
fn optional_is_not_null(object: &mut Schema) {
    let required = object
        .get("required")
        .and_then(Value::as_array)
        .cloned()
        .unwrap_or_default();
    let properties = object.get_mut("properties").and_then(Value::as_object_mut);
    for (name, property) in properties.into_iter().flatten() {
        if !required.contains(&json!(name))
            && let Value::Object(property) = property
        {
            remove_null(property);
        }
    }
}

fn remove_null(schema: &mut Map<String, Value>) {
    if schema.get("default").is_some_and(Value::is_null) {
        schema.shift_remove("default");
    }
    if let Some(Value::Array(choices)) = schema.get_mut("anyOf") {
        choices.retain(|choice| choice["type"] != "null");
    }
    if let Some(Value::Array(types)) = schema.get_mut("type") {
        types.retain(|name| name != "null");
        if let [only] = types.as_slice() {
            schema["type"] = only.clone();
        }
    }
}

fn file(name: &str, schema: &Schema) -> Generated {
    Generated {
        path: format!("schemas/{name}.schema.json"),
        content: format!("{:#}\n", json!(schema)),
    }
}

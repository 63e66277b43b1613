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
use coreplan_sources::settings_file;
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema};
use serde_json::{Value, json};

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
        output::<TestReport>("test"),
    ]
}

fn input<T: JsonSchema>(name: &str) -> Generated {
    let generator = SchemaSettings::draft07()
        .with_transform(schemars::transform::RecursiveTransform(without_null))
        .into_generator();
    file(name, &generator.into_root_schema_for::<T>())
}

fn output<T: JsonSchema>(command: &str) -> Generated {
    let generator = SchemaSettings::draft07().for_serialize().into_generator();
    file(
        &format!("output/{command}"),
        &generator.into_root_schema_for::<T>(),
    )
}

/// A key that has no value is left out of a file, so an editor should not offer null for it.
fn without_null(schema: &mut Schema) {
    if schema.get("default").is_some_and(Value::is_null) {
        schema.remove("default");
    }
    if let Some(Value::Array(types)) = schema.get_mut("type") {
        types.retain(|name| name != "null");
        if let [only] = types.as_slice() {
            let only = only.clone();
            schema.insert("type".into(), only);
        }
    }
}

fn file(name: &str, schema: &Schema) -> Generated {
    Generated {
        path: format!("schemas/{name}.schema.json"),
        content: format!("{:#}\n", json!(schema)),
    }
}

//! The npm package's types. schemars describes the Rust types, and json-schema-to-typescript translates that.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use coreplan::{
    ErrorKind, Location, Question, Settings, assist, chains, check, diff, expect, explain, fix,
    format, list, merge, migrate, needs, query, render, supported,
};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

use crate::{Generated, schemas};

/// The arguments of the package's functions.
#[derive(JsonSchema)]
#[expect(dead_code, reason = "only the type's schema is used")]
struct Arguments(
    Settings,
    Question,
    check::Safety,
    diff::DiffOptions,
    explain::ExplainOptions,
    format::FormatOptions,
    merge::MergeOptions,
    migrate::MigrateOptions,
    query::Event,
    render::Order,
);

/// What the package's functions return and throw.
#[derive(JsonSchema)]
#[expect(dead_code, reason = "only the type's schema is used")]
struct Results(
    ErrorKind,
    Location,
    assist::Completions,
    assist::Highlight,
    assist::Hover,
    chains::Chain,
    check::Report,
    diff::Diff,
    expect::TestReport,
    explain::Explanation,
    fix::Fixed,
    format::Formatted,
    list::Listing,
    merge::Merged,
    migrate::Migrated,
    needs::FileKind,
    needs::Needs,
    query::Answer,
    render::Rendered,
    supported::Supported,
);

pub fn types(root: &Path) -> Result<Generated> {
    let mut definitions = definitions_in::<Results>(schemas::settings().for_serialize());
    // A type that goes both ways gets the form of an argument, in which fields may be left out.
    definitions.extend(definitions_in::<Arguments>(schemas::settings()));
    definitions.sort_keys();
    let schema = json!({ "definitions": definitions });
    Ok(Generated {
        path: "pkg/types/generated.d.ts".into(),
        content: translate(&root.join("pkg"), &schema)?,
    })
}

/// The schemas, by name, of the types that `T` holds.
fn definitions_in<T: JsonSchema>(settings: SchemaSettings) -> Map<String, Value> {
    let mut generator = settings.into_generator();
    T::json_schema(&mut generator);
    generator.take_definitions(true)
}

fn translate(package: &Path, schema: &Value) -> Result<String> {
    if !package
        .join("node_modules/json-schema-to-typescript")
        .exists()
    {
        let install = Command::new("npm")
            .args(["ci", "--no-audit", "--no-fund"])
            .current_dir(package)
            .status()
            .context("cannot run npm, which the TypeScript types need")?;
        ensure!(install.success(), "`npm ci` failed in pkg/");
    }
    let mut node = Command::new("node")
        .arg("generate-types.js")
        .current_dir(package)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .context("cannot run node, which the TypeScript types need")?;
    // The script reads all its input before it writes, so the pipes cannot block each other.
    let mut input = node.stdin.take().context("node has no standard input")?;
    input.write_all(schema.to_string().as_bytes())?;
    drop(input);
    let output = node.wait_with_output()?;
    ensure!(output.status.success(), "pkg/generate-types.js failed");
    Ok(String::from_utf8(output.stdout)?)
}

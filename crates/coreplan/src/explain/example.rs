//! A rule's example as users see it, without the marks of the format that its test reads.

use serde::Serialize;
use serde_json::{Map, Value};

use crate::check::Severity;
use crate::text::shell_word;

/// Files on which a rule fires.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Example {
    pub files: Vec<ExampleFile>,
    /// The [`crate::Settings`] that it needs.
    pub settings: Map<String, Value>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ExampleFile {
    pub name: &'static str,
    pub text: String,
    /// The lines that get a finding.
    pub lines: Vec<usize>,
}

impl Example {
    /// The command that shows the finding, in a folder that holds the files.
    pub fn command(&self) -> String {
        let word = |value: &Value| {
            value
                .as_str()
                .map_or_else(|| value.to_string(), String::from)
        };
        let mut command = String::from("coreplan check");
        for (key, value) in &self.settings {
            let flag = format!(" --{}", key.replace('_', "-"));
            let values = match value {
                Value::Bool(is_on) => {
                    command.extend(is_on.then_some(flag));
                    continue;
                }
                Value::Array(items) => items.iter().map(word).collect(),
                Value::Object(pairs) => pairs
                    .iter()
                    .map(|(key, value)| format!("{key}={}", word(value)))
                    .collect(),
                other => vec![word(other)],
            };
            command.extend(
                values
                    .iter()
                    .map(|value| format!("{flag} {}", shell_word(value))),
            );
        }
        command
    }
}

pub(super) fn read(text: &'static str) -> Vec<Example> {
    let mut done = Vec::new();
    let mut example = Example::default();
    let mut name = "Corefile";
    for line in text.trim().lines() {
        if let Some(title) = line.strip_prefix("===") {
            let settings = title
                .find('{')
                .and_then(|at| serde_json::from_str(&title[at..]).ok())
                .unwrap_or_default();
            done.push(std::mem::replace(
                &mut example,
                Example {
                    files: Vec::new(),
                    settings,
                },
            ));
            name = "Corefile";
        } else if let Some(next) = line.strip_prefix("--- ") {
            name = next;
        } else if !name.starts_with("fixed ") {
            let mut file = example
                .files
                .pop_if(|file| file.name == name)
                .unwrap_or_else(|| ExampleFile::new(name));
            let unmarked = without_mark(line);
            file.text.extend([unmarked.unwrap_or(line), "\n"]);
            file.lines
                .extend(unmarked.map(|_| file.text.lines().count()));
            example.files.push(file);
        }
    }
    done.into_iter()
        .chain([example])
        .filter(|example| !example.files.is_empty())
        .collect()
}

impl ExampleFile {
    fn new(name: &'static str) -> Self {
        Self {
            name,
            text: String::new(),
            lines: Vec::new(),
        }
    }
}

/// `None` if the line has no mark.
fn without_mark(line: &str) -> Option<&str> {
    let (before, severity) = line.rsplit_once(" fires")?;
    let is_mark = severity.trim().is_empty()
        || serde_json::from_value::<Severity>(severity.trim().into()).is_ok();
    let bare = ["#", "//", ";"]
        .iter()
        .find_map(|opener| before.strip_suffix(opener));
    is_mark.then(|| bare.unwrap_or(before).trim_end())
}

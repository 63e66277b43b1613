//! A rule's example as users see it, without the marks of the format that its test reads.

use coreplan_sources::Error;
use coreplan_sources::case_file::{self, Case, Section};
use serde::Serialize;
use serde_json::{Map, Value};

use crate::check::Severity;
use crate::text::shell_word;

/// Files on which a rule fires.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Example {
    /// The files, which stand in one folder.
    pub files: Vec<ExampleFile>,
    /// The settings that the example needs.
    pub settings: Map<String, Value>,
}

/// One file of an example.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ExampleFile {
    /// The file's path.
    pub name: &'static str,
    /// The file's content.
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
            let values: Vec<String> = match value {
                Value::Bool(true) => {
                    command += &flag;
                    continue;
                }
                Value::Bool(false) => continue,
                Value::Array(items) => items.iter().map(word).collect(),
                Value::Object(pairs) => pairs
                    .iter()
                    .map(|(key, value)| format!("{key}={}", word(value)))
                    .collect(),
                other => vec![word(other)],
            };
            for value in values {
                command += &format!("{flag} {}", shell_word(&value));
            }
        }
        command
    }
}

pub(super) fn read(text: &'static str) -> Result<Vec<Example>, Error> {
    let example = |case: Case<'static>| Example {
        files: case
            .sections
            .iter()
            .filter(|section| !section.name.starts_with("fixed "))
            .map(ExampleFile::new)
            .collect(),
        settings: case.options,
    };
    Ok(case_file::read(text)?.into_iter().map(example).collect())
}

impl ExampleFile {
    fn new(section: &Section<'static>) -> Self {
        let mut file = Self {
            name: section.name,
            text: String::new(),
            lines: Vec::new(),
        };
        for (line, number) in section.text.lines().zip(1..) {
            let unmarked = without_mark(line);
            if unmarked.is_some() {
                file.lines.push(number);
            }
            file.text.extend([unmarked.unwrap_or(line), "\n"]);
        }
        file
    }
}

/// The line without the comment `fires`, which marks a line that gets a finding. `None` if it has no such mark.
fn without_mark(line: &str) -> Option<&str> {
    let (before, severity) = line.rsplit_once(" fires")?;
    let severity = severity.trim();
    if !severity.is_empty() && serde_json::from_value::<Severity>(severity.into()).is_err() {
        return None;
    }
    let bare = ["#", "//", ";"]
        .iter()
        .find_map(|opener| before.strip_suffix(opener));
    Some(bare.unwrap_or(before).trim_end())
}

//! Reads the format in which the rules' examples and the tests' cases keep several small files in one text.
//!
//! ```text
//! === a title {"coredns": "1.11.1"}
//! This line is in the section `Corefile`.
//! --- db.lan
//! This line is in the section `db.lan`.
//! ```
//!
//! A line `===` starts a case, and may have a title and options in JSON. The first case needs no such line. A line
//! `--- NAME` starts a section, which is a file or, where its reader gives the name a meaning, an expectation.

use serde_json::{Map, Value};

use crate::error::Error;

/// The name of the section that starts without a line `--- NAME`.
const FIRST_SECTION: &str = "Corefile";

#[derive(Debug, Default)]
pub struct Case<'a> {
    /// All that follows `===`.
    pub heading: &'a str,
    pub options: Map<String, Value>,
    pub sections: Vec<Section<'a>>,
}

#[derive(Debug)]
pub struct Section<'a> {
    pub name: &'a str,
    /// Each line ends in a line break. The blank lines that set it off from the next section are left out.
    pub text: String,
}

impl Case<'_> {
    /// Removes the section called `name`, and returns its text.
    pub fn take(&mut self, name: &str) -> Option<String> {
        let index = self
            .sections
            .iter()
            .position(|section| section.name == name)?;
        Some(self.sections.remove(index).text)
    }

    /// Each section's name and text.
    pub fn files(&self) -> Vec<(&str, &str)> {
        self.sections
            .iter()
            .map(|section| (section.name, section.text.as_str()))
            .collect()
    }
}

pub fn read(text: &str) -> Result<Vec<Case<'_>>, Error> {
    let mut cases = Vec::new();
    let mut case = Case::default();
    for line in text.trim_start().lines() {
        if let Some(heading) = line.strip_prefix("===") {
            cases.push(case);
            case = Case {
                heading,
                options: options(heading)?,
                sections: Vec::new(),
            };
        } else if let Some(name) = line.strip_prefix("--- ") {
            case.sections.push(Section {
                name,
                text: String::new(),
            });
        } else if let Some(section) = case.sections.last_mut() {
            section.text.extend([line, "\n"]);
        } else {
            case.sections.push(Section {
                name: FIRST_SECTION,
                text: format!("{line}\n"),
            });
        }
    }
    cases.push(case);
    cases.retain(|case| !case.sections.is_empty());
    for section in cases.iter_mut().flat_map(|case| &mut case.sections) {
        while section.text.ends_with("\n\n") {
            section.text.pop();
        }
    }
    Ok(cases)
}

fn options(heading: &str) -> Result<Map<String, Value>, Error> {
    let Some(start) = heading.find('{') else {
        return Ok(Map::new());
    };
    serde_json::from_str(&heading[start..]).map_err(|error| {
        Error::new(format!(
            "the options of the case `==={heading}` are not JSON: {error}"
        ))
    })
}

//! The files that templates read: a chart's `.Files`, and those beside a helmfile.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash};
use std::rc::Rc;
use std::sync::Arc;

use coreplan_syntax::path;

use super::doubt::{Outcome, Stop, error};
use super::functions::Call;
use super::text::Text;
use super::value::Value;
use crate::files::Files;
use crate::text::Located;

/// Reads the user's files, and notes which.
pub(crate) struct Reader {
    files: Arc<dyn Files>,
    asked: RefCell<BTreeSet<String>>,
}

impl Reader {
    pub fn new(files: &Arc<dyn Files>) -> Rc<Self> {
        Rc::new(Self {
            files: files.clone(),
            asked: RefCell::default(),
        })
    }

    /// An absolute path names a file of the machine that deploys, so it is never read.
    pub fn read_from(&self, folder: &str, file: &str) -> Option<Located> {
        if file.starts_with('/') {
            return None;
        }
        self.read(&path::join(folder, file))
    }

    pub fn read(&self, file: &str) -> Option<Located> {
        let file = self.files.direct(path::clean(file));
        let text = self.files.text(&file).ok();
        let located = text.map(|text| Located::file(&file, text));
        self.asked.borrow_mut().insert(file);
        located
    }

    /// The files that were read, or looked for in vain.
    pub fn asked(&self) -> BTreeSet<String> {
        self.asked.borrow().clone()
    }
}

pub(crate) struct FileSet {
    reader: Rc<Reader>,
    folder: String,
    /// Paths below the folder, in order.
    names: Vec<String>,
}

impl FileSet {
    pub fn value(reader: &Rc<Reader>, folder: &str, names: Vec<String>) -> Value {
        Value::Files(Rc::new(Self {
            reader: reader.clone(),
            folder: folder.into(),
            names,
        }))
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// A file that is not in the chart is empty.
    fn text(&self, name: &str) -> Text {
        if !self.names.iter().any(|known| known == name) {
            return Text::default();
        }
        let file = self.reader.read_from(&self.folder, name);
        let text = file.as_ref().map(Text::of).unwrap_or_default();
        // Helm drops a byte-order mark as it loads the chart.
        let length = text.as_str().trim_start_matches('\u{feff}').len();
        text.part(text.len() - length..text.len())
    }

    /// Each name with the file's text.
    pub fn entries(&self) -> Vec<(Value, Value)> {
        let entry = |name: &String| (Value::word(name), self.text(name).into());
        self.names.iter().map(entry).collect()
    }

    pub fn hash(&self, hasher: &mut DefaultHasher) {
        for name in &self.names {
            (name, self.text(name).as_str()).hash(hasher);
        }
    }

    pub fn method(&self, call: &mut Call, name: &str, args: &[Value]) -> Outcome<Value> {
        match (name, args) {
            ("Get" | "GetBytes", [file]) => Ok(self.text(file.str()?).into()),
            ("Lines", [file]) => {
                let mut lines = self.text(file.str()?).split("\n", usize::MAX);
                lines.pop_if(|last| last.as_str().is_empty());
                Ok(Value::list(lines))
            }
            ("Glob", [pattern]) => self.glob(pattern.str()?),
            ("AsConfig" | "AsSecrets", []) => {
                let mut entries = Vec::new();
                for file in &self.names {
                    let mut text = Value::from(self.text(file));
                    if name == "AsSecrets" {
                        text = call.function("b64enc", &[text])?;
                    }
                    entries.push((path::file_name(file), text));
                }
                call.function("toYaml", &[Value::record(entries)])
            }
            _ => error(format!(
                "`.Files` has no `{name}` that takes these arguments"
            )),
        }
    }

    fn glob(&self, pattern: &str) -> Outcome<Value> {
        let Some(pattern) = glob_regex(pattern) else {
            return Err(Stop::NoFunction);
        };
        let names = self.names.iter().filter(|name| pattern.is_match(name));
        let names = names.cloned().collect();
        Ok(Self::value(&self.reader, &self.folder, names))
    }
}

/// In Helm's patterns `**` crosses folders wherever it stands, and braces list alternatives.
fn glob_regex(pattern: &str) -> Option<regex::Regex> {
    let mut translated = String::from("^");
    let mut open_braces = 0;
    let mut characters = pattern.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '*' if characters.next_if_eq(&'*').is_some() => translated += ".*",
            '*' => translated += "[^/]*",
            '?' => translated += "[^/]",
            '[' if characters.next_if_eq(&'!').is_some() => translated += "[^",
            '[' | ']' | '-' => translated.push(character),
            '{' => {
                open_braces += 1;
                translated += "(?:";
            }
            '}' if open_braces > 0 => {
                open_braces -= 1;
                translated += ")";
            }
            ',' if open_braces > 0 => translated += "|",
            _ => translated += &regex::escape(&character.to_string()),
        }
    }
    regex::Regex::new(&(translated + "$")).ok()
}

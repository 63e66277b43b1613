//! The functions that Helm and Helmfile add to Sprig's, and where the two differ.

use std::rc::Rc;

use coreplan_coredns::go::template::{Dialect, Meter};
use coreplan_syntax::Need;

use super::doubt::{Doubt, Extent, Outcome, Stop, error};
use super::files::Reader;
use super::text::Text;
use super::value::{Numbers, Value};
use super::write_back::located;
use super::{Definitions, Engine, MAX_STEPS, unknown};
use crate::document::yaml;
use crate::rendering::steps_to_copy;

/// The name under which `tpl` runs its string.
const PASSING: &str = "(tpl)";

pub(crate) enum Program {
    Helm {
        /// Whether the chart may be installed with further values, which would fill what is missing here.
        may_lack_values: bool,
    },
    Helmfile {
        reader: Rc<Reader>,
        /// Where the paths in the template start.
        folder: String,
    },
}

impl Program {
    pub(super) fn missing_key(&self, name: &str) -> Outcome<Value> {
        match self {
            Self::Helm { .. } => Ok(Value::Nil),
            // It would be an error, had the values no other source than the repository.
            Self::Helmfile { .. } => Err(Stop::Unknown(unknown(format!("the value `{name}`")))),
        }
    }

    /// What stands in for a missing value that is printed, unless it is surely missing.
    pub(super) fn unsupplied(&self) -> Option<Doubt> {
        let Self::Helm {
            may_lack_values: true,
        } = self
        else {
            return None;
        };
        Some(Doubt::new(
            Extent::Value,
            Need::new("the value that is printed here", "--values FILE"),
        ))
    }

    fn numbers(&self) -> Numbers {
        match self {
            Self::Helm { .. } => Numbers::Floats,
            Self::Helmfile { .. } => Numbers::Integers,
        }
    }
}

impl Engine<'_> {
    pub(super) fn own_function(&mut self, name: &str, args: &[Value]) -> Outcome<Value> {
        match (name, args, &self.program) {
            ("include", [template, dot], _) => {
                let template = template.str()?;
                let text = self.captured(|engine| engine.call(template, dot.clone()))?;
                Ok(text.into())
            }
            ("tpl", [text, dot], _) => self.tpl(&*text.text()?, dot),
            ("required", [message, value], _) => required(message.str()?, value),
            ("fail", [message], _) => error(message.text()?.as_str()),
            ("fromYaml" | "fromJson" | "fromYamlArray" | "fromJsonArray", [text], program) => {
                decoded(name, &*text.text()?, program.numbers(), &mut self.meter)
            }
            ("lookup", _, Program::Helm { .. }) => {
                let what = "what `lookup` finds in the cluster";
                Err(Stop::Unknown(unknown(what.into())))
            }
            ("readFile" | "isFile", [file], Program::Helmfile { reader, folder }) => {
                let file = file.str()?;
                let text = reader.read_from(folder, file);
                match text {
                    _ if name == "isFile" && !file.starts_with('/') => Ok(text.is_some().into()),
                    Some(text) => Ok(Text::of(&text).into()),
                    None => Err(Stop::Unknown(unknown(format!("the file {file}")))),
                }
            }
            ("get", [keys, map], Program::Helmfile { .. }) => match at_path(keys, map)? {
                Some(value) => Ok(value),
                None => self.program.missing_key(keys.str()?),
            },
            ("get", [keys, default, map], Program::Helmfile { .. }) => {
                Ok(at_path(keys, map)?.unwrap_or_else(|| default.clone()))
            }
            ("getOrNil", [keys, map], Program::Helmfile { .. }) => {
                Ok(at_path(keys, map)?.unwrap_or(Value::Nil))
            }
            ("env" | "requiredEnv", [variable], Program::Helmfile { .. }) => {
                let what = format!("the environment variable {}", variable.str()?);
                Err(Stop::Unknown(unknown(what)))
            }
            _ => Err(Stop::NoFunction),
        }
    }

    fn tpl(&mut self, text: &Text, dot: &Value) -> Outcome<Value> {
        if !text.as_str().contains("{{") {
            return Ok(text.clone().into());
        }
        self.meter.spend(text.known()?.len())?;
        let mut own = Definitions::default();
        own.add(PASSING, &located(text))
            .map_err(|failure| failure.fault)?;
        self.passing.push(own);
        let printed = self.captured(|engine| engine.call(PASSING, dot.clone()));
        self.passing.pop();
        Ok(printed?.into())
    }
}

/// A value that the chart demands and the repository does not hold is given when the chart is installed.
fn required(message: &str, value: &Value) -> Outcome<Value> {
    let is_missing = match value {
        Value::Nil => true,
        Value::Text(text) => text.as_str().is_empty(),
        _ => false,
    };
    if !is_missing {
        return Ok(value.clone());
    }
    // Helm stops here, wherever the value would be printed.
    error(format!("a required value is missing ({message})"))
}

/// Helm reports text that it cannot read in the result, and goes on.
fn decoded(function: &str, text: &Text, numbers: Numbers, meter: &mut Meter) -> Outcome<Value> {
    meter.spend(text.known()?.len())?;
    let wants_list = function.ends_with("Array");
    let documents = yaml::parse(&located(text)).map_err(|_| Stop::NoFunction)?;
    if let Some(first) = documents.first() {
        meter.work(steps_to_copy(first, MAX_STEPS))?;
    }
    match documents.first().map(|node| Value::of(node, numbers)) {
        None if wants_list => Ok(Value::list::<Value>([])),
        None => Ok(Value::map([])),
        Some(list @ Value::List(_)) if wants_list || matches!(numbers, Numbers::Integers) => {
            Ok(list)
        }
        Some(map @ Value::Map(_)) if !wants_list => Ok(map),
        Some(_) => Err(Stop::NoFunction),
    }
}

/// Follows keys that are separated by dots.
fn at_path(keys: &Value, map: &Value) -> Outcome<Option<Value>> {
    let mut value = map.clone();
    for key in keys.str()?.split('.') {
        match value.dict()?.get(key) {
            Some(inner) => value = inner,
            None => return Ok(None),
        }
    }
    Ok(Some(value))
}

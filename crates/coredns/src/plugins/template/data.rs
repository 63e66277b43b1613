//! What a template can read about the query.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{EXPRESSIONS, META, REMOTE, Template};
use crate::dns::{DNSClass, RecordType, codes, name};
use crate::go::regex::Pattern;
use crate::go::template::{Fault, Objects, Result, Value};
use crate::plugins::metadata;
use crate::server::{Block, Exchange, Halt, Request};

pub const ROOT: &str = "query";
const QUESTION: &str = "question";
const MESSAGE: &str = "message";

/// Fields and methods of a message that exist, but whose values are not modelled.
#[rustfmt::skip]
const OTHER_MESSAGE_MEMBERS: &[&str] = &[
    "Id", "Extra", "Compress", "Copy", "CopyTo", "Len", "Pack", "PackBuffer", "Unpack", "String", "Truncate", "Insert",
    "NameUsed", "NameNotUsed", "Used", "RRsetUsed", "RRsetNotUsed",
];

pub struct Data<'e, 'a> {
    pub template: &'a Template,
    pub zone: &'a str,
    /// The pattern that matched, as written and compiled.
    pub pattern: Option<(&'a str, &'a Pattern)>,
    pub block: &'a Block,
    pub exchange: &'e mut Exchange<'a>,
    pub request: &'e Request,
    /// The values of the template's `var` lines.
    pub variables: BTreeMap<String, Value>,
    /// Set when a metadata value cannot be known.
    pub halt: Option<Halt>,
}

impl Objects for Data<'_, '_> {
    fn member(&mut self, object: &'static str, name: &str, args: &[Value]) -> Result<Value> {
        let is_unmodelled = OTHER_MESSAGE_MEMBERS.contains(&name)
            || ["Is", "Set", "Remove"]
                .iter()
                .any(|prefix| name.starts_with(prefix));
        let value = match (object, name, args) {
            (ROOT, "Meta", [Value::Text(label)]) if self.exchange.has(&META) => {
                match metadata::value(label, self.block, self.exchange, self.request) {
                    Ok(value) => Some(value.unwrap_or_default().into()),
                    Err(halt) => {
                        self.halt = Some(halt);
                        None
                    }
                }
            }
            (MESSAGE, _, _) if is_unmodelled => {
                return Err(Fault::Unmodelled(format!("`.Message.{name}`")));
            }
            (ROOT, _, []) => self.field(name),
            (QUESTION, _, []) => self.question_field(name),
            (MESSAGE, _, []) => self.message_field(name),
            _ => None,
        };
        let called = if args.is_empty() {
            "field"
        } else {
            "method that takes these arguments, named"
        };
        value.ok_or_else(|| Fault::Error(format!("the {object} has no {called} `.{name}`")))
    }
}

impl Data<'_, '_> {
    /// Each group under its number and, if it has one, under its name.
    pub(super) fn groups_by_key(&self) -> BTreeMap<String, &str> {
        let groups = self.groups();
        let numbered = groups
            .iter()
            .enumerate()
            .map(|(at, text)| (at.to_string(), *text));
        let names = self
            .pattern
            .iter()
            .flat_map(|(_, pattern)| pattern.named_groups());
        numbered
            .chain(names.map(|(name, at)| (name.clone(), groups[*at])))
            .collect()
    }

    /// The whole match, then each group.
    fn groups(&self) -> Vec<&str> {
        let name = self.request.name();
        self.pattern
            .and_then(|(_, pattern)| pattern.captures(name))
            .unwrap_or_else(|| vec![name])
    }

    fn field(&self, name: &str) -> Option<Value> {
        let class = self.request.class();
        let kind = self.request.record_type();
        let class = u16::from(if class == DNSClass::ANY {
            self.template.class
        } else {
            class
        });
        let kind = u16::from(if kind == RecordType::ANY {
            self.template.record_type
        } else {
            kind
        });
        let mnemonic = |table: &[(&str, u16)], code| {
            table
                .iter()
                .find(|row| row.1 == code)
                .map_or("", |row| row.0)
                .into()
        };
        Some(match name {
            "Name" => self.request.name().into(),
            "Zone" => self.zone.into(),
            "Regex" => self.pattern.map_or(".*", |(text, _)| text).into(),
            "Class" => mnemonic(codes::CLASSES, class),
            "Type" => mnemonic(codes::TYPES, kind),
            "Match" => Value::List(self.groups().into_iter().map(Value::from).collect()),
            "Group" => {
                let groups = self.groups_by_key().into_iter();
                Value::Map(Arc::new(
                    groups.map(|(key, text)| (key, text.into())).collect(),
                ))
            }
            "Var" if self.exchange.has(&EXPRESSIONS) => {
                Value::Map(Arc::new(self.variables.clone()))
            }
            "Remote" if self.exchange.has(&REMOTE) => self.exchange.client.to_string().into(),
            "Question" => Value::Object(QUESTION),
            "Message" => Value::Object(MESSAGE),
            _ => return None,
        })
    }

    fn question_field(&self, field: &str) -> Option<Value> {
        let name = name::text(self.request.qname());
        let class = self.request.class();
        let kind = self.request.record_type();
        Some(match field {
            "Name" => name.into(),
            "Qtype" => Value::Uint(u16::from(kind).into(), "uint16"),
            "Qclass" => Value::Uint(u16::from(class).into(), "uint16"),
            "String" => format!(
                ";{name}\t{}\t {}",
                codes::class_text(class),
                codes::type_text(kind)
            )
            .into(),
            _ => return None,
        })
    }

    fn message_field(&self, name: &str) -> Option<Value> {
        let header = &self.request.metadata;
        Some(match name {
            "MsgHdr" => Value::Object(MESSAGE),
            "Question" => Value::List([Value::Object(QUESTION)].into()),
            "Answer" | "Ns" => Value::List([].into()),
            "Opcode" | "Rcode" => Value::Int(0),
            "RecursionDesired" => Value::Bool(header.recursion_desired),
            "CheckingDisabled" => Value::Bool(header.checking_disabled),
            "AuthenticatedData" => Value::Bool(header.authentic_data),
            "Response" | "Authoritative" | "Truncated" | "RecursionAvailable" | "Zero" => {
                Value::Bool(false)
            }
            _ => return None,
        })
    }
}

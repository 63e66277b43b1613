//! YAML as Ansible's parser types it, and as its filters write it.

use minijinja::value::ValueKind;
use minijinja::{Error, Value};

use super::filters::{items, json, pairs};
use super::not_evaluated;

/// A scalar without quotes, by the rules of YAML 1.1.
pub(super) fn plain(text: &str) -> Value {
    let digits = text.strip_prefix(['-', '+']).unwrap_or(text);
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let number = match digits.split_once('.') {
        Some((whole, fraction)) if is_digits(whole) && is_digits(fraction) => {
            text.parse::<f64>().ok().map(Value::from)
        }
        None if is_digits(digits) => {
            let radix = if digits.starts_with('0') { 8 } else { 10 };
            i64::from_str_radix(text, radix).ok().map(Value::from)
        }
        _ => None,
    };
    match text {
        "true" | "True" | "TRUE" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => true.into(),
        "false" | "False" | "FALSE" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => false.into(),
        _ => number.unwrap_or_else(|| text.into()),
    }
}

/// Writes a collection with sorted keys. The quoting may differ from Ansible's, and means the same.
pub(super) struct Writer {
    pub indent: usize,
    /// Whether a collection that holds no other stays on one line, as `to_yaml` has it.
    pub uses_flow: bool,
}

impl Writer {
    pub fn document(&self, value: &Value) -> Result<String, Error> {
        if !is_collection(value) || self.indent > 16 {
            return Err(not_evaluated());
        }
        let lines = match self.one_line(value)? {
            Some(line) => vec![line],
            None => self.block(value)?,
        };
        Ok(lines.join("\n") + "\n")
    }

    fn one_line(&self, value: &Value) -> Result<Option<String>, Error> {
        if !is_collection(value) {
            let is_word = |text: &str| {
                text.starts_with(char::is_alphabetic)
                    && text
                        .chars()
                        .all(|c| c.is_alphanumeric() || "./-_".contains(c))
            };
            let bare = value.as_str().filter(|text| {
                is_word(text)
                    && plain(text).as_str().is_some()
                    && !text.eq_ignore_ascii_case("null")
            });
            return Ok(Some(bare.map_or_else(
                || json(value).map(|json| json.to_string()),
                |text| Ok(text.into()),
            )?));
        }
        let members = members(value)?;
        if !members.is_empty()
            && (!self.uses_flow || members.iter().any(|(_, inner)| is_collection(inner)))
        {
            return Ok(None);
        }
        let mut parts = Vec::new();
        for (key, inner) in &members {
            let key = key
                .as_ref()
                .map(|key| self.one_line(key))
                .transpose()?
                .flatten();
            parts.push(
                key.map(|key| key + ": ").unwrap_or_default()
                    + &self.one_line(inner)?.unwrap_or_default(),
            );
        }
        let parts = parts.join(", ");
        Ok(Some(if value.kind() == ValueKind::Map {
            format!("{{{parts}}}")
        } else {
            format!("[{parts}]")
        }))
    }

    fn block(&self, value: &Value) -> Result<Vec<String>, Error> {
        let indent = " ".repeat(self.indent.max(2));
        let mut lines = Vec::new();
        for (key, inner) in members(value)? {
            let key = key.map(|key| self.one_line(&key)).transpose()?.flatten();
            match (key, self.one_line(&inner)?) {
                (Some(key), Some(line)) => lines.push(format!("{key}: {line}")),
                (None, Some(line)) => lines.push(format!("- {line}")),
                (Some(key), None) => {
                    lines.push(format!("{key}:"));
                    let lead = if inner.kind() == ValueKind::Map {
                        &indent[..]
                    } else {
                        ""
                    };
                    lines.extend(
                        self.block(&inner)?
                            .iter()
                            .map(|line| format!("{lead}{line}")),
                    );
                }
                (None, None) => {
                    let lead = |at: usize| {
                        if at == 0 {
                            format!("-{}", &indent[1..])
                        } else {
                            indent.clone()
                        }
                    };
                    lines.extend(
                        self.block(&inner)?
                            .iter()
                            .enumerate()
                            .map(|(at, line)| lead(at) + line),
                    );
                }
            }
        }
        Ok(lines)
    }
}

fn is_collection(value: &Value) -> bool {
    matches!(
        value.kind(),
        ValueKind::Map | ValueKind::Seq | ValueKind::Iterable
    )
}

/// A map's values with their keys, or a list's without.
fn members(value: &Value) -> Result<Vec<(Option<Value>, Value)>, Error> {
    if value.kind() != ValueKind::Map {
        return Ok(items(value)?.into_iter().map(|item| (None, item)).collect());
    }
    let mut entries = pairs(value)?;
    entries.sort_by(|a, b| a.0.cmp(&b.0));
    Ok(entries
        .into_iter()
        .map(|(key, inner)| (Some(key), inner))
        .collect())
}

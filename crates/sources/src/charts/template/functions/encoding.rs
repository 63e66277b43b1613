//! YAML, JSON, Base64 and checksums.
//!
//! `toYaml` gives the same data as Helm's, though it never folds a long line.

use data_encoding::{BASE64, HEXLOWER};
use sha2::{Digest, Sha256};

use super::Call;
use crate::charts::scalar::Scalar;
use crate::charts::template::doubt::{Outcome, Stop};
use crate::charts::template::text::Text;
use crate::charts::template::value::{Value, spelt};

pub(super) fn call(call: &mut Call, name: &str, args: &[Value]) -> Outcome<Value> {
    let [value] = args else {
        return Err(Stop::NoFunction);
    };
    let text = match name {
        "toYaml" | "mustToYaml" => yaml(call, value)?,
        "toJson" | "mustToJson" => json(call, value, Layout::Compact, html_safe_escape)?,
        "toRawJson" | "mustToRawJson" => json(call, value, Layout::Compact, json_escape)?,
        "toPrettyJson" | "mustToPrettyJson" => {
            json(call, value, Layout::Indented, html_safe_escape)?
        }
        "b64enc" => value
            .text()?
            .remade(&BASE64.encode(value.str()?.as_bytes())),
        "b64dec" => {
            let bytes = BASE64.decode(value.str()?.as_bytes()).ok();
            let decoded = bytes.and_then(|bytes| String::from_utf8(bytes).ok());
            value.text()?.remade(&decoded.ok_or(Stop::NoFunction)?)
        }
        "sha256sum" => return Ok(call.made(&HEXLOWER.encode(&Sha256::digest(value.str()?)))),
        _ => return Err(Stop::NoFunction),
    };
    Ok(text.into())
}

/// What YAML and JSON spell alike. A whole number has no exponent there, though it is a float.
fn simple(call: &mut Call, value: &Value) -> Outcome<Text> {
    match value {
        Value::Nil => Ok(Text::glue("null")),
        Value::Scalar(Scalar::Float(number), spot) => Ok(spelt(&number.to_string(), spot.as_ref())),
        Value::List(_) => Ok(Text::glue("[]")),
        Value::Map(_) => Ok(Text::glue("{}")),
        _ => call.printed(value),
    }
}

fn is_filled_collection(value: &Value) -> bool {
    matches!(value, Value::List(_) | Value::Map(_)) && value.truth() == Some(true)
}

fn yaml(call: &mut Call, value: &Value) -> Outcome<Text> {
    let mut lines = Vec::new();
    match value {
        Value::Text(text) => return Ok(yaml_string(text)),
        Value::List(list) if is_filled_collection(value) => {
            for item in &list.0 {
                let inner = call.deeper(|call| yaml(call, item))?;
                let padding = if is_filled_collection(item) { "  " } else { "" };
                let mut line = Text::glue("- ");
                line.push(&inner.with_later_lines_padded(padding));
                lines.push(line);
            }
        }
        Value::Map(map) if is_filled_collection(value) => {
            for (key, item) in map.entries() {
                let inner = call.deeper(|call| yaml(call, &item))?;
                // A list stands in the column of its key.
                let (separator, padding) = match item {
                    _ if !is_filled_collection(&item) => (": ", ""),
                    Value::List(_) => (":\n", ""),
                    _ => (":\n  ", "  "),
                };
                let mut line = yaml_string(&key);
                line.push_glue(separator);
                line.push(&inner.with_later_lines_padded(padding));
                lines.push(line);
            }
        }
        _ => return simple(call, value),
    }
    let text = Text::join(&lines, &Text::glue("\n"));
    text.charge(call.meter)?;
    Ok(text)
}

fn yaml_string(text: &Text) -> Text {
    let content = text.as_str();
    let body = content.strip_suffix('\n').unwrap_or(content);
    let is_special = |character: char| character.is_control() && !"\n\t".contains(character);
    if content.contains('\n')
        && !body.starts_with([' ', '\t', '\n'])
        && !body.ends_with('\n')
        && !body.is_empty()
        && !content.contains(is_special)
    {
        let mut block = Text::glue(if content.ends_with('\n') {
            "|\n  "
        } else {
            "|-\n  "
        });
        block.push(&text.part(0..body.len()).with_later_lines_padded("  "));
        return block;
    }
    let means_other =
        Scalar::parse(content).is_some() || ["", "~", "null", "Null", "NULL"].contains(&content);
    if means_other || content.contains(char::is_control) || text.known().is_err() {
        return text.quoted("\"", json_escape);
    }
    if !is_plain(content) {
        return text.quoted("'", |character| (character == '\'').then(|| "''".into()));
    }
    text.clone()
}

/// Whether YAML reads it back as it is, without quotes.
fn is_plain(content: &str) -> bool {
    let starts_with_sign = content.starts_with(|first| "#,[]{}&*!|>'\"%@` ".contains(first))
        || ["---", "..."]
            .iter()
            .any(|marker| content.starts_with(marker))
        || ["-", "?"].contains(&content.split(' ').next().unwrap_or_default());
    !starts_with_sign
        && !content.ends_with([' ', ':'])
        && !content.contains(": ")
        && !content.contains(" #")
}

#[derive(Clone, Copy)]
enum Layout {
    Compact,
    Indented,
}

type Escape = fn(char) -> Option<String>;

fn json(call: &mut Call, value: &Value, layout: Layout, escape: Escape) -> Outcome<Text> {
    let (colon, line_break) = match layout {
        Layout::Compact => (":", ""),
        Layout::Indented => (": ", "\n"),
    };
    let mut members = Vec::new();
    let (open, close) = match value {
        Value::Text(text) => return Ok(text.quoted("\"", escape)),
        Value::List(list) if is_filled_collection(value) => {
            for item in &list.0 {
                members.push(call.deeper(|call| json(call, item, layout, escape))?);
            }
            ("[", "]")
        }
        Value::Map(map) if is_filled_collection(value) => {
            for (key, item) in map.entries() {
                let mut member = key.quoted("\"", escape);
                member.push_glue(colon);
                member.push(&call.deeper(|call| json(call, &item, layout, escape))?);
                members.push(member);
            }
            ("{", "}")
        }
        _ => return simple(call, value),
    };
    let mut text = Text::glue(&format!("{open}{line_break}"));
    text.push(&Text::join(
        &members,
        &Text::glue(&format!(",{line_break}")),
    ));
    let mut text = text.with_later_lines_padded("  ");
    text.push_glue(&format!("{line_break}{close}"));
    text.charge(call.meter)?;
    Ok(text)
}

fn json_escape(character: char) -> Option<String> {
    match character {
        '"' | '\\' => Some(format!("\\{character}")),
        '\n' => Some("\\n".into()),
        '\r' => Some("\\r".into()),
        '\t' => Some("\\t".into()),
        _ if character.is_control() => Some(format!("\\u{:04x}", character as u32)),
        _ => None,
    }
}

fn html_safe_escape(character: char) -> Option<String> {
    match character {
        '<' | '>' | '&' => Some(format!("\\u{:04x}", character as u32)),
        _ => json_escape(character),
    }
}

//! Sprig's functions on strings.

use std::collections::HashSet;
use std::rc::Rc;

use coreplan_coredns::go::literal;
use coreplan_syntax::path;

use super::Call;
use crate::charts::template::doubt::{Outcome, Stop, error};
use crate::charts::template::text::Text;
use crate::charts::template::value::Value;

/// Each part of a string that is cut up has a source map of its own.
const STEPS_OF_A_PART: usize = 4;

pub(super) fn call(call: &mut Call, name: &str, args: &[Value]) -> Outcome<Value> {
    let text = match (name, args) {
        ("toString", [value]) => call.printed(value)?,
        ("indent" | "nindent", [width, text]) => {
            let text = text.text()?;
            let width = count(width)?;
            let lines = 1 + text.as_str().matches('\n').count();
            call.meter.allow(width.saturating_mul(lines))?;
            let padding = " ".repeat(width);
            let mut indented = Text::glue(if name == "nindent" { "\n" } else { "" });
            indented.push_glue(&padding);
            indented.push(&text.with_later_lines_padded(&padding));
            indented
        }
        ("quote", _) => words(call, args, |text| text.quoted("\"", go_escape))?,
        ("squote", _) => words(call, args, |text| text.quoted("'", |_| None))?,
        ("cat", _) => words(call, args, |text| text)?,
        ("join", [separator, list]) => {
            let separator = separator.text()?;
            let parts = strings(call, list)?;
            call.meter
                .allow(separator.len().saturating_mul(parts.len()))?;
            Text::join(&parts, &separator)
        }
        ("trim", [text]) => trimmed(&*text.text()?, char::is_whitespace),
        ("trimAll" | "trimall", [cutset, text]) => {
            let cutset: HashSet<char> = cutset.str()?.chars().collect();
            text.str()?;
            trimmed(&*text.text()?, |character| cutset.contains(&character))
        }
        ("trimPrefix", [prefix, text]) => {
            let rest = text
                .str()?
                .strip_prefix(prefix.str()?)
                .unwrap_or(text.str()?);
            let text = text.text()?;
            text.part(text.len() - rest.len()..text.len())
        }
        ("trimSuffix", [suffix, text]) => {
            let rest = text
                .str()?
                .strip_suffix(suffix.str()?)
                .unwrap_or(text.str()?);
            text.text()?.part(0..rest.len())
        }
        ("trunc", [length, text]) => {
            let whole = text.str()?.len() as i64;
            match length.int()? {
                length if length < 0 => part(text, whole.saturating_add(length).max(0), whole)?,
                length => part(text, 0, length.min(whole))?,
            }
        }
        ("substr", [start, end, text]) => {
            let whole = text.str()?.len() as i64;
            let (start, end) = (start.int()?, end.int()?);
            let is_open = start >= 0 && !(0..=whole).contains(&end);
            part(text, start.max(0), if is_open { whole } else { end })?
        }
        ("replace", [old, new, text]) if !old.str()?.is_empty() => {
            let matches = text.str()?.matches(old.str()?).count();
            call.meter
                .spend(matches.saturating_mul(new.text()?.len()))?;
            call.meter.work(matches * STEPS_OF_A_PART)?;
            Text::join(&text.text()?.split(old.str()?, usize::MAX), &*new.text()?)
        }
        ("repeat", [times, text]) => {
            let times = count(times)?;
            call.meter.allow(times.saturating_mul(text.str()?.len()))?;
            text.text()?.remade(&text.str()?.repeat(times))
        }
        (_, [text]) if let Some(convert) = conversion(name) => {
            let converted = convert(text.str()?);
            if converted == text.str()? {
                return Ok(text.clone());
            }
            text.text()?.remade(&converted)
        }
        _ => return other_result(call, name, args),
    };
    Ok(text.into())
}

/// The functions that give something else than a string.
fn other_result(call: &mut Call, name: &str, args: &[Value]) -> Outcome<Value> {
    Ok(match (name, args) {
        ("contains", [part, text]) => text.str()?.contains(part.str()?).into(),
        ("hasPrefix", [part, text]) => text.str()?.starts_with(part.str()?).into(),
        ("hasSuffix", [part, text]) => text.str()?.ends_with(part.str()?).into(),
        ("splitList", [separator, text]) => Value::list(split(call, separator, text, usize::MAX)?),
        ("split", [separator, text]) => numbered(split(call, separator, text, usize::MAX)?),
        ("splitn", [separator, most, text]) => match usize::try_from(most.int()?) {
            Ok(0) => Value::map([]),
            most => numbered(split(call, separator, text, most.unwrap_or(usize::MAX))?),
        },
        ("toStrings", [list]) => Value::list(strings(call, list.known()?)?),
        ("sortAlpha", [list]) => {
            let mut sorted = strings(call, list)?;
            for text in &sorted {
                text.known()?;
            }
            sorted.sort_by(|left, right| left.as_str().cmp(right.as_str()));
            Value::list(sorted)
        }
        _ => return Err(Stop::NoFunction),
    })
}

fn conversion(name: &str) -> Option<fn(&str) -> String> {
    Some(match name {
        "upper" => str::to_uppercase,
        "lower" => str::to_lowercase,
        "title" => title,
        "nospace" => |text| text.split_whitespace().collect(),
        "base" => |text| match text.trim_end_matches('/') {
            _ if text.is_empty() => ".".into(),
            "" => "/".into(),
            rest => path::file_name(rest).into(),
        },
        "dir" => |text| path::clean(&text[..text.rfind('/').map_or(0, |slash| slash + 1)]),
        "ext" => |text| {
            let name = text.rsplit('/').next().unwrap_or_default();
            name.rfind('.').map_or("", |dot| &name[dot..]).into()
        },
        "clean" => path::clean,
        "regexQuoteMeta" => |text| {
            let escaped = |next: char| {
                if r"\.+*?()|[]{}^$".contains(next) {
                    format!("\\{next}")
                } else {
                    next.into()
                }
            };
            text.chars().map(escaped).collect()
        },
        _ => return None,
    })
}

fn title(text: &str) -> String {
    let mut titled = String::new();
    let mut starts_word = true;
    for character in text.chars() {
        if starts_word {
            titled.extend(character.to_uppercase());
        } else {
            titled.push(character);
        }
        starts_word = !character.is_alphanumeric() && character != '_';
    }
    titled
}

fn count(value: &Value) -> Outcome<usize> {
    usize::try_from(value.int()?).or_else(|_| error("a count is negative"))
}

/// How `%q` spells a character, unless it stands for itself.
fn go_escape(character: char) -> Option<String> {
    if !character.is_ascii_control() && character != '"' && character != '\\' {
        return None;
    }
    let quoted = literal::quoted(&character.to_string());
    Some(quoted[1..quoted.len() - 1].into())
}

/// The arguments that are not `nil`, each spelt by `spell`, with spaces between them.
fn words(call: &mut Call, args: &[Value], spell: fn(Text) -> Text) -> Outcome<Text> {
    let parts = strings(call, &Value::list(args.iter().cloned()))?;
    let parts: Vec<Text> = parts.into_iter().map(spell).collect();
    Ok(Text::join(&parts, &Text::glue(" ")))
}

/// The items of a list that are not `nil`, as strings. Any other value is a list of one.
fn strings(call: &mut Call, list: &Value) -> Outcome<Vec<Text>> {
    let items = match list {
        Value::List(list) => &list.0,
        single => std::slice::from_ref(single),
    };
    let present = items.iter().filter(|item| !matches!(item, Value::Nil));
    present.map(|item| call.printed(item)).collect()
}

fn trimmed(text: &Text, cuts: impl Fn(char) -> bool + Copy) -> Text {
    let start = text.len() - text.as_str().trim_start_matches(cuts).len();
    text.part(start..start + text.as_str().trim_matches(cuts).len())
}

fn part(text: &Value, start: i64, end: i64) -> Outcome<Text> {
    let (Ok(start), Ok(end)) = (usize::try_from(start), usize::try_from(end)) else {
        return error("a bound is negative");
    };
    match text.str()?.get(start..end) {
        Some(_) => Ok(text.text()?.part(start..end)),
        None => Err(Stop::NoFunction),
    }
}

fn split(call: &mut Call, separator: &Value, text: &Value, most: usize) -> Outcome<Vec<Text>> {
    let cuts = text.str()?.matches(separator.str()?).take(most).count();
    call.meter.work(cuts * STEPS_OF_A_PART)?;
    Ok(text.text()?.split(separator.str()?, most))
}

/// `split` gives a map, whose keys are `_0`, `_1` and so on.
fn numbered(parts: Vec<Text>) -> Value {
    let entry = |(position, part): (usize, Text)| {
        (Rc::new(Text::glue(&format!("_{position}"))), part.into())
    };
    Value::map(parts.into_iter().enumerate().map(entry))
}

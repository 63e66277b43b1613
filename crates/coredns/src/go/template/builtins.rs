//! The functions that templates can call: Go's own, and CoreDNS's `parseInt`.

use std::cmp::Ordering;

use super::printf::printf;
use super::{MISSING_COMPARES, Result, Value, fail, unmodelled};
use crate::Release;
use crate::go::literal;

pub const FUNCTIONS: &[&str] = &[
    "and", "call", "eq", "ge", "gt", "html", "index", "js", "le", "len", "lt", "ne", "not", "or",
    "parseInt", "print", "printf", "println", "slice", "urlquery",
];

/// Calls one of the functions that every template has.
pub fn call(name: &str, args: &[Value], release: Release) -> Result<Value> {
    let escaped = |escape: fn(char) -> String| {
        let shown = args.iter().map(|arg| {
            if *arg == Value::Nothing {
                "<no value>".into()
            } else {
                arg.clone()
            }
        });
        Ok(print(&shown.collect::<Vec<_>>())?
            .chars()
            .map(escape)
            .collect::<String>()
            .into())
    };
    match (name, args) {
        ("and" | "or", [.., last]) => Ok(args
            .iter()
            .find(|arg| arg.is_true() == (name == "or"))
            .unwrap_or(last)
            .clone()),
        ("not", [value]) => Ok(Value::Bool(!value.is_true())),
        ("len", [value]) if let Some(length) = value.length() => Ok(Value::Int(length as i64)),
        ("index", [item, keys @ ..]) if *item != Value::Nothing => {
            keys.iter().try_fold(item.clone(), index)
        }
        ("slice", [item, bounds @ ..]) => slice(item, bounds),
        ("eq", [left, others @ ..]) if !others.is_empty() => {
            let verdicts = others.iter().map(|right| equals(left, right, release));
            verdicts
                .into_iter()
                .find(|verdict| *verdict != Ok(false))
                .unwrap_or(Ok(false))
                .map(Value::Bool)
        }
        ("ne", [left, right]) => equals(left, right, release).map(|same| Value::Bool(!same)),
        ("lt", [left, right]) => order(left, right).map(|order| Value::Bool(order.is_lt())),
        ("le", [left, right]) => order(left, right).map(|order| Value::Bool(order.is_le())),
        ("gt", [left, right]) => order(left, right).map(|order| Value::Bool(order.is_gt())),
        ("ge", [left, right]) => order(left, right).map(|order| Value::Bool(order.is_ge())),
        ("print", _) => print(args).map(Value::from),
        ("println", _) => Ok((args
            .iter()
            .map(Value::text)
            .collect::<Result<Vec<_>>>()?
            .join(" ")
            + "\n")
            .into()),
        ("printf", [Value::Text(format), args @ ..]) => printf(format, args).map(Value::from),
        ("html", _) => escaped(html),
        ("js", _) => escaped(js),
        ("urlquery", _) => escaped(url),
        (
            "parseInt",
            [
                Value::Text(text),
                Value::Int(base @ 0..=36),
                Value::Int(bits @ 0..=64),
            ],
        ) => {
            match literal::unsigned(text, *base as u32)
                .filter(|number| *bits % 64 == 0 || number >> bits == 0)
            {
                Some(number) => Ok(Value::Uint(number, "uint64")),
                None => fail(format!(
                    "`parseInt` cannot read `{text}` in base {base} and {bits} bits"
                )),
            }
        }
        // A constant such as `10.0` serves as a whole number.
        ("parseInt", _) if args.iter().any(|arg| whole(arg) != *arg) => {
            call(name, &args.iter().map(whole).collect::<Vec<_>>(), release)
        }
        _ => {
            let types: Vec<_> = args.iter().map(Value::type_name).collect();
            fail(format!(
                "`{name}` cannot be called with ({})",
                types.join(", ")
            ))
        }
    }
}

fn whole(value: &Value) -> Value {
    match value {
        Value::Float(number) if number.fract() == 0.0 => Value::Int(*number as i64),
        other => other.clone(),
    }
}

/// A space goes between two values only where neither is a string.
fn print(args: &[Value]) -> Result<String> {
    let is_text = |at: usize| matches!(args[at], Value::Text(_));
    let gap = |at: usize| {
        if at == 0 || is_text(at) || is_text(at - 1) {
            ""
        } else {
            " "
        }
    };
    (0..args.len())
        .map(|at| Ok(gap(at).to_string() + &args[at].text()?))
        .collect()
}

fn position(value: &Value, end: usize) -> Result<usize> {
    match value.integer() {
        Some(at) if (0..end as i128).contains(&at) => Ok(at as usize),
        Some(at) => fail(format!("index {at} is out of range")),
        None => fail(format!("a {} cannot be an index", value.type_name())),
    }
}

fn index(item: Value, key: &Value) -> Result<Value> {
    match (&item, key) {
        (Value::List(items), _) => Ok(items[position(key, items.len())?].clone()),
        (Value::Text(text), _) => Ok(Value::Uint(
            text.as_bytes()[position(key, text.len())?].into(),
            "uint8",
        )),
        (Value::Map(entries), Value::Text(key)) => {
            Ok(entries.get(&**key).cloned().unwrap_or_else(|| "".into()))
        }
        _ => fail(format!(
            "a {} cannot be indexed by a {}",
            item.type_name(),
            key.type_name()
        )),
    }
}

fn slice(item: &Value, bounds: &[Value]) -> Result<Value> {
    let length = item.length().unwrap_or_default();
    let bounds = bounds
        .iter()
        .map(|bound| position(bound, length + 1))
        .collect::<Result<Vec<_>>>()?;
    let range = bounds.first().copied().unwrap_or(0)..bounds.get(1).copied().unwrap_or(length);
    match item {
        _ if !bounds.is_sorted() => fail("the bounds of `slice` are out of order"),
        Value::List(items) if bounds.len() <= 3 => Ok(Value::List(items[range].into())),
        Value::Text(text) if bounds.len() <= 2 => text.get(range).map_or_else(
            || unmodelled("a slice through a character"),
            |part| Ok(part.into()),
        ),
        _ => fail(format!("a {} cannot be sliced so", item.type_name())),
    }
}

fn equals(left: &Value, right: &Value, release: Release) -> Result<bool> {
    match (left, right) {
        (Value::Bool(left), Value::Bool(right)) => Ok(left == right),
        (Value::Nothing, _) | (_, Value::Nothing) if release.has(&MISSING_COMPARES) => {
            Ok(left == right)
        }
        (Value::Nothing, Value::Nothing) | (Value::Object(_), Value::Object(_)) => {
            unmodelled("a comparison of structs or missing values")
        }
        _ => order(left, right).map(Ordering::is_eq),
    }
}

fn order(left: &Value, right: &Value) -> Result<Ordering> {
    let order = match (left, right) {
        (Value::Text(left), Value::Text(right)) => Some(left.cmp(right)),
        (Value::Float(left), Value::Float(right)) => left.partial_cmp(right),
        _ => left
            .integer()
            .zip(right.integer())
            .map(|(left, right)| left.cmp(&right)),
    };
    order.map_or_else(
        || {
            fail(format!(
                "a {} cannot be compared with a {}",
                left.type_name(),
                right.type_name()
            ))
        },
        Ok,
    )
}

fn html(next: char) -> String {
    match next {
        '"' | '\'' => format!("&#{};", next as u8),
        '&' => "&amp;".into(),
        '<' => "&lt;".into(),
        '>' => "&gt;".into(),
        '\0' => char::REPLACEMENT_CHARACTER.into(),
        _ => next.into(),
    }
}

fn js(next: char) -> String {
    match next {
        '\\' | '\'' | '"' => format!("\\{next}"),
        '<' | '>' | '&' | '=' | '\0'..' ' => format!("\\u{:04X}", next as u32),
        _ if !next.is_ascii() && (next.is_control() || next.is_whitespace()) => {
            format!("\\u{:04X}", next as u32)
        }
        _ => next.into(),
    }
}

fn url(next: char) -> String {
    match next {
        ' ' => "+".into(),
        _ if next.is_ascii_alphanumeric() || "-_.~".contains(next) => next.into(),
        _ => next
            .to_string()
            .bytes()
            .map(|byte| format!("%{byte:02X}"))
            .collect(),
    }
}

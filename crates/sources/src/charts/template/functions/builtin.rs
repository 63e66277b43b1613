//! The functions that every Go template has.

use coreplan_coredns::Release;
use coreplan_coredns::go::template as go;

use super::Call;
use crate::charts::scalar::Scalar;
use crate::charts::template::doubt::{Outcome, Stop, error};
use crate::charts::template::text::Text;
use crate::charts::template::value::Value;

pub(super) fn call(call: &mut Call, name: &str, args: &[Value]) -> Outcome<Value> {
    match (name, args) {
        ("and" | "or", [earlier @ .., last]) => {
            for arg in earlier {
                if arg.is_true()? == (name == "or") {
                    return Ok(arg.clone());
                }
            }
            Ok(last.clone())
        }
        ("not", [value]) => Ok((!value.is_true()?).into()),
        ("len", [value]) => Ok(Scalar::Int(length(value)? as i64).into()),
        ("index", [collection, keys @ ..]) => keys.iter().try_fold(collection.clone(), index),
        ("eq" | "ne", [Value::Nil, Value::List(_) | Value::Map(_)])
        | ("eq" | "ne", [Value::List(_) | Value::Map(_), Value::Nil]) => Ok((name == "ne").into()),
        ("eq" | "ne" | "lt" | "le" | "gt" | "ge", _) => {
            // A made-up name is not compared, since the real one may be any.
            for arg in args {
                if let Value::Text(text) = arg
                    && let Some(doubt) = text.doubts().next()
                {
                    return Err(Stop::Unknown(doubt.clone()));
                }
            }
            plainly(call, name, args)
        }
        ("html" | "js" | "urlquery", _) => plainly(call, name, args),
        ("print" | "println", _) => print(call, name, args),
        ("printf", [format, rest @ ..]) => match substituted(call, &*format.text()?, rest)? {
            Some(text) => Ok(text.into()),
            None => plainly(call, name, args),
        },
        _ => Err(Stop::NoFunction),
    }
}

/// Calls Go's function on values without their places.
fn plainly(call: &Call, name: &str, args: &[Value]) -> Outcome<Value> {
    let plain: Vec<go::Value> = args.iter().map(Value::plain).collect::<Outcome<_>>()?;
    match go::builtin(name, &plain, Release::newest())? {
        go::Value::Bool(truth) => Ok(truth.into()),
        other => Ok(call.made(&other.text()?)),
    }
}

fn length(value: &Value) -> Outcome<usize> {
    match value {
        Value::Text(text) => Ok(text.known()?.len()),
        Value::List(list) => Ok(list.0.len()),
        Value::Map(map) => Ok(map.len()),
        Value::Files(files) => Ok(files.names().len()),
        _ => value.mismatch("a string, a list or a map"),
    }
}

fn index(collection: Value, key: &Value) -> Outcome<Value> {
    match &collection {
        Value::Map(map) => Ok(map.get(key.str()?).unwrap_or(Value::Nil)),
        Value::List(list) => {
            let position = key.int()?;
            match usize::try_from(position).ok().and_then(|at| list.0.get(at)) {
                Some(item) => Ok(item.clone()),
                None => error(format!("index {position} is out of range")),
            }
        }
        Value::Text(_) | Value::Files(_) => Err(Stop::NoFunction),
        _ => collection.mismatch("a list or a map"),
    }
}

/// `print` puts a space between two values only where neither is a string.
fn print(call: &mut Call, name: &str, args: &[Value]) -> Outcome<Value> {
    let is_text = |at: usize| matches!(args[at], Value::Text(_) | Value::Unknown(_));
    let mut text = Text::default();
    for (at, arg) in args.iter().enumerate() {
        if at > 0 && (name == "println" || !is_text(at) && !is_text(at - 1)) {
            text.push_glue(" ");
        }
        text.push(&call.printed(arg)?);
    }
    if name == "println" {
        text.push_glue("\n");
    }
    Ok(text.into())
}

/// The result of `printf` with the places of its parts, if its verbs only put their arguments in.
fn substituted(call: &mut Call, format: &Text, args: &[Value]) -> Outcome<Option<Text>> {
    let content = format.known()?;
    let mut args = args.iter();
    let mut text = Text::default();
    let mut start = 0;
    while let Some(found) = content[start..].find('%') {
        let percent = start + found;
        text.push_part(format, start..percent);
        start = percent + 2;
        let verb = content[percent + 1..].chars().next();
        if verb == Some('%') {
            text.push_glue("%");
            continue;
        }
        let (Some(verb), Some(arg)) = (verb, args.next()) else {
            return Ok(None);
        };
        match (verb, arg) {
            ('v', _)
            | ('s', Value::Text(_))
            | ('s' | 'd', Value::Unknown(_))
            | ('d', Value::Scalar(Scalar::Int(_) | Scalar::Int64(_), _)) => {
                text.push(&call.printed(arg)?);
            }
            _ => return Ok(None),
        }
        call.meter.allow(text.len())?;
    }
    text.push_part(format, start..content.len());
    Ok(args.next().is_none().then_some(text))
}

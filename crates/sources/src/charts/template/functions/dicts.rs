//! Sprig's functions on maps.

use std::rc::Rc;

use super::Call;
use crate::charts::template::doubt::{Outcome, Stop};
use crate::charts::template::text::Text;
use crate::charts::template::value::{Map, Value};

/// Which side of a merge keeps its value where both have one.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Winner {
    Target,
    Source,
}

pub(super) fn call(call: &mut Call, name: &str, args: &[Value]) -> Outcome<Value> {
    Ok(match (name, args) {
        ("dict", _) => {
            let mut entries = Vec::new();
            for pair in args.chunks(2) {
                let key = call.printed(pair[0].known()?)?;
                let value = pair.get(1).cloned().unwrap_or_else(|| Value::word(""));
                entries.push((Rc::new(key), value));
            }
            Value::map(entries)
        }
        ("get", [map, key]) => map
            .dict()?
            .get(key.str()?)
            .unwrap_or_else(|| Value::word("")),
        ("hasKey", [map, key]) => match map.dict()?.get(key.str()?) {
            // A branch in doubt may have set it.
            Some(Value::Unknown(doubt)) => return Err(Stop::Unknown(doubt)),
            value => value.is_some().into(),
        },
        ("set", [Value::Nil, ..]) => return Value::Nil.mismatch("a map"),
        ("set", [map, key, value]) => {
            put(call, &*map.dict()?, key.known()?.text()?, value.clone())?;
            map.clone()
        }
        ("unset", [map, key]) if call.branches.is_empty() => {
            map.dict()?.remove(key.str()?);
            map.clone()
        }
        ("unset", [map, key]) => {
            put(call, &*map.dict()?, key.known()?.text()?, Value::Nil)?;
            map.clone()
        }
        ("keys", _) => {
            let mut keys = Vec::new();
            for map in args {
                let entries = map.dict()?.entries();
                keys.extend(entries.into_iter().map(|(key, _)| Value::Text(key)));
            }
            Value::list(keys)
        }
        ("values", [map]) => Value::list(map.dict()?.entries().into_iter().map(|(_, value)| value)),
        ("pick" | "omit", [map, keys @ ..]) => {
            let keys: Vec<&str> = keys.iter().map(Value::str).collect::<Outcome<_>>()?;
            let mut entries = map.dict()?.entries();
            entries.retain(|(key, _)| keys.contains(&key.as_str()) == (name == "pick"));
            Value::map(entries)
        }
        ("pluck", [key, maps @ ..]) => {
            let mut found = Vec::new();
            for map in maps {
                found.extend(map.dict()?.get(key.str()?));
            }
            Value::list(found)
        }
        ("dig", [keys @ .., default, map]) if !keys.is_empty() => {
            let mut value = map.clone();
            for key in keys {
                let Value::Map(map) = &value else {
                    return value.mismatch("a map");
                };
                match map.get(key.str()?) {
                    Some(inner) => value = inner,
                    None => return Ok(default.clone()),
                }
            }
            value
        }
        ("merge" | "mustMerge", [target, sources @ ..]) => {
            merge_all(call, target, sources, Winner::Target)?
        }
        ("mergeOverwrite" | "mustMergeOverwrite", [target, sources @ ..]) => {
            merge_all(call, target, sources, Winner::Source)?
        }
        ("deepCopy" | "mustDeepCopy", [value]) => deep_copy(call, value)?,
        _ => return Err(Stop::NoFunction),
    })
}

fn put(call: &mut Call, map: &Map, key: Rc<Text>, value: Value) -> Outcome<()> {
    let old = map.get(key.as_str()).unwrap_or(Value::Nil);
    map.set(key, call.doubted(&old, value)?);
    Ok(())
}

fn merge_all(call: &mut Call, target: &Value, sources: &[Value], winner: Winner) -> Outcome<Value> {
    let target = target.dict()?;
    for source in sources {
        merge(call, &target, &*source.dict()?, winner)?;
    }
    Ok(Value::Map(target))
}

/// The target's value counts as absent if it is empty, so that `false` and `0` give way.
fn merge(call: &mut Call, target: &Map, source: &Map, winner: Winner) -> Outcome<()> {
    for (key, new) in source.entries() {
        call.meter.spend(0)?;
        let old = target.get(key.as_str()).unwrap_or(Value::Nil);
        match (&old, &new) {
            (Value::Map(old), Value::Map(new)) => {
                call.deeper(|call| merge(call, old, new, winner))?;
            }
            (_, Value::Nil) if winner == Winner::Target => {}
            _ if winner == Winner::Source || !old.is_true()? => put(call, target, key, new)?,
            _ => {}
        }
    }
    Ok(())
}

fn deep_copy(call: &mut Call, value: &Value) -> Outcome<Value> {
    call.deeper(|call| match value {
        Value::List(list) => {
            let items = list.0.iter().map(|item| deep_copy(call, item));
            Ok(Value::list(items.collect::<Outcome<Vec<_>>>()?))
        }
        Value::Map(map) => {
            let mut entries = map.entries();
            for (_, value) in &mut entries {
                *value = deep_copy(call, value)?;
            }
            Ok(Value::map(entries))
        }
        _ => Ok(value.clone()),
    })
}

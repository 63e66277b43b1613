//! Sprig's functions on lists.

use super::Call;
use super::numbers::whole;
use crate::charts::template::doubt::{Outcome, Stop, error};
use crate::charts::template::value::Value;

pub(super) fn call(call: &mut Call, name: &str, args: &[Value]) -> Outcome<Value> {
    let or_nil = |item: Option<&Value>| Ok(item.cloned().unwrap_or(Value::Nil));
    let items: Vec<Value> = match (name, args) {
        ("first" | "mustFirst", [list]) => return or_nil(list.items()?.first()),
        ("last" | "mustLast", [list]) => return or_nil(list.items()?.last()),
        ("has" | "mustHas", [_, Value::Nil]) => return Ok(false.into()),
        ("has" | "mustHas", [item, list]) => return Ok(has(call, list.items()?, item)?.into()),
        ("list" | "tuple", _) => args.to_vec(),
        ("rest" | "mustRest", [list]) => list.items()?.iter().skip(1).cloned().collect(),
        ("initial" | "mustInitial", [list]) => {
            let items = list.items()?;
            items[..items.len().saturating_sub(1)].to_vec()
        }
        ("append" | "push" | "mustAppend" | "mustPush", [list, item]) => {
            list.items()?.iter().chain([item]).cloned().collect()
        }
        ("prepend" | "mustPrepend", [list, item]) => {
            [item].into_iter().chain(list.items()?).cloned().collect()
        }
        ("concat", _) => {
            let lists: Vec<&[Value]> = args.iter().map(Value::items).collect::<Outcome<_>>()?;
            lists.concat()
        }
        ("reverse" | "mustReverse", [list]) => list.items()?.iter().rev().cloned().collect(),
        ("uniq" | "mustUniq", [list]) => keep(list, |kept, item| Ok(!has(call, kept, item)?))?,
        ("compact" | "mustCompact", [list]) => keep(list, |_, item| item.is_true())?,
        ("without" | "mustWithout", [list, unwanted @ ..]) => {
            keep(list, |_, item| Ok(!has(call, unwanted, item)?))?
        }
        ("slice" | "mustSlice", [list, bounds @ ..]) => {
            let items = list.items()?;
            if items.is_empty() {
                return Ok(Value::Nil);
            }
            let bound = |at: usize, default: usize| match bounds.get(at) {
                Some(bound) => whole(bound).map(|number| number as usize),
                None => Ok(default),
            };
            match items.get(bound(0, 0)?..bound(1, items.len())?) {
                Some(part) => part.to_vec(),
                None => return error("the bounds of `slice` are out of range"),
            }
        }
        ("chunk" | "mustChunk", [size, list]) if size.int()? > 0 => {
            let chunks = list.items()?.chunks(size.int()? as usize);
            chunks.map(|chunk| Value::list(chunk.to_vec())).collect()
        }
        _ => return Err(Stop::NoFunction),
    };
    Ok(Value::list(items))
}

fn has(call: &mut Call, items: &[Value], wanted: &Value) -> Outcome<bool> {
    for item in items {
        if call.equal(item, wanted)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The items that pass `test`, which also sees those that passed before.
fn keep(
    list: &Value,
    mut test: impl FnMut(&[Value], &Value) -> Outcome<bool>,
) -> Outcome<Vec<Value>> {
    let mut kept = Vec::new();
    for item in list.items()? {
        if test(&kept, item)? {
            kept.push(item.clone());
        }
    }
    Ok(kept)
}

//! The functions on lists, sets and maps.

use crate::document::Node;
use crate::hcl::basis::need;
use crate::hcl::datum::{Datum, Entry, Outcome, Shape, Stop, distinct};

/// Terraform refuses a longer result of `range`.
const LONGEST_RANGE: usize = 1024;

pub(super) fn apply(name: &str, arguments: &[Datum], here: &Node) -> Outcome {
    let list = |items: Vec<Datum>| Ok(Datum::list(here, items));
    let rest = |value: &Datum| Datum::rest(&value.node, need(value.fingerprint));
    match (name, arguments) {
        ("tolist", [all]) => Ok(Datum::list(&all.node, all.open_items()?.iter().cloned())),
        ("toset", [all]) => Ok(Datum::set(here, all.open_items()?)),
        ("length", [all]) => match all.shape {
            Shape::Map(_) => Ok(Datum::scalar(here, all.entries()?.len())),
            Shape::Set(_) => Ok(Datum::scalar(here, all.known()?.items()?.len())),
            _ => Ok(Datum::scalar(here, all.items()?.len())),
        },
        ("concat", _) => list(
            arguments
                .iter()
                .flat_map(|part| {
                    part.open_items()
                        .map_or_else(|_| vec![rest(part)], <[Datum]>::to_vec)
                })
                .collect(),
        ),
        ("merge", _) => {
            let entries = arguments.iter().flat_map(|part| match &part.shape {
                Shape::Map(entries) => entries.to_vec(),
                _ if part.is_null() => Vec::new(),
                _ => vec![Entry::rest(rest(part))],
            });
            Ok(Datum::map(here, entries))
        }
        ("flatten", [all]) => {
            let mut flat = Vec::new();
            flatten(all.open_items()?, &mut flat);
            list(flat)
        }
        ("compact", [all]) => {
            let kept = all
                .open_items()?
                .iter()
                .filter(|item| !item.is_null() && item.string() != Ok(""));
            list(
                kept.map(|item| {
                    if item.is_unknown() {
                        rest(item)
                    } else {
                        item.clone()
                    }
                })
                .collect(),
            )
        }
        ("distinct", [all]) => list(distinct(all.known()?.items()?)),
        ("reverse", [all]) => list(all.open_items()?.iter().rev().cloned().collect()),
        ("sort", [all]) => {
            let mut items = all.known()?.items()?.to_vec();
            items.sort_by(|a, b| a.node.as_str().cmp(&b.node.as_str()));
            list(items)
        }
        ("keys", [map]) => list(map.entries()?.into_iter().map(|entry| entry.key).collect()),
        ("values", [map]) => list(
            map.entries()?
                .into_iter()
                .map(|entry| entry.value)
                .collect(),
        ),
        ("zipmap", [keys, values]) if keys.items()?.len() == values.items()?.len() => {
            let pairs = keys
                .items()?
                .iter()
                .cloned()
                .zip(values.items()?.iter().cloned());
            Ok(Datum::map(
                here,
                pairs.map(|(key, value)| Entry { key, value }),
            ))
        }
        ("lookup", [map, key, default @ ..]) => match (map.get(key.string()?), default) {
            (Err(Stop::Invalid), [default]) if !map.is_null() => Ok(default.clone()),
            (found, _) => found,
        },
        ("element", [all, index]) => {
            let items = all.items()?;
            let at = usize::try_from(index.integer()?).map_err(|_| Stop::Unknown)?;
            Ok(items[at.checked_rem(items.len()).ok_or(Stop::Invalid)?].clone())
        }
        ("slice", [all, start, end]) => {
            let index =
                |value: &Datum| usize::try_from(value.integer()?).map_err(|_| Stop::Invalid);
            list(
                all.items()?
                    .get(index(start)?..index(end)?)
                    .ok_or(Stop::Invalid)?
                    .to_vec(),
            )
        }
        ("one", [all]) => match all.items()? {
            [] => Ok(Datum::null(here)),
            [only] => Ok(only.clone()),
            _ => Err(Stop::Invalid),
        },
        ("contains", [all, wanted]) => {
            let wanted = wanted.known()?.fingerprint;
            let is_there = all.items()?.iter().any(|item| item.fingerprint == wanted);
            if !is_there {
                all.known()?;
            }
            Ok(Datum::scalar(here, is_there))
        }
        ("alltrue" | "anytrue", [all]) => {
            let truths = all
                .items()?
                .iter()
                .map(Datum::truth)
                .collect::<Outcome<Vec<bool>>>()?;
            let truth = if name == "alltrue" {
                !truths.contains(&false)
            } else {
                truths.contains(&true)
            };
            Ok(Datum::scalar(here, truth))
        }
        ("coalesce", _) => {
            let first = arguments
                .iter()
                .find(|value| !value.is_null() && value.string() != Ok(""))
                .ok_or(Stop::Invalid)?;
            if first.is_unknown() || first.node.is_unknown() {
                Err(Stop::Unknown)
            } else {
                Ok(first.clone())
            }
        }
        ("coalescelist", _) => {
            let first = arguments
                .iter()
                .find(|value| !value.items().is_ok_and(<[Datum]>::is_empty))
                .ok_or(Stop::Invalid)?;
            first.items().map(|_| first.clone())
        }
        ("range", _) => range(arguments, here),
        _ => Err(Stop::Unknown),
    }
}

fn flatten(items: &[Datum], flat: &mut Vec<Datum>) {
    for item in items {
        match item.open_items() {
            Ok(inner) => flatten(inner, flat),
            // It may be a list of any length.
            Err(_) if item.is_unknown() => flat.push(Datum::new(item.node.clone(), Shape::Rest)),
            Err(_) => flat.push(item.clone()),
        }
    }
}

fn range(arguments: &[Datum], here: &Node) -> Outcome {
    let numbers = arguments
        .iter()
        .map(Datum::integer)
        .collect::<Outcome<Vec<i64>>>()?;
    let (start, end, step) = match numbers[..] {
        [end] => (0, end, 1),
        [start, end] => (start, end, 1),
        [start, end, step] => (
            start,
            end,
            usize::try_from(step).map_err(|_| Stop::Unknown)?,
        ),
        _ => return Err(Stop::Unknown),
    };
    if step == 0 || end < start || (start..end).step_by(step).nth(LONGEST_RANGE).is_some() {
        return Err(Stop::Unknown);
    }
    Ok(Datum::list(
        here,
        (start..end)
            .step_by(step)
            .map(|number| Datum::scalar(here, number)),
    ))
}

//! The filters and tests that Ansible adds to Jinja, and those in which the engine differs from it.

use std::sync::LazyLock;

use minijinja::value::{Kwargs, Rest, ValueKind};
use minijinja::{Environment, Error, State, Value};
use regex::Regex;

use super::limits::{MOST_ITEMS, charge, regex};
use super::{addresses, not_evaluated, printed, yaml};
use crate::rendering::patterns::steps_of_match;

const WIDEST_INDENT: usize = 256;
const COLLECTIONS: &[&str] = &[
    "",
    "ansible.builtin.",
    "ansible.utils.",
    "ansible.netcommon.",
];

/// Python's spelling of a group in a replacement, or a dollar sign.
static GROUP: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\\(\d+)|\\g<(\w+)>|\\.|\$").expect("the pattern is valid"));

pub(super) fn add_to(environment: &mut Environment<'static>) {
    environment.add_filter("indent", indent);
    environment.add_filter("engine.selectattr", minijinja::filters::selectattr);
    environment.add_filter("engine.rejectattr", minijinja::filters::rejectattr);
    for name in ["selectattr", "rejectattr"] {
        environment.add_filter(name, move |state: &mut State, arguments: Rest<Value>| {
            require_known_attributes(&arguments)?;
            state.apply_filter(&format!("engine.{name}"), &arguments)
        });
    }
    environment.add_filter("string", |value: &Value| printed(defined(value)?));
    for collection in COLLECTIONS {
        let name = |name: &str| format!("{collection}{name}");
        environment.add_filter(name("bool"), |value: &Value| defined(value).map(to_bool));
        environment.add_filter(name("mandatory"), |value: &Value| defined(value).cloned());
        environment.add_filter(name("ternary"), |test: &Value, yes: Value, no: Value| {
            Ok::<_, Error>(if defined(test)?.is_true() { yes } else { no })
        });
        environment.add_filter(name("flatten"), flatten);
        environment.add_filter(name("combine"), combine);
        environment.add_filter(name("dict2items"), dict_to_items);
        environment.add_filter(
            name("union"),
            |state: &State, left: &Value, right: &Value| {
                set_operation(state, left, right, |_, _| true)
            },
        );
        environment.add_filter(
            name("intersect"),
            |state: &State, left: &Value, right: &Value| {
                set_operation(state, left, right, |a, b| a && b)
            },
        );
        environment.add_filter(
            name("difference"),
            |state: &State, left: &Value, right: &Value| {
                set_operation(state, left, right, |a, b| a && !b)
            },
        );
        environment.add_filter(name("regex_replace"), regex_replace);
        environment.add_filter(name("regex_escape"), |text: &str| regex::escape(text));
        environment.add_filter(name("basename"), |text: &str| {
            text.rsplit('/').next().unwrap_or_default().to_string()
        });
        environment.add_filter(name("comment"), comment);
        environment.add_filter(name("to_json"), |state: &State, value: &Value| {
            charge(state, value)?;
            json(value).map(|json| python_json(&json))
        });
        environment.add_filter(
            name("to_yaml"),
            |state: &State, value: &Value, options: Kwargs| {
                to_yaml(
                    state,
                    value,
                    &options,
                    yaml::Writer {
                        indent: 2,
                        uses_flow: true,
                    },
                )
            },
        );
        environment.add_filter(
            name("to_nice_yaml"),
            |state: &State, value: &Value, options: Kwargs| {
                to_yaml(
                    state,
                    value,
                    &options,
                    yaml::Writer {
                        indent: 4,
                        uses_flow: false,
                    },
                )
            },
        );
        environment.add_filter(name("ipaddr"), addresses::ipaddr);
        environment.add_filter(name("ipwrap"), addresses::ipwrap);
        environment.add_filter(name("nthhost"), addresses::nthhost);
        environment.add_test(name("version"), version);
        environment.add_test(
            name("match"),
            |state: &mut State, text: &str, pattern: &str| {
                Ok::<_, Error>(
                    regex(state, pattern)?
                        .find(text)
                        .is_some_and(|found| found.start() == 0),
                )
            },
        );
        environment.add_test(
            name("search"),
            |state: &mut State, text: &str, pattern: &str| {
                Ok::<_, Error>(regex(state, pattern)?.is_match(text))
            },
        );
        environment.add_test(
            name("contains"),
            |state: &State, all: &Value, item: &Value| {
                charge(state, item)?;
                Ok::<_, Error>(items(all)?.contains(item))
            },
        );
    }
}

fn defined(value: &Value) -> Result<&Value, Error> {
    match value.kind() {
        ValueKind::Undefined | ValueKind::Invalid => Err(not_evaluated()),
        _ => Ok(value),
    }
}

/// The engine would test an attribute that is unknown as if it were a value.
fn require_known_attributes(arguments: &[Value]) -> Result<(), Error> {
    let [list, path, ..] = arguments else {
        return Err(not_evaluated());
    };
    for mut value in items(list)? {
        for name in path.as_str().unwrap_or_default().split('.') {
            value = value.get_attr(name)?;
            if value.kind() == ValueKind::Invalid {
                return Err(not_evaluated());
            }
        }
    }
    Ok(())
}

/// The items of a list, unless one is unknown.
pub(super) fn items(list: &Value) -> Result<Vec<Value>, Error> {
    let each = defined(list)?.try_iter()?.checked();
    let items: Vec<Value> = each.take(MOST_ITEMS + 1).collect::<Result<_, _>>()?;
    if items.len() > MOST_ITEMS {
        return Err(not_evaluated());
    }
    Ok(items)
}

/// The keys and values of a map. A value may be unknown.
pub(super) fn pairs(map: &Value) -> Result<Vec<(Value, Value)>, Error> {
    if map.kind() != ValueKind::Map {
        return Err(not_evaluated());
    }
    Ok(map
        .as_object()
        .and_then(|object| object.try_iter_pairs())
        .ok_or_else(not_evaluated)?
        .collect())
}

pub(in crate::ansible) fn to_bool(value: &Value) -> bool {
    match value.as_str() {
        Some(text) => ["yes", "on", "true", "1"].contains(&text.to_lowercase().as_str()),
        None => value.kind() == ValueKind::Bool && value.is_true() || value.as_i64() == Some(1),
    }
}

pub(in crate::ansible) fn dict_to_items(map: &Value) -> Result<Value, Error> {
    let item = |(key, value)| Value::from_pairs([("key", key), ("value", value)]);
    Ok(pairs(map)?.into_iter().map(item).collect())
}

/// Unlike the engine's, Jinja's keeps a final line break.
fn indent(
    text: &str,
    width: Option<usize>,
    first: Option<bool>,
    options: Kwargs,
) -> Result<String, Error> {
    let width = width.or(options.get("width")?).unwrap_or(4);
    let indents_first = first.or(options.get("first")?).unwrap_or(false);
    options.assert_all_used()?;
    if width > WIDEST_INDENT {
        return Err(not_evaluated());
    }
    let mut indented = String::new();
    for (at, line) in text.split_inclusive('\n').enumerate() {
        let is_empty = line.trim_end_matches(['\r', '\n']).is_empty();
        if at == 0 && indents_first || at > 0 && !is_empty {
            indented += &" ".repeat(width);
        }
        indented += line;
    }
    Ok(indented)
}

fn flatten(state: &State, list: &Value) -> Result<Value, Error> {
    charge(state, list)?;
    let mut flat = Vec::new();
    let mut pending = items(list)?;
    pending.reverse();
    while let Some(item) = pending.pop() {
        match item.kind() {
            ValueKind::Seq | ValueKind::Iterable => pending.extend(items(&item)?.into_iter().rev()),
            ValueKind::None => {}
            _ => flat.push(item),
        }
    }
    Ok(flat.into())
}

fn combine(
    state: &State,
    first: &Value,
    others: Rest<Value>,
    options: Kwargs,
) -> Result<Value, Error> {
    let is_recursive = options.get::<Option<bool>>("recursive")?.unwrap_or(false);
    options.assert_all_used()?;
    let mut entries: Vec<(Value, Value)> = Vec::new();
    for map in [first].into_iter().chain(others.iter()) {
        if is_recursive {
            charge(state, map)?;
        }
        merge(&mut entries, map, is_recursive)?;
    }
    Ok(Value::from_pairs(entries))
}

fn merge(entries: &mut Vec<(Value, Value)>, map: &Value, is_recursive: bool) -> Result<(), Error> {
    for (key, value) in pairs(map)? {
        match entries.iter_mut().find(|(own, _)| *own == key) {
            Some((_, own))
                if is_recursive
                    && defined(own)?.kind() == ValueKind::Map
                    && value.kind() == ValueKind::Map =>
            {
                let mut inner = pairs(own)?;
                merge(&mut inner, &value, is_recursive)?;
                *own = Value::from_pairs(inner);
            }
            Some((_, own)) => *own = value,
            None => entries.push((key, value)),
        }
    }
    Ok(())
}

/// The items for which `keeps` holds, given whether each list has them. Ansible promises no order.
fn set_operation(
    state: &State,
    left: &Value,
    right: &Value,
    keeps: fn(bool, bool) -> bool,
) -> Result<Value, Error> {
    charge(state, left)?;
    charge(state, right)?;
    let (left, right) = (items(left)?, items(right)?);
    let [in_left, in_right] = [&left, &right].map(std::collections::BTreeSet::from_iter);
    let mut seen = std::collections::BTreeSet::new();
    let all = left.iter().chain(&right).filter(|item| seen.insert(*item));
    Ok(all
        .filter(|item| keeps(in_left.contains(item), in_right.contains(item)))
        .cloned()
        .collect())
}

fn regex_replace(
    state: &mut State,
    value: &Value,
    pattern: &str,
    replacement: Option<&str>,
) -> Result<String, Error> {
    let replacement = GROUP.replace_all(
        replacement.unwrap_or_default(),
        |found: &regex::Captures| match (found.get(1).or(found.get(2)), &found[0]) {
            (Some(group), _) => format!("${{{}}}", group.as_str()),
            (_, "$") => "$$".into(),
            (_, "\\n") => "\n".into(),
            (_, "\\\\") => "\\".into(),
            (_, other) => other.into(),
        },
    );
    let (text, pattern) = (printed(defined(value)?)?, regex(state, pattern)?);
    // Python also matches the empty string after a match, which the library here does not.
    if pattern.find(&text).is_some_and(|found| !found.is_empty())
        && pattern.find_at(&text, text.len()).is_some()
    {
        return Err(not_evaluated());
    }
    for found in pattern.find_iter(&text) {
        state.consume_fuel(steps_of_match(&text, found.range(), &replacement) as u64)?;
    }
    Ok(pattern.replace_all(&text, replacement).into())
}

fn comment(text: &str) -> String {
    let lines: Vec<String> = text
        .split('\n')
        .map(|line| format!("# {line}").trim_end().into())
        .collect();
    format!("#\n{}\n#", lines.join("\n"))
}

/// Compares versions that consist of numbers, with or without the same leading `v`.
fn version(value: &Value, other: &Value, operator: Option<&str>) -> Result<bool, Error> {
    let (value, other) = (printed(defined(value)?)?, printed(defined(other)?)?);
    let numbers = |text: &str| -> Result<Vec<u64>, Error> {
        let bare = if value.starts_with('v') {
            text.strip_prefix('v')
        } else {
            Some(text)
        };
        bare.ok_or_else(not_evaluated)?
            .split('.')
            .map(|part| part.parse().map_err(|_| not_evaluated()))
            .collect()
    };
    let order = numbers(&value)?.cmp(&numbers(&other)?);
    Ok(match operator.unwrap_or("eq") {
        "<" | "lt" => order.is_lt(),
        "<=" | "le" => order.is_le(),
        ">" | "gt" => order.is_gt(),
        ">=" | "ge" => order.is_ge(),
        "==" | "=" | "eq" => order.is_eq(),
        "!=" | "<>" | "ne" => order.is_ne(),
        _ => return Err(not_evaluated()),
    })
}

fn to_yaml(
    state: &State,
    value: &Value,
    options: &Kwargs,
    mut writer: yaml::Writer,
) -> Result<String, Error> {
    charge(state, value)?;
    writer.indent = options
        .get::<Option<usize>>("indent")?
        .unwrap_or(writer.indent);
    options.get::<Option<usize>>("width")?;
    options.assert_all_used()?;
    writer.document(value)
}

pub(super) fn json(value: &Value) -> Result<serde_json::Value, Error> {
    match defined(value)?.kind() {
        ValueKind::None => Ok(serde_json::Value::Null),
        ValueKind::Bool => Ok(value.is_true().into()),
        ValueKind::Number => value.to_string().parse().map_err(|_| not_evaluated()),
        ValueKind::String => Ok(value.as_str().into()),
        ValueKind::Map => pairs(value)?
            .iter()
            .map(|(key, inner)| Ok((printed(key)?, json(inner)?)))
            .collect(),
        _ => items(value)?.iter().map(json).collect(),
    }
}

/// Python puts a space after each comma and colon.
fn python_json(value: &serde_json::Value) -> String {
    let entry = |(key, inner): (&String, _)| {
        format!(
            "{}: {}",
            serde_json::Value::from(key.as_str()),
            python_json(inner)
        )
    };
    match value {
        serde_json::Value::Array(items) => format!(
            "[{}]",
            Vec::from_iter(items.iter().map(python_json)).join(", ")
        ),
        serde_json::Value::Object(entries) => format!(
            "{{{}}}",
            Vec::from_iter(entries.iter().map(entry)).join(", ")
        ),
        _ => value.to_string(),
    }
}

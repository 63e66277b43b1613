//! A container's variables.

use std::collections::BTreeMap;

use coreplan_syntax::{Lookup, Need};

use super::pod::Pod;
use crate::carriers::config_map::data;
use crate::document::Node;

/// Variables that refer to each other can multiply a small file.
const LONGEST_VALUE: usize = 1 << 16;

type Env = BTreeMap<String, Lookup<String>>;

/// The variables, and whether they are all that the workload sets.
pub(super) fn read(pod: &Pod) -> (Env, bool) {
    let container = &pod.workload.container;
    let mut env = Env::new();
    let mut is_whole = ["env", "envFrom"]
        .iter()
        .all(|key| container.str_at(key).is_none());
    let known = |name: &str, value: Option<String>| {
        let need = || {
            Need::new(
                format!("the variable {name}"),
                format!("--env {name}=VALUE"),
            )
        };
        (
            name.to_string(),
            value.map_or_else(|| Lookup::Unknown(need()), Lookup::Known),
        )
    };
    for source in container.items_at("envFrom") {
        let prefix = source.str_at("prefix").unwrap_or_default();
        match source
            .get("configMapRef")
            .and_then(|reference| pod.map(reference))
        {
            Some(map) => env.extend(data(map).iter().map(|(key, value)| {
                known(
                    &format!("{prefix}{}", key.as_str().unwrap_or_default()),
                    pod.placeholders.resolve(value),
                )
            })),
            None => {
                // A later source wins, so this one may replace what came before.
                env.retain(|name, _| !name.starts_with(prefix));
                is_whole = false;
            }
        }
    }
    for variable in container.items_at("env") {
        let Some(name) = variable.str_at("name") else {
            continue;
        };
        let value = match (variable.get("value"), variable.get("valueFrom")) {
            (Some(value), _) => match value.as_str().filter(|text| text.contains("$(")) {
                Some(text) => expand(text, &env),
                None => pod.placeholders.resolve(value),
            },
            (None, Some(source)) => value_from(pod, source),
            (None, None) => Some(String::new()),
        };
        env.extend([known(name, value)]);
    }
    (env, is_whole)
}

fn value_from(pod: &Pod, source: &Node) -> Option<String> {
    if let Some(reference) = source.get("configMapKeyRef") {
        let entry = pod
            .map(reference)?
            .get("data")?
            .entry(reference.str_at("key")?);
        let is_optional = reference.str_at("optional") == Some("true");
        return entry.map_or(is_optional.then(String::new), |(_, value)| {
            pod.placeholders.resolve(value)
        });
    }
    match source.str_at("fieldRef.fieldPath")? {
        "metadata.namespace" => pod.string(&pod.workload.object, "metadata.namespace"),
        _ => None,
    }
}

/// `text` with each `$(NAME)` replaced as Kubernetes does it, unless one is unknown.
pub(super) fn expand(text: &str, env: &Env) -> Option<String> {
    let mut expanded = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('$') {
        expanded.push_str(before);
        if let Some(reference) = after.strip_prefix('(') {
            let (name, after) = reference.split_once(')')?;
            let Lookup::Known(value) = env.get(name).filter(|_| expanded.len() < LONGEST_VALUE)?
            else {
                return None;
            };
            expanded.push_str(value);
            rest = after;
        } else {
            expanded.push('$');
            rest = after.strip_prefix('$').unwrap_or(after);
        }
    }
    Some(expanded + rest)
}

//! The names of configurations, and choosing among them.

use std::collections::{HashMap, HashSet};

use coreplan_coredns::suggest::{nearest, one_of};
use coreplan_syntax::path;
use glob::Pattern;

use crate::configuration::Configuration;
use crate::error::Error;

/// The names of their ConfigMaps, if those tell them all apart.
fn map_names(group: &[&mut Configuration], with_namespace: bool) -> Option<Vec<String>> {
    let name = |configuration: &&mut Configuration| {
        let map = configuration
            .config_map
            .as_ref()
            .filter(|map| !map.name().is_empty())?;
        let namespace = map.namespace().filter(|_| with_namespace);
        Some(namespace.map_or(map.name().into(), |namespace| {
            format!("{namespace}/{}", map.name())
        }))
    };
    let names: Vec<String> = group.iter().map(name).collect::<Option<_>>()?;
    (names.iter().collect::<HashSet<_>>().len() == names.len()).then_some(names)
}

/// Adds to names that several share the ConfigMap's, which outlasts edits, or else the line and then a number.
pub(super) fn name_apart(configurations: &mut [Configuration]) {
    let mut sharers: HashMap<String, Vec<&mut Configuration>> = HashMap::new();
    for configuration in configurations.iter_mut() {
        sharers
            .entry(configuration.name.clone())
            .or_default()
            .push(configuration);
    }
    for group in sharers.into_values().filter(|group| group.len() > 1) {
        let lines = || {
            group
                .iter()
                .map(|configuration| configuration.home.start().0.to_string())
                .collect()
        };
        let parts = map_names(&group, false)
            .or_else(|| map_names(&group, true))
            .unwrap_or_else(lines);
        let mut taken: HashMap<String, usize> = HashMap::new();
        for (configuration, part) in group.into_iter().zip(parts) {
            let name = format!("{}:{part}", configuration.name);
            let number = taken
                .entry(name.clone())
                .and_modify(|number| *number += 1)
                .or_insert(1);
            configuration.name = if *number == 1 {
                name
            } else {
                format!("{name}:{number}")
            };
        }
    }
}

/// Those of `known` that `names` choose. A name that none has whole is a pattern for what precedes a colon or a slash.
pub fn selected(known: &[&str], names: &[String]) -> Result<HashSet<String>, Error> {
    let whole: HashSet<&str> = known.iter().copied().collect();
    let mut chosen = HashSet::new();
    for name in names {
        let name = if whole.contains(name.as_str()) {
            name.clone()
        } else {
            path::clean(name)
        };
        let pattern = Pattern::new(&name).ok();
        let fits = |start: &str| {
            start == name
                || pattern
                    .as_ref()
                    .is_some_and(|pattern| pattern.matches(start))
        };
        let is_chosen = |known: &&str| {
            fits(known)
                || known
                    .match_indices([':', '/'])
                    .any(|(at, _)| fits(&known[..at]))
        };
        let matches: Vec<&str> = match whole.get(name.as_str()) {
            Some(name) => vec![name],
            None => known.iter().copied().filter(is_chosen).collect(),
        };
        if matches.is_empty() {
            let help = match nearest(&name, known.iter().copied()) {
                _ if whole.is_empty() => "there is none here; `coreplan list` says why".into(),
                Some(meant) if whole.len() > 20 => {
                    format!("did you mean `{meant}`? `coreplan list` shows them all")
                }
                _ => format!("choose {}", one_of(known.iter().copied().take(20))),
            };
            return Err(Error::new(format!("no configuration is named `{name}`")).with_help(help));
        }
        chosen.extend(matches.into_iter().map(String::from));
    }
    Ok(chosen)
}

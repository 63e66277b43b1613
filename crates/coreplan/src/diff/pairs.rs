//! Decides which old configuration each new one follows.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};
use std::hash::Hash;

use coreplan_sources::{Configuration, Error, selected};
use coreplan_syntax::path;

use super::{NEW, Note, OLD, Sides};
use crate::project::Project;

pub struct Pair {
    pub name: String,
    pub old: Option<usize>,
    pub new: Option<usize>,
}

/// Each of the old project and the new.
pub type Projects<'a> = [&'a Project; 2];

/// What a name or a path on one side has in common with its counterpart on the other.
pub fn shared<'a>(projects: Projects, side: usize, name: &'a str) -> &'a str {
    match projects.map(|project| &project.paths[..]) {
        [[old], [new]] if old != new => relative(&path::clean([old, new][side]), name),
        _ => name,
    }
}

pub fn pair(projects: Projects, select: &[String]) -> Result<Vec<Pair>, Error> {
    let all @ [before, after] = projects.map(|project| &project.found.configurations);
    let mut pairs: Vec<Pair> = after
        .iter()
        .enumerate()
        .map(|(at, configuration)| Pair {
            name: configuration.name.clone(),
            old: None,
            new: Some(at),
        })
        .collect();
    let mut left: Vec<usize> = (0..before.len()).collect();
    join_deployments(projects, &mut pairs, &mut left);
    let are_single = before.len() == 1 && after.len() == 1;
    let name = |side: usize, at: usize| {
        if are_single {
            ""
        } else {
            shared(projects, side, lineless(&all[side][at]))
        }
    };
    join(&mut pairs, &mut left, name);
    // One that got a neighbour in its file is known by its object, and one whose file was renamed by its text.
    join(&mut pairs, &mut left, |side, at| {
        let it = &all[side][at];
        let object = it.config_map.as_ref().filter(|_| !it.origin.is_kustomized);
        let object = object.map(|map| {
            (
                shared(projects, side, it.home.file()),
                map.namespace(),
                map.name(),
            )
        });
        object.ok_or((side, at))
    });
    join(&mut pairs, &mut left, |side, at| {
        let it = &all[side][at];
        let texts = projects[side]
            .loaded(at)
            .servers
            .sources
            .iter()
            .map(|(_, source)| source.text.content.to_string());
        let key = (
            path::parent(shared(projects, side, it.home.file())),
            it.carrier.name(),
            texts.collect::<Vec<_>>(),
        );
        // Clusters are often alike, so another folder is another cluster.
        if it.origin.is_kustomized {
            Err((side, at))
        } else {
            Ok(key)
        }
    });
    pairs.extend(left.into_iter().map(|at| Pair {
        name: before[at].name.clone(),
        old: Some(at),
        new: None,
    }));
    if !select.is_empty() {
        let former = |pair: &Pair| pair.old.map(|at| before[at].name.as_str());
        let renamed = pairs
            .iter()
            .filter_map(|pair| former(pair).filter(|name| *name != pair.name));
        let known: Vec<&str> = pairs
            .iter()
            .map(|pair| pair.name.as_str())
            .chain(renamed)
            .collect();
        let chosen = selected(&known, select)?;
        pairs.retain(|pair| {
            chosen.contains(&pair.name) || former(pair).is_some_and(|name| chosen.contains(name))
        });
    }
    Ok(pairs)
}

/// Pairs the configurations that the same host or file of values gets on each side.
///
/// Equal configurations are kept once, so one may become several and several may become one. Each
/// such combination is a pair of its own.
fn join_deployments(projects: Projects, pairs: &mut Vec<Pair>, left: &mut Vec<usize>) {
    let deployments = |side: usize, at: usize| {
        let own = &projects[side].found.configurations[at].origin.deployments;
        own.iter()
            .map(move |deployment| shared(projects, side, deployment))
    };
    let former: HashMap<&str, usize> = left
        .iter()
        .flat_map(|at| deployments(OLD, *at).map(|deployment| (deployment, *at)))
        .collect();
    for at in 0..pairs.len() {
        let olds: BTreeSet<usize> = deployments(NEW, at)
            .filter_map(|own| former.get(own).copied())
            .collect();
        left.retain(|old| !olds.contains(old));
        pairs[at].old = olds.first().copied();
        for old in olds.into_iter().skip(1) {
            let name = projects[OLD].found.configurations[old].name.clone();
            pairs.push(Pair {
                name,
                old: Some(old),
                new: Some(at),
            });
        }
    }
    // One of several hosts or files of values may lose a configuration that the others keep.
    let count = projects[NEW].found.configurations.len();
    let present: HashSet<&str> = (0..count).flat_map(|at| deployments(NEW, at)).collect();
    let is_renamed = present.iter().any(|own| !former.contains_key(own));
    let mut gone: Vec<_> = former
        .iter()
        .filter(|(own, old)| !is_renamed && !present.contains(*own) && !left.contains(old))
        .collect();
    gone.sort();
    for (own, old) in gone {
        // A deployment's key ends with the name of its file of values or its host.
        let name = own.rsplit(':').next().unwrap_or_default();
        // Terraform destroys what it no longer declares, while Ansible leaves a host as it is.
        if name.contains(".tfvars") {
            pairs.push(Pair {
                name: name.into(),
                old: Some(*old),
                new: None,
            });
        }
    }
}

/// Gives each new configuration that is still alone the first old one, of those `left`, with the same key.
fn join<K: Eq + Hash>(pairs: &mut [Pair], left: &mut Vec<usize>, key: impl Fn(usize, usize) -> K) {
    let mut waiting: HashMap<K, VecDeque<usize>> = HashMap::new();
    for at in left.iter() {
        waiting.entry(key(OLD, *at)).or_default().push_back(*at);
    }
    for (at, pair) in pairs
        .iter_mut()
        .enumerate()
        .filter(|(_, pair)| pair.old.is_none() && !left.is_empty())
    {
        pair.old = waiting.get_mut(&key(NEW, at)).and_then(VecDeque::pop_front);
    }
    *left = waiting.into_values().flatten().collect();
    left.sort_unstable();
}

/// Says so, if a pair's sides have different names.
pub fn renaming(projects: Projects, sides: Sides) -> Option<Note> {
    let [old, new] = sides.map(|side| &side.configuration);
    let is_same = shared(projects, OLD, lineless(old)) == shared(projects, NEW, lineless(new));
    // Such a name lists the hosts that agree, and changes with them.
    let is_same =
        is_same || !old.origin.deployments.is_empty() && !new.origin.deployments.is_empty();
    let are_named = projects
        .iter()
        .all(|project| project.found.configurations.len() == 1)
        && projects[OLD].paths != projects[NEW].paths;
    (!is_same && !are_named).then(|| Note::new(format!("renamed from {}", old.name), None))
}

/// Its name without the line that tells it from others in its file, since lines move.
fn lineless(configuration: &Configuration) -> &str {
    let name = configuration.name.as_str();
    name.strip_suffix(&format!(":{}", configuration.home.start().0))
        .unwrap_or(name)
}

fn relative<'a>(root: &str, name: &'a str) -> &'a str {
    let rest = name
        .strip_prefix(root)
        .filter(|rest| !rest.starts_with(char::is_alphanumeric));
    if name == "." {
        ""
    } else {
        rest.map_or(name, |rest| rest.trim_start_matches('/'))
    }
}

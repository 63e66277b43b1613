//! Decides which old configuration each new one follows.

use std::collections::{HashMap, VecDeque};

use coreplan_carriers::{Configuration, Error};
use coreplan_coredns::suggest::one_of;
use coreplan_syntax::path;

use crate::Project;

pub struct Pair {
    pub name: String,
    pub old: Option<usize>,
    pub new: Option<usize>,
}

pub fn pair(old: &Project, new: &Project, select: &[String]) -> Result<Vec<Pair>, Error> {
    let (before, after) = (&old.found.configurations, &new.found.configurations);
    let (are_single, are_apart) = (before.len() == 1 && after.len() == 1, old.paths != new.paths);
    let key = |project: &Project, it: &Configuration| match &project.paths[..] {
        _ if are_single => String::new(),
        [root] if are_apart && old.paths.len() == new.paths.len() => relative(&path::clean(root), lineless(it)).into(),
        _ => lineless(it).to_string(),
    };
    let mut waiting: HashMap<String, VecDeque<usize>> = HashMap::new();
    before.iter().enumerate().for_each(|(at, it)| waiting.entry(key(old, it)).or_default().push_back(at));
    let mut pairs = Vec::new();
    for (at, it) in after.iter().enumerate() {
        let old = waiting.get_mut(&key(new, it)).and_then(VecDeque::pop_front);
        pairs.push(Pair { name: it.name.clone(), old, new: Some(at) });
    }
    let mut removed: Vec<usize> = waiting.into_values().flatten().collect();
    removed.sort_unstable();
    pairs.extend(removed.into_iter().map(|at| Pair { name: before[at].name.clone(), old: Some(at), new: None }));

    let is_named =
        |pair: &Pair, name: &String| pair.name == *name || pair.old.is_some_and(|at| before[at].name == *name);
    if let Some(name) = select.iter().find(|name| !pairs.iter().any(|pair| is_named(pair, name))) {
        let help = format!("choose {}", one_of(pairs.iter().take(20).map(|pair| pair.name.as_str())));
        return Err(Error::new(format!("no configuration is named `{name}`")).with_help(help));
    }
    pairs.retain(|pair| select.is_empty() || select.iter().any(|name| is_named(pair, name)));
    Ok(pairs)
}

/// Its name without the line that tells it from others in its file, since lines move.
fn lineless(configuration: &Configuration) -> &str {
    let name = configuration.name.as_str();
    name.strip_suffix(&format!(":{}", configuration.home.start().0)).unwrap_or(name)
}

fn relative<'a>(root: &str, name: &'a str) -> &'a str {
    let rest = name.strip_prefix(root).filter(|rest| !rest.starts_with(char::is_alphanumeric));
    if name == "." { "" } else { rest.map_or(name, |rest| rest.trim_start_matches('/')) }
}

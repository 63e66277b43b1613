//! No top-level module of a crate may depend on itself by way of another.
//!
//! The test reads the source as text. A module depends on each module that it names after `crate::`, or that supplies
//! a name which it takes from the crate's root.
#![allow(clippy::disallowed_methods)]

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

/// For each module, the modules that it depends on.
type Graph = BTreeMap<String, BTreeSet<String>>;

fn entries(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap();
    entries.map(|entry| entry.unwrap().path()).collect()
}

/// The code in a file or below a folder, without comments and unit tests.
fn code(path: &Path) -> String {
    if path.is_dir() {
        return entries(path).iter().map(|entry| code(entry)).collect();
    }
    if path.extension().is_none_or(|extension| extension != "rs") {
        return String::new();
    }
    let text = fs::read_to_string(path).unwrap();
    let lines = text.lines().take_while(|line| *line != "mod tests {");
    let code: Vec<&str> = lines
        .filter(|line| !line.trim_start().starts_with("//"))
        .collect();
    code.join("\n") + "\n"
}

/// `modules` has the code of each top-level module, and `root` that of `lib.rs` or `main.rs`.
fn graph(root: &str, modules: &BTreeMap<String, String>) -> Graph {
    let word = Regex::new(r"\w+").unwrap();
    let mut owners: BTreeMap<&str, &str> = BTreeMap::new();
    for import in Regex::new(r"use (?:crate::)?(\w+)::([^;]*);")
        .unwrap()
        .captures_iter(root)
    {
        let (_, [module, names]) = import.extract();
        owners.extend(word.find_iter(names).map(|name| (name.as_str(), module)));
    }
    owners.extend(
        modules
            .keys()
            .map(|module| (module.as_str(), module.as_str())),
    );

    let path = Regex::new(r"\bcrate::(\w+|\{[^;]*)").unwrap();
    let rest_of_path = Regex::new(r"::(\w+|\{[^}]*\})").unwrap();
    let mut graph = Graph::new();
    for (module, code) in modules {
        let used = graph.entry(module.clone()).or_default();
        for found in path.captures_iter(code) {
            let heads = rest_of_path.replace_all(&found[1], "");
            let named = word
                .find_iter(&heads)
                .filter_map(|head| owners.get(head.as_str()));
            used.extend(named.map(|owner| owner.to_string()));
        }
        used.retain(|other| other != module && modules.contains_key(other));
    }
    graph
}

fn reachable<'a>(graph: &'a Graph, start: &'a str) -> BTreeSet<&'a str> {
    let mut seen = BTreeSet::new();
    let mut waiting = vec![start];
    while let Some(module) = waiting.pop() {
        waiting.extend(
            graph[module]
                .iter()
                .map(String::as_str)
                .filter(|next| seen.insert(*next)),
        );
    }
    seen
}

/// Each dependency that is part of a cycle, as `FROM -> TO`.
fn cycles(graph: &Graph) -> Vec<String> {
    let mut found = Vec::new();
    for (module, used) in graph {
        let leading_back = used
            .iter()
            .filter(|other| reachable(graph, other).contains(module.as_str()));
        found.extend(leading_back.map(|other| format!("{module} -> {other}")));
    }
    found
}

#[test]
fn no_crate_has_a_cycle_between_its_modules() {
    let mut found = Vec::new();
    for folder in entries(&Path::new(env!("CARGO_MANIFEST_DIR")).join("..")) {
        // The list of rules declares their ids, and the types that the rules are written with hold such an id.
        if folder.ends_with("lint") {
            continue;
        }
        let mut modules: BTreeMap<String, String> = BTreeMap::new();
        for path in entries(&folder.join("src")) {
            let name = path.file_stem().unwrap().to_str().unwrap();
            *modules.entry(name.into()).or_default() += &code(&path);
        }
        let root = modules.remove("lib").or(modules.remove("main")).unwrap();
        let name = folder.file_name().unwrap().display();
        found.extend(
            cycles(&graph(&root, &modules))
                .iter()
                .map(|edge| format!("{name}: {edge}")),
        );
    }
    assert!(found.is_empty(), "{}", found.join("\n"));
}

#[test]
fn a_cycle_is_found_through_lists_and_through_the_root() {
    let modules = [
        ("a", "use crate::{b::{c, One}, d};"),
        ("b", "fn f() -> crate::Three {}"),
        ("c", "use crate::a::Two;"),
        ("d", "use crate::d::Own;"),
    ];
    let modules = modules
        .map(|(name, code)| (name.into(), code.into()))
        .into();
    let graph = graph("pub use c::{Three};", &modules);
    assert_eq!(cycles(&graph), ["a -> b", "b -> c", "c -> a"]);
}

//! Inventories in INI and YAML, with their `group_vars` and `host_vars`.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;
use std::sync::LazyLock;

use coreplan_syntax::path;
use regex::Regex;

use super::patterns::{MOST_HOSTS, expanded};
use super::reader::{Reader, stem};
use crate::document::yaml::{self, Style};
use crate::document::{Node, Value};
use crate::rendering::slice;
use crate::text::Located;

pub(super) const ALL: &str = "all";
/// The usual names of an inventory, or of a folder of them, without any ending.
const USUAL_NAMES: &[&str] = &[
    "inventory",
    "inventories",
    "hosts",
    "environments",
    "production",
    "staging",
];

/// `key=value` on a host's line, where quotes keep spaces in a value.
static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"([\w.-]+)=(?:"([^"]*)"|'([^']*)'|(\S*))|#.*"#).expect("the pattern is valid")
});

#[derive(Default)]
pub(super) struct Inventory {
    /// The file or folder that `-i` would name.
    pub path: String,
    /// Where its `group_vars` and `host_vars` are.
    pub folder: String,
    pub sources: Vec<Located>,
    /// In the order in which they are written.
    pub hosts: Vec<String>,
    /// Whether it lists more hosts than were read.
    pub is_cut_short: bool,
    groups: BTreeMap<String, Group>,
    /// For each host, the groups that list it and the maps of its own variables.
    members: HashMap<String, Member>,
}

#[derive(Default)]
struct Group {
    parents: BTreeSet<String>,
    variables: Vec<Node>,
}

#[derive(Default)]
struct Member {
    groups: BTreeSet<String>,
    variables: Vec<Node>,
}

/// One host, with all that the inventory says of it.
#[derive(Clone)]
pub(super) struct Host {
    pub name: String,
    /// Whether the inventory lists it. If not, it stands for any host of its groups.
    pub is_listed: bool,
    /// This includes the groups above its own.
    pub groups: BTreeSet<String>,
    /// Maps of variables, weakest first.
    pub layers: Vec<Node>,
    /// The variables of the groups that a run may or may not put it in.
    pub doubtful: Vec<Node>,
}

impl Inventory {
    /// One that lists no hosts.
    pub fn empty(folder: &str) -> Self {
        Self {
            path: folder.into(),
            folder: folder.into(),
            ..Self::default()
        }
    }

    /// The inventories that a playbook in `folder` may be run with.
    pub fn near(reader: &Reader, folder: &str) -> Vec<Self> {
        let mut found: Vec<Self> = Vec::new();
        for configured in reader.configured_paths(folder, "inventory") {
            found.push(Self::read(reader, &configured));
        }
        for above in reader.files.ancestors(folder).take(2) {
            for name in reader.list(&above) {
                let first_word = name.split(['.', '-', '_']).next().unwrap_or_default();
                let entry = path::join(&above, &name);
                if USUAL_NAMES.contains(&first_word) || name.ends_with(".ini") && name != "tox.ini"
                {
                    let paths = Self::paths_at(reader, &entry);
                    let is_new = |own: &&String| {
                        !found.iter().any(|other| {
                            other.path == **own
                                || other.sources.iter().any(|source| source.name() == *own)
                        })
                    };
                    let new: Vec<Self> = paths
                        .iter()
                        .filter(is_new)
                        .map(|own| Self::read(reader, own))
                        .collect();
                    found.extend(new);
                }
            }
        }
        let has_variables = |inventory: &Self| {
            reader
                .files
                .is_folder(&path::join(&inventory.folder, "group_vars"))
        };
        // One without hosts still counts for its variables, since a script may list its hosts.
        let mut folders: BTreeSet<String> = found
            .iter()
            .filter(|own| !own.hosts.is_empty())
            .map(|own| own.folder.clone())
            .collect();
        found.retain(|own| {
            !own.hosts.is_empty() || has_variables(own) && folders.insert(own.folder.clone())
        });
        found
    }

    /// Each file of a folder such as `inventory` is an inventory, and so is each folder in it.
    fn paths_at(reader: &Reader, entry: &str) -> Vec<String> {
        if !reader.files.is_folder(entry) {
            return vec![entry.into()];
        }
        let names = reader
            .list(entry)
            .into_iter()
            .filter(|name| !name.ends_with("_vars"));
        let inner: Vec<String> = names.map(|name| path::join(entry, &name)).collect();
        if inner.is_empty() {
            vec![entry.into()]
        } else {
            inner
        }
    }

    fn read(reader: &Reader, place: &str) -> Self {
        let is_folder = reader.files.is_folder(place);
        let folder = if is_folder {
            place
        } else {
            path::parent(place)
        };
        let mut inventory = Self {
            path: place.into(),
            folder: folder.into(),
            ..Self::default()
        };
        let in_folder = reader
            .list(place)
            .into_iter()
            .map(|name| path::join(place, &name));
        for file in in_folder.chain([place.to_string()]) {
            let name = path::file_name(&file);
            let is_ini = name.ends_with(".ini") || !name.contains('.');
            let Some(source) = reader
                .text(&file)
                .filter(|source| !source.content().starts_with("#!"))
            else {
                continue;
            };
            let document = reader
                .document(&file)
                .filter(|document| document.is_map() && document.get("plugin").is_none());
            match document {
                Some(document) if stem(name) != name || is_ini => {
                    for (group, body) in document.entries() {
                        inventory.add_yaml(group.as_str().unwrap_or_default(), body);
                    }
                }
                _ if is_ini => inventory.add_ini(&source),
                _ => continue,
            }
            inventory.sources.push(source);
        }
        inventory
    }

    fn group(&mut self, name: &str) -> &mut Group {
        self.groups.entry(name.into()).or_default()
    }

    fn add_hosts(&mut self, written: &str, group: &str, variables: &Node) {
        for name in expanded(written) {
            if !self.members.contains_key(&name) {
                if self.hosts.len() >= MOST_HOSTS {
                    self.is_cut_short = true;
                    return;
                }
                self.hosts.push(name.clone());
            }
            let member = self.members.entry(name).or_default();
            member.groups.insert(group.into());
            member.variables.push(variables.clone());
        }
    }

    fn add_yaml(&mut self, name: &str, body: &Node) {
        self.group(name).variables.extend(body.get("vars").cloned());
        for (host, variables) in body.get("hosts").map_or(&[][..], Node::entries) {
            self.add_hosts(host.as_str().unwrap_or_default(), name, variables);
        }
        for (child, body) in body.get("children").map_or(&[][..], Node::entries) {
            let child = child.as_str().unwrap_or_default();
            self.group(child).parents.insert(name.into());
            self.add_yaml(child, body);
        }
    }

    fn add_ini(&mut self, source: &Located) {
        let content = source.content();
        let (mut group, mut section) = ("ungrouped", "hosts");
        for line in content
            .lines()
            .map(|line| line.trim_start_matches('\u{feff}').trim())
        {
            let start = line.as_ptr().addr() - content.as_ptr().addr();
            let here = Node {
                value: Value::Null,
                source: source.clone(),
                range: start..start + line.len(),
            };
            let word = line.split_whitespace().next().unwrap_or("#");
            if word.starts_with(['#', ';']) {
                continue;
            }
            if let Some(head) = word
                .strip_prefix('[')
                .and_then(|rest| rest.strip_suffix(']'))
            {
                (group, section) = head.split_once(':').unwrap_or((head, "hosts"));
                self.group(group);
            } else if section == "children" {
                self.group(word).parents.insert(group.into());
            } else if section == "vars" {
                let Some((key, value)) = line.split_once('=') else {
                    continue;
                };
                let value = ini_value(source, here.range.end - value.trim().len()..here.range.end);
                self.group(group)
                    .variables
                    .push(here.made_map([(key.trim(), Some(value))]));
            } else {
                let assignments = ASSIGNMENT.captures_iter(line).filter_map(|found| {
                    let value = found.iter().skip(2).flatten().next()?;
                    Some((
                        found.get(1)?.as_str(),
                        Some(ini_value(
                            source,
                            start + value.start()..start + value.end(),
                        )),
                    ))
                });
                self.add_hosts(word, group, &here.made_map(assignments));
            }
        }
    }

    pub fn own_groups(&self, host: &str) -> BTreeSet<String> {
        self.members
            .get(host)
            .map(|member| member.groups.clone())
            .unwrap_or_default()
    }

    pub fn has_group(&self, name: &str) -> bool {
        self.groups.contains_key(name)
    }

    /// The hosts of each group, in the order in which they are written.
    pub fn hosts_by_group(&self) -> BTreeMap<String, Vec<String>> {
        let mut all: BTreeMap<String, Vec<String>> = self
            .groups
            .keys()
            .map(|name| (name.clone(), Vec::new()))
            .collect();
        for host in &self.hosts {
            for group in self.with_ancestors(self.own_groups(host)) {
                all.entry(group).or_default().push(host.clone());
            }
        }
        all
    }

    fn with_ancestors(&self, own: BTreeSet<String>) -> BTreeSet<String> {
        let mut all = BTreeSet::from([ALL.to_string()]);
        let mut pending = Vec::from_iter(own);
        while let Some(name) = pending.pop() {
            if all.insert(name.clone()) {
                pending.extend(
                    self.groups
                        .get(&name)
                        .into_iter()
                        .flat_map(|group| group.parents.iter().cloned()),
                );
            }
        }
        all
    }

    /// The groups below `all`, weakest first: by their depth, then their priority, then their names.
    fn in_order<'a>(&self, groups: &'a BTreeSet<String>) -> Vec<&'a String> {
        let mut depths: BTreeMap<&String, usize> = groups.iter().map(|name| (name, 0)).collect();
        // No chain of parents is longer than this, unless it is a cycle.
        for _ in groups {
            for name in groups.iter().filter(|name| *name != ALL) {
                let parents = self
                    .groups
                    .get(name)
                    .into_iter()
                    .flat_map(|group| &group.parents);
                let deepest = parents
                    .filter_map(|parent| depths.get(parent))
                    .max()
                    .copied();
                depths.insert(name, deepest.unwrap_or_default() + 1);
            }
        }
        let priority = |name: &String| {
            let variables = &self.groups.get(name)?.variables;
            variables
                .iter()
                .rev()
                .find_map(|map| map.str_at("ansible_group_priority")?.parse::<i64>().ok())
        };
        let mut ordered: Vec<&String> = groups.iter().filter(|name| *name != ALL).collect();
        ordered.sort_by_key(|name| (depths[name], priority(name).unwrap_or(1)));
        ordered
    }

    /// A host of these groups. `folders` hold the playbooks, which may have variables beside them too.
    pub fn host(
        &self,
        reader: &Reader,
        name: &str,
        own_groups: BTreeSet<String>,
        folders: &[String],
    ) -> Host {
        let groups = self.with_ancestors(own_groups);
        let ordered = self.in_order(&groups);
        let from = |folder: &String, kind: &str, owner: &str| {
            reader.variables(&path::join(folder, &format!("{kind}/{owner}")))
        };
        let folders: Vec<&String> = [&self.folder]
            .into_iter()
            .chain(folders.iter().filter(|folder| **folder != self.folder))
            .collect();
        let all = ALL.to_string();
        let inline = [&all]
            .into_iter()
            .chain(ordered.iter().copied())
            .filter_map(|group| self.groups.get(group));
        let mut layers: Vec<Node> = inline.flat_map(|group| group.variables.clone()).collect();
        layers.extend(
            folders
                .iter()
                .flat_map(|folder| from(folder, "group_vars", ALL)),
        );
        for folder in &folders {
            layers.extend(
                ordered
                    .iter()
                    .flat_map(|group| from(folder, "group_vars", group)),
            );
        }
        let member = self.members.get(name);
        layers.extend(
            member
                .into_iter()
                .flat_map(|member| member.variables.clone()),
        );
        if !name.is_empty() {
            layers.extend(
                folders
                    .iter()
                    .flat_map(|folder| from(folder, "host_vars", name)),
            );
        }
        Host {
            name: name.into(),
            is_listed: member.is_some(),
            groups,
            layers,
            doubtful: Vec::new(),
        }
    }
}

/// Ansible reads a value as a Python literal if it can, so `true` is a string and `True` is not.
fn ini_value(source: &Located, range: Range<usize>) -> Node {
    let text = slice(source, range.clone());
    let written = text.content();
    let here = Node {
        value: Value::Text(text.clone()),
        source: source.clone(),
        range,
    };
    let is_number = written.parse::<i64>().is_ok() && !written.starts_with('0') || written == "0";
    if is_number || ["True", "False"].contains(&written) {
        return here.with_value(Value::Scalar(written.into(), Style::Plain));
    }
    if written.starts_with(['"', '\'', '['])
        || written.starts_with('{') && !written.starts_with("{{")
    {
        return yaml::parse(&text)
            .ok()
            .and_then(|documents| documents.into_iter().next())
            .unwrap_or(here);
    }
    here
}

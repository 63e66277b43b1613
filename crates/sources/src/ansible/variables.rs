//! The variables that one task sees for one host, in Ansible's order of precedence.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fmt;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};

use minijinja::Value;
use minijinja::value::Object;

use super::inventory::{ALL, Host, Inventory};
use super::jinja::{self, Jinja, Variables, names_in, unknown};
use super::patterns::chooses;
use super::playbook::{Fact, Play, Playbook, Task, search_path};
use super::reader::Reader;
use crate::document::Node;
use crate::record::Feed;
use crate::rendering::{fingerprint, words};
use crate::text::Located;

/// How many variables may be worked out for one host.
pub(super) const MOST_LOOKUPS: usize = 100_000;
/// Variables that use each other this deeply are unknown.
const MAX_NESTING: usize = 32;

/// Names that Ansible defines as it runs, besides those that start with `ansible_`.
const OF_THE_RUN: &[&str] = &[
    "item",
    "vars",
    "omit",
    "play_hosts",
    "environment",
    "role_names",
    "discovered_interpreter_python",
];

/// One playbook with one inventory.
pub(super) struct Site {
    pub reader: Arc<Reader>,
    pub jinja: Arc<Jinja>,
    pub playbook: Arc<Playbook>,
    pub inventory: Arc<Inventory>,
    /// The folders of the playbook and of its plays.
    pub folders: Vec<String>,
    /// The maps of `--values` and `--var`, weakest first.
    pub extra: Vec<Node>,
    /// The value of `groups`.
    pub groups: Value,
}

/// The work for one host.
pub(super) struct Visit {
    pub site: Arc<Site>,
    /// The names that were looked for. A host that agrees on all of them gets the same result.
    pub consulted: Mutex<BTreeSet<String>>,
    lookups: AtomicUsize,
    nesting: AtomicUsize,
}

pub(super) struct Scope {
    pub visit: Arc<Visit>,
    pub host: Arc<Host>,
    /// The position of the task.
    at: usize,
    /// Whether it is a value of `hostvars`, which has nothing from plays, roles or tasks.
    is_host_only: bool,
    /// The loop's variable, with its value.
    item: Option<(String, Value)>,
    /// A name that is still being worked out has an unknown value here.
    known: Mutex<HashMap<String, Value>>,
}

/// Something that may give a name its value.
enum Definition<'a> {
    Sure(&'a Node),
    /// Only a run tells whether it applies.
    Doubtful(&'a Node),
    Fact(&'a Fact),
}

pub(super) fn locked<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared
        .lock()
        .expect("nothing panics while it holds the lock")
}

impl Visit {
    pub fn new(site: &Arc<Site>) -> Arc<Self> {
        Arc::new(Self {
            site: site.clone(),
            consulted: Mutex::default(),
            lookups: 0.into(),
            nesting: 0.into(),
        })
    }

    pub fn is_exhausted(&self) -> bool {
        self.lookups.load(Ordering::Relaxed) > MOST_LOOKUPS
    }
}

impl Play {
    pub fn runs_on(&self, host: &Host) -> bool {
        self.hosts
            .as_ref()
            .is_none_or(|hosts| chooses(hosts, &host.name, &host.groups))
    }
}

/// The values that `maps` give `name`, strongest first.
fn values_in<'a>(
    maps: impl DoubleEndedIterator<Item = &'a Node>,
    name: &'a str,
) -> impl Iterator<Item = &'a Node> {
    maps.rev().filter_map(move |map| Some(&map.entry(name)?.1))
}

impl Scope {
    pub fn new(
        visit: &Arc<Visit>,
        host: &Arc<Host>,
        at: usize,
        item: Option<(String, Value)>,
    ) -> Arc<Self> {
        Arc::new(Self {
            visit: visit.clone(),
            host: host.clone(),
            at,
            is_host_only: false,
            item,
            known: Mutex::default(),
        })
    }

    pub fn site(&self) -> &Site {
        &self.visit.site
    }

    pub fn task(&self) -> &Task {
        &self.site().playbook.tasks[self.at]
    }

    pub fn play(&self) -> &Play {
        &self.site().playbook.plays[self.task().frame.play]
    }

    /// The maps below the facts, weakest first.
    pub fn layers(&self) -> Vec<&Node> {
        if self.is_host_only {
            return self.host.layers.iter().collect();
        }
        let (play, frame) = (self.play(), &self.task().frame);
        let roles = || play.roles.iter().chain(&frame.roles);
        let defaults = roles().flat_map(|role| &role.defaults);
        let of_roles = roles().flat_map(|role| &role.variables);
        defaults
            .chain(&self.host.layers)
            .chain(&play.variables)
            .chain(of_roles)
            .chain(&frame.variables)
            .collect()
    }

    /// All that may define `name`, strongest first, down to the first that surely does.
    fn definitions<'a>(&'a self, name: &'a str) -> Vec<Definition<'a>> {
        locked(&self.visit.consulted).insert(name.into());
        let site = self.site();
        let parameters = if self.is_host_only {
            &[]
        } else {
            &self.task().frame.parameters[..]
        };
        if let Some(value) = values_in(parameters.iter().chain(&site.extra), name).next() {
            return vec![Definition::Sure(value)];
        }
        let applies = |fact: &&Fact| {
            let play = &site.playbook.plays[site.playbook.tasks[fact.task].frame.play];
            fact.task < self.at && play.runs_on(&self.host)
        };
        let mut facts: Vec<&Fact> = site
            .playbook
            .facts
            .get(name)
            .into_iter()
            .flatten()
            .rev()
            .filter(applies)
            .collect();
        facts.sort_by_key(|fact| fact.is_included);
        let doubtful = values_in(self.host.doubtful.iter().chain(&self.play().doubtful), name);
        let sure = values_in(self.layers().into_iter(), name).next();
        facts
            .into_iter()
            .map(Definition::Fact)
            .chain(doubtful.map(Definition::Doubtful))
            .chain(sure.map(Definition::Sure))
            .collect()
    }

    /// Whether the task's conditions hold. It is `None` if only a run could tell.
    pub fn runs(self: &Arc<Self>) -> Option<bool> {
        let frame = &self.task().frame;
        let mut is_sure = !frame.is_doubtful;
        for condition in &frame.conditions {
            match jinja::holds(self, condition) {
                Some(false) => return Some(false),
                Some(true) => {}
                None => is_sure = false,
            }
        }
        if is_sure { Some(true) } else { None }
    }

    fn work_out(self: &Arc<Self>, name: &str) -> Value {
        for definition in self.definitions(name) {
            let fact = match definition {
                Definition::Sure(value) => return jinja::value_of(self, value),
                Definition::Doubtful(_) => return unknown(),
                Definition::Fact(fact) => fact,
            };
            let then = Self::new(&self.visit, &self.host, fact.task, None);
            match (then.runs(), &fact.value) {
                // A task that is skipped still registers its result.
                (Some(false), Some(_)) => {}
                (Some(true), Some(value)) => {
                    return jinja::value_of(if fact.is_included { self } else { &then }, value);
                }
                _ => return unknown(),
            }
        }
        self.special(name)
    }

    /// The value of a name that no file defines.
    fn special(self: &Arc<Self>, name: &str) -> Value {
        let (host, site) = (&self.host, self.site());
        let role = self.task().frame.roles.last();
        match name {
            "inventory_hostname" | "inventory_hostname_short" | "groups" | "hostvars"
                if !host.is_listed =>
            {
                unknown()
            }
            "inventory_hostname" => host.name.as_str().into(),
            "inventory_hostname_short" => host.name.split('.').next().unwrap_or_default().into(),
            "group_names" => host
                .groups
                .iter()
                .filter(|group| *group != ALL)
                .cloned()
                .collect(),
            "groups" => site.groups.clone(),
            "hostvars" => Value::from_object(OtherHosts {
                visit: self.visit.clone(),
                at: self.at,
            }),
            "playbook_dir" => self.play().folder.as_str().into(),
            "inventory_dir" => site.inventory.folder.as_str().into(),
            "role_path" => role.map_or(Value::UNDEFINED, |role| role.folder.as_str().into()),
            "ansible_managed" => "Ansible managed".into(),
            _ if name.starts_with("ansible_")
                || name.starts_with("template_")
                || OF_THE_RUN.contains(&name) =>
            {
                unknown()
            }
            _ if name.contains("vault") && self.encrypted().next().is_some() => unknown(),
            _ => Value::UNDEFINED,
        }
    }

    /// The files of variables that cannot be read.
    pub fn encrypted(&self) -> impl Iterator<Item = &Node> {
        self.layers()
            .into_iter()
            .chain(&self.site().extra)
            .filter(|layer| layer.as_str().is_some())
    }

    /// The file that a task names, where roles keep such files in the folder `kind`.
    pub fn find(&self, kind: &str, name: &str) -> Option<Located> {
        let task = self.task();
        // A path that starts with `role_path` or `playbook_dir` is already complete.
        let folders = search_path(&task.node, &task.frame, self.play(), kind)
            .into_iter()
            .chain([".".into()]);
        let mut places = folders.map(|folder| coreplan_syntax::path::join(&folder, name));
        if name.starts_with(['/', '~']) && !name.starts_with(&self.play().folder) {
            return None;
        }
        places.find_map(|file| self.site().reader.text(&file))
    }
}

impl Variables for Arc<Scope> {
    fn jinja(&self) -> &Jinja {
        &self.site().jinja
    }

    fn context(&self) -> Value {
        Value::from_dyn_object(self.clone())
    }

    fn template(&self, name: &str) -> Option<Located> {
        self.find("templates", name)
    }

    fn written(&self, name: &str) -> Option<Node> {
        match self.definitions(name).first()? {
            Definition::Sure(value) => Some((*value).clone()),
            Definition::Fact(fact) => fact.value.clone(),
            Definition::Doubtful(_) => None,
        }
    }

    fn basis(&self, code: &str) -> u64 {
        let playbook = &self.site().playbook;
        let mut parts = Vec::new();
        let mut seen = HashSet::new();
        let mut pending = vec![code.to_string()];
        while let Some(text) = pending.pop() {
            parts.push(fingerprint(words(&text)));
            for name in names_in(&text).filter(|name| seen.insert(name.to_string())) {
                if name.contains('.') {
                    let file = self
                        .find("templates", name)
                        .or_else(|| self.find("files", name));
                    pending.extend(file.map(|file| file.content().to_string()));
                    continue;
                }
                let definitions = self.definitions(name);
                if name.contains("vault") && definitions.is_empty() {
                    parts.extend(self.encrypted().map(|file| fingerprint(file.as_str())));
                }
                if ["groups", "hostvars"].contains(&name) {
                    parts.extend(
                        self.site()
                            .inventory
                            .sources
                            .iter()
                            .map(|source| fingerprint(words(source.content()))),
                    );
                }
                for definition in definitions {
                    let (value, conditions) = match definition {
                        Definition::Sure(value) | Definition::Doubtful(value) => (value, &[][..]),
                        Definition::Fact(fact) => {
                            let task = &playbook.tasks[fact.task];
                            (
                                fact.value.as_ref().unwrap_or(&task.node),
                                &task.frame.conditions[..],
                            )
                        }
                    };
                    parts.push(fingerprint(Feed::node(value).content));
                    pending.extend(conditions.iter().filter_map(Node::as_str).map(String::from));
                    value.walk("", &mut |_, inner| {
                        let code = inner.as_str().filter(|text| jinja::is_template(text));
                        pending.extend(code.map(String::from));
                        true
                    });
                }
            }
        }
        fingerprint(parts)
    }
}

impl Object for Scope {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let name = key.as_str()?;
        if let Some((_, item)) = self.item.as_ref().filter(|(variable, _)| variable == name) {
            return Some(item.clone());
        }
        let remembered = locked(&self.known).get(name).cloned();
        let value = remembered.unwrap_or_else(|| {
            let visit = &self.visit;
            visit.lookups.fetch_add(1, Ordering::Relaxed);
            locked(&self.known).insert(name.into(), unknown());
            let is_too_deep = visit.nesting.fetch_add(1, Ordering::Relaxed) >= MAX_NESTING;
            let value = if is_too_deep || visit.is_exhausted() {
                unknown()
            } else {
                self.work_out(name)
            };
            visit.nesting.fetch_sub(1, Ordering::Relaxed);
            locked(&self.known).insert(name.into(), value.clone());
            value
        });
        // Without an answer here, the engine looks among its own functions.
        if value.is_undefined() {
            None
        } else {
            Some(value)
        }
    }
}

impl fmt::Debug for Scope {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "the variables of {}", self.host.name)
    }
}

/// The value of `hostvars`.
struct OtherHosts {
    visit: Arc<Visit>,
    at: usize,
}

impl Object for OtherHosts {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let site = &self.visit.site;
        let name = key.as_str()?;
        let host = site.inventory.host(
            &site.reader,
            name,
            site.inventory.own_groups(name),
            &site.folders,
        );
        if !host.is_listed {
            return Some(unknown());
        }
        let scope = Scope {
            visit: self.visit.clone(),
            host: Arc::new(host),
            at: self.at,
            is_host_only: true,
            item: None,
            known: Mutex::default(),
        };
        Some(Value::from_object(scope))
    }

    fn enumerate(self: &Arc<Self>) -> minijinja::value::Enumerator {
        let hosts = &self.visit.site.inventory.hosts;
        minijinja::value::Enumerator::Values(
            hosts.iter().map(|name| name.as_str().into()).collect(),
        )
    }
}

impl fmt::Debug for OtherHosts {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("hostvars")
    }
}

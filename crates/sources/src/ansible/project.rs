//! From a template or a task that speaks of CoreDNS to the playbooks, inventories and hosts that use it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use coreplan_syntax::path;
use minijinja::Value;

use super::deployment::Deployment;
use super::inventory::{ALL, Host, Inventory};
use super::jinja::{Jinja, unknown};
use super::patterns::{MOST_HOSTS, terms};
use super::playbook::{Flattener, MOST_TASKS, Play, Playbook, Task};
use super::reader::{Reader, stem};
use super::tasks;
use super::variables::{Site, Visit, locked};
use crate::document::{self, Node};
use crate::error::Error;
use crate::files::Wanted;
use crate::library::Library;
use crate::rendering::fingerprint;
use crate::settings::Settings;
use crate::sniff::{self, Interest};
use crate::text::Located;

/// The folders, beside those above a role, in which playbooks are looked for.
const PLAYBOOK_FOLDERS: &[&str] = &[".", "playbooks", "plays"];

/// What the roles and playbooks among the wanted files deploy.
pub(crate) fn deployments(
    library: &Library,
    wanted: &[Wanted],
    settings: &Settings,
) -> Vec<Result<Deployment, Error>> {
    let reader = Arc::new(Reader::new(library.files.clone()));
    let mut roles = BTreeSet::new();
    let mut folders = BTreeSet::new();
    for Wanted { file, .. } in wanted {
        if !may_lead_to_corefile(library, file) {
            continue;
        }
        if let Some(role) = role_of(&reader, file) {
            folders.insert(role.to_string());
            roles.insert(role.to_string());
        } else if file.ends_with(".j2")
            || library
                .text(file)
                .is_ok_and(|text| may_be_playbook(text.content()))
        {
            folders.insert(path::parent(file).to_string());
        }
    }
    if folders.is_empty() {
        return Vec::new();
    }
    let mut playbooks = playbooks_above(&reader, &folders);
    let is_used = |role: &&String| {
        playbooks.iter().any(|playbook| {
            playbook
                .tasks
                .iter()
                .any(|task| role_folder(task) == Some(role))
        })
    };
    let alone: Vec<Playbook> = roles
        .iter()
        .filter(|role| !is_used(role))
        .map(|role| Flattener::role_alone(&reader, role))
        .collect();
    playbooks.extend(alone);
    let project = Project {
        extra: extra_variables(&reader, settings),
        jinja: Arc::new(Jinja::new()),
        reader,
        roles,
    };
    let playbooks: Vec<Arc<Playbook>> = playbooks.into_iter().map(Arc::new).collect();
    library
        .files
        .map(&playbooks, |playbook| project.run(playbook))
        .into_iter()
        .flatten()
        .collect()
}

/// Many roles name CoreDNS only to download its image, and their tasks need not be evaluated.
fn may_lead_to_corefile(library: &Library, file: &str) -> bool {
    let names_one = |text: Located| {
        sniff::seems_to_hold_corefile(text.content())
            || text
                .content()
                .split_whitespace()
                .any(|word| sniff::has_corefile_name(word.trim_matches(['"', '\'', ',', '}'])))
    };
    sniff::has_corefile_name(file)
        || sniff::has_yaml_name(file)
            && library.interest(file) == Ok(Interest::Carrier)
            && library.text(file).is_ok_and(names_one)
}

/// The role that has `file` among its templates or tasks.
fn role_of<'a>(reader: &Reader, file: &'a str) -> Option<&'a str> {
    let own = path::ancestors(path::parent(file))
        .filter(|folder| ["templates", "tasks"].contains(&path::file_name(folder)));
    own.map(path::parent)
        .find(|role| reader.named(&path::join(role, "tasks/main")).is_some())
}

fn role_folder(task: &Task) -> Option<&String> {
    Some(&task.frame.roles.last()?.folder)
}

fn may_be_playbook(text: &str) -> bool {
    let has = |words: &[&str]| words.iter().any(|word| text.contains(word));
    has(&["import_playbook:"]) || has(&["hosts:"]) && has(&["roles:", "tasks:"])
}

/// The playbooks in and above these folders, without those that another imports.
fn playbooks_above(reader: &Reader, folders: &BTreeSet<String>) -> Vec<Playbook> {
    let above = folders
        .iter()
        .flat_map(|folder| reader.files.ancestors(folder));
    let places: BTreeSet<String> = above
        .flat_map(|folder| {
            PLAYBOOK_FOLDERS
                .iter()
                .map(move |inner| path::join(&folder, inner))
        })
        .collect();
    let files = places.iter().flat_map(|folder| {
        reader
            .list(folder)
            .into_iter()
            .map(|name| path::join(folder, &name))
    });
    let is_playbook = |file: &String| {
        stem(file) != file
            && reader
                .text(file)
                .is_some_and(|text| may_be_playbook(text.content()))
    };
    let files: Vec<String> = files
        .filter(is_playbook)
        .map(|file| reader.files.direct(file))
        .collect();
    let mut playbooks = reader
        .files
        .map(&files, |file| Flattener::playbook(reader, file));
    let imports = |playbook: &Playbook| {
        playbook
            .imported
            .iter()
            .filter(|file| **file != playbook.path)
            .cloned()
            .collect::<Vec<_>>()
    };
    let imported: BTreeSet<String> = playbooks.iter().flat_map(imports).collect();
    playbooks.retain(|playbook| !imported.contains(&playbook.path));
    playbooks
}

/// The files of `--values`, and then the values of `--var`.
fn extra_variables(reader: &Reader, settings: &Settings) -> Vec<Node> {
    let files = settings
        .values
        .iter()
        .filter(|file| !file.ends_with(".tfvars"));
    let flags = Node {
        value: document::Value::Null,
        source: Located::preset("--var", " "),
        range: 0..1,
    };
    let given = flags.made_map(
        settings
            .var
            .iter()
            .map(|(name, value)| (name.as_str(), Some(flags.made_text(value)))),
    );
    files
        .filter_map(|file| reader.document(&path::clean(file)))
        .chain([given])
        .collect()
}

struct Project {
    reader: Arc<Reader>,
    jinja: Arc<Jinja>,
    extra: Vec<Node>,
    /// The folders of the roles that speak of CoreDNS.
    roles: BTreeSet<String>,
}

/// The tasks of one role in one play, or the play's own.
struct Unit {
    name: String,
    play: usize,
    positions: Vec<usize>,
}

impl Project {
    fn run(&self, playbook: &Arc<Playbook>) -> Vec<Result<Deployment, Error>> {
        let units = self.units(playbook);
        let Some(first) = units.first() else {
            return Vec::new();
        };
        if playbook.is_cut_short {
            let place = playbook.tasks[first.positions[0]].node.place();
            return vec![Err(Error::past_limit(
                &place,
                format!("more than {MOST_TASKS} tasks in {}", playbook.path),
            ))];
        }
        let folder = path::parent(&playbook.path);
        let mut inventories = match playbook.plays[0].hosts {
            Some(_) => Inventory::near(&self.reader, folder),
            None => Vec::new(),
        };
        if inventories.is_empty() {
            inventories.push(Inventory::empty(folder));
        }
        let sites: Vec<Arc<Site>> = inventories
            .into_iter()
            .map(|inventory| self.site(playbook, inventory))
            .collect();
        let mut all = Vec::new();
        for site in sites.iter().filter(|site| site.inventory.is_cut_short) {
            let place = playbook.tasks[first.positions[0]].node.place();
            let message = format!("more than {MOST_HOSTS} hosts in {}", site.inventory.path);
            all.push(Err(Error::past_limit(&place, message)));
        }
        for unit in &units {
            let mut hosts: Vec<Vec<Target>> =
                sites.iter().map(|site| listed_hosts(site, unit)).collect();
            let has_none = hosts.iter().all(Vec::is_empty);
            for (site, hosts) in sites.iter().zip(&mut hosts) {
                if has_none || site.inventory.hosts.is_empty() {
                    *hosts = presumed_hosts(site, unit);
                }
                let inventory = path::below(folder, &site.inventory.path)
                    .unwrap_or(path::file_name(&site.inventory.path));
                if sites.len() > 1 {
                    for target in hosts.iter_mut() {
                        target.label = format!("{inventory}:{}", target.label);
                    }
                }
                all.extend(deploy(site, unit, hosts, inventory));
            }
        }
        all
    }

    fn units(&self, playbook: &Playbook) -> Vec<Unit> {
        let mut positions: BTreeMap<(usize, &String), Vec<usize>> = BTreeMap::new();
        for (at, task) in playbook.tasks.iter().enumerate() {
            let role = role_folder(task);
            if role.is_none_or(|role| self.roles.contains(role)) && tasks::uses_files(task) {
                positions
                    .entry((task.frame.play, role.unwrap_or(&playbook.path)))
                    .or_default()
                    .push(at);
            }
        }
        positions
            .into_iter()
            .map(|((play, name), positions)| Unit {
                name: name.clone(),
                play,
                positions,
            })
            .collect()
    }

    fn site(&self, playbook: &Arc<Playbook>, inventory: Inventory) -> Arc<Site> {
        let of_plays = playbook
            .plays
            .iter()
            .filter(|play| play.hosts.is_some())
            .map(|play| play.folder.clone());
        let folders: BTreeSet<String> = of_plays
            .chain([path::parent(&playbook.path).into()])
            .collect();
        let adds_hosts = playbook.tasks.iter().any(|task| {
            task.action("group_by")
                .or(task.action("add_host"))
                .is_some()
        });
        let groups = inventory
            .hosts_by_group()
            .into_iter()
            .map(|(name, hosts)| (name, Value::from(hosts)));
        Arc::new(Site {
            reader: self.reader.clone(),
            jinja: self.jinja.clone(),
            playbook: playbook.clone(),
            folders: folders.into_iter().collect(),
            extra: self.extra.clone(),
            groups: if adds_hosts {
                unknown()
            } else {
                Value::from_pairs(groups)
            },
            inventory: Arc::new(inventory),
        })
    }
}

struct Target {
    label: String,
    host: Arc<Host>,
}

fn listed_hosts(site: &Arc<Site>, unit: &Unit) -> Vec<Target> {
    let target = |name: &String| Target {
        label: name.clone(),
        host: grouped(site, unit, name, site.inventory.own_groups(name)),
    };
    let play = &site.playbook.plays[unit.play];
    site.inventory
        .hosts
        .iter()
        .map(target)
        .filter(|target| play.runs_on(&target.host))
        .collect()
}

/// Where no inventory lists the hosts, one stands for the play's group, and one for each other file of variables.
fn presumed_hosts(site: &Arc<Site>, unit: &Unit) -> Vec<Target> {
    let play: &Play = &site.playbook.plays[unit.play];
    let chosen = play.hosts.as_ref().and_then(|hosts| {
        terms(hosts)
            .into_iter()
            .find(|term| !term.contains(['!', '&', '{', '*']))
    });
    let group = chosen.unwrap_or(ALL).to_string();
    let own = BTreeSet::from([group.clone()]);
    let plain = grouped(site, unit, "", own.clone());
    let mut targets = vec![Target {
        label: group,
        host: plain.clone(),
    }];
    if play.hosts.is_some() {
        let others = owners(site, "group_vars")
            .into_iter()
            .filter(|other| !plain.groups.contains(other));
        targets.extend(others.map(|other| Target {
            host: grouped(
                site,
                unit,
                "",
                own.iter().chain([&other]).cloned().collect(),
            ),
            label: other,
        }));
        targets.extend(owners(site, "host_vars").into_iter().map(|name| Target {
            host: grouped(site, unit, &name, own.clone()),
            label: name,
        }));
    }
    targets
}

/// The groups or the hosts that have variables in the folders named `kind`.
fn owners(site: &Site, kind: &str) -> BTreeSet<String> {
    let folders = site.folders.iter().chain([&site.inventory.folder]);
    let names = folders.flat_map(|folder| site.reader.list(&path::join(folder, kind)));
    names.map(|name| stem(&name).to_string()).collect()
}

/// A host, with the groups that the tasks before a unit put it in.
fn grouped(site: &Arc<Site>, unit: &Unit, name: &str, mut groups: BTreeSet<String>) -> Arc<Host> {
    let Site {
        playbook,
        inventory,
        reader,
        folders,
        ..
    } = &**site;
    let mut host = Arc::new(inventory.host(reader, name, groups.clone(), folders));
    let mut is_in_doubt = false;
    for (at, task) in playbook.tasks[..unit.positions[0]].iter().enumerate() {
        if task.action("group_by").is_none() || !playbook.plays[task.frame.play].runs_on(&host) {
            continue;
        }
        match tasks::added_groups(&Visit::new(site), &host, at) {
            Some(added) => groups.extend(added),
            None => is_in_doubt = true,
        }
        host = Arc::new(inventory.host(reader, name, groups.clone(), folders));
    }
    if is_in_doubt {
        let undeclared = owners(site, "group_vars")
            .into_iter()
            .filter(|group| !inventory.has_group(group));
        let fullest = inventory.host(
            reader,
            name,
            groups.into_iter().chain(undeclared).collect(),
            folders,
        );
        let is_new = |layer: &Node| {
            !host
                .layers
                .iter()
                .any(|own| own.source.name() == layer.source.name())
        };
        let doubtful = fullest.layers.into_iter().filter(is_new).collect();
        Arc::make_mut(&mut host).doubtful = doubtful;
    }
    host
}

/// Renders a unit once for all the hosts that agree on each variable that it asks for.
fn deploy(
    site: &Arc<Site>,
    unit: &Unit,
    targets: &[Target],
    inventory: &str,
) -> Vec<Result<Deployment, Error>> {
    let play = &site.playbook.plays[unit.play];
    let hosts = play.hosts.as_ref().map(terms).unwrap_or_default().join(",");
    let route = format!(
        "{}:{hosts}:{inventory}",
        path::file_name(&site.playbook.path)
    );
    let mut done: Vec<(BTreeSet<String>, u64, Deployment)> = Vec::new();
    for Target { label, host } in targets {
        let target = (label.clone(), route.clone());
        let mut agreement = BTreeMap::new();
        let mut agrees = |names: &BTreeSet<String>, own: u64| {
            *agreement
                .entry(fingerprint(names))
                .or_insert_with(|| signature(site, host, names))
                == own
        };
        if let Some((_, _, same)) = done.iter_mut().find(|(names, own, _)| agrees(names, *own)) {
            same.targets.push(target);
            same.record.files.extend(
                host.layers
                    .iter()
                    .map(|layer| layer.source.name().to_string()),
            );
            continue;
        }
        let visit = Visit::new(site);
        let deployment = match Deployment::of(&visit, host, &unit.positions) {
            Ok(deployment) => Deployment {
                unit: unit.name.clone(),
                targets: vec![target],
                ..deployment
            },
            Err(error) => return vec![Err(error)],
        };
        let names = locked(&visit.consulted).clone();
        let own = signature(site, host, &names);
        done.push((names, own, deployment));
    }
    done.into_iter()
        .map(|(_, _, deployment)| Ok(deployment))
        .collect()
}

/// A fingerprint of the plays that a host is in, and of where it has each of these variables from.
fn signature(site: &Site, host: &Host, names: &BTreeSet<String>) -> u64 {
    let plays: Vec<bool> = site
        .playbook
        .plays
        .iter()
        .map(|play| play.runs_on(host))
        .collect();
    let mut sources = Vec::new();
    for layer in host.layers.iter().chain(&host.doubtful) {
        let asked = layer
            .entries()
            .iter()
            .filter(|(key, _)| key.as_str().is_some_and(|name| names.contains(name)));
        sources.extend(asked.map(|(_, value)| (value.source.name(), value.range.start)));
        sources.extend(layer.as_str().map(|_| (layer.source.name(), 0)));
    }
    let asks = |prefix: &str| names.iter().any(|name| name.starts_with(prefix));
    let name = if asks("inventory_hostname") {
        Some(&host.name)
    } else {
        None
    };
    let groups = if asks("group_names") {
        Some(&host.groups)
    } else {
        None
    };
    fingerprint((plays, sources, name, groups))
}

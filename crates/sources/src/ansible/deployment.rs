//! What one role, or the tasks of one play, put on a host for CoreDNS.

use std::collections::BTreeSet;
use std::sync::Arc;

use coreplan_syntax::path;

use super::inventory::Host;
use super::jinja::{self, Variables};
use super::playbook::{Frame, Task};
use super::tasks::{self, Use};
use super::variables::{MOST_LOOKUPS, Scope, Visit};
use crate::document::tree;
use crate::error::Error;
use crate::record::{Feed, Gap, GapKind, Record};
use crate::release::version_in;
use crate::sniff;
use crate::text::Located;

/// The variables by which roles state the release, the most telling first.
const RELEASE_VARIABLES: &[&str] = &[
    "coredns_image_tag",
    "coredns_image",
    "coredns_docker_image",
    "coredns_version",
    "coredns_release",
];
const SERVICE_MODULES: &[&str] = &["service", "systemd", "systemd_service"];
const CONTAINER_MODULES: &[&str] = &["docker_container", "podman_container"];

/// A file as it arrives.
#[derive(Clone)]
pub(crate) struct Written {
    /// The template or file in the repository.
    pub source: Located,
    pub text: Located,
    /// Its path on the host, if it has one that is known.
    pub destination: Option<String>,
}

#[derive(Clone, Default)]
pub(crate) struct Deployment {
    /// The role's folder, or the playbook that holds the tasks.
    pub unit: String,
    /// The hosts or groups that get it, each with the playbook, play and inventory by which it does.
    pub targets: Vec<(String, String)>,
    pub corefiles: Vec<Written>,
    pub manifests: Vec<Written>,
    /// The other files in the folder of a Corefile, or below it.
    pub companions: Vec<Written>,
    /// The version or the image that the variables state.
    pub release: Option<Located>,
    pub record: Record,
    /// The templates that a condition keeps from these hosts.
    pub unused: BTreeSet<String>,
    pub assumptions: Vec<String>,
}

#[derive(PartialEq)]
enum Kind {
    Corefile,
    Manifest,
    Other,
}

fn speaks_of_coredns(text: &str) -> bool {
    let text = text.to_lowercase();
    [
        "coredns",
        "corefile",
        "kube-dns",
        "nodelocaldns",
        "node-local-dns",
    ]
    .iter()
    .any(|word| text.contains(word))
}

fn kind_of(used: &Use) -> Kind {
    let text = used.source.content();
    let names = || {
        [used.source.name()]
            .into_iter()
            .chain(used.destination.as_deref())
    };
    if sniff::starts_object(text) && text.contains("kind") {
        if speaks_of_coredns(text) {
            Kind::Manifest
        } else {
            Kind::Other
        }
    } else if names().any(sniff::has_corefile_name) {
        Kind::Corefile
    } else {
        Kind::Other
    }
}

fn holds_corefile(used: &Use) -> bool {
    kind_of(used) == Kind::Corefile || sniff::seems_to_hold_corefile(used.source.content())
}

impl Deployment {
    /// What the tasks at these positions give a host.
    pub(super) fn of(
        visit: &Arc<Visit>,
        host: &Arc<Host>,
        positions: &[usize],
    ) -> Result<Self, Error> {
        let mut deployment = Self::default();
        let all = positions
            .iter()
            .flat_map(|at| tasks::uses(visit, host, *at));
        let (main, others): (Vec<Use>, Vec<Use>) =
            all.partition(|used| kind_of(used) != Kind::Other);
        if !main.iter().any(holds_corefile) {
            return Ok(deployment);
        }
        for used in &main {
            let Some(written) = deployment.write(used)? else {
                continue;
            };
            if kind_of(used) == Kind::Manifest {
                deployment.manifests.push(written);
                continue;
            }
            deployment.corefiles.retain(|earlier| {
                earlier.destination.is_none() || earlier.destination != written.destination
            });
            deployment.corefiles.push(written);
            deployment.release = release(&used.scope);
            deployment.record.gaps.extend(installation(used));
        }
        let folders: Vec<String> = deployment
            .corefiles
            .iter()
            .filter_map(|file| Some(path::parent(file.destination.as_ref()?).into()))
            .collect();
        for used in &others {
            let is_beside = used.destination.as_ref().is_some_and(|place| {
                folders
                    .iter()
                    .any(|folder| path::below(folder, place).is_some())
            });
            let may_start_it =
                !deployment.corefiles.is_empty() && speaks_of_coredns(used.source.content());
            if !is_beside && !may_start_it {
                continue;
            }
            let Some(written) = deployment.write(used)? else {
                continue;
            };
            if is_beside {
                deployment.companions.push(written);
            } else {
                deployment.record.add(starter(&written));
            }
        }
        if let (true, Some(first)) = (visit.is_exhausted(), main.first()) {
            return Err(Error::past_limit(
                &first.source.first_line(),
                format!("more than {MOST_LOOKUPS} variables to work out"),
            ));
        }
        Ok(deployment)
    }

    /// Renders a file, unless a condition keeps it from the host.
    fn write(&mut self, used: &Use) -> Result<Option<Written>, Error> {
        let scope = &used.scope;
        let runs = scope.runs();
        // Whoever uses a role may switch on what its defaults leave off.
        if runs == Some(false) && scope.play().hosts.is_some() {
            self.unused.insert(used.source.name().into());
            return Ok(None);
        }
        if runs != Some(true) {
            for condition in &scope.task().frame.conditions {
                let basis = scope.basis(condition.as_str().unwrap_or_default());
                let feed = Feed {
                    place: condition.place(),
                    content: format!("{basis:x}"),
                };
                let help =
                    "coreplan cannot tell whether this condition holds, and takes it that it does";
                self.record.add(
                    Gap::at(
                        GapKind::Field,
                        condition.place(),
                        "whether this task runs",
                        help,
                    )
                    .fed_by([feed]),
                );
            }
        }
        let text = match used.whitespace {
            Some(whitespace) => match jinja::render(scope, &used.source, whitespace) {
                Err(error) if !holds_corefile(used) => {
                    let what = format!("this template, since it has {}", error.cause());
                    let gap = Gap::at(
                        GapKind::Template,
                        used.source.first_line(),
                        what,
                        "render it with --via COMMAND",
                    );
                    self.record.add(gap.fed_by(Feed::lines(&used.source)));
                    return Ok(None);
                }
                text => text?,
            },
            None => used.source.clone(),
        };
        let site = scope.site();
        let layers = scope
            .layers()
            .into_iter()
            .chain(&site.extra)
            .chain([&scope.task().node])
            .chain(&scope.play().hosts)
            .map(|node| &node.source);
        let sources = layers
            .chain(&site.inventory.sources)
            .chain([&used.source])
            .filter(|source| !source.is_preset());
        self.record
            .files
            .extend(sources.map(|source| source.name().to_string()));
        for file in scope.encrypted() {
            let assumption = format!(
                "{}, which cannot be read, sets only variables with `vault` in their names",
                file.source.name()
            );
            if !self.assumptions.contains(&assumption) {
                self.assumptions.push(assumption);
            }
        }
        Ok(Some(Written {
            source: used.source.clone(),
            text,
            destination: used.destination.clone(),
        }))
    }
}

/// A file such as a systemd unit may give CoreDNS its flags and its environment.
fn starter(written: &Written) -> Gap {
    let bases = written.text.text().holes.iter().map(|hole| Feed {
        place: written.text.place(hole.range.clone()),
        content: hole.need.basis().into(),
    });
    let help = "coreplan does not read this file, so check the edit yourself";
    Gap::at(
        GapKind::Candidate,
        written.source.first_line(),
        "this file, which may say how CoreDNS is started",
        help,
    )
    .fed_by(Feed::lines(&written.text).into_iter().chain(bases))
}

/// The tasks of the same play and role.
fn tasks_beside(scope: &Scope) -> impl Iterator<Item = &Task> {
    let own = &scope.task().frame;
    let folder = |frame: &Frame| frame.roles.last().map(|role| role.folder.clone());
    let all = scope.site().playbook.tasks.iter();
    all.filter(move |task| task.frame.play == own.play && folder(&task.frame) == folder(own))
}

/// Where and for whom a Corefile is written, and the tasks that start its server. Neither is evaluated.
fn installation(used: &Use) -> Vec<Gap> {
    let help = "coreplan does not evaluate this, and it can keep CoreDNS from its Corefile";
    let task = used.scope.task();
    let mut gaps = Vec::new();
    if let Some(arguments) = task.action("template").or(task.action("copy")) {
        let feed = Feed {
            place: arguments.place(),
            content: used.destination.clone().unwrap_or_default(),
        };
        let access = ["mode", "owner", "group"]
            .iter()
            .filter_map(|name| arguments.get(name))
            .map(Feed::node);
        gaps.push(
            Gap::at(
                GapKind::Field,
                arguments.place(),
                "where the Corefile is written, and who may read it",
                help,
            )
            .fed_by(access.chain([feed])),
        );
    }
    for task in tasks_beside(&used.scope) {
        let modules = SERVICE_MODULES.iter().chain(CONTAINER_MODULES);
        for arguments in modules.filter_map(|module| task.action(module)) {
            // The image is evaluated, as the release.
            let arguments = if arguments.is_map() {
                tree::without(arguments, "image")
            } else {
                arguments.clone()
            };
            if speaks_of_coredns(&arguments.to_json().to_string()) {
                gaps.push(Gap::new(
                    GapKind::Field,
                    &arguments,
                    "how this task runs CoreDNS",
                    help,
                ));
            }
        }
    }
    gaps
}

/// The image of the container that the role starts, or else the version in its variables.
fn release(scope: &Arc<Scope>) -> Option<Located> {
    let containers = tasks_beside(scope).filter_map(|task| {
        CONTAINER_MODULES
            .iter()
            .find_map(|module| task.action(module))
    });
    let images = containers.filter_map(|arguments| jinja::text_of(scope, arguments.get("image")?));
    let variables = RELEASE_VARIABLES
        .iter()
        .filter_map(|name| jinja::text_of(scope, &scope.written(name)?));
    let mut stated = images
        .filter(|image| image.content().contains("coredns"))
        .chain(variables);
    stated.find(|text| version_in(text.content()).is_some())
}

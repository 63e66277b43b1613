//! From the paths that the user named to configurations.

mod charts;
mod groups;
mod input;
mod kind;
mod modules;
mod pools;
mod roles;
mod search;
mod selection;
mod trees;
mod variants;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use coreplan_syntax::{Diagnostic, path};

use crate::configuration::{Carrier, Configuration, Workload};
use crate::document::Node;
use crate::error::Error;
use crate::files::Files;
use crate::library::Library;
use crate::record::Gap;
use crate::settings::Settings;
use crate::text::Place;

pub use kind::{FileKind, file_kind};
pub use selection::selected;

#[derive(Clone, Default)]
pub struct Discovery {
    /// The containers that run CoreDNS on a Corefile which is not in the input.
    pub strays: Vec<Stray>,
    pub configurations: Vec<Configuration>,
    /// In the order of their paths.
    pub skipped: Vec<Skipped>,
    pub unread: Vec<Unread>,
    /// Every file that could not be parsed, whatever it seems to hold.
    pub unparsed: BTreeMap<String, Diagnostic<Place>>,
    /// The names of rules in each `coreplan.toml`, for the crate that knows the rules to confirm.
    pub rule_names: Vec<(String, Place)>,
    /// The files as they were read, in which the sources of gaps are looked for.
    pub(crate) library: Option<Arc<Library>>,
}

/// A file that was read and gave no configuration.
#[derive(Clone, Debug)]
pub struct Skipped {
    pub file: String,
    pub why: String,
    /// Whether the user named it, though it can be no part of a configuration.
    pub is_mistaken: bool,
}

/// Something that a search found, which seems to hold a Corefile and cannot be read.
#[derive(Clone, Debug)]
pub struct Unread {
    pub cause: Unreadable,
    /// Those that take part.
    pub files: Vec<String>,
    pub settings: Arc<Settings>,
    /// Whether it comes from running a playbook. It then stands even if another run reads the same file without fault.
    is_of_playbook: bool,
}

#[derive(Clone, Debug)]
pub enum Unreadable {
    /// The tool that reads it would refuse it too.
    Invalid(Diagnostic<Place>),
    Gap(Gap),
}

impl Unreadable {
    pub fn diagnostic(&self) -> Diagnostic<Place> {
        match self {
            Self::Invalid(diagnostic) => diagnostic.clone(),
            Self::Gap(gap) => gap.diagnostic(),
        }
    }
}

/// A container that runs CoreDNS on a Corefile which is not in the input.
#[derive(Clone, Debug)]
pub struct Stray {
    pub workload: Workload,
    /// The objects that are applied with it.
    pub objects: Arc<[Node]>,
    /// Whether further objects come from something that was not followed.
    pub may_lack_objects: bool,
    /// Whether a build lists its objects, so that no other file can supply one.
    pub is_built: bool,
}

impl Discovery {
    /// Like [`discover`], in another version of the same files. A dump of the cluster that is the same is not parsed again.
    pub fn in_version(
        &self,
        files: &Arc<dyn Files>,
        paths: &[String],
        settings: &Settings,
    ) -> Result<Self, Error> {
        let mut library = Library::new(files.clone());
        if let Some(own) = &self.library {
            library.clusters = own.clusters.clone();
        }
        discover_in(library, paths, settings)
    }

    pub(crate) fn skip(&mut self, file: &str, why: impl Into<String>) {
        self.skipped.push(Skipped {
            file: file.into(),
            why: why.into(),
            is_mistaken: false,
        });
    }

    fn append(&mut self, other: Self) {
        self.configurations.extend(other.configurations);
        self.skipped.extend(other.skipped);
        self.unread.extend(other.unread);
        self.strays.extend(other.strays);
    }
}

/// Finds the configurations in `paths`. With none, it is the stock configuration of the platform in `settings`.
pub fn discover(
    files: &Arc<dyn Files>,
    paths: &[String],
    settings: &Settings,
) -> Result<Discovery, Error> {
    discover_in(Library::new(files.clone()), paths, settings)
}

fn discover_in(
    library: Library,
    paths: &[String],
    settings: &Settings,
) -> Result<Discovery, Error> {
    let files = &library.files.clone();
    let library = Arc::new(library);
    let mut found = Discovery::default();
    let groups = groups::plan(&library, paths, settings, &mut found.rule_names)?;
    for part in files.map(&groups, |group| search::run(&library, group)) {
        found.append(part?);
    }
    charts::drop_parts(&mut found);
    drop_imported(&**files, &mut found);
    tidy(&**files, &mut found);
    if let Some(file) = found
        .skipped
        .iter()
        .find(|skipped| skipped.is_mistaken && !found.configurations.is_empty())
    {
        let error = Error::new(format!(
            "{} is no CoreDNS configuration: {}",
            file.file, file.why
        ));
        return Err(error.with_help("leave it out, or name its folder"));
    }
    found.unparsed = library.unparsed();
    let runs_one = |stray: &Stray| {
        let mut workloads = found
            .configurations
            .iter()
            .filter_map(|configuration| configuration.workload.as_ref());
        workloads.any(|workload| {
            workload.container.place() == stray.workload.container.place()
                && workload.is_same_as(&stray.workload)
        })
    };
    // A workload that several pools share has its Corefile in only some of them.
    found
        .strays
        .retain(|stray| stray.is_built || !runs_one(stray));
    found.library = Some(library);
    selection::name_apart(&mut found.configurations);
    if !settings.select.is_empty() {
        let known: Vec<&str> = found
            .configurations
            .iter()
            .map(|configuration| configuration.name.as_str())
            .collect();
        let chosen = selected(&known, &settings.select)?;
        found
            .configurations
            .retain(|configuration| chosen.contains(&configuration.name));
        found.unread.clear();
        found.strays.clear();
    }
    Ok(found)
}

/// A file that a Corefile reads is a part of that configuration, whatever its own name.
fn drop_imported(files: &dyn Files, found: &mut Discovery) {
    let is_plain = |configuration: &Configuration| configuration.carrier == Carrier::Plain;
    let has_mistakes = found.skipped.iter().any(|skipped| skipped.is_mistaken);
    if !has_mistakes
        && (found.configurations.len() < 2 || !found.configurations.iter().any(is_plain))
    {
        return;
    }
    let mut readers: Vec<&Configuration> = found.configurations.iter().collect();
    // Of files that import each other, the one with the usual name stays.
    readers.sort_by_key(|configuration| path::file_name(configuration.home.file()) != "Corefile");
    let reads = |configuration: &&Configuration| {
        let loaded = (has_mistakes || configuration.text().content().contains("import"))
            .then(|| configuration.reads().read);
        let is_other = |file: &String| !configuration.origin.paths.contains(file);
        let all = configuration
            .sources()
            .into_iter()
            .filter(|_| !configuration.origin.is_kustomized)
            .chain(loaded.into_iter().flatten());
        all.filter(is_other)
            .map(|file| files.real_path(&file))
            .collect::<Vec<_>>()
    };
    let mut importers: HashMap<String, String> = HashMap::new();
    for (reader, read) in readers.iter().zip(files.map(&readers, reads)) {
        if !is_plain(reader)
            || importers.is_empty()
            || !importers.contains_key(&files.real_path(reader.home.file()))
        {
            importers.extend(
                read.into_iter()
                    .map(|file| (file, format!("{} reads it", reader.name))),
            );
        }
    }
    let why = |file: &str| importers.get(&files.real_path(file));
    for file in found
        .skipped
        .iter_mut()
        .filter(|skipped| skipped.is_mistaken)
    {
        if let Some(why) = why(&file.file) {
            (file.why, file.is_mistaken) = (why.clone(), false);
        }
    }
    let imported = found.configurations.extract_if(.., |configuration| {
        is_plain(configuration) && why(configuration.home.file()).is_some()
    });
    for file in imported
        .map(|configuration| configuration.home.file().to_string())
        .collect::<Vec<_>>()
    {
        found.skip(&file, why(&file).cloned().unwrap_or_default());
    }
}

/// A file is reported once, and not as skipped if a configuration uses it.
fn tidy(files: &dyn Files, found: &mut Discovery) {
    let origins: HashMap<_, _> = found
        .configurations
        .iter()
        .map(|configuration| (Arc::as_ptr(&configuration.origin), &configuration.origin))
        .collect();
    let mut seen: HashSet<String> = origins
        .values()
        .flat_map(|origin| origin.files.iter().cloned())
        .collect();
    let named = found
        .configurations
        .iter()
        .map(|configuration| &configuration.settings);
    let named: HashSet<&String> = named
        .flat_map(|settings| settings.cluster.iter().chain(settings.upstream.values()))
        .collect();
    seen.extend(
        named
            .into_iter()
            .map(|file| files.direct(path::clean(file))),
    );
    found
        .skipped
        .retain(|skipped| seen.insert(skipped.file.clone()) || skipped.is_mistaken);
    found.skipped.sort_by(|a, b| a.file.cmp(&b.file));
}

//! The configurations that read a changed file, although the user did not select them.

use std::collections::{BTreeSet, HashSet};

use coreplan_sources::{Changes, Configuration, Error, Files, STDIN, Settings};
use coreplan_syntax::path;

use super::require_no_new_error;
use crate::change::FileChange;
use crate::diff::{ChangeClass, DiffOptions, Difference};
use crate::project::Project;

/// Refuses if a configuration outside `project` would gain an error or answer differently.
pub(super) fn require_unharmed(project: &Project, changes: &[FileChange]) -> Result<(), Error> {
    let touched = touched_files(changes);
    if touched.is_empty() {
        return Ok(());
    }
    let files = &*project.files;
    // `--select` leaves out some of what the named paths hold, and those are known by their names.
    let unfiltered;
    let mut named = project;
    if !project.settings.select.is_empty() {
        unfiltered = open(project, &project.paths)?;
        named = &unfiltered;
        let selected: HashSet<&str> = project
            .found
            .configurations
            .iter()
            .map(|configuration| configuration.name.as_str())
            .collect();
        let readers = readers(named, &touched, |other| {
            !selected.contains(other.name.as_str())
        });
        compare(named, &readers, changes, |other| {
            format!("add --select {}", other.name)
        })?;
    }
    let folders = folders_to_search(project, &touched);
    let named_paths: HashSet<String> = project
        .paths
        .iter()
        .map(|named| files.real_path(named))
        .collect();
    if folders
        .iter()
        .all(|folder| named_paths.contains(&files.real_path(folder)))
    {
        return Ok(());
    }
    let repository = open(project, &folders)?;
    let known: Vec<Identity> = named
        .found
        .configurations
        .iter()
        .map(|configuration| Identity::of(files, configuration))
        .collect();
    let readers = readers(&repository, &touched, |other| {
        let other = Identity::of(files, other);
        !known.iter().any(|own| own.is_same(&other))
    });
    compare(&repository, &readers, changes, |other| {
        format!("name {} as well", other.origin.paths.join(" "))
    })
}

/// Refuses if any configuration that reads a changed file would gain an error.
pub(super) fn require_sound(project: &Project, changes: &[FileChange]) -> Result<(), Error> {
    let touched = touched_files(changes);
    let folders = folders_to_search(project, &touched);
    if folders.is_empty() {
        return Ok(());
    }
    let before = open(project, &folders)?;
    // A file that is a configuration on its own was judged when it was generated, with the user's settings.
    let readers = readers(&before, &touched, |reader| {
        let is_touched = |named: &String| {
            touched
                .iter()
                .any(|file| project.files.real_path(file) == project.files.real_path(named))
        };
        !reader.origin.paths.iter().all(is_touched)
    });
    if readers.is_empty() {
        return Ok(());
    }
    let after = before.after(changes)?;
    for index in readers {
        require_no_new_error(before.loaded(index), after.loaded(index))?;
    }
    Ok(())
}

fn touched_files(changes: &[FileChange]) -> Vec<String> {
    changes.iter().map(|change| change.file.clone()).collect()
}

/// Opens other paths without the settings that describe only the selected configurations, such as their release.
fn open(project: &Project, paths: &[String]) -> Result<Project, Error> {
    let mut settings: Settings = project.settings.clone();
    settings.select.clear();
    settings.mount.clear();
    settings.coredns = None;
    settings.platform = None;
    settings.server = None;
    Project::open(project.files.clone(), paths, &settings).map_err(|error| {
        let message = format!(
            "cannot tell what else reads the files to change: {}",
            error.message()
        );
        Error::new(message)
            .with_help(
                error
                    .help()
                    .unwrap_or("`coreplan check` shows the same error"),
            )
            .refusal()
    })
}

/// The positions of the configurations that read a `touched` file, among those that are wanted.
fn readers(
    project: &Project,
    touched: &[String],
    is_wanted: impl Fn(&Configuration) -> bool + Sync,
) -> Vec<usize> {
    let changes = Changes::new(&project.files, touched);
    let verdicts = project
        .files
        .map(&project.found.configurations, |configuration| {
            is_wanted(configuration) && changes.affect(configuration)
        });
    (0..verdicts.len())
        .filter(|index| verdicts[*index])
        .collect()
}

fn compare(
    before: &Project,
    readers: &[usize],
    changes: &[FileChange],
    how_to_select: impl Fn(&Configuration) -> String + Sync,
) -> Result<(), Error> {
    if readers.is_empty() {
        return Ok(());
    }
    let after = before.after(changes)?;
    let help = |configuration: &Configuration| {
        format!(
            "{} reads the same file; to change it too, {}, or else give it a copy of its own",
            configuration.name,
            how_to_select(configuration)
        )
    };
    let verdicts = before.files.map(readers, |&index| {
        let old = before.loaded(index);
        require_no_new_error(old, after.loaded(index))
            .map_err(|error| error.with_help(help(&old.configuration)))
    });
    verdicts.into_iter().collect::<Result<(), Error>>()?;

    let configurations = || {
        readers
            .iter()
            .map(|&index| &before.found.configurations[index])
    };
    let options = DiffOptions {
        select: configurations()
            .map(|configuration| configuration.name.clone())
            .collect(),
        ..DiffOptions::default()
    };
    let diff = before.diff(&after, &options)?;
    let answers = diff
        .changes
        .iter()
        .filter(|change| changes_an_answer(change));
    // A change that a query shows makes the better message.
    let Some(change) = answers.min_by_key(|change| change.witness.is_none()) else {
        return Ok(());
    };
    let names = change.configurations.join(", ");
    let mut message =
        format!("the edit would change the answers of {names}, which you did not select: ");
    if let Some(witness) = &change.witness {
        message += &format!("for {}, ", witness.name);
    }
    let mut error = Error::new(message + &change.summary);
    let first =
        configurations().find(|configuration| change.configurations.contains(&configuration.name));
    if let Some(configuration) = first {
        error = error.with_help(help(configuration));
    }
    Err(error.refusal())
}

/// An edit whose effect is unknown counts. That a running server will not take it up is no change of answer.
pub(crate) fn changes_an_answer(change: &Difference) -> bool {
    change.class != ChangeClass::Unapplied
}

/// The folders in which other readers of the `touched` files may be: the top of each file's repository.
///
/// Outside a repository the top could be a home folder or a whole disk. There, the search covers only the folder that
/// holds the named paths and the touched files, and a file that was named and stands alone needs none.
fn folders_to_search(project: &Project, touched: &[String]) -> Vec<String> {
    let files = &*project.files;
    let exists = |folder: &str, name: &str| files.read(&path::join(folder, name)) != Ok(None);
    let named: HashSet<String> = project
        .paths
        .iter()
        .map(|named| files.real_path(named))
        .collect();
    let parents: BTreeSet<&str> = touched
        .iter()
        .filter(|file| *file != STDIN)
        .map(|file| path::parent(file))
        .collect();
    let are_all_named = touched
        .iter()
        .all(|file| named.contains(&files.real_path(file)));
    let mut folders = BTreeSet::new();
    for parent in parents {
        let above: Vec<String> = files.ancestors(parent).collect();
        if let Some(top) = above.last().filter(|top| exists(top, ".git")) {
            folders.insert(top.clone());
            continue;
        }
        let is_base = |folder: &str| {
            exists(folder, "kustomization.yaml") || exists(folder, "kustomization.yml")
        };
        let holds_the_named = |folder: &str| {
            let real = files.real_path(folder);
            named
                .iter()
                .all(|named| path::below(&real, named).is_some())
        };
        let has_settings = above.iter().find(|folder| exists(folder, "coreplan.toml"));
        // The overlays that build on a Kustomize base stand beside its folder.
        let common = above
            .iter()
            .find(|folder| holds_the_named(folder) && !is_base(folder))
            .or(above.last());
        if has_settings.is_some() || is_base(parent) || !are_all_named {
            folders.extend(has_settings.or(common).cloned());
        }
    }
    folders.into_iter().collect()
}

/// What a configuration is known by, whichever paths were named to find it.
struct Identity {
    home: (String, usize),
    paths: BTreeSet<String>,
}

impl Identity {
    fn of(files: &dyn Files, configuration: &Configuration) -> Self {
        let home = &configuration.home;
        Self {
            home: (files.real_path(home.file()), home.range.start),
            paths: configuration
                .origin
                .paths
                .iter()
                .map(|named| files.real_path(named))
                .collect(),
        }
    }

    /// A search of the folder also finds the Deployment beside a ConfigMap that was named alone.
    fn is_same(&self, other: &Self) -> bool {
        self.home == other.home
            && (self.paths.is_subset(&other.paths) || other.paths.is_subset(&self.paths))
    }
}

//! The two sides of `--base`: the merge base, and the files as they are now.

mod commit;
mod export;
mod history;
mod tree;

use std::path::Path;
use std::sync::Arc;

use coreplan::{Error, Files, MemoryFiles, Project, Settings};

use crate::decode::Content;
use crate::disk::Disk;
use crate::inputs::{SettingsArgs, portable};
use crate::via;
use commit::Commit;
use export::Export;

pub struct Base<'a> {
    pub commit: Arc<Commit>,
    /// Each side has a disk of its own, whose standard input holds what `--via` prints for it.
    old_disk: Arc<Disk>,
    disk: Arc<Disk>,
    paths: Vec<String>,
    settings: Settings,
    via: Option<&'a str>,
}

impl<'a> Base<'a> {
    pub fn new(
        reference: &str,
        paths: &[String],
        flags: &SettingsArgs,
        via: Option<&'a str>,
    ) -> Result<Self, Error> {
        let old_disk = flags.disk(paths, &[]);
        let disk = flags.disk(paths, &[]);
        let mut settings = flags.settings();
        // Nothing is selected by name, since a configuration may be on one side of a change only.
        settings.select.clear();
        let commit = Arc::new(Commit::merge_base(
            reference,
            paths,
            old_disk.clone(),
            &settings,
        )?);
        Ok(Self {
            commit,
            old_disk,
            disk,
            paths: paths.iter().map(|path| portable(path)).collect(),
            settings,
            via,
        })
    }

    /// The files at the base, and as they are now.
    pub fn versions(&self) -> Result<[Project; 2], Error> {
        let before = self.before()?;
        let after = self.after(&before)?;
        Ok([before, after])
    }

    pub fn before(&self) -> Result<Project, Error> {
        if let Some(command) = self.via {
            let mut export = Export::new()?;
            self.commit.export(&mut export)?;
            self.old_disk.set_stdin(&self.run(command, export)?);
        }
        self.open(self.commit.clone(), Project::open)
    }

    fn after(&self, before: &Project) -> Result<Project, Error> {
        // A path may be new or deleted, but one that neither side has is a mistake, and opening it says so.
        for path in &self.paths {
            if self.commit.read(path)?.is_none() && self.disk.read(path)?.is_none() {
                return Project::open(
                    self.disk.clone(),
                    std::slice::from_ref(path),
                    &self.settings,
                );
            }
        }
        if let Some(command) = self.via {
            let mut export = Export::new()?;
            export.copy_checkout(self.commit.top())?;
            self.disk.set_stdin(&self.run(command, export)?);
        }
        self.open(self.disk.clone(), |files, paths, settings| {
            before.open_version(files, paths, settings)
        })
    }

    /// Runs `command` in the folder of `export` that stands for the working one.
    fn run(&self, command: &str, export: Export) -> Result<Content, Error> {
        let folder = export.finish()?;
        let here = Path::new(".").canonicalize().unwrap_or_default();
        let inside = here
            .strip_prefix(self.commit.top())
            .unwrap_or(Path::new(""));
        via::output(command, &folder.path().join(inside))
    }

    /// Opens those of the paths that `files` has.
    fn open(
        &self,
        files: Arc<dyn Files>,
        open: impl Fn(Arc<dyn Files>, &[String], &Settings) -> Result<Project, Error>,
    ) -> Result<Project, Error> {
        if self.via.is_some() {
            return open(files, &via::stdin(), &self.settings);
        }
        let mut present = Vec::new();
        for path in &self.paths {
            if files.read(path)?.is_some() {
                present.push(path.clone());
            }
        }
        if present.is_empty() {
            return Project::open(Arc::new(MemoryFiles::default()), &[], &Settings::default());
        }
        open(files, &present, &self.settings)
    }
}

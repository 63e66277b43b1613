//! Which of the user's files a configuration is made from.

use std::collections::{BTreeSet, HashSet};
use std::sync::{Arc, Mutex};

use coreplan_syntax::path;

use crate::configuration::Configuration;
use crate::container::Content;
use crate::error::Error;
use crate::files::{FileEntry, Files};
use crate::text::{Located, Place};

#[derive(Clone, Debug, Default)]
pub struct Origin {
    /// The paths that give this configuration when they are named.
    pub paths: Vec<String>,
    /// The files that were read to find it, or looked for in vain.
    pub files: Vec<String>,
    /// The `coreplan.toml` in force.
    pub settings_file: Option<String>,
    /// Whether Kustomize builds its objects.
    pub is_kustomized: bool,
    pub generated: Vec<Generated>,
    /// A lasting name for each host or file of values that gets this configuration from a template.
    pub deployments: Vec<String>,
}

/// A ConfigMap from a `configMapGenerator`.
#[derive(Clone, Debug)]
pub struct Generated {
    /// Its name among the configuration's objects, which is without the hash.
    pub name: String,
    /// The `name` in the last generator that makes or changes it.
    pub place: Place,
    /// Whether Kustomize adds a hash of the content to the name, here and wherever the same build refers to it.
    pub is_hashed: bool,
}

/// Files that were added, changed or removed.
pub struct Changes {
    files: Arc<dyn Files>,
    changed: HashSet<String>,
    /// The folders of those that are gone, which a pattern may have matched.
    emptied: HashSet<String>,
}

impl Changes {
    pub fn new(files: &Arc<dyn Files>, paths: &[String]) -> Self {
        let paths = paths.iter().map(|file| path::clean(file));
        let gone = paths.clone().filter(|file| files.read(file) == Ok(None));
        Self {
            files: files.clone(),
            changed: paths.map(|file| files.real_path(&file)).collect(),
            emptied: gone
                .map(|file| files.real_path(path::parent(&file)))
                .collect(),
        }
    }

    pub fn touch<'a>(&self, paths: impl IntoIterator<Item = &'a String>) -> bool {
        paths.into_iter().any(|file| {
            self.changed
                .contains(&self.files.real_path(&path::clean(file)))
        })
    }

    /// Whether coreplan or CoreDNS reads any of them for this configuration.
    pub fn affect(&self, configuration: &Configuration) -> bool {
        let Configuration {
            origin,
            settings,
            alternatives,
            ..
        } = configuration;
        let named = settings
            .cluster
            .iter()
            .chain(settings.upstream.values())
            .chain(&settings.resolv_conf);
        if self.touch(
            origin
                .files
                .iter()
                .chain(&origin.settings_file)
                .chain(named),
        ) || self.touch(&configuration.sources())
        {
            return true;
        }
        let Seen { read, listed } = configuration.reads();
        self.touch(&read)
            || listed
                .iter()
                .any(|folder| self.emptied.contains(&self.files.real_path(folder)))
            || alternatives.iter().any(|other| self.affect(other))
    }
}

#[derive(Default)]
pub(crate) struct Seen {
    pub read: BTreeSet<String>,
    pub listed: BTreeSet<String>,
}

impl Configuration {
    /// The files that its mounted texts and its values stand in, such as one that Terraform's `file()` reads.
    pub(crate) fn sources(&self) -> BTreeSet<String> {
        let mut pending: Vec<Located> = Vec::new();
        for mount in &self.container.mounts {
            match &mount.content {
                Content::File(text) => pending.push(text.clone()),
                Content::Keys(keys) => pending.extend(keys.values().cloned()),
                Content::Local(_) | Content::Opaque(_) | Content::Missing => {}
            }
        }
        for values in self.values.iter() {
            values.walk("", &mut |_, node| {
                pending.push(node.source.clone());
                true
            });
        }
        let mut files = self.record.files.clone();
        while let Some(text) = pending.pop() {
            let runs = text.pieces().chunk_by(|a, b| a.parent == b.parent);
            pending.extend(runs.map(|run| run[0].parent.clone()));
            files.extend(
                (text.pieces().is_empty() && !text.is_preset()).then(|| text.name().to_string()),
            );
        }
        files
    }

    /// The user's files and folders that CoreDNS opens as it starts, or tries to.
    pub(crate) fn reads(&self) -> Seen {
        let watched = Arc::new(Watched {
            files: self.container.files.clone(),
            seen: Mutex::default(),
        });
        let mut copy = Self {
            container: self.container.afresh(),
            ..self.clone()
        };
        copy.container.files = watched.clone();
        copy.load();
        std::mem::take(&mut watched.seen())
    }
}

struct Watched {
    files: Arc<dyn Files>,
    seen: Mutex<Seen>,
}

impl Watched {
    fn seen(&self) -> std::sync::MutexGuard<'_, Seen> {
        self.seen
            .lock()
            .expect("nothing panics while it holds the lock")
    }
}

impl Files for Watched {
    fn read(&self, path: &str) -> Result<Option<FileEntry>, Error> {
        self.seen().read.insert(path.into());
        self.files.read(path)
    }

    fn list(&self, folder: &str) -> Vec<String> {
        self.seen().listed.insert(folder.into());
        self.files.list(folder)
    }

    fn search(&self, folder: &str) -> Vec<String> {
        self.files.search(folder)
    }
}

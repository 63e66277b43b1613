//! The files and variables that one CoreDNS process sees.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use coreplan_syntax::{Entry, Host, Lookup, Need, Supply, path};

use crate::files::{FileEntry, Files, not_whole};
use crate::text::Located;

#[derive(Clone, Debug)]
pub enum Content {
    File(Located),
    /// A folder, such as a ConfigMap's: files by their path in it.
    Keys(BTreeMap<String, Located>),
    /// A file or folder of the user's.
    Local(String),
    /// Something is there, but was not supplied.
    Opaque(Need),
    /// Nothing is there.
    Missing,
}

#[derive(Clone, Debug)]
pub struct Mount {
    /// Absolute and clean.
    pub path: String,
    pub content: Content,
    /// Whether what it lacks is missing. Otherwise the search goes on in the mounts below it.
    pub is_exact: bool,
}

impl Mount {
    pub fn exact(path: &str, content: Content) -> Self {
        Self {
            path: path::join("/", path),
            content,
            is_exact: true,
        }
    }

    pub fn partial(path: &str, content: Content) -> Self {
        Self {
            is_exact: false,
            ..Self::exact(path, content)
        }
    }
}

/// Fills a file's placeholders and marks those that stay unknown.
pub type Prepare = Arc<dyn Fn(Located) -> Located + Send + Sync>;

#[derive(Clone)]
pub struct Container {
    pub files: Arc<dyn Files>,
    /// The longest path wins, and then the later mount.
    pub mounts: Vec<Mount>,
    pub env: BTreeMap<String, Lookup<String>>,
    /// Whether a variable that is not in `env` is unset.
    pub env_is_exact: bool,
    /// Whether `env` is all that a pod's manifest sets, so that only those of Kubernetes and the image can be added.
    pub env_is_declared: bool,
    /// Whether a path outside every mount is missing.
    pub files_are_exact: bool,
    pub working_directory: String,
    pub prepare: Prepare,
    /// Files as they were first read, so that spans into them stay valid.
    opened: Arc<Mutex<BTreeMap<String, Located>>>,
    utf16_files: Arc<Mutex<BTreeSet<String>>>,
}

enum Found {
    File(Located),
    Folder,
}

impl Container {
    pub fn new(files: Arc<dyn Files>) -> Self {
        Self {
            files,
            mounts: Vec::new(),
            env: BTreeMap::new(),
            env_is_exact: false,
            env_is_declared: false,
            files_are_exact: false,
            working_directory: "/".into(),
            prepare: Arc::new(|text| text),
            opened: Arc::default(),
            utf16_files: Arc::default(),
        }
    }

    /// The file at an absolute `path`, as CoreDNS reads it.
    pub fn located(&self, path: &str) -> Option<Located> {
        match self.open(path) {
            Lookup::Known(Found::File(text)) => Some(text),
            _ => None,
        }
    }

    /// A copy in which these files have other text, which is taken as it is.
    pub fn with_files(&self, replaced: impl IntoIterator<Item = (String, Located)>) -> Self {
        let mut opened = self.opened().clone();
        let mut mounts = self.mounts.clone();
        for (path, text) in replaced {
            mounts.push(Mount::exact(&path, Content::File(text.clone())));
            opened.insert(path, text);
        }
        Self {
            mounts,
            opened: Arc::new(Mutex::new(opened)),
            ..self.clone()
        }
    }

    /// Whether nothing says what is at `path`, although no mount with unknown content covers it.
    pub fn is_silent_on(&self, path: &str) -> bool {
        let is_opaque = |(mount, _): &(&Mount, &str)| matches!(mount.content, Content::Opaque(_));
        matches!(self.open(path), Lookup::Unknown(_))
            && !self.mounts_over(path).iter().any(is_opaque)
    }

    /// A copy in which these files are known to be missing.
    pub fn without_files<'a>(&self, paths: impl IntoIterator<Item = &'a str>) -> Self {
        let mut copy = self.afresh();
        copy.mounts.extend(
            paths
                .into_iter()
                .map(|path| Mount::exact(path, Content::Missing)),
        );
        copy
    }

    /// A copy that has read nothing yet, for use after its mounts or `prepare` have changed.
    pub(crate) fn afresh(&self) -> Self {
        Self {
            opened: Arc::default(),
            ..self.clone()
        }
    }

    /// The user's files that have been opened and are saved as UTF-16, which CoreDNS would take for other text.
    pub(crate) fn utf16_files(&self) -> std::sync::MutexGuard<'_, BTreeSet<String>> {
        self.utf16_files
            .lock()
            .expect("nothing panics while it holds the lock")
    }

    fn opened(&self) -> std::sync::MutexGuard<'_, BTreeMap<String, Located>> {
        self.opened
            .lock()
            .expect("nothing panics while it holds the lock")
    }

    fn open(&self, path: &str) -> Lookup<Found> {
        if let Some(text) = self.opened().get(path) {
            return Lookup::Known(Found::File(text.clone()));
        }
        self.find(path).map(|found| match found {
            Found::File(text) => Found::File(
                self.opened()
                    .entry(path.into())
                    .or_insert_with(|| (self.prepare)(text))
                    .clone(),
            ),
            Found::Folder => Found::Folder,
        })
    }

    /// The mounts that hold `path`, up to the first that hides the rest, each with the path inside it.
    fn mounts_over<'a>(&'a self, path: &'a str) -> Vec<(&'a Mount, &'a str)> {
        let mut over: Vec<_> = self
            .mounts
            .iter()
            .rev()
            .filter_map(|mount| Some((mount, path::below(&mount.path, path)?)))
            .collect();
        over.sort_by_key(|(_, inside)| inside.len());
        over.truncate(
            over.iter()
                .position(|(mount, _)| mount.is_exact)
                .map_or(usize::MAX, |exact| exact + 1),
        );
        over
    }

    fn find(&self, path: &str) -> Lookup<Found> {
        let flag = || format!("--mount {path}=LOCAL");
        for (mount, inside) in self.mounts_over(path) {
            match self.find_in(&mount.content, inside, flag) {
                Lookup::Absent => {}
                found => return found,
            }
        }
        if self
            .mounts
            .iter()
            .any(|mount| path::child_of(path, &mount.path).is_some())
        {
            return Lookup::Known(Found::Folder);
        }
        self.lacking(path, || match path {
            "/etc/resolv.conf" => Need::new(path, "--resolv-conf FILE"),
            _ => Need::new(path, flag()),
        })
    }

    fn lacking<T>(&self, path: &str, need: impl FnOnce() -> Need) -> Lookup<T> {
        match self.mounts_over(path).last() {
            Some((
                Mount {
                    content: Content::Opaque(need),
                    ..
                },
                _,
            )) => Lookup::Unknown(need.clone()),
            Some((mount, _)) if mount.is_exact => Lookup::Absent,
            _ if self.files_are_exact => Lookup::Absent,
            _ => Lookup::Unknown(need()),
        }
    }

    fn find_in(&self, content: &Content, inside: &str, flag: impl Fn() -> String) -> Lookup<Found> {
        match content {
            Content::File(text) if inside.is_empty() => Lookup::Known(Found::File(text.clone())),
            Content::Keys(keys) if keys.contains_key(inside) => {
                Lookup::Known(Found::File(keys[inside].clone()))
            }
            Content::Keys(_) if inside.is_empty() || !self.list_in(content, inside).is_empty() => {
                Lookup::Known(Found::Folder)
            }
            Content::File(_) | Content::Keys(_) | Content::Missing => Lookup::Absent,
            Content::Opaque(need) => Lookup::Unknown(need.clone()),
            Content::Local(local) => {
                let local = path::join(local, inside);
                match self.files.read(&local) {
                    Ok(Some(FileEntry::File(text))) => {
                        Lookup::Known(Found::File(Located::file(&local, text)))
                    }
                    Ok(Some(FileEntry::Utf16(text))) => {
                        self.utf16_files().insert(local.clone());
                        Lookup::Known(Found::File(Located::file(&local, text)))
                    }
                    Ok(Some(FileEntry::Abridged(_))) => Lookup::Unknown(Need::new(
                        format!("a readable file ({})", not_whole(&local).message()),
                        flag(),
                    )),
                    Ok(Some(FileEntry::Folder)) => Lookup::Known(Found::Folder),
                    Ok(None) => Lookup::Absent,
                    Err(error) => Lookup::Unknown(Need::new(
                        format!("a readable file ({})", error.message()),
                        flag(),
                    )),
                }
            }
        }
    }

    fn list_in(&self, content: &Content, inside: &str) -> Vec<String> {
        match content {
            Content::Keys(keys) => keys
                .keys()
                .filter_map(|key| path::child_of(&path::clean(inside), key))
                .map(String::from)
                .collect(),
            Content::Local(local) => self.files.list(&path::join(local, inside)),
            Content::File(_) | Content::Opaque(_) | Content::Missing => Vec::new(),
        }
    }

    fn list(&self, folder: &str) -> Vec<String> {
        let over = self.mounts_over(folder);
        let inside = over
            .iter()
            .flat_map(|(mount, inside)| self.list_in(&mount.content, inside));
        inside
            .chain(
                self.mounts
                    .iter()
                    .filter_map(|mount| path::child_of(folder, &mount.path))
                    .map(String::from),
            )
            .collect()
    }
}

/// Whether the image, the kubelet or a cloud's identity webhook may set this variable.
fn may_be_injected(name: &str) -> bool {
    ["HOME", "HOSTNAME", "PATH", "SSL_CERT_FILE"].contains(&name)
        || ["_SERVICE_", "_PORT", "AWS_", "AZURE_"]
            .iter()
            .any(|part| name.contains(part))
}

impl Host for Container {
    fn read(&self, path: &str) -> Lookup<Entry> {
        let entry = self.open(path).map(|found| match found {
            Found::File(text) => Entry::File(text.text().clone()),
            Found::Folder => Entry::Directory,
        });
        entry.met_by(|| Supply::File { path: path.into() })
    }

    fn glob(&self, pattern: &str) -> Lookup<Vec<String>> {
        let found = path::glob(pattern, &|folder| self.list(folder));
        let folder = path::parent(pattern);
        if found.is_empty() {
            let lack = self.lacking(folder, || {
                Need::new(folder, format!("--mount {folder}=LOCAL"))
            });
            return lack.met_by(|| Supply::Files {
                pattern: pattern.into(),
            });
        }
        Lookup::Known(found)
    }

    fn env(&self, name: &str) -> Lookup<String> {
        let value = match self.env.get(name) {
            Some(value) => value.clone(),
            None if self.env_is_exact || self.env_is_declared && !may_be_injected(name) => {
                Lookup::Absent
            }
            None => Lookup::Unknown(Need::new(
                format!("the variable {name}"),
                format!("--env {name}=VALUE"),
            )),
        };
        value.met_by(|| Supply::Variable { name: name.into() })
    }

    fn working_directory(&self) -> &str {
        &self.working_directory
    }
}

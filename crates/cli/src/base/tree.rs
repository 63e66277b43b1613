//! The entries of a commit, with those of its submodules at the commits that it names.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, Stdio};
use std::sync::{Arc, Mutex};

use coreplan::{Error, path};

use crate::decode::LARGEST_FILE;
use crate::git;

const SUBMODULE_MODE: &str = "160000";

pub enum Entry {
    File { blob: Blob, is_executable: bool },
    Link(Blob),
    Folder(Vec<String>),
}

/// The content of a file or a link, which is read when it is asked for.
pub struct Blob {
    id: String,
    store: Arc<Store>,
}

/// A running `git cat-file --batch`, for one repository.
struct Store(Mutex<Child>);

pub struct Tree {
    /// By path from the top, which is itself "".
    pub entries: BTreeMap<String, Entry>,
    /// The submodules that have moved since, and of which one version or both cannot be read.
    pub unavailable: Vec<String>,
}

impl Tree {
    pub fn read(top: &Path, commit: &str) -> Result<Self, Error> {
        let mut tree = Self {
            entries: [(String::new(), Entry::Folder(Vec::new()))].into(),
            unavailable: Vec::new(),
        };
        tree.add(top, "", commit)?;
        Ok(tree)
    }

    /// Adds a commit of the repository at `prefix`, which is empty or ends with a slash.
    fn add(&mut self, top: &Path, prefix: &str, commit: &str) -> Result<(), Error> {
        let repository = top.join(prefix);
        let store = Arc::new(Store::open(&repository)?);
        let mut submodules = BTreeMap::new();
        for record in git::records(
            &repository,
            &["ls-tree", "-r", "-t", "-z", "--full-tree", commit],
        )? {
            let Some(([mode, kind, id], name)) = fields(&record) else {
                continue;
            };
            // Git itself refuses to check out such a path.
            if name
                .split('/')
                .any(|part| part == ".." || part.eq_ignore_ascii_case(".git"))
            {
                continue;
            }
            let blob = Blob {
                id: id.into(),
                store: store.clone(),
            };
            let entry = match (mode, kind) {
                ("120000", _) => Entry::Link(blob),
                (_, "blob") => Entry::File {
                    blob,
                    is_executable: mode == "100755",
                },
                _ => Entry::Folder(Vec::new()),
            };
            if mode == SUBMODULE_MODE {
                submodules.insert(name.to_string(), id.to_string());
            }
            self.insert(format!("{prefix}{name}"), entry);
        }
        self.add_submodules(top, prefix, &submodules)
    }

    fn insert(&mut self, file: String, entry: Entry) {
        let parent = file.rsplit_once('/').map_or("", |(parent, _)| parent);
        if let Some(Entry::Folder(names)) = self.entries.get_mut(parent) {
            names.push(path::file_name(&file).into());
            self.entries.insert(file, entry);
        }
    }

    /// `before` has the commit of each submodule, by its path in the repository at `prefix`.
    fn add_submodules(
        &mut self,
        top: &Path,
        prefix: &str,
        before: &BTreeMap<String, String>,
    ) -> Result<(), Error> {
        let repository = top.join(prefix);
        let now = submodules_in_index(&repository)?;
        for name in before.keys().chain(now.keys()).collect::<BTreeSet<_>>() {
            let folder = repository.join(name);
            let mut is_readable = !folder.is_symlink() && folder.join(".git").exists();
            if let Some(commit) = before.get(name) {
                is_readable = is_readable && has_commit(&folder, commit);
                if is_readable {
                    self.add(top, &format!("{prefix}{name}/"), commit)?;
                }
            }
            if !is_readable && before.get(name) != now.get(name) {
                self.unavailable.push(format!("{prefix}{name}"));
            }
        }
        Ok(())
    }
}

/// The three fields and the path of a record of `git ls-tree` or `git ls-files --stage`.
fn fields(record: &str) -> Option<([&str; 3], &str)> {
    let (fields, name) = record.split_once('\t')?;
    Some((fields.split(' ').collect::<Vec<_>>().try_into().ok()?, name))
}

fn submodules_in_index(repository: &Path) -> Result<BTreeMap<String, String>, Error> {
    let mut submodules = BTreeMap::new();
    for record in git::records(repository, &["ls-files", "--stage", "-z"])? {
        if let Some(([SUBMODULE_MODE, id, _], name)) = fields(&record) {
            submodules.insert(name.into(), id.into());
        }
    }
    Ok(submodules)
}

fn has_commit(repository: &Path, commit: &str) -> bool {
    matches!(
        git::output(repository, &["cat-file", "-e", commit]),
        Ok(Some(_))
    )
}

impl Blob {
    /// Its bytes, up to one more than a file may have. `file` is its name in the error.
    pub fn read(&self, file: &str) -> Result<Vec<u8>, Error> {
        let mut bytes = Vec::new();
        self.copy(file, LARGEST_FILE + 1, &mut bytes)?;
        Ok(bytes)
    }

    /// Writes its first `limit` bytes to `out`.
    pub fn copy(&self, file: &str, limit: u64, out: &mut impl Write) -> Result<(), Error> {
        self.store.copy(&self.id, limit, out).ok_or_else(|| {
            Error::new(format!("git lacks the earlier content of {file}"))
                .with_help("clone the repository without --filter")
        })
    }
}

impl Store {
    fn open(repository: &Path) -> Result<Self, Error> {
        let mut reader = git::command(repository);
        reader
            .args(["cat-file", "--batch"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        Ok(Self(Mutex::new(reader.spawn().map_err(git::cannot_run)?)))
    }

    fn copy(&self, id: &str, limit: u64, out: &mut impl Write) -> Option<()> {
        let mut child = self
            .0
            .lock()
            .expect("nothing panics while it holds the lock");
        child
            .stdin
            .as_mut()?
            .write_all(format!("{id}\n").as_bytes())
            .ok()?;
        let mut reader = BufReader::new(child.stdout.as_mut()?);
        let mut header = String::new();
        reader.read_line(&mut header).ok()?;
        let size: u64 = header.trim_end().rsplit(' ').next()?.parse().ok()?;
        let kept = io::copy(&mut reader.by_ref().take(size.min(limit)), out).ok()?;
        // The rest, and the line break that follows it, must be read before the next object.
        let skipped = io::copy(&mut reader.take(size - kept + 1), &mut io::sink()).ok()?;
        (skipped > 0).then_some(())
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        let _ = self.0.get_mut().map(Child::wait);
    }
}

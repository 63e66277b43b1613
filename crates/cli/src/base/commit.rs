//! The user's files as a commit has them, read without a checkout.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use coreplan::{Error, FileEntry, Files, Settings, path};

use super::export::Export;
use super::history;
use super::tree::{Entry, Tree};
use crate::disk::Disk;
use crate::inputs::portable;
use crate::{decode, search};

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// The tree of a commit. What it cannot hold is read from the disk: all that lies outside the repository, and the
/// files that flags name, such as a dump of the cluster, if they are not in it.
pub struct Commit {
    top: PathBuf,
    id: String,
    tree: Tree,
    disk: Arc<Disk>,
    supplied: Vec<String>,
}

enum Place<'a> {
    Tree(String, &'a Entry),
    Missing,
    Disk,
}

/// The deepest folder on the way to `path` that exists, by its real path.
fn nearest(path: &str) -> PathBuf {
    let absolute = std::path::absolute(path).unwrap_or_default();
    let mut folders = absolute.ancestors().filter(|folder| folder.is_dir());
    folders
        .find_map(|folder| folder.canonicalize().ok())
        .unwrap_or_default()
}

impl Commit {
    /// The last commit that `reference` shares with HEAD, in the repository that holds `paths`.
    pub fn merge_base(
        reference: &str,
        paths: &[String],
        disk: Arc<Disk>,
        settings: &Settings,
    ) -> Result<Self, Error> {
        let top_of = |path: &str| {
            let top = search::repository(&nearest(path))
                .map(Path::to_path_buf)
                .filter(|_| path != "-");
            let error = || Error::new(format!("{path} is not in a git repository"));
            top.ok_or_else(|| {
                error().with_help("--base compares a checkout's files with their history")
            })
        };
        let top = top_of(paths.first().map_or(".", String::as_str))?;
        for path in paths {
            if top_of(path)? != top {
                let error = Error::new(format!(
                    "{path} and {} are in different git repositories",
                    paths[0]
                ));
                return Err(error.with_help("name the files of one at a time"));
            }
        }
        let id = history::merge_base(&top, reference)?;
        let tree = Tree::read(&top, &id)?;
        // A mounted folder may hold the Corefile itself, so a file that is new in it is not taken from the disk.
        let is_file = |path: &&String| !Path::new(path).is_dir();
        let locals = settings
            .mount
            .values()
            .filter(is_file)
            .chain(settings.upstream.values());
        let supplied = locals
            .chain(&settings.resolv_conf)
            .chain(&settings.cluster)
            .cloned()
            .collect();
        Ok(Self {
            top,
            id,
            tree,
            disk,
            supplied,
        })
    }

    /// The values of the `DNS-Expect` trailers between it and HEAD.
    pub fn declared(&self) -> Result<Vec<String>, Error> {
        history::declared(&self.top, &self.id)
    }

    /// The top of the checkout.
    pub fn top(&self) -> &Path {
        &self.top
    }

    /// The submodules in or around `paths` that have moved and cannot be compared, by paths from the working folder.
    pub fn unavailable(&self, paths: &[String]) -> Vec<String> {
        let up = (&*self.disk as &dyn Files)
            .ancestors(".")
            .last()
            .unwrap_or_default();
        let top = portable(&self.top.to_string_lossy());
        let shown_top = if self.real_path(&up) == top {
            &up
        } else {
            &top
        };
        let is_asked = |submodule: &&String| {
            let real = path::join(&top, submodule);
            let mut asked = paths.iter().map(|path| self.real_path(&portable(path)));
            asked.any(|asked| {
                path::below(&asked, &real).is_some() || path::below(&real, &asked).is_some()
            })
        };
        self.tree
            .unavailable
            .iter()
            .filter(is_asked)
            .map(|submodule| path::join(shown_top, submodule))
            .collect()
    }

    /// Writes its files into `export`.
    pub fn export(&self, export: &mut Export) -> Result<(), Error> {
        for (file, entry) in &self.tree.entries {
            match entry {
                Entry::File {
                    blob,
                    is_executable,
                } => blob.copy(file, u64::MAX, &mut export.create(file, *is_executable)?)?,
                Entry::Link(blob) => export.link(
                    file,
                    String::from_utf8_lossy(&blob.read(file)?).as_ref().into(),
                ),
                Entry::Folder(_) => {}
            }
        }
        Ok(())
    }

    /// Follows links as the commit has them.
    fn place(&self, path: &str) -> Result<Place<'_>, Error> {
        let absolute = std::path::absolute(path).unwrap_or_default();
        let is_top = |folder: &&Path| {
            *folder == self.top || folder.canonicalize().is_ok_and(|real| real == self.top)
        };
        let inside = absolute
            .ancestors()
            .find(is_top)
            .and_then(|top| absolute.strip_prefix(top).ok());
        let Some(inside) = inside.and_then(Path::to_str).filter(|_| path != "-") else {
            return Ok(Place::Disk);
        };
        let mut ahead: Vec<String> = portable(inside).rsplit('/').map(String::from).collect();
        let mut behind = Vec::new();
        let mut links = 0;
        while let Some(part) = ahead.pop() {
            match part.as_str() {
                "" | "." => continue,
                ".." if behind.pop().is_some() => continue,
                ".." => return Ok(Place::Disk),
                _ => behind.push(part),
            }
            match self.tree.entries.get(&behind.join("/")) {
                Some(Entry::Link(_)) if links == MAX_LINKS => {
                    return Err(Error::new(format!(
                        "cannot read {path}: its links go round in a loop"
                    )));
                }
                Some(Entry::Link(blob)) => {
                    let target = blob.read(path)?;
                    let target = String::from_utf8_lossy(&target);
                    if target.starts_with('/') {
                        return Ok(Place::Disk);
                    }
                    links += 1;
                    behind.pop();
                    ahead.extend(target.rsplit('/').map(String::from));
                }

                Some(_) => {}
                None if self
                    .supplied
                    .iter()
                    .any(|supplied| is_within(path, supplied)) =>
                {
                    return Ok(Place::Disk);
                }
                None => return Ok(Place::Missing),
            }
        }
        let key = behind.join("/");
        Ok(self
            .tree
            .entries
            .get(&key)
            .map_or(Place::Missing, |entry| Place::Tree(key, entry)))
    }
}

fn is_within(path: &str, folder: &str) -> bool {
    let absolute = |path| std::path::absolute(path).unwrap_or_default();
    absolute(path).starts_with(absolute(folder))
}

impl Files for Commit {
    fn read(&self, path: &str) -> Result<Option<FileEntry>, Error> {
        Ok(match self.place(path)? {
            Place::Tree(_, Entry::File { blob, .. }) => {
                let bytes = blob.read(path)?;
                // Git's output was cut off at the limit, and a dump must not be taken to end there.
                if bytes.len() as u64 > decode::LARGEST_FILE {
                    return Err(decode::too_large(path));
                }
                Some(decode::read(path, Ok(&bytes[..]), decode::LARGEST_SMALL_DUMP)?.entry)
            }
            Place::Tree(..) => Some(FileEntry::Folder),
            Place::Missing => None,
            Place::Disk => self.disk.read(path)?,
        })
    }

    fn list(&self, folder: &str) -> Vec<String> {
        match self.place(folder) {
            Ok(Place::Tree(_, Entry::Folder(names))) => names.clone(),
            Ok(Place::Disk) => self.disk.list(folder),
            _ => Vec::new(),
        }
    }

    fn search(&self, folder: &str) -> Vec<String> {
        let prefix = match self.place(folder) {
            Ok(Place::Tree(key, _)) if key.is_empty() => key,
            Ok(Place::Tree(key, _)) => key + "/",
            Ok(Place::Disk) => return self.disk.search(folder),
            Ok(Place::Missing) | Err(_) => return Vec::new(),
        };
        let mut found = Vec::new();
        for (file, entry) in self.tree.entries.range(prefix.clone()..) {
            let Some(below) = file.strip_prefix(&prefix) else {
                break;
            };
            if !matches!(entry, Entry::Folder(_)) {
                found.push(path::join(folder, below));
            }
        }
        found
    }

    fn real_path(&self, path: &str) -> String {
        self.disk.real_path(path)
    }

    fn for_each(&self, count: usize, job: &(dyn Fn(usize) + Sync)) {
        self.disk.for_each(count, job);
    }
}

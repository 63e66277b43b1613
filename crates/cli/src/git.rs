//! The user's files as a commit has them, read without a checkout.

use std::collections::{BTreeMap, HashSet};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};

use coreplan::{Error, FileEntry, Files, Project, Settings};

use crate::decode;
use crate::disk::{self, Disk};
use crate::inputs::portable;

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

enum Entry {
    File(String),
    Link(String),
    Folder(Vec<String>),
    Submodule,
}

/// The tree of a commit. What it cannot hold is read from the disk: all that lies outside the repository or in a
/// submodule, and the files that flags name, such as a dump of the cluster, if they are not in it.
pub struct Commit {
    top: PathBuf,
    /// By path from the top, which is itself "".
    entries: BTreeMap<String, Entry>,
    /// `git cat-file --batch`.
    objects: Mutex<Child>,
    disk: Arc<Disk>,
    supplied: Vec<String>,
}

enum Place<'a> {
    Tree(String, &'a Entry),
    Missing,
    Disk,
}

/// Those of `paths` that `files` has, as a project; `None` if it has none of them. Nothing is selected by name,
/// since a configuration may be on one side of a change only.
pub fn open_present(
    files: Arc<dyn Files>,
    paths: &[String],
    settings: &Settings,
) -> Result<Option<Project>, Error> {
    let mut present = Vec::new();
    for path in paths.iter().map(|path| portable(path)) {
        present.extend(files.read(&path)?.map(|_| path));
    }
    let mut settings = settings.clone();
    settings.select.clear();
    (!present.is_empty())
        .then(|| Project::open(files, &present, &settings))
        .transpose()
}

fn git(top: &Path) -> Command {
    let mut command = Command::new("git");
    // A partial clone would otherwise fetch what it lacks.
    command
        .arg("-C")
        .arg(top)
        .env("GIT_NO_LAZY_FETCH", "1")
        .stdin(Stdio::null());
    command
}

fn cannot_run(error: io::Error) -> Error {
    Error::new(format!("cannot run git: {error}")).with_help("--base needs git on the PATH")
}

/// What it prints, or `None` if it fails without a word, which is how git says no.
fn output(top: &Path, words: &[&str]) -> Result<Option<String>, Error> {
    let done = git(top).args(words).output().map_err(cannot_run)?;
    match String::from_utf8_lossy(&done.stderr).lines().next() {
        _ if done.status.success() => Ok(Some(
            String::from_utf8_lossy(&done.stdout).trim_end().into(),
        )),
        Some(complaint) => Err(Error::new(format!("git {} failed: {complaint}", words[0]))),
        None => Ok(None),
    }
}

fn merge_base(top: &Path, reference: &str) -> Result<String, Error> {
    let is_shallow = output(top, &["rev-parse", "--is-shallow-repository"])?
        .is_some_and(|answer| answer == "true");
    let failure = |message: String, help: &str| {
        match is_shallow {
        true => Error::new(format!("{message} in this shallow clone"))
            .with_help("fetch the history with `git fetch --unshallow`, or set `fetch-depth: 0` on actions/checkout"),
        false => Error::new(message).with_help(help),
    }
    };
    let commit = format!("{reference}^{{commit}}");
    let commit = output(
        top,
        &[
            "rev-parse",
            "--verify",
            "--quiet",
            "--end-of-options",
            &commit,
        ],
    )?;
    let help = "name a branch, a tag or a commit, and fetch it first if it is on a remote";
    let commit =
        commit.ok_or_else(|| failure(format!("git knows no commit `{reference}`"), help))?;
    let base = output(top, &["merge-base", "--end-of-options", &commit, "HEAD"])?;
    base.ok_or_else(|| {
        failure(
            format!("`{reference}` and HEAD share no commit"),
            "name the branch that this one left",
        )
    })
}

fn entries(top: &Path, commit: &str) -> Result<BTreeMap<String, Entry>, Error> {
    let mut entries = BTreeMap::from([(String::new(), Entry::Folder(Vec::new()))]);
    let listing =
        output(top, &["ls-tree", "-r", "-t", "-z", "--full-tree", commit])?.unwrap_or_default();
    for (fields, path) in listing.split('\0').filter_map(|line| line.split_once('\t')) {
        let entry = match fields.split(' ').collect::<Vec<_>>()[..] {
            ["120000", _, id] => Entry::Link(id.into()),
            [_, "blob", id] => Entry::File(id.into()),
            [_, "tree", _] => Entry::Folder(Vec::new()),
            _ => Entry::Submodule,
        };
        let (parent, name) = path.rsplit_once('/').unwrap_or(("", path));
        if let Some(Entry::Folder(names)) = entries.get_mut(parent) {
            names.push(name.into());
        }
        entries.insert(path.into(), entry);
    }
    Ok(entries)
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
            let top = disk::repository(&nearest(path))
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
        let entries = entries(&top, &merge_base(&top, reference)?)?;
        let mut reader = git(&top);
        reader
            .args(["cat-file", "--batch"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let objects = Mutex::new(reader.spawn().map_err(cannot_run)?);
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
            entries,
            objects,
            disk,
            supplied,
        })
    }

    fn blob(&self, id: &str, path: &str) -> Result<Vec<u8>, Error> {
        let mut child = self
            .objects
            .lock()
            .expect("nothing panics while it holds the lock");
        let mut read = || -> Option<Vec<u8>> {
            child
                .stdin
                .as_mut()?
                .write_all(format!("{id}\n").as_bytes())
                .ok()?;
            let mut reader = BufReader::new(child.stdout.as_mut()?);
            let mut header = String::new();
            reader.read_line(&mut header).ok()?;
            let size: u64 = header.trim_end().rsplit(' ').next()?.parse().ok()?;
            let mut bytes = Vec::new();
            let kept = size.min(decode::LARGEST_FILE + 1);
            reader.by_ref().take(kept).read_to_end(&mut bytes).ok()?;
            // All of it must be read, with the line break that follows, before the next object.
            (io::copy(&mut reader.take(size - kept + 1), &mut io::sink()).ok()? > 0)
                .then_some(bytes)
        };
        let missing = || Error::new(format!("git lacks the earlier content of {path}"));
        let bytes =
            read().ok_or_else(|| missing().with_help("clone the repository without --filter"))?;
        decode::bytes(path, Ok(&bytes[..]))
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
            match self.entries.get(&behind.join("/")) {
                Some(Entry::Link(_)) if links == MAX_LINKS => {
                    return Err(Error::new(format!(
                        "cannot read {path}: its links go round in a loop"
                    )));
                }
                Some(Entry::Link(id)) => {
                    let target = self.blob(id, path)?;
                    let target = String::from_utf8_lossy(&target);
                    if target.starts_with('/') {
                        return Ok(Place::Disk);
                    }
                    (links, _) = (links + 1, behind.pop());
                    ahead.extend(target.rsplit('/').map(String::from));
                }
                Some(Entry::Submodule) => return Ok(Place::Disk),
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
            .entries
            .get(&key)
            .map_or(Place::Missing, |entry| Place::Tree(key, entry)))
    }
}

fn is_within(path: &str, folder: &str) -> bool {
    let absolute = |path| std::path::absolute(path).unwrap_or_default();
    absolute(path).starts_with(absolute(folder))
}

impl Drop for Commit {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        let _ = self.objects.get_mut().map(Child::wait);
    }
}

impl Files for Commit {
    fn read(&self, path: &str) -> Result<Option<FileEntry>, Error> {
        Ok(match self.place(path)? {
            Place::Tree(_, Entry::File(id)) => Some(decode::entry(&self.blob(id, path)?)),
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

    /// Leaves out what a search of the disk would, so that ignored files do not seem to have been removed.
    fn search(&self, folder: &str) -> Vec<String> {
        let on_disk = self.disk.search(folder);
        let key = match self.place(folder) {
            Ok(Place::Tree(key, _)) => {
                if key.is_empty() {
                    key
                } else {
                    key + "/"
                }
            }
            Ok(Place::Disk) => return on_disk,
            _ => return Vec::new(),
        };
        let searched: HashSet<&String> = on_disk.iter().collect();
        let mut found = Vec::new();
        for (path, entry) in self
            .entries
            .range(key.clone()..)
            .take_while(|(path, _)| path.starts_with(&key))
        {
            let below = &path[key.len()..];
            let path = if folder == "." {
                below.into()
            } else {
                format!("{}/{below}", folder.trim_end_matches('/'))
            };
            let is_gone = || {
                !Path::new(&path).exists() && !below.split('/').any(|part| part.starts_with('.'))
            };
            match entry {
                Entry::File(_) | Entry::Link(_) if searched.contains(&path) || is_gone() => {
                    found.push(path)
                }
                Entry::Submodule => found.extend(
                    on_disk
                        .iter()
                        .filter(|file| Path::new(file).starts_with(&path))
                        .cloned(),
                ),
                _ => {}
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

//! Where new texts wait until they take their files' places.
//!
//! A temporary file beside its target would be matched by `import conf.d/*`, hidden or not, and an interrupted write
//! would leave it there. So it waits in a private folder elsewhere on the same file system: in the system's temporary
//! folder, or else above the target's folder. Only a folder that is a file system of its own has to hold it.

use std::collections::HashSet;
use std::collections::hash_map::{Entry, HashMap};
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::attributes;

/// The staged files are removed when it is dropped. It holds none of them open.
#[derive(Default)]
pub struct Staging {
    /// A private folder in each place that has been used.
    folders: HashMap<PathBuf, TempDir>,
    /// Pairs of a place and a target's folder, between which a rename has failed.
    apart: HashSet<(PathBuf, PathBuf)>,
    count: usize,
}

impl Staging {
    /// Writes `content` to a file that can be renamed to `target`, and returns its path.
    pub fn stage(&mut self, target: &Path, content: &[u8]) -> io::Result<PathBuf> {
        let home = target.parent().unwrap_or(target);
        let places = [
            Some(std::env::temp_dir()),
            home.parent().map(PathBuf::from),
            Some(home.into()),
        ];
        let mut result = Err(io::ErrorKind::CrossesDevices.into());
        for place in places.into_iter().flatten() {
            if self.apart.contains(&(place.clone(), home.into()))
                || !attributes::can_stage_in(&place, home)?
            {
                continue;
            }
            result = self.write_in(place, content);
            if result.is_ok() {
                break;
            }
        }
        result
    }

    /// Stages `content` in the next place, after `staged` has proved to be on another mount of the same device.
    pub fn stage_again(
        &mut self,
        staged: &Path,
        target: &Path,
        content: &[u8],
    ) -> io::Result<PathBuf> {
        let used = self
            .folders
            .iter()
            .find(|(_, folder)| staged.starts_with(folder.path()));
        let place = used
            .map(|(place, _)| place.clone())
            .ok_or(io::ErrorKind::CrossesDevices)?;
        self.apart
            .insert((place, target.parent().unwrap_or(target).into()));
        self.stage(target, content)
    }

    fn write_in(&mut self, place: PathBuf, content: &[u8]) -> io::Result<PathBuf> {
        let folder = match self.folders.entry(place) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let folder = attributes::private_folder(entry.key())?;
                entry.insert(folder)
            }
        };
        self.count += 1;
        let path = folder.path().join(self.count.to_string());
        let mut file = File::create_new(&path)?;
        file.write_all(content)?;
        file.sync_all()?;
        Ok(path)
    }
}

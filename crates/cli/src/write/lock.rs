//! Keeps two runs of coreplan from both finding a file unchanged and both replacing it.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::time::Duration;

const PAUSE: Duration = Duration::from_millis(10);
/// Another run holds a lock only for one comparison and one rename. A holder that outlasts this many pauses is more
/// likely a script that runs coreplan under `flock`, and waiting for that would never end.
const MAX_PAUSES: usize = 500;

#[derive(Default)]
pub struct Locks {
    pauses: usize,
}

impl Locks {
    /// Locks the folder, which unlike the file stays the same through a rename. The lock ends when it is dropped.
    ///
    /// There is none where folders cannot be locked, and then the comparison before the rename is the only guard.
    pub fn lock_folder_of(&mut self, file: &Path) -> Option<File> {
        let folder = File::open(file.parent()?).ok()?;
        loop {
            match folder.try_lock() {
                Ok(()) => return Some(folder),
                Err(TryLockError::WouldBlock) if self.pauses < MAX_PAUSES => {
                    self.pauses += 1;
                    std::thread::sleep(PAUSE);
                }
                Err(_) => return None,
            }
        }
    }
}

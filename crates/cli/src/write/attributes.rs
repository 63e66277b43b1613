//! What a file has besides its content: an owner, a mode, access rules and other names.

pub use system::*;

#[cfg(unix)]
mod system {
    use std::fs::{self, Metadata, Permissions};
    use std::io;
    use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
    use std::path::Path;

    use tempfile::TempDir;

    pub fn has_other_names(metadata: &Metadata) -> bool {
        metadata.nlink() > 1
    }

    pub fn can_stage_in(place: &Path, home: &Path) -> io::Result<bool> {
        let device = home.metadata()?.dev();
        Ok(place
            .metadata()
            .is_ok_and(|metadata| metadata.dev() == device))
    }

    /// A new folder in `place` that only this user can enter, since the target's own folder may be as private.
    pub fn private_folder(place: &Path) -> io::Result<TempDir> {
        tempfile::Builder::new()
            .prefix(".coreplan-")
            .permissions(Permissions::from_mode(0o700))
            .tempdir_in(place)
    }

    pub fn copy_owner(from: &Path, to: &Path) -> io::Result<()> {
        let wanted = from.metadata()?;
        let present = to.metadata()?;
        if (wanted.uid(), wanted.gid()) == (present.uid(), present.gid()) {
            return Ok(());
        }
        chown(to, Some(wanted.uid()), Some(wanted.gid()))
    }

    /// Copies the mode, and the extended attributes, which hold access control lists and SELinux labels.
    pub fn copy_access(from: &Path, to: &Path) -> io::Result<()> {
        // A file system without extended attributes has none to lose.
        for name in xattr::list(from).into_iter().flatten() {
            if let Some(value) = xattr::get(from, &name)?
                && xattr::get(to, &name)?.as_ref() != Some(&value)
            {
                xattr::set(to, &name, &value)?;
            }
        }
        fs::set_permissions(to, from.metadata()?.permissions())
    }
}

#[cfg(not(unix))]
mod system {
    use std::fs::{self, Metadata};
    use std::io;
    use std::path::Path;

    use tempfile::TempDir;

    /// The standard library cannot count a file's names here.
    pub fn has_other_names(_: &Metadata) -> bool {
        false
    }

    /// A file keeps the access rules of the folder that it was made in, so only the target's own will do.
    pub fn can_stage_in(place: &Path, home: &Path) -> io::Result<bool> {
        Ok(place == home)
    }

    pub fn private_folder(place: &Path) -> io::Result<TempDir> {
        tempfile::Builder::new()
            .prefix(".coreplan-")
            .tempdir_in(place)
    }

    pub fn copy_owner(_: &Path, _: &Path) -> io::Result<()> {
        Ok(())
    }

    pub fn copy_access(from: &Path, to: &Path) -> io::Result<()> {
        fs::set_permissions(to, from.metadata()?.permissions())
    }
}

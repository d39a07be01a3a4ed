//! An output file that takes the place of the old one only when it is complete.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempPath;

/// Dropping it leaves the old file, or the lack of one, as it was.
pub(super) struct Replacement {
    pub(super) file: File,
    /// Where it is and where it belongs, unless it is a pipe or a device, which is written directly.
    rename: Option<(TempPath, PathBuf)>,
}

impl Replacement {
    /// Keeps the old file's permissions, and any symbolic link to it.
    pub(super) fn start(path: &Path) -> io::Result<Self> {
        let (target, permissions) = match File::options().write(true).open(path) {
            Ok(file) if !file.metadata()?.is_file() => return Ok(Self { file, rename: None }),
            Ok(old) => (fs::canonicalize(path)?, Some(old.metadata()?.permissions())),
            Err(error) if error.kind() == io::ErrorKind::NotFound => (path.into(), None),
            Err(error) => return Err(error),
        };
        let directory = target.parent().unwrap_or(Path::new("."));
        let temporary = tempfile::Builder::new()
            .prefix(".export-")
            .make_in(directory, |at| File::create_new(at))?;
        let (file, at) = temporary.into_parts();
        permissions.map_or(Ok(()), |permissions| file.set_permissions(permissions))?;
        Ok(Self { file, rename: Some((at, target)) })
    }

    pub(super) fn commit(self) -> io::Result<()> {
        let Some((temporary, target)) = self.rename else { return Ok(()) };
        self.file.sync_all()?;
        Ok(temporary.persist(target)?)
    }
}

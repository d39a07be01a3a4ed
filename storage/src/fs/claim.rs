//! The right to use a named directory: it is ours, in a format that we read, and nobody else is in it.
//!
//! One file, `minicluster.format`, settles all three. It is the first thing that a new directory gets,
//! and nothing is written before it has been locked and read, so a refusal changes nothing.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::Path;

use super::catalog::sync_directory;
use crate::{Error, ErrorKind, Result};

const FORMAT_FILE: &str = "minicluster.format";
const HEADING: &str = "minicluster directory, format ";
const VERSION: u32 = 2;
/// What systems put into directories that their users think of as empty.
const LITTER: [&str; 2] = ["lost+found", ".DS_Store"];

/// Lasts until it is dropped or the process ends.
pub(super) struct Claim(File);

impl Claim {
    /// Creates the directory if there is none.
    pub(super) fn take(directory: &Path) -> Result<Self> {
        let name = directory.to_string_lossy();
        let failed = |error| Error::io(&name, error);
        let refuse = |kind, cause: &str| Err(Error::new(kind, &name, cause));
        if name.is_empty() || directory.exists() && !directory.is_dir() {
            return refuse(ErrorKind::InvalidInput, &format!("{name:?} is not a directory"));
        }
        fs::create_dir_all(directory).map_err(failed)?;

        // Listed first: whoever has put a file here had written the format file by then.
        let content = first_content(directory).map_err(failed)?;
        let foreign = |content| {
            let cause = format!(
                "holds {content:?} and is not a minicluster directory; name a new or empty one"
            );
            refuse(ErrorKind::InvalidInput, &cause)
        };
        let path = directory.join(FORMAT_FILE);
        if let Some(content) = content.as_ref().filter(|_| !path.exists()) {
            return foreign(content);
        }
        let file = File::options().read(true).append(true).create(true).open(path);
        let file = file.map_err(failed)?;
        match fs2::FileExt::try_lock_exclusive(&file) {
            Err(error) if error.raw_os_error() == fs2::lock_contended_error().raw_os_error() => {
                let cause = "is in use by another cluster; stop that, or name another directory";
                return refuse(ErrorKind::LeaseHeld, cause);
            }
            locked => locked.map_err(failed)?,
        }
        let mut claim = Self(file);

        let mut text = Vec::new();
        (&claim.0).take(4096).read_to_end(&mut text).map_err(failed)?;
        match version(&text) {
            Some(version) => Error::check_version(&name, version, VERSION)?,
            None if text.is_empty() && content.is_none() => {
                claim.initialize(directory).map_err(failed)?;
            }
            None => return Err(Error::corrupt(&name, format!("{FORMAT_FILE} names no format"))),
        }
        Ok(claim)
    }

    fn initialize(&mut self, directory: &Path) -> std::io::Result<()> {
        self.0.write_all(format!("{HEADING}{VERSION}\n").as_bytes())?;
        self.0.sync_all()?;
        sync_directory(directory)
    }
}

/// Keeps earlier releases out of a claimed directory, since they would misread what this one writes. The
/// files and records of their formats stay as they are, and are still read.
pub(super) fn upgrade(directory: &Path) -> std::io::Result<()> {
    let path = directory.join(FORMAT_FILE);
    if version(&fs::read(&path)?) == Some(VERSION) {
        return Ok(());
    }
    // The lock is on this very file, so it is changed in place. Only its digit differs.
    let mut file = File::options().write(true).open(path)?;
    file.write_all(format!("{HEADING}{VERSION}\n").as_bytes())?;
    file.sync_all()
}

impl Drop for Claim {
    /// Closing is not enough: a child process that is being spawned shares the lock for a moment.
    fn drop(&mut self) {
        _ = fs2::FileExt::unlock(&self.0);
    }
}

/// The first name in `directory`, other than the format file's and litter.
fn first_content(directory: &Path) -> std::io::Result<Option<String>> {
    let names = fs::read_dir(directory)?.map(|entry| Ok(entry?.file_name().display().to_string()));
    let names = names.collect::<std::io::Result<Vec<_>>>()?.into_iter();
    Ok(names.filter(|name| name != FORMAT_FILE && !LITTER.contains(&&**name)).min())
}

fn version(text: &[u8]) -> Option<u32> {
    String::from_utf8_lossy(text).lines().next()?.strip_prefix(HEADING)?.parse().ok()
}

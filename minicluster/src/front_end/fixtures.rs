//! The directories in `tests/fixtures`, which every later release has to open.

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

pub(super) fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures").join(name)
}

/// A cluster writes to the directory that it opens.
pub(super) fn copy_of(name: &str) -> TempDir {
    let directory = tempfile::tempdir().unwrap();
    copy(&path(name), directory.path());
    directory
}

fn copy(from: &Path, to: &Path) {
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let to = to.join(entry.file_name());
        if entry.path().is_dir() {
            fs::create_dir(&to).unwrap();
            copy(&entry.path(), &to);
        } else {
            fs::copy(entry.path(), to).unwrap();
        }
    }
}

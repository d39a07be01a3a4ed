//! ZooKeeper's rules for node paths.

use crate::{Error, ErrorKind, Result};

/// Fails unless ZooKeeper would accept `path`.
pub fn validate(path: &str) -> Result<()> {
    match flaw(path) {
        None => Ok(()),
        Some(flaw) => Err(Error::new(ErrorKind::BadArguments, format!("path {path:?} {flaw}"))),
    }
}

fn flaw(path: &str) -> Option<&'static str> {
    let Some(names) = path.strip_prefix('/') else {
        return Some("does not start with '/'");
    };
    if names.is_empty() {
        None
    } else if names.split('/').any(str::is_empty) {
        Some("has an empty name")
    } else if names.split('/').any(|name| name == "." || name == "..") {
        Some("is relative")
    } else if names.chars().any(is_forbidden) {
        Some("has a forbidden character")
    } else {
        None
    }
}

/// ZooKeeper checks UTF-16 units and refuses surrogates, which rules out everything past U+FFFF.
fn is_forbidden(c: char) -> bool {
    matches!(c, '\0'..='\u{1f}' | '\u{7f}'..='\u{9f}' | '\u{e000}'..='\u{f8ff}' | '\u{fff0}'..)
}

/// Splits a path at its last slash into its parent and its name. The root is its own parent.
pub(crate) fn split(path: &str) -> Option<(&str, &str)> {
    let (parent, name) = path.rsplit_once('/')?;
    Some((if parent.is_empty() { "/" } else { parent }, name))
}

/// The parent of `path`. This much ZooKeeper checks before it looks at the tree, and the rest after.
pub(crate) fn parent(path: &str) -> Result<&str> {
    match split(path) {
        Some((parent, _)) if !path.contains('\0') => Ok(parent),
        _ => Err(Error::new(ErrorKind::BadArguments, format!("path {path:?} is malformed"))),
    }
}

/// The parent of `path`, its parent, and so on to the root.
pub(crate) fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    fn up<'a>(path: &&'a str) -> Option<&'a str> {
        split(path).filter(|_| *path != "/").map(|(parent, _)| parent)
    }
    std::iter::successors(up(&path), up)
}

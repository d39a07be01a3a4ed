//! What tables, namespaces, snapshots and groups may be called. Each name becomes part of a path in ZooKeeper.

use super::limits;
use crate::error::{Result, error};

/// The letters and digits that a name may have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Alphabet {
    /// For the names that the cluster's own clients give.
    Ascii,
    /// For those that HBase's clients give. Java looks at UTF-16 units, so it takes no character that needs two.
    AnyLanguage,
}

impl Alphabet {
    pub(crate) fn check_table_name(self, name: &str) -> Result<()> {
        limits::check("table name", name.len(), limits::MAX_TABLE_NAME_BYTES)?;
        match name.split_once(':') {
            None => self.check("table name", name),
            Some((namespace @ ("default" | "hbase"), _)) => {
                Err(error!(InvalidInput, "{name:?} is not a table name: {namespace}: is reserved"))
            }
            Some((namespace, rest)) => {
                self.check_namespace(namespace).and(self.check("table name", rest))
            }
        }
    }

    /// A namespace may stand before a colon in a table's name.
    pub(crate) fn check_namespace(self, name: &str) -> Result<()> {
        limits::check("namespace", name.len(), limits::MAX_TABLE_NAME_BYTES)?;
        if name.is_empty() || !name.chars().all(|character| self.has(character)) {
            return Err(error!(
                InvalidInput,
                "{name:?} is not a namespace: use {}",
                self.contents()
            ));
        }
        Ok(())
    }

    pub(crate) fn check(self, what: &str, name: &str) -> Result<()> {
        limits::check(what, name.len(), limits::MAX_TABLE_NAME_BYTES)?;
        if name.starts_with(|c| self.has(c))
            && name.chars().all(|c| self.has(c) || ".-".contains(c))
        {
            return Ok(());
        }
        Err(error!(
            InvalidInput,
            "{name:?} is not a {what}: use {}, and after the first character also '.' and '-'",
            self.contents()
        ))
    }

    fn has(self, character: char) -> bool {
        let is_within =
            if self == Self::Ascii { character.is_ascii() } else { character.len_utf16() == 1 };
        is_within && (character.is_alphanumeric() || character == '_')
    }

    fn contents(self) -> &'static str {
        match self {
            Self::Ascii => "ASCII letters, digits and '_'",
            Self::AnyLanguage => "letters, digits and '_'",
        }
    }
}

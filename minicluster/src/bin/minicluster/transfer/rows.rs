//! Makes cells of a line that holds a whole row: its key, and a field for each column.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use minicluster::{Bytes, Result};

use super::record::{Record, bare, is_among, same_name};
use super::{excerpt, invalid};

/// The column that says how a line of CSV or TSV is [spelled](super::percent). The parentheses leave the name
/// `encoding` free for a user's own column.
pub(super) const ENCODING: &str = "(encoding)";

/// What a field stands for.
pub(super) enum Role {
    Key,
    Column { family: Bytes, qualifier: Bytes },
    Ignored,
}

pub(super) struct Rows {
    /// The name of the key's column. Unless the user has given it, the first names that are seen decide it.
    key: Option<String>,
    /// The family of a column whose name gives none.
    family: Bytes,
    ignored: Vec<String>,
    /// Those of `ignored` that no line has had yet.
    unseen: Vec<String>,
    /// The line of each key so far.
    lines: BTreeMap<Bytes, u64>,
    summary: Summary,
}

#[derive(Default)]
pub(super) struct Summary {
    /// How many rows got a cell.
    pub(super) rows: u64,
    /// How many lines had nothing but a key.
    pub(super) empty_rows: u64,
    /// The name of the key's column.
    pub(super) key: String,
    /// The family that was supplied, if any column needed one.
    pub(super) family: Option<Bytes>,
    /// The families of all columns.
    pub(super) families: BTreeSet<Bytes>,
}

impl Rows {
    pub(super) fn new(key: Option<&str>, family: Bytes, ignored: &[String]) -> Self {
        let (key, ignored) = (key.map(|key| bare(key).into()), ignored.to_vec());
        let unseen = ignored.iter().filter(|name| !bare(name).is_empty()).cloned().collect();
        Self { key, family, ignored, unseen, lines: BTreeMap::new(), summary: Summary::default() }
    }

    /// What the names of a header, or of a JSON object's members, stand for.
    pub(super) fn roles(&mut self, names: &[&str]) -> Result<Vec<Role>> {
        let key = self.find_key(names)?;
        self.unseen.retain(|ignored| !is_among(ignored, names));
        let (mut roles, mut seen) = (Vec::new(), BTreeSet::new());
        for (at, name) in names.iter().map(|name| bare(name)).enumerate() {
            roles.push(if at == key {
                Role::Key
            } else if name.is_empty() || name == ENCODING || is_among(name, &self.ignored) {
                Role::Ignored
            } else {
                let (family, qualifier) = self.column(name);
                if name == bare(names[key]) || !seen.insert((family.clone(), qualifier.clone())) {
                    return Err(invalid(format_args!(
                        "the column {} is there twice",
                        excerpt(name)
                    )));
                }
                self.summary.families.insert(family.clone());
                Role::Column { family, qualifier }
            });
        }
        Ok(roles)
    }

    fn find_key(&mut self, names: &[&str]) -> Result<usize> {
        let position =
            |is_key: &dyn Fn(&str) -> bool| names.iter().position(|name| is_key(bare(name)));
        let at = match &self.key {
            None => position(&|name| !is_among(name, &self.ignored))
                .ok_or_else(|| invalid("there is no column to take the row's key from"))?,
            Some(key) => position(&|name| name == key)
                .or_else(|| position(&|name| same_name(name, key)))
                .ok_or_else(|| {
                    let (key, names) = (excerpt(key), excerpt(&names.join(", ")));
                    invalid(format_args!("the key's column {key} is not among {names}"))
                })?,
        };
        self.key.get_or_insert_with(|| bare(names[at]).into());
        Ok(at)
    }

    fn column(&mut self, name: &str) -> (Bytes, Bytes) {
        let copy = |text: &str| Bytes::copy_from_slice(text.as_bytes());
        match name.split_once(':') {
            Some((family, qualifier)) => (copy(family), copy(qualifier)),
            None => (self.summary.family.insert(self.family.clone()).clone(), copy(name)),
        }
    }

    /// The cells of a line. An empty field gives none.
    pub(super) fn records(
        &mut self,
        line: u64,
        roles: &[Role],
        fields: Vec<Bytes>,
    ) -> Result<Vec<Record>> {
        let key = roles.iter().zip(&fields).find(|(role, _)| matches!(role, Role::Key));
        let row = key.map(|(_, key)| key.clone()).unwrap_or_default();
        self.claim(&row, line)?;
        let record = |(role, value): (&Role, Bytes)| match role {
            Role::Column { family, qualifier } if !value.is_empty() => {
                let [row, family, qualifier] = [&row, family, qualifier].map(Bytes::clone);
                Some(Record { line, row, family, qualifier, value, ..Record::default() })
            }
            _ => None,
        };
        let records: Vec<_> = roles.iter().zip(fields).filter_map(record).collect();
        self.summary.rows += u64::from(!records.is_empty());
        self.summary.empty_rows += u64::from(records.is_empty());
        Ok(records)
    }

    /// Two lines with one key would silently become one row, and most likely the key is the wrong column.
    fn claim(&mut self, row: &Bytes, line: u64) -> Result<()> {
        let cause = match self.lines.entry(row.clone()) {
            _ if row.is_empty() => "the key is empty".into(),
            Entry::Occupied(first) => {
                format!(
                    "the key {} is on line {} too",
                    excerpt(&String::from_utf8_lossy(row)),
                    first.get()
                )
            }
            Entry::Vacant(entry) => {
                entry.insert(line);
                return Ok(());
            }
        };
        let column = excerpt(self.key.as_deref().unwrap_or_default());
        Err(invalid(format_args!(
            "{cause}; keys come from the column {column}, unless --row-key names another"
        )))
    }

    /// Call it after the last line. A misspelled `--ignore` would let in the very column that was to stay out.
    pub(super) fn check_ignored(&self) -> Result<()> {
        let unknown = |name: &String| {
            Err(invalid(format_args!("there is no column {} to ignore", excerpt(name))))
        };
        self.unseen.first().map_or(Ok(()), unknown)
    }

    pub(super) fn finish(self) -> Summary {
        Summary { key: self.key.unwrap_or_default(), ..self.summary }
    }
}

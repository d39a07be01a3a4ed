//! Which families and columns a read or an iterator is about.

use std::collections::BTreeMap;

use bytes::Bytes;
use minicluster_storage::internal::ColumnSet;
use serde::{Deserialize, Serialize};

use super::CellRef;
use super::record::Text;

/// A family and a qualifier, or without one the whole family.
type Choice = (Bytes, Option<Bytes>);

/// A choice of families and columns, in order. With none chosen, it includes all.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "ByFamily", into = "ByFamily")]
pub(crate) struct Columns(Vec<Choice>);

impl Columns {
    pub(crate) fn add(&mut self, family: Bytes, qualifier: Option<Bytes>) {
        if let Err(at) = self.find(&family, qualifier.as_deref()) {
            self.0.insert(at, (family, qualifier));
        }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&Bytes, Option<&Bytes>)> {
        self.0.iter().map(|(family, qualifier)| (family, qualifier.as_ref()))
    }

    pub(crate) fn for_storage(&self) -> ColumnSet {
        ColumnSet::new(self.0.iter().map(|(family, qualifier)| (&**family, qualifier.as_deref())))
    }

    pub(crate) fn is_one_column(&self) -> bool {
        matches!(self.0[..], [(_, Some(_))])
    }

    pub(crate) fn is_all(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn includes(&self, CellRef { family, qualifier, .. }: CellRef<'_>) -> bool {
        self.has(family, qualifier)
    }

    pub(crate) fn has(&self, family: &[u8], qualifier: &[u8]) -> bool {
        self.is_all()
            || self.find(family, None).is_ok()
            || self.find(family, Some(qualifier)).is_ok()
    }

    /// Whether all of `family` is chosen, if any of it is.
    pub(crate) fn has_whole(&self, family: &[u8]) -> Option<bool> {
        match self.find(family, None) {
            Err(next) if !self.is_all() => {
                self.0.get(next).filter(|(it, _)| it == family).map(|_| false)
            }
            _ => Some(true),
        }
    }

    fn find(&self, family: &[u8], qualifier: Option<&[u8]>) -> Result<usize, usize> {
        self.0.binary_search_by_key(&(family, qualifier), |(f, q)| (f, q.as_deref()))
    }
}

impl FromIterator<Choice> for Columns {
    fn from_iter<I: IntoIterator<Item = Choice>>(choices: I) -> Self {
        let mut choices = Vec::from_iter(choices);
        choices.sort_unstable();
        choices.dedup();
        Self(choices)
    }
}

/// How a record holds them.
type ByFamily = BTreeMap<Text, Vec<Option<Text>>>;

impl From<ByFamily> for Columns {
    fn from(families: ByFamily) -> Self {
        let choices = families.into_iter().flat_map(|(Text(family), qualifiers)| {
            qualifiers.into_iter().map(move |qualifier| (family.clone(), qualifier.map(|it| it.0)))
        });
        choices.collect()
    }
}

impl From<Columns> for ByFamily {
    fn from(Columns(choices): Columns) -> Self {
        let mut families = Self::new();
        for (family, qualifier) in choices {
            families.entry(Text(family)).or_default().push(qualifier.map(Text));
        }
        families
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_lists_each_choice_once_under_its_family() {
        let mut columns = Columns::default();
        for (family, qualifier) in
            [("g", Some("q")), ("f", Some("q")), ("f", None), ("g", Some("q"))]
        {
            columns.add(family.into(), qualifier.map(Bytes::from));
        }
        let record = r#"{"f":[null,"q"],"g":["q"]}"#;
        assert_eq!(serde_json::to_string(&columns).unwrap(), record);
        assert_eq!(serde_json::from_str::<Columns>(record).unwrap(), columns);
    }
}

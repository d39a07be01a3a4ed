//! Properties: which ones may be set, and how a table inherits them.

mod format;
mod iterators;
mod known;

use std::collections::BTreeMap;
use std::ops::Bound::{Included, Unbounded};

use self::format::Format;
pub(super) use self::iterators::{IteratorSetting, Iterators};
use self::known::KNOWN;
use super::exception::{Answer, Exception};

pub(super) type Properties = BTreeMap<String, String>;

/// Accumulo takes any key that starts with one of these, at any level.
#[rustfmt::skip]
const PREFIXES: [&str; 14] = [
    "compaction.coordinator.", "compactor.", "gc.", "general.", "instance.", "manager.", "master.",
    "monitor.", "replication.", "rpc.", "sserver.", "table.", "trace.", "tserver.",
];

/// Those that a client may set for the whole system.
#[rustfmt::skip]
const SYSTEM_PREFIXES: [&str; 11] = [
    "compaction.coordinator.", "gc.", "general.custom.", "general.file.name.allocation.batch.size.",
    "general.vfs.context.classpath.", "manager.", "master.", "replication.", "sserver.", "table.",
    "tserver.",
];

/// Where a property is set. Each level overrides those before it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Level {
    Site,
    System,
    Namespace,
    Table,
}

impl Level {
    pub(super) fn check(self, key: &str, value: &str) -> Answer<()> {
        self.objection(key, value).map_or(Ok(()), |cause| {
            Err(Exception::Property { key: key.into(), value: value.into(), cause })
        })
    }

    /// Why the property cannot be set here, if it cannot.
    pub(super) fn objection(self, key: &str, value: &str) -> Option<String> {
        let is_under = |prefixes: &[&str]| prefixes.iter().any(|prefix| key.starts_with(prefix));
        if !is_under(&PREFIXES) {
            return Some(format!("{key:?} is not a property of Accumulo"));
        } else if self == Self::System && !is_under(&SYSTEM_PREFIXES) {
            return Some(format!("{key} cannot be changed while the system runs"));
        } else if let Some(Err(wanted)) = definition(key).map(|(format, _)| format.check(value)) {
            return Some(format!("{key} is {value:?}, and has to be {wanted}"));
        }
        let feature = match key {
            "table.replication" if value.eq_ignore_ascii_case("true") => "replication",
            "instance.rpc.sasl.enabled" if value.eq_ignore_ascii_case("true") => "Kerberos",
            "instance.rpc.ssl.enabled" if value.eq_ignore_ascii_case("true") => "TLS",
            "table.sampler" if !value.is_empty() => "samples",
            _ if key.starts_with("table.summarizer.") => "summaries",
            _ => return None,
        };
        Some(format!("minicluster does not support {feature}, so {key} cannot be set"))
    }
}

fn definition(key: &str) -> Option<(Format, &'static str)> {
    let (_, format, default) = KNOWN[KNOWN.binary_search_by_key(&key, |(key, ..)| key).ok()?];
    Some((format, default))
}

/// The properties of some levels, lowest first, on top of Accumulo's defaults.
#[derive(Default)]
pub(super) struct Configuration<'a> {
    levels: Vec<&'a Properties>,
    /// So many of the lowest levels pass on no iterators or constraints.
    shielded: usize,
}

impl<'a> Configuration<'a> {
    pub(super) fn with(mut self, level: &'a Properties) -> Self {
        self.levels.push(level);
        self
    }

    /// Drops the iterators and constraints of the levels so far.
    pub(super) fn shield(self) -> Self {
        Self { shielded: self.levels.len(), ..self }
    }

    /// The value that some level has set.
    fn explicit(&self, key: &str) -> Option<&'a str> {
        self.levels.iter().rev().find_map(|level| level.get(key)).map(String::as_str)
    }

    pub(super) fn get(&self, key: &str) -> &'a str {
        self.explicit(key).or_else(|| Some(definition(key)?.1)).unwrap_or_default()
    }

    /// The properties that are set and whose keys start with `prefix`, by the rest of the key.
    fn under(&self, prefix: &str) -> BTreeMap<&'a str, &'a str> {
        let is_code =
            |key: &str| key.starts_with("table.iterator.") || key.starts_with("table.constraint.");
        let of_level = |(place, level): (usize, &&'a Properties)| {
            let from_prefix = level.range::<str, _>((Included(prefix), Unbounded));
            let passed_on =
                from_prefix.filter(move |(key, _)| place >= self.shielded || !is_code(key));
            passed_on.map_while(|(key, value)| Some((key.strip_prefix(prefix)?, &value[..])))
        };
        self.levels.iter().enumerate().flat_map(of_level).collect()
    }

    /// All but the secret ones.
    pub(super) fn merged(&self) -> Properties {
        let is_secret = |key: &str| {
            ["secret", "password", "Password", ".sensitive."].iter().any(|word| key.contains(word))
                && !key.contains(".custom.")
                && !key.starts_with("table.iterator.")
        };
        let all = KNOWN.iter().map(|(key, _, default)| (*key, *default)).chain(self.under(""));
        all.filter(|(key, _)| !is_secret(key))
            .map(|(key, value)| (key.into(), value.into()))
            .collect()
    }

    /// The classes of the constraints.
    pub(super) fn constraints(&self) -> Vec<&'a str> {
        self.under("table.constraint.").into_values().collect()
    }

    /// The [memory](super::key::Entry::memory) at which a scan's batch ends.
    pub(super) fn batch_memory(&self) -> usize {
        // A reply has to fit in a frame.
        format::size(self.get("table.scan.max.memory")).unwrap_or_default().min(64 << 20) as usize
    }

    /// Into how many tablets a bulk import may load one file, if there is a limit.
    pub(super) fn max_bulk_tablets(&self) -> Option<usize> {
        self.get("table.bulk.max.tablets").parse().ok().filter(|max| *max > 0)
    }

    /// Without it, the cluster's own setting applies.
    pub(super) fn split_size(&self) -> Option<u64> {
        self.explicit("table.split.threshold").and_then(format::size).map(|size| size.max(1))
    }
}

//! Between HBase's table descriptors and a table's settings.
//!
//! The settings are the authority on families, versions and times to live, so that a change by the Rust
//! client shows here too. The rest of a descriptor has no effect. It is kept, to be handed back.

use std::fmt::Display;
use std::str::FromStr;

use bytes::Bytes;
use prost::Message;

use super::exception::{Answer, Class, Exception};
use super::pb::{FamilySchema, Pair, TableName, TableSchema};
use crate::schema::record::Text;
use crate::schema::{Comparison, IteratorOptions, Retention, TableSettings};

const VERSIONS: &str = "VERSIONS";
const MIN_VERSIONS: &str = "MIN_VERSIONS";
const TTL: &str = "TTL";
/// As a time to live, in seconds.
const FOREVER: u32 = i32::MAX as u32;
/// The length of a family's name has to fit in a signed byte.
pub(super) const MAX_FAMILY_BYTES: usize = 127;

/// Attributes that would change results, unless they have these values.
const TABLE_DEFAULTS: [(&str, &str); 2] = [("REGION_REPLICATION", "1"), ("READONLY", "false")];
const FAMILY_DEFAULTS: [(&str, &str); 2] =
    [("KEEP_DELETED_CELLS", "false"), ("NEW_VERSION_BEHAVIOR", "false")];

impl TableSettings {
    pub(super) fn has_family(&self, family: &[u8]) -> bool {
        !self.declared_only || self.families.contains_key(family)
    }

    /// One that is added again is of no use until its old cells are erased.
    pub(super) fn require_family(&self, family: &Bytes) -> Answer<()> {
        let is_usable = self.has_family(family)
            && !self.iterators.iter().any(|it| erased_by(it) == Some(family));
        let family = family.escape_ascii();
        let cause = format_args!("the table has no column family {family}");
        Class::NoSuchColumnFamily.unless(is_usable, cause)
    }

    /// The same without its [erasers](eraser), if it has any.
    pub(super) fn erased(&self) -> Option<Self> {
        let mut settings = self.clone();
        settings.iterators.retain(|iterator| erased_by(iterator).is_none());
        (settings != *self).then_some(settings)
    }

    pub(super) fn describe(&self, table: &str) -> TableSchema {
        let kept = self.descriptor.as_ref().and_then(|kept| TableSchema::decode(&kept.0[..]).ok());
        let kept = kept.unwrap_or_default();
        let families = self.families.iter().map(|(Text(name), retention)| {
            let family = kept.family(name).cloned();
            family
                .unwrap_or(FamilySchema { name: name.clone(), ..Default::default() })
                .with(retention)
        });
        TableSchema { name: TableName::new(table), families: families.collect(), ..kept }
    }

    /// These settings, with the families of `schema` in place of theirs.
    pub(super) fn described_by(&self, schema: &TableSchema) -> Answer<Self> {
        let is_coprocessor =
            |pair: &&Pair| pair.key.to_ascii_lowercase().starts_with(b"coprocessor$");
        if let Some(Pair { value, .. }) = schema.attributes.iter().find(is_coprocessor) {
            let value = String::from_utf8_lossy(value);
            return Err(Exception::unsupported(format_args!("coprocessors ({value})")));
        }
        require_defaults(&schema.attributes, TABLE_DEFAULTS)?;
        Class::DoNotRetry.unless(!schema.families.is_empty(), "a table needs a column family")?;
        let families = schema.families.iter().map(|f| Ok((Text(f.name.clone()), f.retention()?)));
        let mut settings = Self {
            families: families.collect::<Answer<_>>()?,
            descriptor: Some(Text(schema.encode_to_vec().into())),
            ..self.clone()
        };
        let dropped =
            self.families.keys().filter(|family| !settings.families.contains_key(*family));
        settings.iterators.extend(dropped.map(|family| eraser(&family.0)));
        settings.validate()?;
        Ok(settings)
    }
}

/// An iterator that keeps no cell of a dropped family. It stays on the table until a compaction has run it.
fn eraser(family: &Bytes) -> IteratorOptions {
    IteratorOptions::value(Comparison::Less, "").family(family)
}

fn erased_by(iterator: &IteratorOptions) -> Option<&Bytes> {
    let (family, _) = iterator.columns.iter().next()?;
    (*iterator == eraser(family)).then_some(family)
}

impl TableSchema {
    pub(super) fn family(&self, name: &[u8]) -> Option<&FamilySchema> {
        self.families.iter().find(|family| family.name == name)
    }
}

impl FamilySchema {
    fn retention(&self) -> Answer<Retention> {
        let name = self.name.escape_ascii();
        let is_legal =
            (1..=MAX_FAMILY_BYTES).contains(&self.name.len()) && !self.name.contains(&b':');
        Class::DoNotRetry.unless(is_legal, format_args!("'{name}' cannot name a column family"))?;
        require_defaults(&self.attributes, FAMILY_DEFAULTS)?;

        let (max_versions, min_versions) =
            (self.number(VERSIONS, 1)?, self.number(MIN_VERSIONS, 0)?);
        let cause = format_args!("the family {name} has a greater {MIN_VERSIONS} than {VERSIONS}");
        Class::DoNotRetry.unless(min_versions <= max_versions, cause)?;
        let ttl = Some(self.number(TTL, FOREVER)?).filter(|seconds| *seconds < FOREVER);
        Ok(Retention {
            max_versions,
            min_versions,
            ttl: ttl.map(|seconds| u64::from(seconds) * 1000),
        })
    }

    /// Sets the attributes that say something else than `retention`.
    fn with(mut self, retention: &Retention) -> Self {
        let seconds = retention.ttl.map_or(u64::MAX, |millis| millis.div_ceil(1000));
        let numbers = [
            (VERSIONS, 1, retention.max_versions.into()),
            (MIN_VERSIONS, 0, retention.min_versions.into()),
            (TTL, FOREVER, seconds),
        ];
        for (key, default, number) in numbers {
            let number = number.min(FOREVER.into()) as u32;
            if self.number(key, default) != Ok(number) {
                self.attributes.retain(|pair| pair.key != key);
                self.attributes.push(Pair { key: key.into(), value: number.to_string().into() });
            }
        }
        self
    }

    fn number<T: FromStr<Err: Display>>(&self, key: &str, default: T) -> Answer<T> {
        let Some(value) = find(&self.attributes, key) else { return Ok(default) };
        value
            .parse()
            .map_err(|error| Exception::invalid(format_args!("{key} is {value:?}: {error}")))
    }
}

fn find(attributes: &[Pair], key: &str) -> Option<String> {
    let pair = attributes.iter().rfind(|pair| pair.key == key)?;
    Some(String::from_utf8_lossy(&pair.value).into())
}

fn require_defaults(attributes: &[Pair], defaults: [(&str, &str); 2]) -> Answer<()> {
    defaults.into_iter().try_for_each(|(key, default)| match find(attributes, key) {
        Some(value) if !value.eq_ignore_ascii_case(default) => {
            Err(Exception::unsupported(format_args!("{key}={value}")))
        }
        _ => Ok(()),
    })
}

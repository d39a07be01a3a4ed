//! Between HBase's table descriptors and a table's settings.
//!
//! The settings are the authority on families, versions and times to live, so that a change by the Rust
//! client shows here too. The descriptor is kept with them. It is handed back to clients, and the front end
//! looks up a few [`Attributes`] in it.

mod attributes;
pub(super) mod checks;

use bytes::Bytes;
use minicluster_hbase_client::wire::names::is_legal_family;
use prost::Message;

pub(super) use self::attributes::Attributes;
use super::exception::{Answer, Class, Exception};
use super::pb::{FamilySchema, Pair, TableName, TableSchema};
use super::site::{MULTI_ROW_ENDPOINT, Site};
use crate::schema::record::Text;
use crate::schema::{Comparison, IteratorOptions, KeepDeleted, Retention, TableSettings};

const VERSIONS: &str = "VERSIONS";
const MIN_VERSIONS: &str = "MIN_VERSIONS";
const TTL: &str = "TTL";
const KEEP_DELETED_CELLS: &str = "KEEP_DELETED_CELLS";
const KEEP_DELETED_NAMES: [(&str, KeepDeleted); 3] =
    [("FALSE", KeepDeleted::No), ("TRUE", KeepDeleted::Yes), ("TTL", KeepDeleted::UntilExpiry)];
/// As a time to live, in seconds.
const FOREVER: u32 = i32::MAX as u32;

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

    /// The families that have an [`eraser`], and these settings without the erasers.
    pub(super) fn without_erasers(&self) -> (Vec<Bytes>, Self) {
        let mut settings = self.clone();
        settings.iterators.retain(|iterator| erased_by(iterator).is_none());
        (self.iterators.iter().filter_map(erased_by).cloned().collect(), settings)
    }

    pub(super) fn describe(&self, table: &str) -> TableSchema {
        let kept = self.descriptor.as_ref().and_then(|kept| TableSchema::decode(&kept.0[..]).ok());
        let kept = kept.unwrap_or_default();
        let families = self.families.iter().map(|(Text(name), retention)| {
            let family = find_family(&kept, name).cloned();
            let family =
                family.unwrap_or(FamilySchema { name: name.clone(), ..Default::default() });
            with_retention(with_defaults(family), retention)
        });
        TableSchema { name: TableName::new(table), families: families.collect(), ..kept }
    }

    /// The size of the blocks that HBase would write for the family.
    pub(super) fn block_size(&self, family: &[u8]) -> usize {
        const DEFAULT: usize = 64 << 10;
        let size =
            |family: &FamilySchema| Attributes::of_family(family).number("BLOCKSIZE", DEFAULT).ok();
        find_family(&self.describe(""), family).and_then(size).unwrap_or(DEFAULT)
    }

    /// These settings, with the families of `schema` in place of theirs.
    pub(super) fn described_by(&self, schema: &TableSchema, site: &Site) -> Answer<Self> {
        let attributes = Attributes::of_table(schema);
        if let Some(class) = attributes.coprocessors().find(|class| class != MULTI_ROW_ENDPOINT) {
            return Err(Exception::unsupported(format_args!("coprocessors ({class})")));
        }
        attributes.require_default("REGION_REPLICATION", "1")?;
        checks::check(schema, site)?;
        Class::DoNotRetry.unless(!schema.families.is_empty(), "a table needs a column family")?;
        let families = schema.families.iter().map(|f| Ok((Text(f.name.clone()), retention_of(f)?)));
        let mut settings = Self {
            families: families.collect::<Answer<_>>()?,
            descriptor: Some(Text(schema.encode_to_vec().into())),
            manual_splits: !attributes.flag("SPLIT_ENABLED", true),
            manual_compactions: !attributes.flag("COMPACTION_ENABLED", true),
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

/// HBase adds this to each table that it creates, so a descriptor does not come back as it was sent.
pub(super) fn name_file_tracker(schema: &mut TableSchema) {
    const TRACKER: &str = "hbase.store.file-tracker.impl";
    if Attributes::of_table(schema).get(TRACKER).is_none() {
        schema.attributes.push(Pair { key: TRACKER.into(), value: "DEFAULT".into() });
    }
}

pub(super) fn find_family<'a>(schema: &'a TableSchema, name: &[u8]) -> Option<&'a FamilySchema> {
    schema.families.iter().find(|family| family.name == name)
}

fn retention_of(family: &FamilySchema) -> Answer<Retention> {
    let (name, attributes) = (family.name.escape_ascii(), Attributes::of_family(family));
    let is_legal = is_legal_family(&family.name);
    Class::DoNotRetry.unless(is_legal, format_args!("'{name}' cannot name a column family"))?;
    attributes.require_default("NEW_VERSION_BEHAVIOR", "false")?;

    let (max_versions, min_versions) =
        (attributes.number(VERSIONS, 1)?, attributes.number(MIN_VERSIONS, 0)?);
    let cause = format_args!("the family {name} has a greater {MIN_VERSIONS} than {VERSIONS}");
    Class::DoNotRetry.unless(min_versions <= max_versions, cause)?;
    let ttl = Some(attributes.number(TTL, FOREVER)?).filter(|seconds| *seconds < FOREVER);
    let ttl = ttl.map(|seconds| u64::from(seconds) * 1000);
    Ok(Retention { max_versions, min_versions, ttl, keep_deleted: keep_deleted_of(family)? })
}

fn keep_deleted_of(family: &FamilySchema) -> Answer<KeepDeleted> {
    let names = KEEP_DELETED_NAMES.map(|(name, _)| name);
    Ok(KEEP_DELETED_NAMES
        [Attributes::of_family(family).choice(KEEP_DELETED_CELLS, &names)?.unwrap_or(0)]
    .1)
}

/// HBase fills these in, whether or not a client has sent them.
fn with_defaults(mut family: FamilySchema) -> FamilySchema {
    const DEFAULTS: [(&str, &str); 12] = [
        ("BLOCKCACHE", "true"),
        ("BLOCKSIZE", "65536"),
        ("BLOOMFILTER", "ROW"),
        ("COMPRESSION", "NONE"),
        ("DATA_BLOCK_ENCODING", "NONE"),
        ("INDEX_BLOCK_ENCODING", "NONE"),
        ("IN_MEMORY", "false"),
        (KEEP_DELETED_CELLS, "FALSE"),
        (MIN_VERSIONS, "0"),
        ("REPLICATION_SCOPE", "0"),
        (TTL, "2147483647"),
        (VERSIONS, "1"),
    ];
    for (key, value) in DEFAULTS {
        if !family.attributes.iter().any(|pair| pair.key == key) {
            set(&mut family, key, value.into());
        }
    }
    family
}

/// Sets the attributes that say something else than `retention`.
fn with_retention(mut family: FamilySchema, retention: &Retention) -> FamilySchema {
    let seconds = retention.ttl.map_or(u64::MAX, |millis| millis.div_ceil(1000));
    let numbers = [
        (VERSIONS, 1, retention.max_versions.into()),
        (MIN_VERSIONS, 0, retention.min_versions.into()),
        (TTL, FOREVER, seconds),
    ];
    for (key, default, number) in numbers {
        let number = number.min(FOREVER.into()) as u32;
        if Attributes::of_family(&family).number(key, default) != Ok(number) {
            set(&mut family, key, number.to_string());
        }
    }
    for (name, keep_deleted) in KEEP_DELETED_NAMES {
        if keep_deleted == retention.keep_deleted && keep_deleted_of(&family) != Ok(keep_deleted) {
            set(&mut family, KEEP_DELETED_CELLS, name.into());
        }
    }
    family
}

fn set(family: &mut FamilySchema, key: &'static str, value: String) {
    family.attributes.retain(|pair| pair.key != key);
    family.attributes.push(Pair { key: key.into(), value: value.into() });
}

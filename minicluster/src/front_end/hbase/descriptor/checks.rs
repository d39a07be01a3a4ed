//! HBase's sanity checks on a descriptor.
//!
//! Most of what they look at has no effect here. They are made all the same, so that a table which can be
//! created in a test can be created in production.

use std::ops::RangeInclusive;

use super::{Attributes, FOREVER, MIN_VERSIONS, TTL};
use crate::front_end::hbase::exception::{Answer, Class, Exception};
use crate::front_end::hbase::pb::{FamilySchema, TableSchema};
use crate::front_end::hbase::site::{MAX_CELL_SIZE, SANITY_CHECKS, Site};

const INT: RangeInclusive<i64> = i32::MIN as i64..=i32::MAX as i64;
const LONG: RangeInclusive<i64> = i64::MIN..=i64::MAX;
const BLOCKING_FILES: &str = "hbase.hstore.blockingStoreFiles";

/// The whole numbers among the properties that a table or a family can override.
const NUMBERS: [(&str, RangeInclusive<i64>); 15] = [
    (BLOCKING_FILES, INT),
    (MAX_CELL_SIZE, LONG),
    ("hbase.hregion.majorcompaction", LONG),
    ("hbase.hregion.max.filesize", LONG),
    ("hbase.hregion.memstore.block.multiplier", 1..=i32::MAX as i64),
    ("hbase.hregion.memstore.flush.size", 1..=i64::MAX),
    ("hbase.hstore.compaction.kv.max", INT),
    ("hbase.hstore.compaction.max", INT),
    ("hbase.hstore.compaction.max.size", LONG),
    ("hbase.hstore.compaction.min", INT),
    ("hbase.hstore.compaction.min.size", LONG),
    ("hbase.offpeak.end.hour", INT),
    ("hbase.offpeak.start.hour", INT),
    ("hbase.regionserver.optionalcacheflushinterval", INT),
    ("hbase.storescanner.pread.max.bytes", LONG),
];
const FRACTIONS: [&str; 4] = [
    "hbase.hregion.majorcompaction.jitter",
    "hbase.hregion.max.filesize.jitter",
    "hbase.hstore.compaction.ratio",
    "hbase.hstore.compaction.ratio.offpeak",
];

/// Which of these a real server can use depends on the libraries that it has been given.
pub(in crate::front_end) const COMPRESSIONS: &[&str] =
    &["NONE", "GZ", "SNAPPY", "LZ4", "ZSTD", "BZIP2", "LZO", "LZMA", "BROTLI"];
pub(in crate::front_end) const BLOOM_FILTERS: &[&str] =
    &["NONE", "ROW", "ROWCOL", "ROWPREFIX_FIXED_LENGTH"];
const FAMILY_CHOICES: [(&str, &[&str]); 8] = [
    ("COMPRESSION", COMPRESSIONS),
    ("COMPRESSION_COMPACT", COMPRESSIONS),
    ("COMPRESSION_COMPACT_MAJOR", COMPRESSIONS),
    ("COMPRESSION_COMPACT_MINOR", COMPRESSIONS),
    ("DATA_BLOCK_ENCODING", &["NONE", "PREFIX", "DIFF", "FAST_DIFF", "ROW_INDEX_V1"]),
    ("BLOOMFILTER", BLOOM_FILTERS),
    ("IN_MEMORY_COMPACTION", &["NONE", "BASIC", "EAGER", "ADAPTIVE"]),
    ("ENCRYPTION", &["AES"]),
];
const FAMILY_NUMBERS: [(&str, RangeInclusive<i64>); 3] = [
    ("BLOCKSIZE", 1 << 10..=16 << 20),
    ("REPLICATION_SCOPE", 0..=2),
    ("DFS_REPLICATION", 0..=i16::MAX as i64),
];

pub(super) fn check(schema: &TableSchema, site: &Site) -> Answer<()> {
    let table = Attributes::of_table(schema);
    schema.families.iter().try_for_each(|family| check_fifo_compaction(family, &table))?;
    if !table.flag(SANITY_CHECKS, site.has_sanity_checks) {
        return Ok(());
    }
    let check_all = || {
        check_properties(&table)?;
        check_least(&table, ["MAX_FILESIZE", "hbase.hregion.max.filesize"], 2 << 20)?;
        check_least(&table, ["MEMSTORE_FLUSHSIZE", "hbase.hregion.memstore.flush.size"], 1 << 20)?;
        schema.families.iter().try_for_each(check_family)
    };
    check_all().map_err(|exception| {
        exception.followed_by(format_args!("To bypass such checks, set {SANITY_CHECKS} to false."))
    })
}

fn check_family(family: &FamilySchema) -> Answer<()> {
    let (attributes, configuration) =
        (Attributes::of_family(family), Attributes(family.configuration.clone()));
    check_properties(&attributes).and(check_properties(&configuration))?;
    FAMILY_CHOICES.iter().try_for_each(|(key, names)| attributes.choice(key, names).map(drop))?;
    FAMILY_NUMBERS.into_iter().try_for_each(|(key, range)| check_range(&attributes, key, range))?;
    if attributes.choice("BLOOMFILTER", &["ROWPREFIX_FIXED_LENGTH"]).is_ok_and(|it| it.is_some()) {
        const LENGTH: &str = "RowPrefixBloomFilter.prefix_length";
        let cause = format_args!("a Bloom filter on a prefix needs {LENGTH}");
        Class::DoNotRetry.unless(configuration.get(LENGTH).is_some(), cause)?;
        check_range(&configuration, LENGTH, 1..=i16::MAX.into())?;
    }
    Ok(())
}

fn check_properties(attributes: &Attributes) -> Answer<()> {
    NUMBERS.into_iter().try_for_each(|(key, range)| check_range(attributes, key, range))?;
    FRACTIONS.iter().try_for_each(|key| attributes.number(key, 0.0_f64).map(drop))
}

fn check_range(attributes: &Attributes, key: &str, range: RangeInclusive<i64>) -> Answer<()> {
    let (least, greatest) = (*range.start(), *range.end());
    let value = attributes.number(key, least)?;
    let cause = format_args!("{key} is {value}, and has to be between {least} and {greatest}");
    Class::DoNotRetry.unless(range.contains(&value), cause)
}

/// A size is an attribute or else a property, and a further property can lower its limit.
fn check_least(table: &Attributes, [attribute, property]: [&str; 2], limit: i64) -> Answer<()> {
    let key = if table.get(attribute).is_some() { attribute } else { property };
    check_range(table, key, table.number(&format!("{property}.limit"), limit)?..=i64::MAX)
}

/// HBase makes this check even when the others are switched off.
fn check_fifo_compaction(family: &FamilySchema, table: &Attributes) -> Answer<()> {
    let configuration = Attributes([&table.0[..], &family.configuration].concat());
    let policy = configuration.get("hbase.hstore.defaultengine.compactionpolicy.class");
    if !policy.is_some_and(|class| class.ends_with(".FIFOCompactionPolicy")) {
        return Ok(());
    }
    let attributes = Attributes::of_family(family);
    let is_fit = attributes.number(TTL, FOREVER)? < FOREVER
        && attributes.number(MIN_VERSIONS, 0)? == 0
        && configuration.number(BLOCKING_FILES, 16)? >= 1000;
    is_fit.then_some(()).ok_or_else(|| {
        Exception::invalid(format_args!(
            "FIFO compaction needs a {TTL}, no {MIN_VERSIONS}, and {BLOCKING_FILES} of at least 1000"
        ))
    })
}

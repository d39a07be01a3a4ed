//! The properties of a table that Accumulo 2.1 defines, each with its format and its default.

use self::Format::*;

#[derive(Clone, Copy)]
pub(super) enum Format {
    Any,
    Class,
    Count,
    Duration,
    Fraction,
    /// In any case.
    OneOf(&'static [&'static str]),
    Size,
}

const BOOLEAN: Format = OneOf(&["true", "false"]);

/// In order of their keys.
#[rustfmt::skip]
pub(super) const KNOWN: &[(&str, Format, &str)] = &[
    ("table.balancer", Any, "org.apache.accumulo.core.spi.balancer.SimpleLoadBalancer"),
    ("table.bloom.enabled", BOOLEAN, "false"),
    ("table.bloom.error.rate", Fraction, "0.5%"),
    ("table.bloom.hash.type", Any, "murmur"),
    ("table.bloom.key.functor", Class, "org.apache.accumulo.core.file.keyfunctor.RowFunctor"),
    ("table.bloom.load.threshold", Count, "1"),
    ("table.bloom.size", Count, "1048576"),
    ("table.bulk.max.tablets", Count, "0"),
    ("table.bulk.metadata.skip.distance", Count, "0"),
    ("table.cache.block.enable", BOOLEAN, "false"),
    ("table.cache.index.enable", BOOLEAN, "true"),
    ("table.class.loader.context", Any, ""),
    ("table.classpath.context", Any, ""),
    ("table.compaction.configurer", Class, ""),
    ("table.compaction.dispatcher", Class, "org.apache.accumulo.core.spi.compaction.SimpleCompactionDispatcher"),
    ("table.compaction.input.drop.cache", OneOf(&["all", "none", "non-import"]), "ALL"),
    ("table.compaction.major.everything.idle", Duration, "1h"),
    ("table.compaction.major.output.drop.cache", BOOLEAN, "false"),
    ("table.compaction.major.ratio", Fraction, "3"),
    ("table.compaction.minor.idle", Duration, "5m"),
    ("table.compaction.minor.logs.threshold", Count, "3"),
    ("table.compaction.minor.output.drop.cache", BOOLEAN, "false"),
    ("table.compaction.selection.expiration.ms", Duration, "2m"),
    ("table.compaction.selector", Class, ""),
    ("table.delete.behavior", Any, "process"),
    ("table.durability", OneOf(&["default", "none", "log", "flush", "sync"]), "sync"),
    ("table.failures.ignore", BOOLEAN, "false"),
    ("table.file.blocksize", Size, "0B"),
    ("table.file.compress.blocksize", Size, "100k"),
    ("table.file.compress.blocksize.index", Size, "128k"),
    ("table.file.compress.type", Any, "gz"),
    ("table.file.ec", OneOf(&["enable", "disable", "inherit"]), "inherit"),
    ("table.file.ec.policy", Any, ""),
    ("table.file.max", Count, "15"),
    ("table.file.replication", Count, "0"),
    ("table.file.summary.maxSize", Size, "256k"),
    ("table.file.type", OneOf(&["rf"]), "rf"),
    ("table.formatter", Any, "org.apache.accumulo.core.util.format.DefaultFormatter"),
    ("table.groups.enabled", Any, ""),
    ("table.interepreter", Any, "org.apache.accumulo.core.util.interpret.DefaultScanInterpreter"),
    ("table.majc.compaction.strategy", Class, ""),
    ("table.replication", BOOLEAN, "false"),
    ("table.sampler", Class, ""),
    ("table.scan.dispatcher", Class, "org.apache.accumulo.core.spi.scan.SimpleScanDispatcher"),
    ("table.scan.max.memory", Size, "512k"),
    ("table.security.scan.visibility.default", Any, ""),
    ("table.split.endrow.size.max", Size, "10k"),
    ("table.split.threshold", Size, "1G"),
    ("table.suspend.duration", Duration, "0s"),
    ("table.walog.enabled", BOOLEAN, "true"),
];

impl Format {
    /// Fails with a description of what the value has to be.
    pub(super) fn check(self, value: &str) -> Result<(), String> {
        let is_in_class_name = |c: char| c.is_ascii_alphanumeric() || "_$.".contains(c);
        let (is_valid, wanted) = match self {
            Any => return Ok(()),
            Class => (value.chars().all(is_in_class_name), "the name of a class".into()),
            Count => (value.parse::<i32>().is_ok_and(|count| count >= 0), "a count".into()),
            Duration => {
                let has_unit = |(_, unit)| matches!(unit, "" | "ms" | "s" | "m" | "h" | "d");
                (with_unit(value).is_some_and(has_unit), "a duration, like 30s".into())
            }
            Fraction => {
                let number = value.strip_suffix('%').unwrap_or(value).parse::<f64>();
                (number.is_ok_and(|number| number >= 0.0), "a fraction, like 0.05 or 5%".into())
            }
            OneOf(choices) => (
                choices.contains(&&*value.to_lowercase()),
                format!("one of {}", choices.join(", ")),
            ),
            Size => (size(value).is_some(), "a number of bytes, like 512K".into()),
        };
        if is_valid { Ok(()) } else { Err(wanted) }
    }
}

/// The bytes that a value such as `512K` stands for.
pub(super) fn size(value: &str) -> Option<u64> {
    let (number, unit) = with_unit(value)?;
    let power =
        ["B", "K", "M", "G"].iter().position(|it| unit.is_empty() || unit.eq_ignore_ascii_case(it));
    Some(number.saturating_mul(1 << (10 * power?)))
}

fn with_unit(value: &str) -> Option<(u64, &str)> {
    let (number, unit) = value.split_at(value.rfind(|c: char| c.is_ascii_digit())? + 1);
    Some((number.parse::<i64>().ok()?.try_into().ok()?, unit))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_list_is_sorted_and_each_default_has_its_format() {
        assert!(KNOWN.is_sorted_by_key(|(key, ..)| key));
        KNOWN
            .iter()
            .for_each(|(key, format, value)| assert_eq!(format.check(value), Ok(()), "{key}"));
    }

    #[test]
    fn a_size_is_a_whole_number_with_at_most_one_letter() {
        let sizes = ["7", "7B", "7k", "1G", "1MB", "1.5G", "-1", "K", "1 K"].map(size);
        assert_eq!(sizes[..4], [7, 7, 7 << 10, 1 << 30].map(Some));
        assert_eq!(sizes[4..], [None; 5]);
    }
}

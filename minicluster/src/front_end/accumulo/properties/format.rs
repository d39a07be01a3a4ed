//! The formats that the values of properties can have.

use self::Format::*;

#[derive(Clone, Copy)]
pub(super) enum Format {
    Any,
    Class,
    Count,
    Duration,
    Fraction,
    Json,
    /// A size, or a percentage.
    Memory,
    /// In any case.
    OneOf(&'static [&'static str]),
    Port,
    Size,
}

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
            Json => (serde_json::from_str::<serde::de::IgnoredAny>(value).is_ok(), "JSON".into()),
            Memory => {
                let is_share = with_unit(value).is_some_and(|(_, unit)| unit == "%");
                (is_share || size(value).is_some(), "an amount of memory, like 1G or 20%".into())
            }
            Port => {
                let is_port = |text: &str| text.parse::<u16>().is_ok_and(|port| port >= 1024);
                (
                    value == "0" || value.splitn(2, '-').all(is_port),
                    "a port from 1024 on, or 0".into(),
                )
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
    fn a_size_is_a_whole_number_with_at_most_one_letter() {
        let sizes = ["7", "7B", "7k", "1G", "1MB", "1.5G", "-1", "K", "1 K"].map(size);
        assert_eq!(sizes[..4], [7, 7, 7 << 10, 1 << 30].map(Some));
        assert_eq!(sizes[4..], [None; 5]);
    }
}

//! The stored form of control-plane records: `[version, record]` in JSON, so that people who
//! browse ZooKeeper or the metadata table can read them.

use std::borrow::Borrow;
use std::fmt::Display;

use bytes::Bytes;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::error::{Result, error};

const VERSION: u32 = 1;

pub(crate) fn encode(record: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(&(VERSION, record)).expect("records have string keys and no floats")
}

/// Decodes the record that is stored at `place`.
pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8], place: impl Display) -> Result<T> {
    let cause = match serde_json::from_slice(bytes) {
        Ok((VERSION, record)) => return Ok(record),
        other => other.err().map(|error| error.to_string()).unwrap_or_default(),
    };
    Err(match serde_json::from_slice::<(u32, IgnoredAny)>(bytes) {
        Ok((version, _)) if version != VERSION => {
            error!(Unsupported, "{place}: has format version {version}, and this release reads 1")
        }
        _ => error!(Corrupt, "{place}: corrupt: {cause}"),
    })
}

/// For fields that are left out of a record while they have nothing to say.
pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Bytes in a record: a string with one character, U+0000 to U+00FF, for each byte.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Text(pub(crate) Bytes);

impl Borrow<[u8]> for Text {
    fn borrow(&self) -> &[u8] {
        &self.0
    }
}

impl Serialize for Text {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.iter().copied().map(char::from).collect::<String>().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        if text.is_ascii() {
            return Ok(Self(text.into()));
        }
        let bytes: Result<Bytes, _> = text.chars().map(u8::try_from).collect();
        bytes.map(Self).map_err(serde::de::Error::custom)
    }
}

/// A range of rows in a record: `[start, end]`, where the end may be null.
pub(crate) mod rows {
    use minicluster_storage::RowRange;

    use super::*;

    pub(crate) fn serialize<S: Serializer>(rows: &RowRange, to: S) -> Result<S::Ok, S::Error> {
        (Text(rows.start().clone()), rows.end().cloned().map(Text)).serialize(to)
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<RowRange, D::Error> {
        let (start, end) = <(Text, Option<Text>)>::deserialize(from)?;
        Ok(RowRange::new(start.0, end.map(|end| end.0)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::ErrorKind;

    #[test]
    fn every_byte_survives() {
        let text = Text((0..=255).collect());
        assert_eq!(decode::<Text>(&encode(&text), "here"), Ok(text));
    }

    #[test]
    fn damage_and_newer_versions_are_told_apart_and_name_the_place() {
        let cases = [
            (r#"[2,"x"]"#, ErrorKind::Unsupported),
            (r#"[2,{"new":1}]"#, ErrorKind::Unsupported),
            (r#"[1,"\u0100"]"#, ErrorKind::Corrupt),
            (r#"[1,"x"#, ErrorKind::Corrupt),
        ];
        for (stored, kind) in cases {
            let error = decode::<Text>(stored.as_bytes(), "/the/node").unwrap_err();
            assert_eq!(error.kind(), kind, "{stored}");
            assert!(error.to_string().starts_with("/the/node: "));
        }
    }
}

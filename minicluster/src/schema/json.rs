//! How commands and events write in JSON what JSON has no type for. Each module is for `#[serde(with)]`.

/// A row: a string if it is UTF-8, and otherwise `{"base64": "…"}`.
pub(crate) mod row {
    use base64::prelude::{BASE64_STANDARD, Engine};
    use bytes::Bytes;
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    /// A row's key: as text if it is UTF-8, and otherwise in base64.
    #[derive(Serialize, Deserialize)]
    #[cfg_attr(test, derive(schemars::JsonSchema))]
    #[serde(
        untagged,
        deny_unknown_fields,
        expecting = "expected a string, or {\"base64\": STRING}"
    )]
    pub(crate) enum Row {
        Text(String),
        Binary { base64: String },
    }

    pub(crate) fn serialize<S: Serializer>(row: &Bytes, to: S) -> Result<S::Ok, S::Error> {
        match str::from_utf8(row) {
            Ok(text) => Row::Text(text.into()).serialize(to),
            Err(_) => Row::Binary { base64: BASE64_STANDARD.encode(row) }.serialize(to),
        }
    }

    pub(crate) fn deserialize<'a, D: Deserializer<'a>>(from: D) -> Result<Bytes, D::Error> {
        match Row::deserialize(from)? {
            Row::Text(text) => Ok(text.into()),
            Row::Binary { base64 } => {
                BASE64_STANDARD.decode(base64).map(Bytes::from).map_err(Error::custom)
            }
        }
    }
}

/// A duration in whole milliseconds, rounded up.
pub(crate) mod millis {
    use std::time::Duration;

    use serde::{Deserialize, Deserializer, Serializer};

    pub(super) fn of(duration: Duration) -> u64 {
        duration.as_nanos().div_ceil(1_000_000).try_into().unwrap_or(u64::MAX)
    }

    pub(crate) fn serialize<S: Serializer>(duration: &Duration, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_u64(of(*duration))
    }

    pub(crate) fn deserialize<'a, D: Deserializer<'a>>(from: D) -> Result<Duration, D::Error> {
        u64::deserialize(from).map(Duration::from_millis)
    }
}

pub(crate) mod optional_row {
    use bytes::Bytes;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    #[derive(Serialize, Deserialize)]
    struct Present(#[serde(with = "super::row")] Bytes);

    pub(crate) fn serialize<S: Serializer>(it: &Option<Bytes>, to: S) -> Result<S::Ok, S::Error> {
        it.clone().map(Present).serialize(to)
    }

    pub(crate) fn deserialize<'a, D: Deserializer<'a>>(from: D) -> Result<Option<Bytes>, D::Error> {
        Ok(Option::deserialize(from)?.map(|Present(row)| row))
    }
}

pub(crate) mod optional_millis {
    use std::time::Duration;

    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub(crate) fn serialize<S: Serializer>(
        it: &Option<Duration>,
        to: S,
    ) -> Result<S::Ok, S::Error> {
        it.map(super::millis::of).serialize(to)
    }

    pub(crate) fn deserialize<'a, D: Deserializer<'a>>(
        from: D,
    ) -> Result<Option<Duration>, D::Error> {
        Ok(Option::deserialize(from)?.map(Duration::from_millis))
    }
}

//! Reads JSON Lines as `scan --json` prints them: an object for each cell, in which bytes that are not UTF-8 are
//! `{"base64": "..."}`. A number or a boolean stands for its own text, so `1.10` stays `1.10`.

use std::fmt;

use base64::prelude::{BASE64_STANDARD, Engine};
use minicluster::Result;
use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::header::MAX_FIELDS;
use super::record::{Column, Record, bare};
use super::text::Text;
use super::{at_line, excerpt, invalid};

pub(super) struct Reader {
    text: Text,
    ignored: Vec<String>,
}

impl Reader {
    pub(super) fn new(text: Text, ignored: &[String]) -> Self {
        Self { text, ignored: ignored.to_vec() }
    }

    pub(super) fn next(&mut self) -> Result<Option<Record>> {
        let Some((line, json)) = self.text.next_line()? else { return Ok(None) };
        self.record(line, bare(&json)).map(Some).map_err(|error| at_line(line, error))
    }

    fn record(&self, line: u64, json: &str) -> Result<Record> {
        let members = members(json)?;
        let columns = Column::resolve(members.iter().map(|(name, _)| &**name), &self.ignored)?;
        let mut record = Record { line, ..Record::default() };
        for (column, (_, value)) in columns.into_iter().zip(members) {
            match (column, value.get()) {
                (None, _)
                | (Some(Column::Visibility | Column::Timestamp), "null")
                | (Some(Column::Encoding), "null" | "\"\"") => {}
                (Some(Column::Encoding), _) => {
                    return Err(invalid(
                        r#""encoding" is for CSV and TSV; here, write bytes as {"base64": "..."}"#,
                    ));
                }
                (Some(column), json) => record.set(column, bytes(column, json)?)?,
            }
        }
        Ok(record)
    }
}

/// An object's members in order. A map would hide a name that is there twice.
fn members(json: &str) -> Result<Vec<(String, &RawValue)>> {
    struct Members;

    impl<'a> Visitor<'a> for Members {
        type Value = Vec<(String, &'a RawValue)>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Self::Value, A::Error> {
            std::iter::from_fn(|| map.next_entry().transpose()).take(MAX_FIELDS).collect()
        }
    }

    if json.starts_with('[') {
        return Err(invalid(
            "expected an object on each line, not an array; jq -c '.[]' converts one",
        ));
    }
    if !json.starts_with('{') {
        return Err(invalid(format_args!("expected a JSON object, but found {}", excerpt(json))));
    }
    let mut parser = serde_json::Deserializer::from_str(json);
    let members = parser.deserialize_map(Members);
    members.and_then(|members| parser.end().map(|()| members)).map_err(|error| {
        if error.is_eof() {
            return invalid(
                "the object does not end on this line; it is cut short, or needs jq -c .",
            );
        }
        invalid(format_args!("bad JSON at byte {}: {}", error.column(), cause(&error)))
    })
}

fn bytes(column: Column, json: &str) -> Result<Vec<u8>> {
    const NESTED: &str = r#"is nested JSON; write it as a string, or as {"base64": "..."}"#;

    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Binary {
        base64: String,
    }

    let refuse = |why: &dyn fmt::Display| invalid(format_args!("the {} {why}", column.name()));
    match json.as_bytes().first() {
        Some(b'"') => serde_json::from_str::<String>(json)
            .map(String::into_bytes)
            .map_err(|error| refuse(&format_args!("is not Unicode: {}", cause(&error)))),
        Some(b'n') => Err(refuse(&r#"is null; write "" for an empty one"#)),
        Some(b'[') => Err(refuse(&NESTED)),
        Some(b'{') => {
            let Binary { base64 } = serde_json::from_str(json).map_err(|_| refuse(&NESTED))?;
            BASE64_STANDARD.decode(base64).map_err(|e| refuse(&format_args!("is not base64: {e}")))
        }
        _ => Ok(json.into()),
    }
}

/// The error without its position, which counts from the wrong place.
fn cause(error: &serde_json::Error) -> String {
    let message = error.to_string();
    message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause).into()
}

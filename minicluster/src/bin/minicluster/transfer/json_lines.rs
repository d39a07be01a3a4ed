//! Reads JSON Lines: an object for each row, or for each cell as `scan --json` prints them. Bytes that are not
//! UTF-8 are `{"base64": "..."}`. A number or a boolean stands for its own text, so `1.10` stays `1.10`.

use std::fmt;

use base64::prelude::{BASE64_STANDARD, Engine};
use minicluster::{Bytes, Result};
use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::header::MAX_FIELDS;
use super::layout::{Layout, OR_ROWS};
use super::record::{Column, Record, bare, is_among};
use super::rows::{Role, Rows};
use super::text::Text;
use super::{at_line, excerpt, invalid};

pub(super) struct Reader {
    text: Text,
    /// Unless the user has given it, the first object decides it.
    layout: Option<Layout>,
    ignored: Vec<String>,
}

type Members<'a> = Vec<(String, &'a RawValue)>;

impl Reader {
    pub(super) fn new(text: Text, layout: Option<Layout>, ignored: &[String]) -> Self {
        Self { text, layout, ignored: ignored.to_vec() }
    }

    pub(super) fn layout(&self) -> Layout {
        self.layout.unwrap_or(Layout::Cells)
    }

    /// The cells of the next line.
    pub(super) fn next(&mut self, rows: &mut Rows) -> Result<Option<Vec<Record>>> {
        let Some((line, json)) = self.text.next_line()? else { return Ok(None) };
        self.records(line, bare(&json), rows).map(Some).map_err(|error| at_line(line, error))
    }

    fn records(&mut self, line: u64, json: &str, rows: &mut Rows) -> Result<Vec<Record>> {
        let members = members(json)?;
        let names: Vec<_> = members.iter().map(|(name, _)| &**name).collect();
        let is_first = self.layout.is_none();
        if *self.layout.get_or_insert_with(|| Layout::of(&names)) == Layout::Rows {
            let roles = rows.roles(&names)?;
            let fields = roles
                .iter()
                .zip(&members)
                .map(|(role, (name, value))| self.field(role, name, value.get()));
            return rows.records(line, &roles, fields.collect::<Result<_>>()?);
        }
        let columns = Column::resolve(names, &self.ignored).map_err(|error| match is_first {
            true => invalid(format_args!("{error}; {OR_ROWS}")),
            false => error,
        })?;
        Ok(vec![cell(line, columns, members)?])
    }

    fn field(&self, role: &Role, name: &str, json: &str) -> Result<Bytes> {
        match (role, json) {
            (_, "null" | "\"\"") => Ok(Bytes::new()),
            (Role::Ignored, _) if !is_among(name, &self.ignored) => Err(invalid(format_args!(
                "{0} cannot name a column; rename it, or leave it out with --ignore {0}",
                excerpt(name)
            ))),
            (Role::Ignored, _) => Ok(Bytes::new()),
            _ => bytes(json, || format!("member {}", excerpt(name))),
        }
    }
}

fn cell(line: u64, columns: Vec<Option<Column>>, members: Members<'_>) -> Result<Record> {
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
            (Some(column), json) => record.set(column, bytes(json, || column.name().into())?)?,
        }
    }
    Ok(record)
}

/// An object's members in order. A map would hide a name that is there twice.
fn members(json: &str) -> Result<Members<'_>> {
    struct InOrder;

    impl<'a> Visitor<'a> for InOrder {
        type Value = Members<'a>;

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
    let members = parser.deserialize_map(InOrder);
    members.and_then(|members| parser.end().map(|()| members)).map_err(|error| {
        if error.is_eof() {
            return invalid(
                "the object does not end on this line; it is cut short, or needs jq -c .",
            );
        }
        invalid(format_args!("bad JSON at byte {}: {}", error.column(), cause(&error)))
    })
}

/// The bytes that a JSON value stands for. An error calls the value by `name`.
fn bytes(json: &str, name: impl Fn() -> String) -> Result<Bytes> {
    const NESTED: &str = r#"is nested JSON; write it as a string, or as {"base64": "..."}"#;

    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Binary {
        base64: String,
    }

    let refuse = |why: &dyn fmt::Display| invalid(format_args!("the {} {why}", name()));
    match json.as_bytes().first() {
        Some(b'"') => serde_json::from_str::<String>(json)
            .map(Bytes::from)
            .map_err(|error| refuse(&format_args!("is not Unicode: {}", cause(&error)))),
        Some(b'n') => Err(refuse(&r#"is null; write "" for an empty one"#)),
        Some(b'[') => Err(refuse(&NESTED)),
        Some(b'{') => {
            let Binary { base64 } = serde_json::from_str(json).map_err(|_| refuse(&NESTED))?;
            BASE64_STANDARD
                .decode(base64)
                .map(Bytes::from)
                .map_err(|e| refuse(&format_args!("is not base64: {e}")))
        }
        _ => Ok(json.to_owned().into()),
    }
}

/// The error without its position, which counts from the wrong place.
fn cause(error: &serde_json::Error) -> String {
    let message = error.to_string();
    message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause).into()
}

//! The values in a table's or a family's descriptor, read as HBase reads them.

use std::borrow::Cow;
use std::fmt::Display;
use std::str::FromStr;

use prost::Message;

use crate::front_end::hbase::exception::{Answer, Exception};
use crate::front_end::hbase::pb::{FamilySchema, Pair, TableAttributes, TableSchema};
use crate::schema::TableSettings;

pub(in crate::front_end::hbase) struct Attributes(pub(super) Vec<Pair>);

impl Attributes {
    pub(super) fn of_table(schema: &TableSchema) -> Self {
        Self([&schema.attributes[..], &schema.configuration].concat())
    }

    pub(super) fn of_family(family: &FamilySchema) -> Self {
        Self(family.attributes.clone())
    }

    /// Those of the table itself. One that the native client has created has none.
    pub(in crate::front_end::hbase) fn of(settings: &TableSettings) -> Self {
        let kept = settings.descriptor.as_ref().and_then(|it| Message::decode(it.0.clone()).ok());
        let TableAttributes { mut attributes, configuration } = kept.unwrap_or_default();
        attributes.extend(configuration);
        Self(attributes)
    }

    pub(super) fn get(&self, key: &str) -> Option<Cow<'_, str>> {
        self.0.iter().rfind(|pair| pair.key == key).map(|pair| String::from_utf8_lossy(&pair.value))
    }

    /// To Java, any word but "true" is false.
    pub(in crate::front_end::hbase) fn flag(&self, key: &str, default: bool) -> bool {
        self.get(key).map_or(default, |value| value.eq_ignore_ascii_case("true"))
    }

    pub(in crate::front_end::hbase) fn number<T: FromStr<Err: Display>>(
        &self,
        key: &str,
        default: T,
    ) -> Answer<T> {
        let Some(value) = self.get(key) else { return Ok(default) };
        value
            .parse()
            .map_err(|error| Exception::invalid(format_args!("{key} is {value:?}: {error}")))
    }

    /// The position of the value among `names`, which are in capitals, if there is a value.
    pub(super) fn choice(&self, key: &str, names: &[&str]) -> Answer<Option<usize>> {
        let Some(value) = self.get(key) else { return Ok(None) };
        let position = names.iter().position(|name| name.eq_ignore_ascii_case(&value));
        position.map(Some).ok_or_else(|| {
            Exception::invalid(format_args!(
                "{key} is {value:?}, and has to be one of {}",
                names.join(", ")
            ))
        })
    }

    /// For an attribute whose other values would change results in a way that is not implemented.
    pub(super) fn require_default(&self, key: &str, default: &str) -> Answer<()> {
        match self.get(key).filter(|value| !value.eq_ignore_ascii_case(default)) {
            Some(value) => Err(Exception::unsupported(format_args!("{key}={value}"))),
            None => Ok(()),
        }
    }

    /// The classes of a table's coprocessors, each of which is given as `jar|class|priority|arguments`.
    pub(in crate::front_end::hbase) fn coprocessors(&self) -> impl Iterator<Item = String> {
        let is_coprocessor =
            |pair: &&Pair| pair.key.to_ascii_lowercase().starts_with(b"coprocessor$");
        self.0.iter().filter(is_coprocessor).map(|pair| {
            let value = String::from_utf8_lossy(&pair.value);
            value.split('|').nth(1).unwrap_or(&value).trim().into()
        })
    }
}

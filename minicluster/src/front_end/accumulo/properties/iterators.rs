//! Which iterators run, in what order and with what options.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Configuration, Properties};
use crate::error::{Result, error};
use crate::front_end::thrift_codec::{Record, Struct};
use crate::schema::IteratorScope;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct IteratorSetting {
    pub(crate) priority: i32,
    pub(crate) class: String,
    pub(crate) name: String,
}

impl Record for IteratorSetting {
    fn into_fields(self) -> Struct {
        Struct::default().with(1, self.priority).with(2, self.class).with(3, self.name)
    }

    fn from_fields(mut fields: Struct) -> Option<Self> {
        Some(Self { priority: fields.take(1)?, class: fields.take(2)?, name: fields.take(3)? })
    }
}

/// As in Accumulo, options go by an iterator's name, so a scan can change those of a table's iterator.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Iterators {
    pub(crate) settings: Vec<IteratorSetting>,
    pub(crate) options: BTreeMap<String, Properties>,
}

impl Iterators {
    pub(crate) fn push(&mut self, setting: IteratorSetting, options: Properties) {
        self.options.insert(setting.name.clone(), options);
        self.settings.push(setting);
    }

    /// Each iterator's class and options.
    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &Properties)> {
        static NONE: Properties = Properties::new();
        self.settings.iter().map(|it| (&it.class[..], self.options.get(&it.name).unwrap_or(&NONE)))
    }
}

impl Configuration<'_> {
    /// The table's iterators for `scope` together with a client's `own`, from the bottom of the stack up.
    pub(crate) fn iterators(&self, scope: IteratorScope, own: &Iterators) -> Result<Iterators> {
        let prefix = match scope {
            IteratorScope::Scan => "table.iterator.scan.",
            IteratorScope::Flush => "table.iterator.minc.",
            IteratorScope::Compaction => "table.iterator.majc.",
        };
        let mut all = Iterators::default();
        for (key, value) in self.under(prefix) {
            let invalid =
                || error!(IteratorFailed, "{prefix}{key}={value} is not an iterator's setting");
            if let Some((name, rest)) = key.split_once('.') {
                let option = rest.strip_prefix("opt.").ok_or_else(invalid)?;
                all.options.entry(name.into()).or_default().insert(option.into(), value.into());
            } else {
                let mut parts = value.split(',');
                let priority = parts.next().and_then(|it| it.parse().ok()).ok_or_else(invalid)?;
                let class = parts.next().ok_or_else(invalid)?.into();
                all.settings.push(IteratorSetting { priority, class, name: key.into() });
            }
        }
        for (name, options) in own.options.clone() {
            all.options.entry(name).or_default().extend(options);
        }
        all.settings.extend(own.settings.iter().cloned());
        all.settings.sort_by_key(|setting| setting.priority);
        Ok(all)
    }
}

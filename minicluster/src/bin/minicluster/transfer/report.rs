//! What an import or an export says when it is done.

use minicluster::Bytes;
use serde_json::json;

use super::excerpt;
use super::rows::Summary;
use crate::output::{Escaped, Json, Outcome, Output};

pub(super) struct Report {
    pub(super) verb: &'static str,
    pub(super) cells: u64,
    /// Present after an import of a row from each line.
    pub(super) rows: Option<Summary>,
    /// A family of those rows that the table does not declare, although it declares others.
    pub(super) undeclared: Option<Bytes>,
}

impl Report {
    pub(super) fn print(self, out: &mut Output) -> Outcome {
        let mut text = format!("{} {}", self.verb, count(self.cells, "cell"));
        let mut json = json!({ "cells": self.cells });
        if let Some(Summary { rows, empty_rows, key, family, .. }) = self.rows {
            text +=
                &format!(" in {}, with keys from the column {}", count(rows, "row"), excerpt(&key));
            json["rows"] = json!(rows);
            if empty_rows > 0 {
                text +=
                    &format!("; {} had only a key, and stored nothing", count(empty_rows, "line"));
            }
            if let Some(family) = family {
                text += &format!("; columns without a family went into \"{}\"", Escaped(&family));
                json["family"] = json!(Json(&family));
            }
        }
        if let Some(family) = self.undeclared {
            let family = Escaped(&family);
            text += &format!(
                "; the table does not declare \"{family}\", so HBase's clients may not see it"
            );
        }
        out.print(text, &json)
    }
}

fn count(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

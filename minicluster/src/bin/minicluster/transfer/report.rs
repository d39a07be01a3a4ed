//! What an import or an export says when it is done.

use serde_json::json;

use super::rows::Summary;
use crate::output::{Escaped, Json, Outcome, Output};

pub(super) struct Report {
    pub(super) verb: &'static str,
    pub(super) cells: u64,
    /// Present after an import of a row from each line.
    pub(super) rows: Option<Summary>,
    /// Whether the table declares families, but not the one for columns that name none.
    pub(super) is_undeclared: bool,
}

impl Report {
    pub(super) fn print(self, out: &mut Output) -> Outcome {
        let mut text = format!("{} {}", self.verb, count(self.cells, "cell"));
        let mut json = json!({ "cells": self.cells });
        if let Some(Summary { rows, family }) = self.rows {
            text += &format!(" in {}", count(rows, "row"));
            json["rows"] = json!(rows);
            if let Some(family) = family {
                text += &format!("; columns without a family went into \"{}\"", Escaped(&family));
                json["family"] = json!(Json(&family));
                if self.is_undeclared {
                    text +=
                        ", which the table does not declare, so HBase's clients may not see them";
                }
            }
        }
        out.print(text, &json)
    }
}

fn count(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

//! Printing the reports of `envrig::json`.

use std::ffi::OsStr;

use envrig::json::{Report, Values};
use serde::Serialize;

use super::Outcome;

/// An object with no fields.
#[derive(Serialize)]
pub struct Empty {}

/// Prints a report on one line.
pub fn print(report: &Report<impl Serialize>) -> Outcome {
    super::print_bytes(format!("{}\n", report.to_json()).as_bytes())
}

pub fn values(show_values: bool) -> Values {
    if show_values { Values::Shown } else { Values::Masked }
}

pub fn string(text: impl AsRef<OsStr>) -> String {
    text.as_ref().to_string_lossy().into_owned()
}

//! Printing the reports of `envrig::json`.

use std::ffi::OsStr;
use std::sync::atomic::{AtomicBool, Ordering};

use envrig::json::{Report, Values};
use serde::Serialize;

use super::Outcome;

/// An object with no fields.
#[derive(Serialize)]
pub struct Empty {}

static HAS_PRINTED: AtomicBool = AtomicBool::new(false);

pub fn has_printed() -> bool {
    HAS_PRINTED.load(Ordering::Relaxed)
}

/// Prints a report on one line.
pub fn print(report: &Report<impl Serialize>) -> Outcome {
    HAS_PRINTED.store(true, Ordering::Relaxed);
    super::print_bytes(format!("{}\n", report.to_json()).as_bytes())
}

pub fn values(show_values: bool) -> Values {
    if show_values { Values::Shown } else { Values::Masked }
}

pub fn string(text: impl AsRef<OsStr>) -> String {
    text.as_ref().to_string_lossy().into_owned()
}

//! What real frameworks and real launchers do, made small: the right values, no harm, and the right line.

mod callers;
mod harm;
mod lines;
mod values;

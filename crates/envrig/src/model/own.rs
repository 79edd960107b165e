//! The names that envrig itself puts in environments and logs.

/// Tells a nested call what an outer `envrig run` applied.
pub(crate) const MARKER: &str = "ENVRIG_ACTIVE";
/// Set to `1` for start-up files and providers, so that they can tell a probe from a terminal.
pub(crate) const RESOLVING: &str = "ENVRIG_RESOLVING_ENVIRONMENT";
/// A folder that lasts as long as the probe that set [`RESOLVING`].
pub(crate) const PROBE_FOLDER: &str = "__ENVRIG_PROBE";

/// The target of every `tracing` event.
pub(crate) const LOG: &str = "envrig::env";

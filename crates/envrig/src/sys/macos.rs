//! Whether the ways of macOS apply. The build that the tests use can be told that they do, so that Linux tests them.

use crate::model::vars::Vars;

/// Whether a test asks for them on another system, which must then also act out macOS's limits.
pub(crate) fn is_pretended(env: &Vars) -> bool {
    cfg!(any(test, feature = "test-as-macos")) && env.get("ENVRIG_TEST_AS_MACOS").is_some()
}

pub(crate) fn applies(env: &Vars) -> bool {
    cfg!(target_vendor = "apple") || is_pretended(env)
}

/// For code that has no launch at hand.
pub(crate) fn applies_to_this_process() -> bool {
    cfg!(target_vendor = "apple")
        || cfg!(feature = "test-as-macos") && std::env::var_os("ENVRIG_TEST_AS_MACOS").is_some()
}

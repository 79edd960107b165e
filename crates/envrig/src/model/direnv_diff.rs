//! Undoing what a direnv has loaded into an environment, by the diff that it leaves there.

use std::ffi::OsStr;
use std::path::PathBuf;

use base64::Engine;
use bstr::ByteSlice;
use serde_json::Value;

use super::pattern::is_listed;
use super::vars::Vars;
use super::{bytes, path_list};

/// How direnv remembers what it has loaded.
pub(crate) const BOOKKEEPING: &str = "DIRENV_DIFF DIRENV_DIR DIRENV_FILE DIRENV_WATCHES DIRENV_IN_ENVRC";

pub(crate) const DIFF: &str = "DIRENV_DIFF";

/// Reads direnv's packing: base64url of zlib of JSON.
pub(crate) fn unpack(packed: &[u8]) -> Option<Value> {
    let compressed = base64::engine::general_purpose::URL_SAFE.decode(packed.trim_ascii()).ok()?;
    let json = miniz_oxide::inflate::decompress_to_vec_zlib_with_limit(&compressed, 64 << 20).ok()?;
    serde_json::from_slice(&json).ok()
}

/// Takes back what direnv says that it has loaded into `env`. What was changed since then stays.
pub(crate) fn unload(env: &mut Vars) {
    let Some(packed) = env.get(DIFF) else { return };
    let diff = unpack(bytes::of(packed)).unwrap_or_default();
    let (before, after) = (&diff["p"], &diff["n"]);
    let names: std::collections::BTreeSet<&String> =
        [before, after].into_iter().filter_map(Value::as_object).flat_map(|side| side.keys()).collect();
    for name in names {
        let (before, after) = (before[name].as_str().map(OsStr::new), after[name].as_str().map(OsStr::new));
        let now = env.get(name);
        if before.is_some() && (name == "PS4" || name.starts_with("__ENVRIG_")) {
            // A diff that was made inside a probe holds the probe's own values.
        } else if now.map(OsStr::to_string_lossy) == after.map(OsStr::to_string_lossy) && !is_lossy(before) {
            env.put(name, before);
        } else if let (Some(now), Some(after)) = (now, after)
            && name.to_ascii_uppercase().ends_with("PATH")
        {
            let rest = without_additions(
                path_list::split(now),
                &path_list::split(before.unwrap_or_default()),
                path_list::split(after),
            );
            env.put(name, std::env::join_paths(rest).ok().filter(|rest| !rest.is_empty()));
        }
    }
    env.retain(|name, _| !is_listed(BOOKKEEPING, name));
}

fn is_lossy(value: Option<&OsStr>) -> bool {
    value.is_some_and(|value| bytes::of(value).contains_str("\u{fffd}"))
}

fn without_additions(mut now: Vec<PathBuf>, before: &[PathBuf], after: Vec<PathBuf>) -> Vec<PathBuf> {
    for added in path_list::added(before, after) {
        if let Some(at) = now.iter().position(|entry| entry.to_string_lossy() == added.to_string_lossy()) {
            now.remove(at);
        }
    }
    now
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn unloaded(diff: Value, env: &[(&str, &str)]) -> Vars {
        let compressed = miniz_oxide::deflate::compress_to_vec_zlib(diff.to_string().as_bytes(), 6);
        let mut env = Vars::from_iter(env.iter().copied());
        env.set(DIFF, base64::engine::general_purpose::URL_SAFE.encode(compressed));
        env.set("DIRENV_DIR", "-/app");
        unload(&mut env);
        env
    }

    #[test]
    fn unloading_restores_what_direnv_did_and_keeps_what_came_later() {
        let diff = serde_json::json!({
            "p": { "OVER": "old", "GONE": "back", "PATH": "/bin", "PS4": "probe" },
            "n": { "OVER": "new", "NEW": "1", "EDITED": "1", "PATH": "/app/bin:/bin" },
        });
        let env = [("OVER", "new"), ("NEW", "1"), ("EDITED", "2"), ("PATH", "/later:/app/bin:/bin")];
        let wanted = [("OVER", "old"), ("GONE", "back"), ("EDITED", "2"), ("PATH", "/later:/bin")];
        assert_eq!(unloaded(diff, &env), Vars::from_iter(wanted));
    }

    #[test]
    fn a_diff_of_another_shape_changes_no_value() {
        assert_eq!(unloaded(serde_json::json!([1]), &[("A", "1")]), Vars::from_iter([("A", "1")]));
    }
}

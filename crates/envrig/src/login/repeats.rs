//! A caller from a terminal has been through the start-up once, so `CFLAGS="$CFLAGS -O2"` must not add its part again.

use bstr::ByteSlice;

use crate::inputs::Inputs;
use crate::model::bytes;
use crate::model::vars::Vars;

const SEPARATORS: &[u8] = b" :;,";

/// Gives the launch's value back to each name that has only gained what it began or ended with. PATH has its own merge.
pub(super) fn undo(launch: &Vars, env: &mut Vars, inputs: &mut Inputs) {
    for (name, old) in launch.iter().filter(|(name, _)| *name != "PATH") {
        if env.get(name).is_some_and(|new| only_repeats(bytes::of(old), bytes::of(new))) {
            inputs.variables.add(bytes::of(name));
            env.set(name, old);
        }
    }
}

fn only_repeats(old: &[u8], new: &[u8]) -> bool {
    if old.is_empty() || new.len() <= old.len() {
        return false;
    }
    let began_with = |part: &[u8]| {
        part.last().is_none_or(|&joint| SEPARATORS.contains(&joint) && [old, &[joint]].concat().starts_with(part))
    };
    let ended_with = |part: &[u8]| {
        part.first().is_none_or(|&joint| SEPARATORS.contains(&joint) && [&[joint], old].concat().ends_with(part))
    };
    let mut places = [new.find(old), new.rfind(old)].into_iter().flatten();
    places.any(|at| began_with(&new[..at]) && ended_with(&new[at + old.len()..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_part_is_a_repeat_only_where_leaving_it_out_changes_no_order() {
        for (old, new, expected) in [
            (" -O2", " -O2 -O2", true),
            ("-O2", "-O2 -O2", true),
            ("/a:", "/a:/a:", true),
            ("/a:/x:/b", "/a:/a:/x:/b:/b", true),
            ("-g", "-g -O2", false),
            ("-O2 -O0", "-O2 -O0 -O2", false),
            ("/x:/a", "/a:/x:/a", false),
            ("/ab", "/a:/ab", false),
            ("/a", "/a:", false),
            ("1", "11", false),
        ] {
            assert_eq!(only_repeats(old.as_bytes(), new.as_bytes()), expected, "{old} to {new}");
        }
    }
}

//! The names that become folders: a channel and a branch.

const RESERVED_CHANNELS: [&str; 6] = ["shared", "snapshots", "dev", "versions", "channels", "runtime"];

fn is_unfit_for_a_folder(character: char) -> bool {
    character.is_control() || r#"/\:*?"<>|"#.contains(character)
}

/// Windows drops the dots and spaces that end a name.
fn is_only_dots(name: &str) -> bool {
    name.chars().all(|character| character == '.' || character.is_whitespace())
}

pub(super) fn is_channel(name: &str) -> bool {
    let is_reserved = RESERVED_CHANNELS.iter().any(|reserved| name.eq_ignore_ascii_case(reserved));
    name.len() <= 64
        && name.trim() == name
        && !is_only_dots(name)
        && !name.contains(is_unfit_for_a_folder)
        && !is_reserved
}

pub(super) fn pieces(branch: &str) -> impl Iterator<Item = &str> {
    branch.split(['/', '\\']).map(str::trim).filter(|piece| !is_only_dots(piece))
}

/// A branch as one folder's name.
pub(super) fn branch_folder(branch: &str) -> Option<String> {
    let name = pieces(branch).collect::<Vec<_>>().join("-").replace(is_unfit_for_a_folder, "-");
    (1..=200).contains(&name.len()).then_some(name)
}

#[cfg(test)]
mod tests {
    use std::path::{Component, Path};

    use proptest::prelude::*;

    use super::*;

    const AWKWARD: &str = r#"(\.|\.\.|/|\\|[:*?"<>|]|\x00|\n| |é|a|DEV|dev){0,6}"#;

    fn is_one_plain_folder(name: &str) -> bool {
        let parts: Vec<Component> = Path::new(name).components().collect();
        parts == [Component::Normal(name.as_ref())] && !name.contains(['\\', ':', '\0']) && name.trim() == name
    }

    #[test]
    fn known_names_are_judged_and_mended() {
        assert!(["stable", "local-main", "v1.2", "é", &"a".repeat(64)].into_iter().all(is_channel));
        assert!(!["", ".", "..", " a", "a/b", "Shared", "RUNTIME", &"é".repeat(33)].into_iter().any(is_channel));
        let folders = ["agent/fix:1", "../../etc", "a//./b", "./.."].map(branch_folder);
        assert_eq!(folders.each_ref().map(Option::as_deref), [Some("agent-fix-1"), Some("etc"), Some("a-b"), None]);
    }

    proptest! {
        #![proptest_config(proptest::test_runner::Config { cases: 2000, ..crate::seeded() })]

        #[test]
        fn a_channel_that_passes_is_one_plain_folder(name in AWKWARD) {
            prop_assert!(!is_channel(&name) || is_one_plain_folder(&name) && name.to_lowercase() != "dev");
        }

        #[test]
        fn a_branch_becomes_one_plain_folder_for_good(name in AWKWARD) {
            let folder = branch_folder(&name);
            prop_assert!(folder.is_some() || !name.contains('a'));
            prop_assert!(folder.as_deref().is_none_or(is_one_plain_folder));
            prop_assert_eq!(folder.as_deref().and_then(branch_folder), folder);
        }
    }
}

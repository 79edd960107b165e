//! Which files change, and what they keep.

use super::{APP_DATA, home, read};
use crate::support::{finish, need};

const CONFIG: &str = r#"{"mcpServers": {"a": {"command": "npx"}}}"#;

#[test]
fn a_server_on_another_host_is_left_alone() {
    let home = home();
    home.write(".config/zed/settings.json", r#"{"context_servers": {"a": {"command": "npx", "remote": true}}}"#);
    home.write("codex/config.toml", "[mcp_servers.a]\ncommand = 'npx'\nenvironment_id = 'far'\n");
    let told = home.envrig(&["mcp", "wrap"]).ok().out;
    assert!(told.matches("another host").count() == 2 && told.contains("Nothing to change"), "{told}");
}

#[test]
fn a_shared_file_changes_only_when_it_is_named() {
    need!("git");
    let home = home();
    let synced = format!("{APP_DATA}/Code/User/mcp.json");
    home.write("dotfiles/mcp.json", CONFIG).write("app/.mcp.json", CONFIG).write("app/src/.keep", "");
    home.sh("git init -q dotfiles; git -C dotfiles add .; git init -q app; mkdir .cursor; ln -s ../dotfiles/mcp.json .cursor");
    home.write(&synced, &CONFIG.replace("mcpServers", "servers")).write("dotfiles/untracked.json", CONFIG);
    home.write(&format!("{APP_DATA}/Code/User/sync/mcp/lastSyncmcp.json"), "")
        .sh("ln -s dotfiles/untracked.json .claude.json");
    let told = home.envrig(&["mcp", "wrap", "-C", "app/src"]).ok().out;
    assert!(read(&home, ".claude.json").contains("--tools"));
    for (file, why) in
        [(".cursor/mcp.json", "git tracks it"), (&synced, "Settings Sync"), ("app/.mcp.json", "the project's")]
    {
        assert!(told.lines().any(|line| line.contains(why) && line.contains(file)), "{told}");
        assert!(!read(&home, file).contains("--tools"));
        home.envrig(&["mcp", "wrap", file]).ok();
        assert!(read(&home, file).contains("--tools"));
    }
    home.envrig(&["mcp", "unwrap"]).ok();
    assert_eq!(read(&home, ".cursor/mcp.json"), CONFIG);
}

#[test]
fn a_form_that_envrig_does_not_know_is_named() {
    let home = home();
    for text in [
        r#"{"mcpServers": {"a": {"transport": {"command": "npx"}}}}"#,
        r#"{"mcpServers": {"a": {"program": "npx"}}}"#,
        r#"{"mcpServers": {"a": "npx canary"}}"#,
        r#"{"my.mcp": [{"command": "npx"}]}"#,
        r#"{"tools": [{"exec": "npx"}]}"#,
    ] {
        let told = home.write("c.json", text).envrig(&["mcp", "list", "c.json"]).ok().out;
        assert!(
            told.contains("does not know") && !told.contains("No local") && !told.contains("canary"),
            "{text}: {told}"
        );
    }
    let text = "base: &base\n  args: [x]\nextensions:\n  a:\n    <<: *base\n    cmd: npx\n";
    assert!(home.write("c.yaml", text).envrig(&["mcp", "wrap", "c.yaml"]).ok().out.contains("anchor"));
    assert_eq!(read(&home, "c.yaml"), text);
}

#[test]
fn half_of_a_surrogate_pair_stays_as_it_is() {
    let home = home();
    let text = CONFIG.replacen('{', r#"{"history": ["\ud83d", "\ude00\\ud83d\ud83d\ude00"], "#, 1);
    home.write(".claude.json", &text).envrig(&["mcp", "wrap"]).ok();
    assert!(read(&home, ".claude.json").contains("--tools"));
    home.envrig(&["mcp", "unwrap"]).ok();
    assert_eq!(read(&home, ".claude.json"), text);
}

#[test]
fn a_read_only_file_is_left_alone() {
    let home = home();
    home.write(".cursor/mcp.json", CONFIG).sh("chmod 444 .cursor/mcp.json");
    assert!(home.envrig(&["mcp", "wrap"]).ok().out.contains("read-only"));
    let told = home.envrig(&["mcp", "wrap", ".cursor/mcp.json"]);
    assert!(told.status == Some(125) && told.err.contains("read-only"), "{told:?}");
    assert_eq!(read(&home, ".cursor/mcp.json"), CONFIG);
}

#[test]
fn an_interrupted_write_leaves_nothing_behind() {
    let home = home();
    let text = format!("{CONFIG}{}", " ".repeat(1 << 20));
    home.write("c.json", CONFIG).envrig(&["mcp", "wrap", "c.json"]).ok();
    home.write(".cursor/mcp.json", &text);
    let script = home.fill("ulimit -c 0; ulimit -f 500; exec '@ENVRIG@' mcp wrap");
    assert_ne!(finish(home.command("/bin/sh").args(["-c", &script])).status, Some(0));
    assert_eq!((home.sh("ls -A .cursor"), read(&home, ".cursor/mcp.json")), ("mcp.json\n".to_owned(), text));
}

#[cfg(target_os = "linux")]
#[test]
fn the_acl_and_other_attributes_are_kept_and_none_is_gained() {
    use std::os::unix::fs::PermissionsExt;

    // The owner and user 1 may read and write, and the group may not.
    let entries = [(1u16, 6u16, u32::MAX), (2, 6, 1), (4, 0, u32::MAX), (16, 6, u32::MAX), (32, 0, u32::MAX)];
    let entry = |(tag, rights, id): (u16, u16, u32)| {
        [&tag.to_le_bytes()[..], &rights.to_le_bytes(), &id.to_le_bytes()].concat()
    };
    let acl = [2u32.to_le_bytes().to_vec(), entries.map(entry).concat()].concat();
    let home = home();
    home.write("own/c.json", CONFIG).write("inherits/c.json", CONFIG);
    xattr::set(home.join("own/c.json"), "system.posix_acl_access", &acl).unwrap();
    xattr::set(home.join("own/c.json"), "user.note", b"mine").unwrap();
    xattr::set(home.join("inherits"), "system.posix_acl_default", &acl).unwrap();
    for file in ["own/c.json", "inherits/c.json"] {
        let access = || {
            let attributes =
                ["system.posix_acl_access", "user.note"].map(|name| xattr::get(home.join(file), name).unwrap());
            (attributes, home.join(file).metadata().unwrap().permissions().mode())
        };
        let before = access();
        home.envrig(&["mcp", "wrap", file]).ok();
        assert!(read(&home, file).contains("--tools"));
        assert_eq!(access(), before);
    }
}

use std::fs;
use std::os::unix::fs::{PermissionsExt, chown};
use std::process::Command;

const NOBODY: u32 = 65534;

/// Only root can give a file to another user. In CI the test must run, so there it goes through `sudo` or fails.
fn again_as_root(test: &str) {
    if std::env::var_os("CI").is_none() {
        return crate::runner::skip("root");
    }
    let mut sudo = Command::new("sudo");
    sudo.arg("--non-interactive").arg(std::env::current_exe().unwrap()).args(["--exact", test]);
    let output = sudo.output().expect("this test needs root, or sudo without a password");
    assert!(output.status.success() && String::from_utf8_lossy(&output.stdout).contains("1 passed"), "{output:?}");
}

#[test]
fn another_users_record_or_folder_is_not_used() {
    if !rustix::process::geteuid().is_root() {
        return again_as_root("files::another_users_record_or_folder_is_not_used");
    }
    let root = tempfile::tempdir_in("/tmp").unwrap();
    let (home, binary) = (root.path(), root.path().join("program"));
    fs::copy(env!("CARGO_BIN_EXE_envrig"), &binary).unwrap();
    fs::write(home.join(".profile"), "export A=$$").unwrap();
    chown(home, Some(NOBODY), None).unwrap();
    let value = || {
        let mut command = Command::new("timeout");
        command.args(["60", "setsid", "--wait", "setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]);
        command.arg(&binary).args(["run", "--strict", "--", "printenv", "A"]).current_dir(home).env_clear();
        let output = command
            .env("HOME", home)
            .env("XDG_RUNTIME_DIR", home)
            .env("SHELL", "/bin/dash")
            .env("PATH", "/usr/bin:/bin")
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
        output.stdout
    };
    let give_away = |path: &std::path::Path| {
        chown(path, Some(0), None).unwrap();
        fs::set_permissions(path, fs::Permissions::from_mode(0o777)).unwrap();
    };
    let folder = home.join("envrig");
    let files = || fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());

    let first = value();
    assert_eq!(value(), first);
    files().for_each(|file| give_away(&file));
    assert_ne!(value(), first);

    fs::remove_dir_all(&folder).unwrap();
    fs::create_dir(&folder).unwrap();
    give_away(&folder);
    assert_ne!(value(), value());
    assert_eq!(files().count(), 0);
}

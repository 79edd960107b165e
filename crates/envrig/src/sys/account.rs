//! What the system knows of the user. Look-ups are slow, so they serve only when the launch lacks the answer.

use std::ffi::CStr;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use bstr::ByteSlice;

use crate::model::bytes;
use crate::model::vars::Vars;
use crate::sys::process::output;

const DIRECTORY_TIMEOUT: Duration = Duration::from_secs(10);

pub(crate) struct Account {
    pub name: std::ffi::OsString,
    pub home: PathBuf,
    pub shell: PathBuf,
}

pub(crate) fn user_id() -> u32 {
    rustix::process::geteuid().as_raw()
}

/// A sandbox may call its user root.
pub(crate) fn user_id_outside_namespaces() -> u32 {
    let map =
        if user_id() == 0 { std::fs::read_to_string("/proc/self/uid_map").unwrap_or_default() } else { String::new() };
    match map.split_whitespace().collect::<Vec<_>>()[..] {
        ["0", outside, "1"] => outside.parse().unwrap_or(0),
        _ => user_id(),
    }
}

pub(crate) fn current() -> Option<Account> {
    // musl cannot load the modules that reach LDAP, Active Directory or systemd's user database.
    from_libc().or_else(|| if cfg!(target_env = "musl") { from_getent() } else { None })
}

fn from_libc() -> Option<Account> {
    let mut buffer = vec![0; 16 << 10];
    let mut entry = std::mem::MaybeUninit::<libc::passwd>::uninit();
    let mut found = std::ptr::null_mut();
    // SAFETY: every pointer is valid for the call, and the buffer's length is passed with it.
    unsafe { libc::getpwuid_r(user_id(), entry.as_mut_ptr(), buffer.as_mut_ptr(), buffer.len(), &mut found) };
    // SAFETY: `found` is null, or points at `entry`, which the call filled.
    let entry = unsafe { found.as_ref() }?;
    let path = |field: *const libc::c_char| {
        // SAFETY: a field that is not null is a C string inside `buffer`.
        (!field.is_null()).then(|| bytes::path(unsafe { CStr::from_ptr(field) }.to_bytes()))
    };
    Some(Account {
        name: path(entry.pw_name)?.into(),
        home: path(entry.pw_dir)?,
        shell: path(entry.pw_shell).unwrap_or_default(),
    })
}

/// Asks the system's own C library, through its `getent`.
fn from_getent() -> Option<Account> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let folders =
        std::env::split_paths(&path).chain(["/usr/bin", "/bin", "/run/current-system/sw/bin"].map(Into::into));
    let getent = folders.map(|folder| folder.join("getent")).find(|file| file.is_absolute() && file.is_file())?;
    let mut command = Command::new(getent);
    command.args(["passwd", &user_id().to_string()]).envs(std::env::vars_os());
    let output = output::run(command, Instant::now() + DIRECTORY_TIMEOUT, 16 << 10).ok()?;
    parse_entry(&output.stdout)
}

/// `name:password:uid:gid:comment:home:shell`. A directory may put a colon in the comment, so it reads from the end.
fn parse_entry(text: &[u8]) -> Option<Account> {
    let fields: Vec<&[u8]> = text.lines().next()?.split_str(":").collect();
    let [_, _, _, _, _, .., home, shell] = fields[..] else { return None };
    Some(Account { name: bytes::os(fields[0]), home: bytes::path(home), shell: bytes::path(shell) })
}

/// The system's own temporary folder for this user.
#[cfg(target_vendor = "apple")]
pub(crate) fn temporary_folder() -> Option<PathBuf> {
    let mut buffer = [0u8; 1024];
    // SAFETY: the buffer's length is passed with it.
    let length = unsafe { libc::confstr(libc::_CS_DARWIN_USER_TEMP_DIR, buffer.as_mut_ptr().cast(), buffer.len()) };
    (2..=buffer.len()).contains(&length).then(|| bytes::path(&buffer[..length - 1]))
}

#[cfg(not(target_vendor = "apple"))]
pub(crate) fn temporary_folder() -> Option<PathBuf> {
    None
}

/// Adds what every terminal has, and a launch from a dock or a service may lack: the user's name, and a UTF-8 locale.
pub(crate) fn supply_name_and_locale(env: &mut Vars) {
    for (variable, twin) in [("USER", "LOGNAME"), ("LOGNAME", "USER")] {
        if env.non_empty(variable).is_none()
            && let Some(name) = current().map(|account| account.name).or_else(|| env.non_empty(twin).map(Into::into))
        {
            env.set(variable, name);
        }
    }
    if ["LANG", "LC_ALL", "LC_CTYPE"].iter().all(|name| env.non_empty(name).is_none()) {
        // Each system has one that is always installed.
        env.set("LANG", if cfg!(target_vendor = "apple") { "en_US.UTF-8" } else { "C.UTF-8" });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_gives_its_last_two_fields() {
        let parsed = |text: &str| parse_entry(text.as_bytes()).map(|account| (account.home, account.shell));
        assert_eq!(parsed("a@corp:*:7:7:Room: 4:/home/a b:/bin/zsh\n"), Some(("/home/a b".into(), "/bin/zsh".into())));
        assert_eq!(parsed("a:x:7:7::/home/a:\n"), Some(("/home/a".into(), "".into())));
        assert_eq!(parsed(""), None);
        assert_eq!(parsed("getent: no such database\n"), None);
    }
}

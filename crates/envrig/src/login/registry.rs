//! The environment that Windows builds from its registry for a new terminal. It reads nothing, so any host tests it.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use bstr::ByteSlice;

use crate::model::bytes;
use crate::model::launch::{activated_names, activation_markers};
use crate::model::origin::{Details, Location, Statement};
use crate::model::vars::Vars;

/// The user's value goes after the machine's, where any other name's replaces it.
const LISTS: &[&str] = &["Path", "LibPath", "Os2LibPath"];
/// The machine's key has these, but the logon and the process's own architecture decide them.
const PER_PROCESS: &[&str] = &["USERNAME", "PROCESSOR_ARCHITECTURE"];
/// These are fixed for a logon, so a launch with another value means it, as a portable app does.
const PER_LOGON: &[&str] =
    &["USERNAME", "USERDOMAIN", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "HOMEDRIVE", "HOMEPATH", "HOMESHARE"];

#[derive(Clone)]
pub(super) struct Value {
    pub name: OsString,
    pub text: OsString,
    /// `REG_EXPAND_SZ`, which is read after a key's `REG_SZ` values. `%NAME%` is expanded in both.
    pub is_late: bool,
}

pub(super) struct Key {
    /// As the registry editor shows it.
    pub path: String,
    pub values: Vec<Value>,
}

pub(super) struct Registry {
    /// What every logon has, such as `SystemRoot` and `APPDATA`. These only fill the gaps of a bare launch.
    pub logon: Vec<Key>,
    /// The machine's variables, then the user's.
    pub settings: Vec<Key>,
    /// The logon's `Volatile Environment`, then the session's. They come last.
    pub volatile: Vec<Key>,
}

impl Registry {
    /// The launch with the registry's variables, and the key that each is from.
    pub fn applied_to(&self, launch: &Vars) -> (Vars, Details) {
        let (mut env, mut details) = (launch.clone(), Details::default());
        let values = self.values(launch);
        // The launch has these from an earlier reading. With them, `A=%A%;x` would grow at each.
        for (_, value) in &values {
            env.remove(&value.name);
        }
        // Later values may name these.
        let per_logon = in_order(&self.volatile).filter(|(_, value)| value.is_among(PER_LOGON));
        for (key, value) in in_order(&self.logon).chain(per_logon) {
            if env.get(&value.name).is_none() {
                env.set(&value.name, value.expanded(&env));
                details.statements.push((value.name.clone(), key.statement()));
            }
        }
        let mut listed = Vars::new(true);
        for (key, value) in values {
            if value.is_among(PER_PROCESS) && env.get(&value.name).is_some() {
                continue;
            }
            let mut text = value.expanded(&env);
            if value.is_among(&["Path"]) {
                // Of two keys with one folder, the first decides its place, and the last here is the one reported.
                details.path_entries.splice(..0, entries(&text).map(|entry| (bytes::path(entry), key.statement())));
            }
            if value.is_among(LISTS) {
                text = listed.get(&value.name).map_or(text.clone(), |first| [first, &text].join(";".as_ref()));
                listed.set(&value.name, &text);
            }
            env.set(&value.name, text);
            details.statements.push((value.name.clone(), key.statement()));
        }
        let path = merged_path(launch, listed.get("Path").unwrap_or_default());
        env.put("Path", Some(path).filter(|path| !path.is_empty()));
        for name in activated_names(launch) {
            env.put(name, launch.get(name));
        }
        (env, details)
    }

    /// The values that replace the launch's, in the order that they apply.
    fn values(&self, launch: &Vars) -> Vec<(&Key, &Value)> {
        let mut values: Vec<_> = in_order(&self.settings).collect();
        values.retain(|(_, value)| !value.is_among(PER_PROCESS) || launch.get(&value.name).is_none());
        for (key, value) in in_order(&self.volatile) {
            let is_replaced = values.iter().any(|(_, earlier)| earlier.name.eq_ignore_ascii_case(&value.name));
            if is_replaced || !value.is_among(PER_LOGON) {
                values.push((key, value));
            }
        }
        values
    }
}

/// In each key, plain values come first and lists last, so that they can name the others. An empty one is absent.
fn in_order(keys: &[Key]) -> impl Iterator<Item = (&Key, &Value)> {
    keys.iter().flat_map(|key| {
        let mut values: Vec<&Value> = key.values.iter().collect();
        values.retain(|value| {
            !value.text.is_empty() && !value.name.is_empty() && !bytes::of(&value.name).contains(&b'=')
        });
        values.sort_by_key(|value| (value.is_among(LISTS), value.is_late));
        values.into_iter().map(move |value| (key, value))
    })
}

impl Key {
    fn statement(&self) -> Statement {
        Statement::at(Location::new(&self.path, None), false)
    }
}

impl Value {
    fn is_among(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.name.eq_ignore_ascii_case(name))
    }

    /// A name that is not set stays as it is written, and what a name stands for is not looked at again.
    pub fn expanded(&self, env: &Vars) -> OsString {
        let (mut done, mut rest) = (Vec::new(), bytes::of(&self.text));
        while let Some((before, after)) = rest.split_once_str("%") {
            done.extend(before);
            let known = after.split_once_str("%").and_then(|(name, rest)| Some((env.get(bytes::os(name))?, rest)));
            let (text, unread) = known.map_or((&b"%"[..], after), |(value, rest)| (bytes::of(value), rest));
            done.extend(text);
            rest = unread;
        }
        done.extend(rest);
        bytes::os(done)
    }
}

/// PATH only grows. The registry's folders are in its order, and the launch's own keep their place among them.
fn merged_path(launch: &Vars, from_registry: &OsStr) -> OsString {
    let at_launch: Vec<Vec<u8>> = entries(launch.get("Path").unwrap_or_default()).collect();
    let registered: Vec<Vec<u8>> = entries(from_registry).collect();
    let identities: Vec<String> = registered.iter().map(|entry| identity(entry)).collect();
    let places: Vec<Option<usize>> =
        at_launch.iter().map(|entry| identity(entry)).map(|own| identities.iter().position(|it| *it == own)).collect();
    let roots: Vec<String> =
        activation_markers().filter_map(|name| Some(identity(bytes::of(launch.non_empty(name)?)))).collect();

    // Each folder, with the index of the registry's folder that it goes before.
    let mut placed = Vec::new();
    for (index, entry) in at_launch.into_iter().enumerate() {
        let is_activated = roots.iter().any(|root| identity(&entry).starts_with(root));
        if is_activated || places[..=index].iter().all(Option::is_none) {
            placed.push((0, entry));
        } else if places[index].is_none() {
            placed.push((places[index..].iter().flatten().copied().min().unwrap_or(usize::MAX), entry));
        }
    }
    placed.extend(registered.into_iter().enumerate());
    placed.sort_by_key(|(place, _)| *place);
    joined(placed.into_iter().map(|(_, entry)| entry))
}

/// Mends what a profile has made of `before`: PATH only grows, and what the launch has activated stays, and stays first.
#[cfg(windows)]
pub(super) fn keep_what_was_there(env: &mut Vars, before: &Vars, launch: &Vars) {
    let roots: Vec<String> =
        activation_markers().filter_map(|name| Some(identity(bytes::of(launch.non_empty(name)?)))).collect();
    let earlier: Vec<Vec<u8>> = entries(before.get("Path").unwrap_or_default()).collect();
    let activated = earlier.iter().filter(|entry| roots.iter().any(|root| identity(entry).starts_with(root))).cloned();
    let path = joined(activated.chain(entries(env.get("Path").unwrap_or_default())).chain(earlier.iter().cloned()));
    env.set("Path", path);
    for name in activated_names(launch) {
        env.put(name, launch.get(name));
    }
}

/// Puts the folders that PATH lacks at its end, and returns those.
pub(super) fn append_to_path(env: &mut Vars, mut folders: Vec<PathBuf>) -> Vec<PathBuf> {
    let present: Vec<Vec<u8>> = entries(env.get("Path").unwrap_or_default()).collect();
    folders.retain(|folder| !present.iter().any(|entry| identity(entry) == identity(bytes::of(folder))));
    if !folders.is_empty() {
        env.set("Path", joined(present.into_iter().chain(folders.iter().map(|folder| bytes::of(folder).to_vec()))));
    }
    folders
}

/// A PATH with each folder once.
fn joined(folders: impl Iterator<Item = Vec<u8>>) -> OsString {
    let mut seen = HashSet::new();
    let quoted = |entry: Vec<u8>| if entry.contains(&b';') { [b"\"", &entry[..], b"\""].concat() } else { entry };
    bytes::os(folders.filter(|entry| seen.insert(identity(entry))).map(quoted).collect::<Vec<_>>().join(&b';'))
}

/// The folders of a PATH. Quotes let one hold a `;`, and are no part of it.
fn entries(path: &OsStr) -> impl Iterator<Item = Vec<u8>> {
    let path = bytes::of(path);
    // A stray quote would swallow every later entry.
    let (has_pairs, mut is_quoted) = (path.iter().filter(|&&byte| byte == b'"').count() % 2 == 0, false);
    let separates = move |byte: &u8| {
        is_quoted ^= has_pairs && *byte == b'"';
        *byte == b';' && !is_quoted
    };
    path.split(separates).map(|entry| entry.replace("\"", "")).filter(|entry| !entry.trim_ascii().is_empty())
}

/// The same for every spelling of a folder. It ends with a separator.
fn identity(folder: &[u8]) -> String {
    folder.to_str_lossy().to_uppercase().replace('/', r"\").trim_end_matches('\\').to_owned() + r"\"
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `NAME=text` is a `REG_SZ`, and `NAME~text` a `REG_EXPAND_SZ`.
    fn key(path: &str, values: &[&str]) -> Key {
        let value = |line: &&str| {
            let (name, text) = line.split_once(['=', '~']).unwrap();
            Value { name: name.into(), text: text.into(), is_late: line[name.len()..].starts_with('~') }
        };
        Key { path: path.into(), values: values.iter().map(value).collect() }
    }

    fn registry(machine: &[&str], user: &[&str]) -> Registry {
        Registry {
            logon: vec![key("logon", &[r"SystemRoot=C:\Windows"])],
            settings: vec![key("machine", machine), key("user", user)],
            volatile: vec![key("volatile", &[r"USERPROFILE=C:\Users\ada", "USERNAME=ada"])],
        }
    }

    fn launch(pairs: &[(&str, &str)]) -> Vars {
        let mut launch = Vars::new(true);
        for (name, value) in pairs.iter() {
            launch.set(name, value);
        }
        launch
    }

    fn text(env: &Vars, name: &str) -> String {
        env.get(name).map_or("unset".into(), |value| value.to_string_lossy().into_owned())
    }

    #[test]
    fn path_is_what_the_launch_put_first_then_the_machines_then_the_users() {
        let registry = registry(
            &[r"Path~%SYSTEMROOT%\system32;;C:\Tools\;"],
            &[r#"PATH~%UserProfile%\bin;c:/tools;"C:\a;b";"C:\Program Files\x""#],
        );
        let (env, details) = registry.applied_to(&launch(&[("path", r"D:\app;c:\windows\System32\")]));
        assert_eq!(
            text(&env, "PATH"),
            r#"D:\app;C:\Windows\system32;C:\Tools\;C:\Users\ada\bin;"C:\a;b";C:\Program Files\x"#
        );
        let origin = |folder: &str| {
            let found = details.path_entries.iter().rfind(|(entry, _)| entry.as_os_str() == folder);
            found.map(|(_, statement)| statement.location.to_string())
        };
        assert_eq!(origin(r"C:\Windows\system32").as_deref(), Some("machine"));
        assert_eq!(origin(r"C:\Users\ada\bin").as_deref(), Some("user"));
        assert_eq!(origin(r"D:\app"), None);
    }

    #[test]
    fn a_stray_quote_loses_no_folder() {
        let (env, _) = registry(&[r#"Path=C:\a";C:\b"#], &[r"Path=C:\c"]).applied_to(&launch(&[]));
        assert_eq!(text(&env, "Path"), r"C:\a;C:\b;C:\c");
    }

    #[test]
    fn the_users_value_replaces_the_machines_and_the_launchs() {
        let registry = registry(&["EDITOR=notepad", "PAGER=more", "Empty=machine"], &["editor=code", "EMPTY="]);
        let (env, _) = registry.applied_to(&launch(&[("Editor", "old"), ("OWN", "stays")]));
        assert_eq!(
            ["EDITOR", "PAGER", "EMPTY", "OWN"].map(|name| text(&env, name)),
            ["code", "more", "machine", "stays"]
        );
    }

    #[test]
    fn values_of_both_types_expand() {
        let user = [r"A~%ROOT%\a", "ROOT=C:", "PLAIN=%ROOT%", "B~%PLAIN%", "C~50% %NONE%%ROOT% %", "D~%A%%%"];
        let (env, _) = registry(&[], &user).applied_to(&launch(&[]));
        assert_eq!(
            ["A", "PLAIN", "B", "C", "D"].map(|name| text(&env, name)),
            [r"C:\a", "C:", "C:", "50% %NONE%C: %", r"C:\a%%"]
        );
    }

    #[test]
    fn a_plain_path_may_name_a_value_that_follows_it() {
        let user = ["Path=%NVM_HOME%;%NVM_SYMLINK%", r"NVM_HOME~%USERPROFILE%\nvm", r"NVM_SYMLINK=C:\nodejs"];
        let (env, _) = registry(&[], &user).applied_to(&launch(&[]));
        assert_eq!(text(&env, "Path"), r"C:\Users\ada\nvm;C:\nodejs");
    }

    #[test]
    fn the_volatile_keys_come_last() {
        let mut registry = registry(&[], &["SITE=user", "Path=u", r"USERPROFILE=D:\user"]);
        registry.volatile.push(key("session", &["SITE=session", "SCRIPT=new", "Path=v", "APPDATA=logon"]));
        let (env, _) = registry.applied_to(&launch(&[("SCRIPT", "old"), ("APPDATA", "portable")]));
        assert_eq!(
            ["SITE", "SCRIPT", "Path", "USERPROFILE", "APPDATA"].map(|name| text(&env, name)),
            ["session", "new", "u;v", r"C:\Users\ada", "portable"]
        );
        assert_eq!(registry.applied_to(&env).0, env);
    }

    #[test]
    fn the_launchs_own_folders_keep_their_place() {
        let registry = registry(&["Path=new;m1;m2"], &["Path=u"]);
        for (at_launch, wanted) in [
            ("fnm;conda;m1;m2;u", "fnm;conda;new;m1;m2;u"),
            ("m1;between;m2;u;last", "new;m1;between;m2;u;last"),
            ("u;own;m1", "new;own;m1;m2;u"),
            ("alone", "alone;new;m1;m2;u"),
        ] {
            let (env, _) = registry.applied_to(&launch(&[("Path", at_launch)]));
            assert_eq!(text(&env, "Path"), wanted);
            assert_eq!(registry.applied_to(&env).0, env);
        }
    }

    #[test]
    fn well_known_folders_go_last_and_stay_there() {
        let registry = registry(&[r"Path=C:\m;c:\SHIMS\"], &[]);
        let (mut env, _) = registry.applied_to(&launch(&[]));
        let added = append_to_path(&mut env, vec![r"C:\shims".into(), r"C:\a;b".into()]);
        assert_eq!(added, [PathBuf::from(r"C:\a;b")]);
        assert_eq!(text(&env, "Path"), r#"C:\m;c:\SHIMS\;"C:\a;b""#);
        assert_eq!(registry.applied_to(&env).0, env);
    }

    #[test]
    fn a_second_reading_changes_nothing() {
        let registry =
            registry(&["LIB=m", r"Path=C:\m", "LibPath=1"], &["LIB~%LIB%;u", r"Path~%Path%;C:\u", "LibPath=2"]);
        let (once, _) = registry.applied_to(&launch(&[("Path", r"C:\own")]));
        assert_eq!(["LIB", "Path", "LibPath"].map(|name| text(&once, name)), ["m;u", r"C:\own;C:\m;C:\u", "1;2"]);
        assert_eq!(registry.applied_to(&once).0, once);
    }

    #[test]
    fn the_logon_fills_gaps_and_the_machine_never_renames_the_user() {
        let registry = registry(&["USERNAME=SYSTEM", "PROCESSOR_ARCHITECTURE=AMD64"], &[]);
        let names = ["USERNAME", "PROCESSOR_ARCHITECTURE", "USERPROFILE"];
        let (bare, _) = registry.applied_to(&launch(&[]));
        assert_eq!(names.map(|name| text(&bare, name)), ["ada", "AMD64", r"C:\Users\ada"]);
        let (full, _) = registry.applied_to(&launch(&names.map(|name| (name, "own"))));
        assert_eq!(names.map(|name| text(&full, name)), ["own"; 3]);
    }

    #[test]
    fn what_the_caller_activated_stays_first() {
        let registry = registry(&[r"Path=C:\Python"], &[r"VIRTUAL_ENV=C:\other"]);
        let path = r"C:\Python;C:\app\.venv2;c:\APP\.venv\Scripts";
        let (env, _) = registry.applied_to(&launch(&[("VIRTUAL_ENV", r"C:\app\.venv"), ("Path", path)]));
        assert_eq!(text(&env, "Path"), r"c:\APP\.venv\Scripts;C:\Python;C:\app\.venv2");
        assert_eq!(text(&env, "VIRTUAL_ENV"), r"C:\app\.venv");
    }
}

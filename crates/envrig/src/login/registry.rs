//! The environment that Windows builds from its registry for a new terminal. It reads nothing, so any host tests it.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};

use bstr::ByteSlice;

use crate::model::bytes;
use crate::model::launch::{activated_names, activation_markers};
use crate::model::origin::{Details, Location, Statement};
use crate::model::vars::Vars;

/// The user's value goes after the machine's, where any other name's replaces it.
const LISTS: &[&str] = &["Path", "LibPath", "Os2LibPath"];
/// The machine's key has these, but the logon and the process's own architecture decide them.
const PER_PROCESS: &[&str] = &["USERNAME", "PROCESSOR_ARCHITECTURE"];

#[derive(Clone)]
pub(super) struct Value {
    pub name: OsString,
    pub text: OsString,
    /// `REG_EXPAND_SZ`: a `%NAME%` in it stands for that variable.
    pub expands: bool,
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
}

impl Registry {
    /// The launch with the registry's variables, and the key that each is from.
    pub fn applied_to(&self, launch: &Vars) -> (Vars, Details) {
        let (mut env, mut details) = (launch.clone(), Details::default());
        // The launch has these from an earlier reading. With them, `A=%A%;x` would grow at each.
        for value in self.settings.iter().flat_map(Key::in_order).filter(|value| !value.is_among(PER_PROCESS)) {
            env.remove(&value.name);
        }
        for key in &self.logon {
            for value in key.in_order() {
                if env.get(&value.name).is_none() {
                    env.set(&value.name, value.expanded(&env));
                    details.statements.push((value.name.clone(), key.statement()));
                }
            }
        }
        let mut listed = Vars::new(true);
        for key in &self.settings {
            for value in key.in_order() {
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
        }
        let path = merged_path(launch, listed.get("Path").unwrap_or_default());
        env.put("Path", Some(path).filter(|path| !path.is_empty()));
        for name in activated_names(launch) {
            env.put(name, launch.get(name));
        }
        (env, details)
    }
}

impl Key {
    /// Plain values come first, so that the others can name them. An empty one counts as absent.
    fn in_order(&self) -> impl Iterator<Item = &Value> {
        let usable = self.values.iter().filter(|value| {
            !value.text.is_empty() && !value.name.is_empty() && !bytes::of(&value.name).contains(&b'=')
        });
        usable.clone().filter(|value| !value.expands).chain(usable.filter(|value| value.expands))
    }

    fn statement(&self) -> Statement {
        Statement { location: Location::new(&self.path, None), caller: None, unsets: false, at: None }
    }
}

impl Value {
    fn is_among(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.name.eq_ignore_ascii_case(name))
    }

    /// A name that is not set stays as it is written, and what a name stands for is not looked at again.
    fn expanded(&self, env: &Vars) -> OsString {
        if !self.expands {
            return self.text.clone();
        }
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

/// PATH only grows: what the caller activated, the registry's order, then what else the launch has.
fn merged_path(launch: &Vars, from_registry: &OsStr) -> OsString {
    let at_launch = || entries(launch.get("Path").unwrap_or_default());
    let roots: Vec<String> =
        activation_markers().filter_map(|name| Some(identity(bytes::of(launch.non_empty(name)?)))).collect();
    let activated = at_launch().filter(|entry| roots.iter().any(|root| identity(entry).starts_with(root)));
    let mut seen = HashSet::new();
    let all = activated.chain(entries(from_registry)).chain(at_launch()).filter(|entry| seen.insert(identity(entry)));
    let quoted = |entry: Vec<u8>| if entry.contains(&b';') { [b"\"", &entry[..], b"\""].concat() } else { entry };
    bytes::os(all.map(quoted).collect::<Vec<_>>().join(&b';'))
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

    /// `NAME=text` is a plain value, and `NAME~text` one that expands.
    fn key(path: &str, values: &[&str]) -> Key {
        let value = |line: &&str| {
            let (name, text) = line.split_once(['=', '~']).unwrap();
            Value { name: name.into(), text: text.into(), expands: line[name.len()..].starts_with('~') }
        };
        Key { path: path.into(), values: values.iter().map(value).collect() }
    }

    fn registry(machine: &[&str], user: &[&str]) -> Registry {
        let logon = key("logon", &[r"SystemRoot=C:\Windows", r"USERPROFILE=C:\Users\ada", "USERNAME=ada"]);
        Registry { logon: vec![logon], settings: vec![key("machine", machine), key("user", user)] }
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
    fn path_is_the_machines_then_the_users_then_what_else_the_launch_has() {
        let registry = registry(
            &[r"Path~%SYSTEMROOT%\system32;;C:\Tools\;"],
            &[r#"PATH~%UserProfile%\bin;c:/tools;"C:\a;b";"C:\Program Files\x""#],
        );
        let (env, details) = registry.applied_to(&launch(&[("path", r"D:\app;c:\windows\System32\")]));
        assert_eq!(
            text(&env, "PATH"),
            r#"C:\Windows\system32;C:\Tools\;C:\Users\ada\bin;"C:\a;b";C:\Program Files\x;D:\app"#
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
    fn only_values_of_the_expanding_type_expand_and_only_once() {
        let user = [r"A~%ROOT%\a", "ROOT=C:", "PLAIN=%ROOT%", "B~%PLAIN%", "C~50% %NONE%%ROOT% %", "D~%A%%%"];
        let (env, _) = registry(&[], &user).applied_to(&launch(&[]));
        assert_eq!(
            ["A", "PLAIN", "B", "C", "D"].map(|name| text(&env, name)),
            [r"C:\a", "%ROOT%", "%ROOT%", "50% %NONE%C: %", r"C:\a%%"]
        );
    }

    #[test]
    fn a_second_reading_changes_nothing() {
        let registry =
            registry(&["LIB=m", r"Path=C:\m", "LibPath=1"], &["LIB~%LIB%;u", r"Path~%Path%;C:\u", "LibPath=2"]);
        let (once, _) = registry.applied_to(&launch(&[("Path", r"C:\own")]));
        assert_eq!(["LIB", "Path", "LibPath"].map(|name| text(&once, name)), ["m;u", r"C:\m;C:\u;C:\own", "1;2"]);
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
        let path = r"C:\app\.venv2;c:\APP\.venv\Scripts";
        let (env, _) = registry.applied_to(&launch(&[("VIRTUAL_ENV", r"C:\app\.venv"), ("Path", path)]));
        assert_eq!(text(&env, "Path"), r"c:\APP\.venv\Scripts;C:\Python;C:\app\.venv2");
        assert_eq!(text(&env, "VIRTUAL_ENV"), r"C:\app\.venv");
    }
}

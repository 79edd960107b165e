//! bash. It is told to read nothing, so that envrig's code comes before the probe's script sources the same files.

use std::io;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::Bash;
use crate::model::bytes::{self, shown};
use crate::model::error::Diagnostic;
use crate::model::vars::Vars;
use crate::shell::inputs::{Finder, Subject};
use crate::shell::probe::{ProbeSupport, ScriptContext, code_of, shadowed};
use crate::shell::text::{self, Command, Dialect};
use crate::shell::trace::{RawTrace, Step};
use crate::shell::{ShellCommand, posix};
use crate::sys::macos;

const PROFILES: [&str; 3] = [".bash_profile", ".bash_login", ".profile"];

impl ProbeSupport for Bash {
    fn startup_files(&self, login: bool) -> &'static str {
        if login {
            "/etc/profile ~/.bash_profile ~/.bash_login ~/.profile ~/.bashrc"
        } else {
            "/etc/bash.bashrc ~/.bashrc"
        }
    }

    fn start(&self, context: &ScriptContext) -> io::Result<ShellCommand> {
        // An exported SHELLOPTS would turn tracing on in every child bash.
        let traced = context.traced && context.env.get("SHELLOPTS").is_none();
        let state = context.write_state(super::state::SCRIPT, "")?;
        let hooks = context.write("hooks", include_str!("hooks.bash").as_ref())?;
        let functions = context.fill(include_str!("functions.bash"), posix::quote, &[("STATE", &state)]);
        let functions = context.write("functions", &functions)?;
        let old_tracer = context.write("tracer", &context.fill(include_str!("trace3.bash"), posix::quote, &[]))?;
        let flag = |on: bool| Path::new(if on { "yes" } else { "no" });
        let (profile, rc) =
            (code_of(&context.home.join(first_profile(context.home))), code_of(&context.home.join(".bashrc")));
        let reads_bashrc =
            context.login && !macos::applies(context.env) && !rc.is_empty() && !only_reads_a_profile(&rc);
        let both = [&profile[..], &rc].concat();
        let has_oh_my_bash = both.contains_str("oh-my-bash") && !both.contains_str("{DISABLE_AUTO_UPDATE");
        let words = [
            ("FUNCTIONS", functions.as_path()),
            ("HOOKS", &hooks),
            ("OLD_TRACER", &old_tracer),
            ("READS_BASHRC", flag(reads_bashrc)),
            ("NAMES_BASHRC", flag(reads_bashrc && may_read_bashrc(context, &profile))),
            ("HAS_OH_MY_BASH", flag(has_oh_my_bash)),
        ];
        let script = ScriptContext { traced, ..*context }.fill(include_str!("probe.bash"), posix::quote, &words);
        Ok(context.arguments("--login", &["--noprofile", "--norc", "-i", "-c"], script))
    }

    /// Of the login files in the home folder, bash reads the first that is there.
    fn files_that_run(&self, mut all: Vec<PathBuf>) -> Vec<PathBuf> {
        let is_a_profile = |file: &PathBuf| PROFILES.iter().any(|name| file.ends_with(name));
        let first = all.iter().find(|file| is_a_profile(file) && file.exists()).cloned();
        let has_profiles = all.iter().any(is_a_profile);
        let is_skipped = |file: &PathBuf| has_profiles && cfg!(target_vendor = "apple") && file.ends_with(".bashrc");
        all.retain(|file| (!is_a_profile(file) || first.as_ref() == Some(file)) && !is_skipped(file));
        all
    }

    fn give_back(&self, env: &mut Vars, context: &ScriptContext) {
        let (lent, own) = (context.folder.join(ScriptContext::HISTORY), context.home.join(".bash_history"));
        env.retain(|_, value| {
            *value = bytes::os(bytes::of(value).replace(bytes::of(&lent), bytes::of(&own)));
            true
        });
    }

    fn can_note_exec(&self) -> bool {
        true
    }

    fn reports_its_state(&self) -> bool {
        true
    }

    fn file_to_watch(&self, context: &ScriptContext) -> Option<PathBuf> {
        context.login.then(|| context.home.join(".bashrc"))
    }

    fn skipped_files(&self, home: &Path, _env: &Vars, ran: &dyn Fn(&Path) -> bool) -> Vec<Diagnostic> {
        let (first, mut findings) = (first_profile(home), Vec::new());
        for name in [".bashrc", ".bash_login", ".profile"].into_iter().filter(|name| *name != first) {
            let (file, code) = (home.join(name), code_of(&home.join(name)));
            if code.is_empty() || ran(&file) || only_reads_a_profile(&code) {
                continue;
            }
            // Two files that read each other would never end.
            let fix = match code.contains_str(first) {
                true => format!("Move its other lines to ~/{first}"),
                false => format!("Add the line `. ~/{name}` to ~/{first}, or move its lines there"),
            };
            findings.push(if name == ".bashrc" {
                let message = format!("no login file reads {}, so what it exports is missing here", shown(&file));
                Diagnostic::warning("bashrc-not-read", message).with_fix(fix)
            } else {
                shadowed(&file, &format!("bash stops at ~/{first}"), fix)
            });
        }
        findings
    }

    fn steps(&self, trace: &RawTrace, nonce: &str) -> Vec<Step> {
        super::trace::steps(trace, nonce)
    }

    fn traces_to_the_terminal(&self) -> bool {
        true
    }

    fn ends_the_trace(&self, step: &Step) -> bool {
        let has = |text: &str| step.words.iter().any(|word| word.starts_with(text.as_bytes()));
        let stops = |flag: &Vec<u8>| flag.starts_with(b"+") && flag.contains(&b'x') || flag == b"xtrace";
        // Only an old bash is traced from a trap.
        let replaces_the_trap = step.is_untraced && step.runs("trap");
        step.runs("set") && step.words.iter().any(stops) || replaces_the_trap || has("PS4=") || has("BASH_XTRACEFD=")
    }
}

/// The one login file that bash reads.
fn first_profile(home: &Path) -> &'static str {
    PROFILES.into_iter().find(|name| home.join(name).exists()).unwrap_or(".bash_profile")
}

/// Whether a file does nothing but read a login file, if the shell is interactive.
fn only_reads_a_profile(code: &[u8]) -> bool {
    let is_fine = |command: &Command| match command.plain_words() {
        [name, .., file] if name == b"." || name == b"source" => file.contains_str("profile"),
        [name, ..] => matches!(&name[..], b"[" | b"[[" | b"test" | b"fi" | b"return"),
        [] => true,
    };
    text::commands(code, Dialect::Posix).iter().all(is_fine)
}

/// Whether the text of the login files may lead to `.bashrc`.
fn may_read_bashrc(context: &ScriptContext, profile: &[u8]) -> bool {
    if profile.contains_str("bashrc") {
        return true;
    }
    let ScriptContext { home, env, .. } = *context;
    let subject = Subject { home, folder: home, dialect: Dialect::Posix, before: env, after: env, state: None };
    let mut finder = Finder::new(subject);
    finder.scan_file(&home.join(first_profile(home)));
    let bashrc = home.join(".bashrc").canonicalize().ok();
    let is_it = |file: &Path| file.canonicalize().ok() == bashrc;
    finder.finish().code.iter().any(|(file, text)| is_it(file) || text.contains_str(".bashrc"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_function_is_defined_outside_a_file() {
        let defines =
            |script: &str| text::commands(script.as_bytes(), Dialect::Posix).iter().any(|it| it.function.is_some());
        assert!(!defines(include_str!("probe.bash")) && defines(include_str!("trace3.bash")));
    }
}

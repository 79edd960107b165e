//! bash. It is told to read nothing, so that tracing is on before the probe's script sources the same files.

use std::io;
use std::path::Path;

use super::Bash;
use crate::model::bytes::{self, shown};
use crate::model::error::Diagnostic;
use crate::model::vars::Vars;
use crate::shell::probe::code_of;
use crate::shell::probe::{ProbeSupport, ScriptContext, shadowed};
use crate::shell::trace::Shown;
use crate::shell::trace::script::{Command, Dialect, Script};
use crate::shell::trace::{RawTrace, Step};
use crate::shell::{ShellCommand, posix};
use crate::sys::{macos, text};
use bstr::ByteSlice;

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
        let state = context.write("state", super::state::SCRIPT.as_ref())?;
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
            // Without a trace, this is all that tells whether the login files have read it.
            ("NAMES_BASHRC", flag(profile.contains_str("bashrc") || profile.contains_str(".profile"))),
            ("HAS_OH_MY_BASH", flag(has_oh_my_bash)),
        ];
        let script = ScriptContext { traced, ..*context }.fill(include_str!("probe.bash"), posix::quote, &words);
        Ok(context.arguments("--login", &["--noprofile", "--norc", "-i", "-c"], script))
    }

    fn can_note_exec(&self) -> bool {
        true
    }

    fn reports_its_state(&self) -> bool {
        true
    }

    fn has_run(&self, file: &Path, trace: &RawTrace, nonce: &str) -> Option<bool> {
        (!trace.overflowed && !trace.bytes.is_empty()).then(|| super::trace::has_a_step_in(file, trace, nonce))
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

    fn blinds_the_trace(&self, step: &Step) -> bool {
        let stops = |flag: &Vec<u8>| flag.starts_with(b"+") && flag.contains(&b'x') || flag == b"xtrace";
        // Only an old bash is traced from a trap.
        let replaces_the_trap = step.untraced_text().is_some_and(|text| {
            let command =
                text.split_once_str("trap ").filter(|(before, _)| before.is_empty() || before.ends_with(b"builtin "));
            command.is_some_and(|(_, rest)| bytes::has(rest, "DEBUG") && !rest.starts_with(b"-p"))
        });
        step.runs("set") && step.words.iter().any(stops)
            || replaces_the_trap
            || step.assigns("PS4")
            || step.assigns("BASH_XTRACEFD")
    }

    fn exposes_the_trace(&self, step: &Step) -> bool {
        step.assigns("SHELLOPTS") || step.assigns("BASH_XTRACEFD") || looks_at_xtrace(step)
    }
}

/// The one login file that bash reads.
fn first_profile(home: &Path) -> &'static str {
    [".bash_profile", ".bash_login", ".profile"]
        .into_iter()
        .find(|name| home.join(name).exists())
        .unwrap_or(".bash_profile")
}

/// Whether a file does nothing but read a login file, if the shell is interactive.
fn only_reads_a_profile(code: &[u8]) -> bool {
    let script = Script::parse(code, Dialect::Posix);
    let is_test = |it: &&Command| {
        it.words.is_empty() || ["[", "[[", "test", "fi", "return"].iter().any(|name| it.starts_with(name))
    };
    let reads_it = |it: &Command| it.words.last().is_some_and(|file| script.source(file).contains_str("profile"));
    let mut commands = script.commands.iter().filter(|it| !is_test(it) && !it.plain_words().is_empty());
    commands.all(|it| (it.starts_with(".") || it.starts_with("source")) && reads_it(it))
}

/// Whether a traced command asks if it is traced. Most that read `$-` only ask if the shell is interactive.
fn looks_at_xtrace(step: &Step) -> bool {
    let Some(text) = step.source.as_ref().filter(|_| step.shown == Shown::Words).map(|source| &source.text) else {
        return false;
    };
    if !bytes::has(text, "$-") && !bytes::has(text, "${-") {
        return bytes::has(text, "-o xtrace ]") || bytes::has(text, "-qo xtrace") || bytes::has(text, "$SHELLOPTS");
    }
    if step.runs("export") {
        return true;
    }
    // The patterns of a `case` are on the lines after it.
    let file = step
        .file
        .as_ref()
        .filter(|_| step.runs("case"))
        .map(|file| text::read_limited(file, 4 << 20).unwrap_or_default());
    let lines =
        file.iter().flat_map(|file| file.lines()).skip(step.line.unwrap_or(1).saturating_sub(1) as usize).take(4);
    lines.chain([&text[..]]).any(|line| ["*x", "=~ x"].iter().any(|pattern| bytes::has(line, pattern)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_function_is_defined_outside_a_file() {
        let defined = |script: &str| Script::parse(script.as_bytes(), Dialect::Posix).functions.len();
        assert_eq!((defined(include_str!("probe.bash")), defined(include_str!("trace3.bash"))), (0, 1));
    }
}

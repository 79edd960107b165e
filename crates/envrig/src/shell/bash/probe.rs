//! bash. It is told to read nothing, so that tracing is on before the probe's script sources the same files.

use std::io;
use std::path::Path;

use super::Bash;
use crate::model::bytes::shown;
use crate::model::error::Diagnostic;
use crate::model::vars::Vars;
use crate::shell::probe::{ProbeSupport, ScriptContext, has_code, shadowed};
use crate::shell::trace::words::Quoting;
use crate::shell::trace::{FIELD_END, Paths, RECORD_START, RawTrace, Step, assignment, words};
use crate::shell::{ShellCommand, posix, trace};

impl ProbeSupport for Bash {
    fn startup_files(&self, login: bool) -> &'static str {
        if login { "/etc/profile ~/.bash_profile ~/.bash_login ~/.profile" } else { "/etc/bash.bashrc ~/.bashrc" }
    }

    fn start(&self, context: &ScriptContext) -> io::Result<ShellCommand> {
        // An exported SHELLOPTS would turn tracing on in every child bash.
        let traced = context.traced && context.env.get("SHELLOPTS").is_none();
        let state = context.write("state", super::state::SCRIPT.as_ref())?;
        let script =
            ScriptContext { traced, ..*context }.fill(include_str!("probe.bash"), posix::quote, &[("STATE", &state)]);
        Ok(context.arguments("--login", &["--noprofile", "--norc", "-i", "-c"], script))
    }

    fn can_note_exec(&self) -> bool {
        true
    }

    fn skipped_files(&self, home: &Path, _env: &Vars, ran: &dyn Fn(&Path) -> bool) -> Vec<Diagnostic> {
        let is_skipped = |name: &&str| has_code(&home.join(name)) && !ran(&home.join(name));
        let mut profiles =
            [".bash_profile", ".bash_login", ".profile"].into_iter().filter(|name| home.join(name).exists());
        let first = profiles.next().unwrap_or(".bash_profile");
        let fix = |name: &str| format!("Add the line `. ~/{name}` to ~/{first}");
        let later = |name| {
            shadowed(&home.join(name), &format!("bash stops at ~/{first}"), fix(name) + ", or move its lines there")
        };
        let message =
            format!("no login file reads {}, so what it exports is missing here", shown(home.join(".bashrc")));
        let rc =
            is_skipped(&".bashrc").then(|| Diagnostic::warning("bashrc-not-read", message).with_fix(fix(".bashrc")));
        rc.into_iter().chain(profiles.filter(is_skipped).map(later)).collect()
    }

    fn steps(&self, trace: &RawTrace, nonce: &str) -> Vec<Step> {
        let marker = [&[RECORD_START], nonce.as_bytes(), &[FIELD_END]].concat();
        let (mut steps, mut paths) = (Vec::new(), Paths::default());
        let (mut offset, mut level) = (0, 0);
        for record in trace.records(&marker) {
            // bash repeats the prefix's first character for each `eval`, sourced file and substitution.
            let repeats = record.iter().rev().take_while(|&&byte| byte == RECORD_START).count();
            let fields: Vec<&[u8]> = record[..record.len() - repeats].splitn(8, |&byte| byte == FIELD_END).collect();
            if let [time, sources, subshells, file, line, function, folder, command] = fields[..] {
                let subshells = trace::number(subshells).unwrap_or(0);
                steps.push(Step {
                    at: trace::microseconds(time).unwrap_or_else(|| trace.arrival_of(offset)),
                    depth: trace::number(sources).unwrap_or(0).saturating_add(level).saturating_sub(subshells),
                    in_subshell: subshells > 0,
                    file: paths.get(file),
                    line: trace::number(line),
                    function: (!function.is_empty() && function != b"source").then(|| function.to_vec()),
                    folder: paths.get(folder),
                    words: words::split(command, Quoting::Posix),
                    text: None,
                });
            }
            (offset, level) = (offset + record.len() + marker.len(), repeats as u32);
        }
        steps
    }

    fn blinds_the_trace(&self, step: &Step) -> bool {
        let stops = |flag: &Vec<u8>| flag.starts_with(b"+") && flag.contains(&b'x') || flag == b"xtrace";
        let takes_over = |it: &assignment::Assignment| it.name == b"PS4" || it.name == b"BASH_XTRACEFD";
        step.runs("set") && step.words.iter().any(stops) || assignment::of(step.command(), false).iter().any(takes_over)
    }

    fn exposes_the_trace(&self, step: &Step) -> bool {
        assignment::of(step.command(), false).iter().any(|it| it.name == b"SHELLOPTS" || it.name == b"BASH_XTRACEFD")
    }
}

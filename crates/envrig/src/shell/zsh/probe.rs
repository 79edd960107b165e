//! zsh. A private `ZDOTDIR` gets the probe's code in first; that code puts the real value back.

use std::io;
use std::path::Path;

use bstr::ByteSlice;

use super::{Zsh, system_file_reads_zdotdir};
use crate::model::bytes;
use crate::model::error::Diagnostic;
use crate::model::vars::Vars;
use crate::shell::probe::{ProbeSupport, ScriptContext, has_code, shadowed};
use crate::shell::trace::words::Quoting;
use crate::shell::trace::{FIELD_END, Paths, RECORD_START, RawTrace, Step, words};
use crate::shell::{ShellCommand, posix, trace};

impl ProbeSupport for Zsh {
    fn startup_files(&self, login: bool) -> &'static str {
        match login {
            true => "{/etc/,/etc/zsh/,${ZDOTDIR:-~}/.}{zshenv,zprofile,zshrc,zlogin}",
            false => "{/etc/,/etc/zsh/,${ZDOTDIR:-~}/.}{zshenv,zshrc}",
        }
    }

    fn start(&self, context: &ScriptContext) -> io::Result<ShellCommand> {
        let state = context.write("state", super::state::SCRIPT.as_ref())?;
        let report = context.fill(include_str!("probe.zsh"), posix::quote, &[("STATE", &state)]);
        let report = context.write("report", &report)?;
        let command = [br"\builtin \source ", &posix::quote(bytes::of(&report))[..]].concat();
        let mut start = context.arguments("-l", &["-i", "-c"], bytes::os(command));
        if !system_file_reads_zdotdir() {
            context.write(".zshenv", &context.fill(include_str!("probe.zshenv"), posix::quote, &[]))?;
            start.injected.push(("ZDOTDIR".into(), context.folder.into()));
            start.injected.extend(context.env.get("ZDOTDIR").map(|real| ("__ENVRIG_ZDOTDIR".into(), real.to_owned())));
        }
        Ok(start)
    }

    fn can_note_exec(&self) -> bool {
        true
    }

    fn skipped_files(&self, home: &Path, env: &Vars, ran: &dyn Fn(&Path) -> bool) -> Vec<Diagnostic> {
        let is_moved = env.folder("ZDOTDIR").is_some_and(|folder| folder != home);
        let files = [".zprofile", ".zshrc", ".zlogin"].into_iter().map(|name| home.join(name));
        let fix = || "Move its lines to the file of that name in $ZDOTDIR".to_owned();
        let skipped = files.filter(|file| is_moved && has_code(file) && !ran(file));
        skipped.map(|file| shadowed(&file, "ZDOTDIR names another folder", fix())).collect()
    }

    fn steps(&self, trace: &RawTrace, nonce: &str) -> Vec<Step> {
        let marker = [&[RECORD_START], nonce.as_bytes(), &[FIELD_END]].concat();
        let mut paths = Paths::default();
        let step = |record: &[u8]| {
            let fields: Vec<&[u8]> = record.lines().next()?.splitn(9, |&byte| byte == FIELD_END).collect();
            let [time, depth, file, line, context, folder, subshells, form, command] = fields[..] else { return None };
            // zsh writes `name=` before it runs a substitution, and the whole record again after it.
            if command.ends_with(b"=") && !record.contains(&b'\n') {
                return None;
            }
            let words = words::split(command, Quoting::Posix);
            let (words, text) = if form == b"x" { (words, None) } else { (Vec::new(), Some(words.concat())) };
            Some(Step {
                at: trace::microseconds(time)?,
                depth: trace::number(depth)?,
                in_subshell: subshells != b"0",
                file: paths.get(file),
                line: trace::number(line),
                function: (context != file && context != b"(eval)").then(|| context.to_vec()),
                folder: paths.get(folder),
                words,
                text,
            })
        };
        let mut steps: Vec<Step> = trace.records(&marker).filter_map(step).collect();
        // They came by two ways: the terminal and the pipe.
        steps.sort_by_key(|step| step.at);
        steps
    }

    fn traces_to_the_terminal(&self) -> bool {
        true
    }

    fn blinds_the_trace(&self, step: &Step) -> bool {
        self.exposes_the_trace(step)
    }

    /// Another DEBUG trap replaces the one that keeps the trace out of pipes and files.
    fn exposes_the_trace(&self, step: &Step) -> bool {
        let in_text = step.text.as_ref().is_some_and(|text| text.starts_with(b"trap ") && text.contains_str("DEBUG"));
        let is_trap_function = step.function.as_ref().is_some_and(|name| name == b"TRAPDEBUG");
        in_text || is_trap_function || step.runs("trap") && step.words.iter().any(|word| word == b"DEBUG")
    }
}

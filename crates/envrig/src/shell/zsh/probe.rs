//! zsh. A private `ZDOTDIR` gets the probe's code in first; that code puts the real value back.

use std::io;
use std::path::Path;

use bstr::ByteSlice;

use super::{Zsh, system_file_reads_zdotdir};
use crate::model::bytes;
use crate::model::error::Diagnostic;
use crate::model::vars::Vars;
use crate::shell::probe::{ProbeSupport, ScriptContext, code_of, shadowed};
use crate::shell::trace::{RawTrace, Step};
use crate::shell::{ShellCommand, posix};

impl ProbeSupport for Zsh {
    fn startup_files(&self, login: bool) -> &'static str {
        match login {
            true => "{/etc/,/etc/zsh/,${ZDOTDIR:-~}/.}{zshenv,zprofile,zshrc,zlogin}",
            false => "{/etc/,/etc/zsh/,${ZDOTDIR:-~}/.}{zshenv,zshrc}",
        }
    }

    fn start(&self, context: &ScriptContext) -> io::Result<ShellCommand> {
        let state = context.write_state(super::state::SCRIPT, r"\builtin \emulate \-R \zsh")?;
        let report = context.fill(include_str!("probe.zsh"), posix::quote, &[("STATE", &state)]);
        let report = context.write("report", &report)?;
        let source = |file: &Path| [br"\builtin \source ", &posix::quote(bytes::of(file))[..]].concat();
        let mut start = context.arguments("-l", &["-i", "-c"], bytes::os(source(&report)));
        let starts_up = !context.visit.is_restored;
        if !starts_up || !system_file_reads_zdotdir() {
            let tracer = context.write("tracer", &context.fill(include_str!("trace.zsh"), posix::quote, &[]))?;
            let rc = code_of(&context.env.folder_or("ZDOTDIR", context.home, "").join(".zshrc"));
            let has_oh_my_zsh = rc.contains_str("oh-my-zsh") && !rc.contains_str("{DISABLE_AUTO_UPDATE");
            let words = [("TRACER", &*tracer), ("HAS_OH_MY_ZSH", Path::new(if has_oh_my_zsh { "yes" } else { "no" }))];
            let first = context.write(".zshenv", &context.fill(include_str!("probe.zshenv"), posix::quote, &words))?;
            if starts_up {
                start.injected.push(("ZDOTDIR".into(), context.folder.into()));
            } else {
                let both = [source(&first), source(&report)].join(&b';');
                start.arguments = vec!["-f".into(), "-i".into(), "-c".into(), bytes::os(both)];
            }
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
        let skipped = files.filter(|file| is_moved && !code_of(file).is_empty() && !ran(file));
        skipped.map(|file| shadowed(&file, "ZDOTDIR names another folder", fix())).collect()
    }

    fn steps(&self, trace: &RawTrace, nonce: &str) -> Vec<Step> {
        super::trace::steps(trace, nonce)
    }

    fn reports_its_state(&self) -> bool {
        true
    }

    fn traces_to_the_terminal(&self) -> bool {
        true
    }

    /// Another DEBUG trap replaces ours.
    fn ends_the_trace(&self, step: &Step) -> bool {
        step.is_untraced
            && step
                .source
                .as_ref()
                .is_some_and(|source| source.contains_str("DEBUG") && source.to_ascii_lowercase().contains_str("trap"))
    }
}

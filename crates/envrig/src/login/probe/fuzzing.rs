//! What a shell hands the probe, made of any bytes.

use std::path::Path;
use std::time::Duration;

use super::attempt::{Attempt, Ending};
use super::terminal::Terminal;
use super::{Outcome, Request, ShellSpec, Start, reading};
use crate::model::vars::Vars;
use crate::shell;
use crate::shell::inputs::{Finder, Subject};
use crate::shell::text::Dialect;
use crate::shell::trace::RawTrace;
use crate::sys::places::Places;

const HOME: &str = "/no-such-home";

pub(crate) fn output(input: &[u8]) {
    assert!(Vars::from_nul_separated(input).iter().all(|(name, _)| !name.is_empty()));
    let traced = |size: usize| {
        let (mut terminal, mut trace) = (Terminal::open().expect("a terminal"), Vec::<u8>::new());
        for piece in input.chunks(size) {
            terminal.take(piece, Some(&mut |record| trace.extend(record)));
        }
        (terminal.tail, trace)
    };
    assert_eq!(traced(input.len().max(1)), traced(1 + input.len() % 7));
}

pub(crate) fn trace(program: &str, input: &[u8]) {
    let env = Vars::from_iter([("PATH", "/b"), ("GONE", "1")]);
    let mut attempt = Attempt {
        ending: Ending::Reported(Vars::from_iter([("PATH", "/a:/b:/c"), ("A", "1")])),
        trace: RawTrace { bytes: input.to_vec(), arrivals: vec![(input.len() / 2, 5)], overflowed: false },
        names: input.to_vec(),
        questions: vec![1],
        output_tail: Vec::new(),
        complaints: vec![input.to_vec()],
        took: Duration::from_millis(1),
        idle: Duration::ZERO,
        left_running: Vec::new(),
    };
    let (places, shell) = (Places::new(&env, HOME.as_ref()), shell::of_file(program.as_ref()));
    let (steps, _) = super::steps_of(&mut attempt, shell, "n", "/probe".as_ref());
    let spec = ShellSpec { program: program.into(), shell, env, login: false, in_multiplexer: false };
    let start = Start { spec, attempt, nonce: "n".into(), folder: "/probe".into(), steps, is_traced_whole: true };
    let timeline = start.timeline(HOME.as_ref());
    for (step, _) in timeline.durations(start.took()) {
        timeline.cost_centre(step);
    }
    let request = Request {
        places: &places,
        timeout: Duration::ZERO,
        traced: true,
        in_background: false,
        visit: &Default::default(),
    };
    reading::read(&Outcome { starts: vec![start], not_started: None, state: None }, request);
}

pub(crate) fn script(input: &[u8]) {
    let (home, env) = (Path::new(HOME), Vars::default());
    let dialect = [Dialect::Posix, Dialect::SetAssigns, Dialect::Fish][input.len() % 3];
    let mut finder = Finder::new(Subject { home, folder: home, dialect, before: &env, after: &env, state: None });
    finder.scan_text(input, dialect);
    finder.finish();
}

//! What a shell hands the probe, made of any bytes.

use std::path::Path;
use std::time::Duration;

use super::attempt::{Attempt, Ending};
use super::terminal::Terminal;
use super::{Probe, ShellSpec, Started};
use crate::inputs::Inputs;
use crate::model::origin::Details;
use crate::model::vars::Vars;
use crate::shell;
use crate::shell::printer::Printer;
use crate::shell::trace::RawTrace;
use crate::shell::trace::inputs::InputFinder;
use crate::shell::trace::inputs::Subject;
use crate::shell::trace::script::Dialect;
use crate::shell::trace::timeline::Timeline;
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
    let attempt = Attempt {
        ending: Ending::Reported(Vars::from_iter([("PATH", "/a:/b:/c"), ("A", "1")])),
        trace: RawTrace { bytes: input.to_vec(), arrivals: vec![(input.len() / 2, 5)], overflowed: false },
        questions: vec![1],
        output_tail: Vec::new(),
        complaints: vec![input.to_vec()],
        pid: 1,
        took: Duration::from_millis(1),
    };
    let mut profile = |timeline: &Timeline, _: &[u8], took| {
        for (step, _) in timeline.durations(took) {
            timeline.cost_centre(step);
        }
    };
    let mut probe = Probe {
        state: &mut None,
        visit: &Default::default(),
        places: &Places::new(&env, HOME.as_ref()),
        timeout: Duration::ZERO,
        traced: true,
        inputs: &mut Inputs::default(),
        details: &mut Details::default(),
        observer: Some(&mut profile),
        partial: &mut None,
        overwritten: &mut Default::default(),
    };
    let shell = shell::of_file(program.as_ref());
    let printer = Printer::find(&env, HOME.as_ref());
    let spec = ShellSpec { program: program.into(), shell, env, login: false, in_multiplexer: false, printer };
    let verdict = probe.read(&spec, &Started { attempt, nonce: "n".into(), folder: "/probe".into() });
    probe.take_names(input, verdict.defined);
}

pub(crate) fn script(input: &[u8]) {
    let (mut inputs, env) = (Inputs::default(), Vars::default());
    let dialect = [Dialect::Posix, Dialect::SetAssigns, Dialect::Fish][input.len() % 3];
    let subject = Subject {
        home: Path::new(HOME),
        own: Path::new("/probe"),
        dialect,
        announces_all: false,
        pid: 1,
        before: &env,
        after: &env,
    };
    let mut finder = InputFinder::new(&mut inputs, subject);
    finder.scan_text(input);
    finder.finish();
}

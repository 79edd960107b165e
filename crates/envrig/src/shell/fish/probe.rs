//! fish. Its trace gives only each command and its depth, so files and lines are worked out from the text.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use bstr::ByteSlice;

use super::Fish;
use crate::model::bytes;
use crate::model::origin::{Details, Location, Statement};
use crate::model::vars::Vars;
use crate::shell::Bytes;
use crate::shell::ShellCommand;
use crate::shell::probe::{ProbeSupport, ScriptContext};
use crate::shell::text::{self, Command, Dialect, UNKNOWN, expand};
use crate::shell::trace::words::Quoting;
use crate::shell::trace::{Paths, RawTrace, Step, words};
use crate::sys::text::read_limited;

/// Between the items of a list in `fish_variables`.
const LIST_SEPARATOR: u8 = 0x1e;

impl ProbeSupport for Fish {
    fn startup_files(&self, _login: bool) -> &'static str {
        "{/etc,${XDG_CONFIG_HOME:-~/.config}}/fish/{config.fish,conf.d/*.fish} \
         ${XDG_CONFIG_HOME:-~/.config}/fish/{fish_variables,functions/fish_prompt.fish} \
         ${XDG_DATA_HOME:-~/.local/share}/fish/vendor_conf.d/*.fish"
    }

    fn files_that_run(&self, mut all: Vec<PathBuf>) -> Vec<PathBuf> {
        all.retain(|file| !file.ends_with("fish_variables"));
        all
    }

    fn start(&self, context: &ScriptContext) -> io::Result<ShellCommand> {
        let state = context.write_state(super::state::SCRIPT, "")?;
        let script = context.fill(include_str!("probe.fish"), super::quote, &[("STATE", &state)]);
        let mut start = context.arguments("-l", &["-i", "-c"], script);
        if context.visit.is_restored {
            start.arguments.insert(0, "--no-config".into());
        } else if !context.before.is_empty() {
            start.injected.push(super::folder::run_before_the_config(context)?);
        }
        if context.traced {
            start.arguments.splice(..0, ["--debug-output".into(), context.folder.join(ScriptContext::TRACE).into()]);
            start.injected.push(("fish_trace".into(), "all".into()));
        }
        Ok(start)
    }

    /// Universal variables, where `fish_add_path` puts its folders too.
    fn explain_stored(&self, home: &Path, env: &Vars, details: &mut Details) {
        let file = env.folder_or("XDG_CONFIG_HOME", home, ".config").join("fish/fish_variables");
        for (line, text) in (1..).zip(read_limited(&file, 4 << 20).unwrap_or_default().lines()) {
            let words = words::split(text, Quoting::Fish);
            let Some((name, value)) = words.last().and_then(|last| last.split_once_str(":")) else { continue };
            let statement = Statement::at(Location::new(&file, Some(line)), false);
            if name == b"fish_user_paths" {
                for folder in value.split(|&byte| byte == LIST_SEPARATOR).map(bytes::path) {
                    let is_users = |it: &Statement| it.caller.as_ref().unwrap_or(&it.location).file.starts_with(home);
                    if !details.path_entries.iter().any(|(entry, known)| *entry == folder && is_users(known)) {
                        details.path_entries.push((folder, statement.clone()));
                    }
                }
            } else if words.iter().any(|word| word == b"--export") {
                details.statements.insert(0, (bytes::os(name), statement));
            }
        }
    }

    fn dialect(&self) -> Dialect {
        Dialect::Fish
    }

    fn reports_its_state(&self) -> bool {
        true
    }

    fn steps(&self, trace: &RawTrace, _nonce: &str) -> Vec<Step> {
        let (mut steps, mut paths, mut sources) = (Vec::new(), Paths::default(), Sources::default());
        let mut frames: Vec<Frame> = Vec::new();
        let mut defined: HashMap<Bytes, Option<Rc<Path>>> = HashMap::new();
        let mut offset = 0;
        for line in trace.bytes.lines_with_terminator() {
            offset += line.len();
            let indent = line.iter().take_while(|&&byte| byte == b'-').count();
            let Some(command) = line[indent..].strip_prefix(b"> ") else { continue };
            // What a call runs is two levels deeper. Blocks, substitutions and `eval` add one.
            frames.truncate(frames.iter().position(|frame| indent < frame.indent).unwrap_or(frames.len()));
            let (file, function) =
                frames.last().map(|frame| (frame.file.clone(), frame.function.clone())).unwrap_or_default();
            let words = words::split(command, Quoting::Fish);
            let (line, source) = file.as_ref().and_then(|file| sources.find(file, function.as_ref(), &words)).unzip();
            let (at, depth) = (trace.arrival_of(offset - 1), frames.len() as u32);
            match words.as_slice() {
                [first, name, ..] if first == b"function" => drop(defined.insert(name.clone(), file.clone())),
                [first, rest @ ..] if first == b"source" || first == b"." || first == b"eval" => {
                    let sourced = rest.first().filter(|name| first != b"eval" && *name != b"-");
                    let indent = indent + if first == b"eval" { 1 } else { 2 };
                    frames.push(Frame { indent, file: sourced.and_then(|name| paths.get(name)), function: None });
                }
                [first, ..] if defined.contains_key(first) => {
                    frames.push(Frame {
                        indent: indent + 2,
                        file: defined[first].clone(),
                        function: Some(first.clone()),
                    });
                }
                _ => {}
            }
            steps.push(Step { at, depth, file, line: line.flatten(), function, words, source, ..Step::default() });
        }
        steps
    }

    fn ends_the_trace(&self, step: &Step) -> bool {
        step.runs("set") && step.file.is_some() && step.words.iter().any(|word| word == b"fish_trace")
    }
}

struct Frame {
    /// The least of its steps.
    indent: usize,
    file: Option<Rc<Path>>,
    function: Option<Bytes>,
}

/// A file's text, and its commands by their first word.
type Indexed = (Bytes, HashMap<Bytes, Vec<Command>>);

#[derive(Default)]
struct Sources(HashMap<Rc<Path>, Indexed>);

impl Sources {
    /// The commands of `file` that could have run as `words`: their line if they share one, and their text.
    fn find(&mut self, file: &Rc<Path>, function: Option<&Bytes>, words: &[Bytes]) -> Option<(Option<u32>, Rc<[u8]>)> {
        let (text, commands) = self.0.entry(Rc::clone(file)).or_insert_with(|| index(file));
        let is_shown = |word: &Bytes| {
            let reading = expand::word(word, &|_| Vec::new()).swap_remove(0);
            let shows = |part: &[u8]| words.iter().any(|ran| ran.contains_str(part));
            // A glob may match nothing.
            word.find_byteset("*?{").is_some()
                || words.contains(word)
                || reading.contains(&UNKNOWN) && reading.split_str(&[UNKNOWN]).all(shows)
        };
        let fits = |command: &&Command| {
            (function.is_none() || command.function.as_ref() == function)
                && command.plain_words()[1..].iter().all(is_shown)
        };
        let candidates = commands.get(bytes::file_name(text::without_prefixes(words).first()?))?;
        // Thousands of like commands, as in a generated file, would each be held against every other.
        let fitting: Vec<&Command> = candidates.iter().take(512).filter(fits).take(8).collect();
        let line = fitting.first()?.line;
        let texts: Vec<&[u8]> = fitting.iter().map(|command| &text[command.span.clone()]).collect();
        Some((fitting.iter().all(|it| it.line == line).then_some(line), texts.join(&b';').into()))
    }
}

fn index(file: &Path) -> Indexed {
    let (text, mut index) = (read_limited(file, 4 << 20).unwrap_or_default(), HashMap::<Bytes, Vec<Command>>::new());
    for command in text::commands(&text, Dialect::Fish) {
        if let Some(name) = command.plain_words().first() {
            index.entry(bytes::file_name(name).to_vec()).or_default().push(command);
        }
    }
    (text, index)
}

//! fish. Its trace gives only each command and its depth, so files and lines are worked out from the text.

use std::collections::HashMap;
use std::io;
use std::path::Path;
use std::rc::Rc;

use bstr::ByteSlice;

use super::Fish;
use crate::model::bytes;
use crate::model::origin::{Details, Location, Statement};
use crate::model::vars::Vars;
use crate::shell::ShellCommand;
use crate::shell::probe::{ProbeSupport, ScriptContext};
use crate::shell::trace::commands::is_prefix;
use crate::shell::trace::script::Dialect;
use crate::shell::trace::script::{Command, Part, Script};
use crate::shell::trace::words::Quoting;
use crate::shell::trace::{Bytes, Paths, RawTrace, Step, words};
use crate::sys::text;

/// Between the items of a list in `fish_variables`.
const LIST_SEPARATOR: u8 = 0x1e;

impl ProbeSupport for Fish {
    fn startup_files(&self, _login: bool) -> &'static str {
        "{/etc,${XDG_CONFIG_HOME:-~/.config}}/fish/{config.fish,conf.d/*.fish} \
         ${XDG_CONFIG_HOME:-~/.config}/fish/{fish_variables,functions/*.fish} \
         ${XDG_DATA_HOME:-~/.local/share}/fish/vendor_conf.d/*.fish"
    }

    fn start(&self, context: &ScriptContext) -> io::Result<ShellCommand> {
        let state = context.write("state", super::state::SCRIPT.as_ref())?;
        let script = context.fill(include_str!("probe.fish"), super::quote, &[("STATE", &state)]);
        let mut start = context.arguments("-l", &["-i", "-c"], script);
        if context.visit.restored.is_some() {
            start.arguments.insert(0, "--no-config".into());
        } else if !context.before.is_empty() {
            start.injected.push(super::folder::run_before_the_config(context)?);
        }
        if context.traced {
            start.arguments.splice(..0, ["--debug-output".into(), context.folder.join(ScriptContext::TRACE).into()]);
            start.injected.push(("fish_trace".into(), "1".into()));
        }
        Ok(start)
    }

    /// Universal variables, where `fish_add_path` puts its folders too.
    fn explain_stored(&self, home: &Path, env: &Vars, details: &mut Details) {
        let file = env.folder_or("XDG_CONFIG_HOME", home, ".config").join("fish/fish_variables");
        for (line, text) in (1..).zip(text::read_limited(&file, 4 << 20).unwrap_or_default().lines()) {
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
            let line = file.as_ref().and_then(|file| sources.line_of(file, &words));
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
            steps.push(Step { at, depth, file, line, function, words, ..Step::default() });
        }
        steps
    }

    fn blinds_the_trace(&self, step: &Step) -> bool {
        step.runs("set") && step.file.is_some() && step.words.iter().any(|word| word == b"fish_trace")
    }

    /// A child fish inherits `fish_trace`, and traces to its stderr.
    fn exposes_the_trace(&self, step: &Step) -> bool {
        let is_fish = |program: &Bytes| bytes::file_name(program) == b"fish" || program.ends_with(b".fish");
        step.command().first().is_some_and(is_fish)
    }
}

struct Frame {
    /// The least of its steps.
    indent: usize,
    file: Option<Rc<Path>>,
    function: Option<Bytes>,
}

/// Each file's commands, by their first word.
#[derive(Default)]
struct Sources(HashMap<Rc<Path>, HashMap<Bytes, Vec<Command>>>);

impl Sources {
    /// The one line of `file` that could have run as `words`. `None` if there are several.
    fn line_of(&mut self, file: &Rc<Path>, words: &[Bytes]) -> Option<u32> {
        let commands = self.0.entry(Rc::clone(file)).or_insert_with(|| index(file));
        let fits = |command: &&Command| {
            command.words.iter().all(|word| match word.literal() {
                Some(literal) => words.iter().any(|ran| ran == literal),
                None => word.parts.iter().all(|part| match part {
                    Part::Text(text) => words.iter().any(|ran| ran.contains_str(text)),
                    _ => true,
                }),
            })
        };
        let mut lines = commands.get(bytes::file_name(words.first()?))?.iter().filter(fits).map(|command| command.line);
        let line = lines.next()?;
        lines.all(|other| other == line).then_some(line)
    }
}

fn index(file: &Path) -> HashMap<Bytes, Vec<Command>> {
    let mut index: HashMap<Bytes, Vec<Command>> = HashMap::new();
    for mut command in Script::parse(&text::read_limited(file, 4 << 20).unwrap_or_default(), Dialect::Fish).commands {
        let prefixes = command.words.iter().take_while(|word| word.literal().is_some_and(is_prefix)).count();
        command.words.drain(..prefixes);
        if let Some(Part::Text(name)) = command.words.first().and_then(|word| word.parts.last()) {
            index.entry(bytes::file_name(name).to_vec()).or_default().push(command);
        }
    }
    index
}

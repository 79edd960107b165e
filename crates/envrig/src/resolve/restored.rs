//! The command that runs a line in a shell with its saved state.

use std::borrow::Cow;
use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::path::Path;

use super::command_line::{CommandLine, Prepared, Resolver, bare, shell_for_lines};
use super::environment::Environment;
use super::follow::Place;
use super::session::{self, Kept};
use super::session_end::{Listener, Pending};
use super::{Context, relay, saved};
use crate::cache::layer::{Effect, Layer};
use crate::login::saved::reach::only_runs_programs;
use crate::login::saved::scripts::{self, Request, Restored};
use crate::model::bytes;
use crate::model::error::{Diagnostic, Error, ErrorKind, Result};
use crate::model::overlay::Kind;
use crate::model::pattern::first_match;
use crate::shell::printer::Printer;
use crate::shell::state::line::{Follower, Report, Setup};
use crate::shell::state::restore::Start;
use crate::shell::state::support_of;
use crate::shell::{self, text};
use crate::sys::lookup;
use crate::sys::private_folder::PrivateFolder;

/// Linux takes 128 KiB for one argument, and quoting may make a line four times as long.
const LONGEST_ARGUMENT: usize = 30 << 10;

/// `None` for a shell that has no saved state.
pub(super) fn prepare(
    context: &Context,
    environment: &Environment,
    line: &CommandLine,
    resolver: Resolver,
) -> Result<Option<Prepared>> {
    let is_decided = decided_names(context, environment);
    let mut definitions = of_the_session(environment, &is_decided);
    definitions.retain(|kept| line.aliases || kept.kind != Kind::Alias);
    let Some(mut restored) = restore(context, environment, line, &definitions, &is_decided)? else { return Ok(None) };
    let text = as_an_argument(context, &restored.program, &line.text).map_err(cannot_prepare)?;
    let (Some(script), Some(shell)) = (restored.script.take(), support_of(&restored.program)) else {
        let line = CommandLine { text: text.into_owned(), ..line.clone() };
        return bare(context, environment, &restored.program, &line, restored.diagnostics).map(Some);
    };
    let family = shell::family(&restored.program);
    if environment.session.as_ref().is_some_and(|session| session.saved.shell != family) {
        definitions.clear();
    }

    let (mut command, mut vars) = (environment.command(&restored.program)?, environment.vars.clone());
    let (reach, in_a_session) = (restored.reach, environment.session.is_some());
    // The command's memory ends with it.
    if in_a_session && line.helper.is_some() && !environment.settings.cache.store_values {
        restored.diagnostics.push(session::not_saved("with `cache.store_values` off, it keeps only its folder"));
    }
    let mut place =
        (reach.is_some() || in_a_session).then(|| Place::new(context, environment, &restored.program, line.is_quiet));
    if let Some(place) = &mut place {
        if in_a_session && environment.options.agent && !environment.options.strict {
            place.warned.keep_new(&mut restored.diagnostics);
        }
        if reach.is_some_and(|reach| reach.relinks || reach.is_open) && !environment.links().is_empty() {
            place.copy_links(environment, &mut vars);
            command.envs(vars.iter());
        }
    }
    let mut handed_down = Vec::new();
    let helper = match (&line.helper, reach) {
        (_, None) => Vec::new(),
        (Some(helper), _) => helper.clone(),
        (None, _) => {
            let (script, descriptor) =
                relay::start(&mut command, &context.places().runtime, resolver).map_err(cannot_prepare)?;
            handed_down.push(descriptor);
            script
        }
    };
    // fish may load a function for any word.
    let is_known = shell.text_dialect() == text::Dialect::Posix;
    let is_a_program = |name: &OsStr| lookup::find(name, &vars, &environment.folder).is_ok();
    let changes_nothing = || {
        let names_none = is_known && !restored.names_any && !definitions.iter().any(|kept| is_named(kept, line));
        let has_news = reach.is_some_and(|reach| reach.relinks) || !restored.diagnostics.is_empty();
        names_none && !has_news && only_runs_programs(bytes::of(&line.text), is_a_program)
    };
    let reports = in_a_session && !changes_nothing();
    let listener = reports.then(|| Listener::new(context, &mut command)).transpose().map_err(cannot_prepare)?;
    handed_down.extend(listener.as_ref().map(|listener| listener.descriptor));
    let printer = (reports || reach.is_some() && line.helper.is_none())
        .then(|| Printer::both(context.launch(), &context.places().home));
    let hides_a_program = |name: &&OsStr| *name != "cd" && is_a_program(name);
    let place_text = place.as_ref().filter(|_| reach.is_some()).map(Place::to_text);
    let setup = shell.set_up(&Setup {
        hiding_aliases: (environment.options.agent)
            .then(|| restored.aliases.iter().map(OsString::as_os_str).filter(hides_a_program).collect()),
        session: definitions.iter().map(|kept| &kept.code.0[..]).collect(),
        follower: place_text.as_deref().map(|place| Follower {
            place,
            program: &helper,
            printer: printer.as_ref().filter(|_| line.helper.is_none()),
            may_bypass_cd: reach.is_some_and(|reach| reach.bypasses_cd),
        }),
        report: listener.as_ref().zip(printer.as_ref()).map(|(listener, printer)| Report {
            descriptor: listener.descriptor,
            has_code: !is_known || reach.is_none_or(|reach| reach.defines),
            printer,
            scratch: listener.scratch.as_ref(),
        }),
        options: &line.options,
    });
    let start = shell.start(&Start { script, setup: &setup, env: &vars, line: &text, arguments: &line.arguments });
    command.args(start.arguments).envs(start.injected);
    let pending =
        listener.zip(place).and_then(|(it, place)| Pending::new(context, environment, it, restored.program, place));
    Ok(Some(Prepared { command, diagnostics: restored.diagnostics, pending, in_powershell: None, handed_down }))
}

/// Tells the names for which an unexported variable must not be defined.
fn decided_names(context: &Context, environment: &Environment) -> impl Fn(&OsStr) -> bool {
    let removed = [&context.deny[..], &environment.settings.shell.deny, &environment.options.unset_patterns()].concat();
    move |name| {
        // A session's own unexported variable may take the place of an exported one.
        let unsets = |layer: &Layer| {
            layer.name != Layer::SESSION && layer.changes.iter().any(|it| it.effect == Effect::Unset && it.name == name)
        };
        environment.vars.get(name).is_some()
            || first_match(&removed, name).is_some()
            || environment.layers.iter().skip(1).any(unsets)
    }
}

fn of_the_session<'a>(environment: &'a Environment, is_decided: &dyn Fn(&OsStr) -> bool) -> Vec<&'a Kept> {
    let all = environment.session.iter().flat_map(|session| &session.saved.definitions);
    all.filter(|kept| kept.kind != Kind::Variable || !is_decided(&kept.name)).collect()
}

fn restore(
    context: &Context,
    environment: &Environment,
    line: &CommandLine,
    definitions: &[&Kept],
    is_decided: &dyn Fn(&OsStr) -> bool,
) -> Result<Option<Restored>> {
    let shell = environment.layers.first().and_then(Layer::diff);
    let diff = shell.filter(|diff| diff.state.is_some() || diff.path_only);
    let mut code = bytes::of(&line.text).to_vec();
    if definitions.iter().any(|kept| is_named(kept, line)) {
        for kept in definitions.iter().filter(|kept| is_code(kept)) {
            code.extend([b"\n", &kept.code.0[..]].concat());
        }
    }
    let request = Request {
        env: &environment.vars,
        code: &code,
        aliases: line.aliases,
        secrets: !environment.options.tools,
        is_decided,
        links: environment.links(),
        exported: diff.map_or(&[], |diff| &diff.changes),
    };
    let is_the_users = |program: &Path| shell::family(program) == shell::family(&shell_for_lines(context, environment));
    if let Some(program) = line.shell.as_deref().filter(|program| diff.is_none() || !is_the_users(program)) {
        return Ok(scripts::without_a_state(program, &request));
    }
    let Some(diff) = diff else { return Ok(None) };
    let restore = |saved: &_| scripts::restore(saved, &context.places().runtime, &request);
    if let Some(restored) = saved::use_or_renew(context, diff, &environment.settings, &restore)? {
        return Ok(Some(restored));
    }
    let program = shell_for_lines(context, environment);
    let message = "the shell's functions and aliases could not be saved, so the line runs without them";
    let diagnostics = support_of(&program).map(|_| Diagnostic::failure("shell-state-missing", message));
    Ok(Some(Restored {
        program,
        script: None,
        diagnostics: Vec::from_iter(diagnostics),
        reach: None,
        names_any: true,
        aliases: Vec::new(),
    }))
}

fn is_code(kept: &Kept) -> bool {
    matches!(kept.kind, Kind::Function | Kind::Alias)
}

fn is_named(kept: &Kept, line: &CommandLine) -> bool {
    is_code(kept) && text::names(bytes::of(&line.text)).any(|word| word == bytes::of(&kept.name))
}

/// The line itself, or a short one that takes it from a private file. What is left of that is pruned.
fn as_an_argument<'a>(context: &Context, program: &Path, line: &'a OsStr) -> io::Result<Cow<'a, OsStr>> {
    let Some(shell) = support_of(program).filter(|_| line.len() > LONGEST_ARGUMENT) else { return Ok(line.into()) };
    let create = |folder: &Path| tempfile::Builder::new().prefix("partial-").tempfile_in(folder);
    let own = PrivateFolder::create(&context.places().runtime).and_then(|folder| create(folder.path()));
    // A sandbox may allow only the temporary folder.
    let (mut file, path) = own.or_else(|_| create(&std::env::temp_dir()))?.keep()?;
    file.write_all(bytes::of(line))?;
    Ok(bytes::os(shell.line_from(bytes::of(&path))).into())
}

fn cannot_prepare(error: io::Error) -> Error {
    Error::new(ErrorKind::Io, format!("cannot prepare the command line: {error}"))
}

//! Following a command line to another folder: the layers for that one replace those that the line has.
//!
//! No process waits beside a line. So the line keeps its [`Place`] itself, as text in an unexported variable. After a
//! `cd` it hands that to a helper, and runs the code that comes back, which has the next place in it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use bstr::ByteSlice;

use super::Context;
use super::environment::Environment;
use super::options::Options;
use super::session::Warned;
use crate::login::hooks::links::OwnLinks;
use crate::model::bytes;
use crate::model::codec::{Codec, codec_struct};
use crate::model::error::{Error, Result};
use crate::model::overlay::{Overlay, is_the_shells};
use crate::model::pattern::first_match;
use crate::model::vars::Vars;
use crate::shell::export;
use crate::shell::state::restore::push_line;
use crate::shell::state::support_of;

/// Ends a line in any shell, from inside a function too.
const STOP: &[u8] = b"exec /bin/sh -c 'exit 125'";

/// What a line's variables are made of.
#[derive(Clone)]
pub(crate) struct Place {
    shell: PathBuf,
    /// Without what the line must not see.
    launch: Vec<(OsString, OsString)>,
    options: Options,
    /// What turns the launch into the answer for the line's folder.
    layers: Vec<(OsString, Option<OsString>)>,
    pub overlay: Overlay,
    /// `None` for a line that does not touch them, and so shares them.
    links: Option<OwnLinks>,
    pub warned: Warned,
    is_quiet: bool,
}

codec_struct!(Place { shell, launch, options, layers, overlay, links, warned, is_quiet });

impl Place {
    pub fn new(context: &Context, environment: &Environment, shell: &Path, is_quiet: bool) -> Self {
        let session = environment.session.as_deref();
        let layers = session.map_or(&environment.vars, |session| &session.layers);
        let removed =
            [&environment.settings.shell.deny[..], &context.deny, &environment.options.unset_patterns()].concat();
        let mut launch = Vars::clone(&context.received);
        launch.retain(|name, value| {
            let is_hidden = first_match(&removed, name).is_some()
                || environment.options.overrides.iter().any(|(set, _)| set == name)
                || context.launch().get(name).is_none();
            !is_hidden || layers.get(name) == Some(value)
        });
        let mut warned = session.map(|session| session.warned.clone()).unwrap_or_default();
        warned.keep_new(&mut environment.diagnostics.clone());
        Self {
            shell: shell.into(),
            layers: launch.changes_to(layers),
            launch: launch.iter().map(|(name, value)| (name.into(), value.into())).collect(),
            options: environment.options.anchored_in(&environment.folder),
            overlay: session.map(|session| session.overlay.clone()).unwrap_or_default(),
            links: None,
            warned,
            is_quiet,
        }
    }

    /// Gives the line per-shell symlinks of its own, in `vars`.
    pub fn copy_links(&mut self, environment: &Environment, vars: &mut Vars) {
        self.links = Some(OwnLinks::make(environment.links(), vars));
    }

    pub fn to_text(&self) -> String {
        STANDARD_NO_PAD.encode(self.to_bytes())
    }

    pub fn from_text(text: &[u8]) -> Option<Self> {
        Self::decode(&mut &STANDARD_NO_PAD.decode(text).ok()?[..])
    }

    /// Takes in what the line has changed since it came here.
    pub fn absorb(&mut self, actual: &Vars) {
        let (mut layers, mut actual) = (self.launch(), actual.clone());
        for (name, value) in &self.layers {
            layers.put(name, value.as_ref());
        }
        if let Some(links) = &self.links {
            links.undo_unchanged(&mut actual);
        }
        self.overlay.absorb(&layers, &actual);
    }

    fn launch(&self) -> Vars {
        self.launch.iter().cloned().collect()
    }
}

/// What a line sends: its place, its new folder, and its variables unless the helper has inherited them.
pub(crate) struct Move {
    place: Place,
    pub folder: PathBuf,
    actual: Vars,
}

impl Move {
    pub fn read(request: &[u8]) -> Result<Self> {
        let mut fields = request.splitn_str(3, "\0");
        let (Some(place), Some(folder), Some(printed)) =
            (fields.next().and_then(Place::from_text), fields.next(), fields.next())
        else {
            return Err(Error::invalid(
                "cannot follow the `cd`: the line has lost its place, or another envrig began it",
            ));
        };
        let actual = if printed.is_empty() { std::env::vars_os().collect() } else { Vars::from_nul_separated(printed) };
        Ok(Self { place, folder: bytes::path(folder), actual })
    }

    pub fn launch(&self) -> Vars {
        self.place.launch()
    }

    pub fn options(&self) -> &Options {
        &self.place.options
    }

    /// Code that gives the line the answer for its new folder. Where `run` would stop, so does the line.
    pub fn code(mut self, answer: &Result<Environment>) -> Vec<u8> {
        let (Some(shell), mut code) = (support_of(&self.place.shell), Vec::new()) else { return Vec::new() };
        let mut say = |text: String| {
            push_line(&mut code, &[br"builtin printf 'envrig: %s\n' ", &shell.quote()(text.as_bytes()), b" >&2"]);
        };
        let environment = match answer {
            Ok(environment) => environment,
            Err(error) => {
                say(format!("error: {error}"));
                return [&code, STOP].concat();
            }
        };
        if let Some(failure) = environment.diagnostics.iter().find(|it| it.is_failure() && self.place.options.strict) {
            say(format!("error: {failure}"));
            return [&code, STOP].concat();
        }
        let mut warnings = environment.diagnostics.clone();
        self.place.warned.keep_new(&mut warnings);
        for warning in warnings.iter().filter(|_| !self.place.is_quiet) {
            say(format!("warning: {warning}"));
        }

        self.place.absorb(&self.actual);
        self.place.layers = self.place.launch().changes_to(&environment.vars);
        let mut vars = self.place.overlay.laid_over(&environment.vars);
        if self.place.links.is_some() {
            self.place.copy_links(environment, &mut vars);
        }
        let changes = self.actual.changes_to(&vars);
        let changes = changes.iter().filter(|(name, _)| !is_the_shells(name));
        code.extend(export::write(shell.format(), changes.map(|(name, value)| (&**name, value.as_deref()))).bytes);
        code.extend(shell.keep_place(&self.place.to_text()));
        code
    }
}

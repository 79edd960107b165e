//! The options that `run` and `env` share.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ValueHint};
use envrig::{Diagnostic, Environment, Options};

use crate::context::Context;
use crate::mcp::fill::Fill;
use crate::output::Failure;

#[derive(Args, Default)]
pub struct Shaping {
    /// Set a variable after all layers
    #[arg(long, value_name = "NAME=VALUE")]
    set: Vec<OsString>,
    /// Remove the variables that match, after all layers and --set
    #[arg(long, value_name = "GLOB")]
    unset: Vec<OsString>,
    /// Load a .env file above the project's layers. It needs no `allow`
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    dotenv: Vec<PathBuf>,
    /// Let layers change only what finds and fetches tools: PATH, proxies, certificates, toolchains. No tokens
    #[arg(long)]
    tools: bool,
    /// Keep DIR, or else all of the launch's PATH, ahead of what the layers add
    #[arg(long, value_name = "DIR", require_equals = true, value_hint = ValueHint::DirPath)]
    path_first: Option<Option<PathBuf>>,
    /// Fill in a reference such as ${FROM} that an MCP client has left open in NAME. `mcp wrap` writes this
    #[arg(long, value_name = "NAME[=FROM]")]
    fill: Vec<Fill>,
    /// Let layers change only the names that match
    #[arg(long, value_name = "GLOB")]
    only: Vec<String>,
    /// Keep the launch value of the names that match
    #[arg(long, value_name = "GLOB")]
    keep: Vec<String>,
    #[command(flatten)]
    source: Source,
    /// Wait for checks that are due, and fail if a layer does, instead of going on with a warning
    #[arg(long)]
    strict: bool,
    /// For commands that a model writes: no editor, pager or password prompt, and no alias that hides a program
    #[arg(long)]
    pub agent: bool,
}

// The options that have a say in which layers are made. A refresh needs them too.
#[derive(Args, Default)]
pub struct Source {
    /// Hand on one more variable from the layers, or the one named FROM as NAME
    #[arg(long, value_name = "NAME[=FROM]")]
    pass: Vec<OsString>,
    /// The shell to ask, in place of `shell.program` and $SHELL
    #[arg(long, value_name = "PATH", value_hint = ValueHint::CommandName)]
    shell: Option<PathBuf>,
    /// How long the shell and each provider may take
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
}

impl Source {
    pub fn add_to(&self, mut options: Options) -> Options {
        for word in &self.pass {
            let (name, from) = split(word).unwrap_or((word, word));
            options = options.pass_as(name, from);
        }
        if let Some(shell) = &self.shell {
            options = options.shell(shell);
        }
        if let Some(timeout) = self.timeout {
            options = options.timeout(timeout);
        }
        options
    }

    fn to_arguments(&self) -> Vec<OsString> {
        let argument = |flag: &str, value: &OsStr| OsString::from_iter([flag.as_ref(), value]);
        let mut arguments: Vec<OsString> = self.pass.iter().map(|word| argument("--pass=", word)).collect();
        arguments.extend(self.shell.iter().map(|shell| argument("--shell=", shell.as_ref())));
        arguments.extend(self.timeout.map(|timeout| format!("--timeout={}", timeout.as_secs_f64()).into()));
        arguments
    }
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|number| Duration::try_from_secs_f64(number).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("it must be a number of seconds above zero")
}

impl Shaping {
    pub fn resolve(&self, context: &Context) -> Result<Environment, Failure> {
        self.resolve_in(context, None)
    }

    pub fn resolve_in(&self, context: &Context, session: Option<&OsStr>) -> Result<Environment, Failure> {
        let mut options = self.dotenv.iter().fold(context.options(), |options, file| options.dotenv(file));
        for pair in &self.set {
            // The argument is not quoted: without its name, it may be a bare secret.
            let (name, value) =
                split(pair).ok_or_else(|| Failure::new("--set takes NAME=VALUE, and one has no `=`"))?;
            options = options.set(name, value);
        }
        options = self.unset.iter().fold(options, |options, name| options.unset(name));
        options = self.only.iter().try_fold(options, |options, glob| glob.parse().map(|glob| options.only(glob)))?;
        options = self.keep.iter().try_fold(options, |options, glob| glob.parse().map(|glob| options.keep(glob)))?;
        let options = self.source.add_to(options.tools(self.tools).wait_for_checks(self.strict).agent(self.agent));
        let options = self.first_on_path().into_iter().fold(options, Options::first_on_path);
        let options = super::filling::add_to(options, &self.fill, context)?;
        let environment = match session.map(|name| context.rig.session(name).options(options.clone())) {
            None => context.rig.resolve_with(context.folder(), &options)?,
            Some(session) if context.common.folder.is_none() => session.resolve()?,
            Some(session) => session.move_to(context.folder()).and_then(|()| session.resolve())?,
        };
        context.warn(environment.diagnostics());
        context.start_due_work(&environment, || self.source.to_arguments());
        self.stop_if_strict(context, environment.diagnostics())?;
        Ok(environment)
    }

    fn first_on_path(&self) -> Vec<PathBuf> {
        match &self.path_first {
            Some(Some(folders)) => std::env::split_paths(folders).collect(),
            Some(None) => std::env::var_os("PATH").iter().flat_map(std::env::split_paths).collect(),
            None => Vec::new(),
        }
    }

    pub fn stop_if_strict(&self, context: &Context, diagnostics: &[Diagnostic]) -> Result<(), Failure> {
        match diagnostics.iter().find(|diagnostic| self.strict && diagnostic.is_failure()) {
            Some(failure) if context.common.quiet => Err(Failure::new(failure.to_string()).caused_by(failure)),
            Some(failure) => Err(Failure::new(format!("stopped by --strict ({})", failure.code())).caused_by(failure)),
            None => Ok(()),
        }
    }
}

pub fn split(pair: &OsStr) -> Option<(&OsStr, &OsStr)> {
    let bytes = pair.as_encoded_bytes();
    let equals = bytes.iter().position(|&byte| byte == b'=')?;
    // SAFETY: an `OsStr` may be split on either side of an ASCII character.
    Some(unsafe {
        (
            OsStr::from_encoded_bytes_unchecked(&bytes[..equals]),
            OsStr::from_encoded_bytes_unchecked(&bytes[equals + 1..]),
        )
    })
}

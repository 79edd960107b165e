//! The options that `run` and `env` share.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use clap::{Args, ValueHint};
use envrig::{Diagnostic, Environment};

use crate::context::Context;
use crate::output::Failure;

#[derive(Args, Default)]
pub struct Shaping {
    /// Set a variable after all layers
    #[arg(long, value_name = "NAME=VALUE")]
    set: Vec<OsString>,
    /// Remove a variable after all layers and --set
    #[arg(long, value_name = "NAME")]
    unset: Vec<OsString>,
    /// Load a .env file above the project's layers. It needs no `allow`
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    dotenv: Vec<PathBuf>,
    /// Let layers change only the names that match
    #[arg(long, value_name = "GLOB")]
    only: Vec<String>,
    /// Keep the launch value of the names that match
    #[arg(long, value_name = "GLOB")]
    keep: Vec<String>,
    /// Fail if a layer does, instead of going on with a warning
    #[arg(long)]
    strict: bool,
}

impl Shaping {
    pub fn resolve(&self, context: &Context) -> Result<Environment, Failure> {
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
        let environment = context.resolve(&options)?;
        self.stop_if_strict(context, environment.diagnostics())?;
        Ok(environment)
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

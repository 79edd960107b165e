use std::path::PathBuf;

use clap::{Args, Subcommand};
use envrig::json::Report;
use envrig::{Environment, Options, SettingsFile};
use serde::Serialize;

use crate::context::Context;
use crate::output::{self, Outcome, json, text};

/// Read and change settings
#[derive(Args)]
#[command(after_help = "\
Examples:
  envrig config get                              Every setting
  envrig config set shell.timeout 20
  envrig config set shell.deny 'AWS_*' '*_TOKEN'
  $EDITOR \"$(envrig config path)\"")]
pub struct Config {
    #[command(subcommand)]
    action: Action,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Action {
    /// Print one setting, or all of them
    Get {
        /// Such as shell.timeout
        key: Option<String>,
        /// Show the values of terminal.env
        #[arg(long)]
        show_values: bool,
    },
    /// Change a setting, and keep the file's comments
    Set {
        /// Such as shell.timeout
        key: String,
        /// One value, the items of a list, or TOML such as '[]'
        #[arg(required = true, allow_hyphen_values = true)]
        value: Vec<String>,
    },
    /// Go back to a setting's default
    Unset {
        /// Such as shell.timeout
        key: String,
    },
    /// Print where the settings file is
    Path,
}

#[derive(Serialize)]
struct SettingsPath {
    path: String,
}

impl Config {
    pub fn execute(self, context: &Context) -> Outcome {
        // No shell starts for this: settings are how a start-up that hangs gets switched off.
        let known =
            context.rig.cached(context.folder(), &Options::new().project(false).only("PATH".parse()?)).ok().flatten();
        let path: PathBuf = known.as_ref().map_or(context.rig.settings_file(), Environment::settings_file).into();
        let edit = |change: &dyn Fn(&mut SettingsFile) -> envrig::Result<()>| {
            let mut file = SettingsFile::open(&path)?;
            change(&mut file).and_then(|()| file.save())
        };
        match &self.action {
            Action::Get { key, show_values } => return self.get(context, known, key.as_deref(), *show_values),
            Action::Set { key, value } => edit(&|file| file.set(key, value))?,
            Action::Unset { key } => edit(&|file| file.unset(key))?,
            Action::Path if self.json => {}
            Action::Path => return output::print_bytes(&[path.as_os_str().as_encoded_bytes(), b"\n"].concat()),
        }
        if self.json { json::print(&Report::new(SettingsPath { path: json::string(&path) }, &[])) } else { Ok(0) }
    }

    fn get(&self, context: &Context, known: Option<Environment>, key: Option<&str>, show_values: bool) -> Outcome {
        let mut settings = match known {
            Some(environment) => environment.settings().clone(),
            None => SettingsFile::open(context.rig.settings_file())?.settings()?,
        };
        if self.json {
            return json::print(&envrig::json::config(&settings, key, json::values(show_values))?);
        }
        if !show_values {
            for value in settings.terminal.env.values_mut() {
                *value = "********".to_owned();
            }
        }
        if let Some(key) = key {
            return output::print(&settings.get(key)?.map(|toml| unquoted(toml) + "\n").unwrap_or_default());
        }
        let mut lines = String::new();
        for (key, _) in SettingsFile::keys() {
            lines += &match settings.get(key)? {
                Some(toml) => format!("{key} = {toml}\n"),
                None => text::paint(text::DIM, format!("# {key} is not set")) + "\n",
            };
        }
        output::print(&lines)
    }
}

/// A TOML string as its text, and any other value as it is.
fn unquoted(toml: String) -> String {
    match toml.parse() {
        Ok(toml_edit::Value::String(text)) => text.into_value(),
        _ => toml,
    }
}

//! Every item of `envrig` in version 0.1.0, one to a line.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::panic::UnwindSafe;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::str::FromStr;
use std::time::{Duration, SystemTime};

use envrig::{
    Aspect, Builder, CacheSettings, Cause, Change, Checkup, Cost, Diagnostic, Effect, Environment, Error, ErrorKind,
    Export, Finding, Format, HostFacts, Layer, Location, Meaning, Options, Origin, PathEntry, PathSource, Pattern,
    Profile, Program, Progress, Project, ProjectFile, Provided, Provider, ProviderError, ProviderRequest,
    ProviderSettings, Result, Rig, Settings, SettingsFile, ShellFacts, ShellSettings, Subscription, Summary,
    SummaryFormat, SummarySettings, TerminalSettings, Trust, Update, When, built_in_deny_list, fix_path,
};

use crate::AllAutoTraits;

implements!(Aspect: Clone + Copy + Debug + Eq + Hash + Ord + PartialEq + PartialOrd + AllAutoTraits);
const _: () = assert!(Aspect::Content as u8 == 0);
const _: () = assert!(Aspect::Kind as u8 == 1);
const _: () = assert!(Aspect::Filled as u8 == 2);
const _: () = assert!(Aspect::Link as u8 == 3);
const _: () = assert!(Aspect::Time as u8 == 4);
const _: () = assert!(Aspect::Listing as u8 == 5);
const _: fn(Aspect) -> &'static str = Aspect::as_str;

implements!(Builder: Debug + Default + Send + Sync + Unpin);
fn builder_launch<N: Into<OsString>, V: Into<OsString>>(it: Builder, vars: impl IntoIterator<Item = (N, V)>) -> Builder { Builder::launch::<N, V>(it, vars) }
const _: fn(Builder, Settings) -> Builder = Builder::settings;
const _: fn(Builder, Pattern) -> Builder = Builder::deny;
fn builder_withhold(it: Builder, name: impl Into<OsString>) -> Builder { Builder::withhold(it, name) }
fn builder_provider(it: Builder, name: impl Into<String>, above: &str, provider: impl Provider) -> Builder { Builder::provider(it, name, above, provider) }
const _: fn(Builder, bool) -> Builder = Builder::refresh_in_background;
fn builder_on_progress(it: Builder, listener: impl Fn(Progress<'_>) + Send + Sync + 'static) -> Builder { Builder::on_progress(it, listener) }
const _: fn(Builder) -> Result<Rig> = Builder::build;

implements!(CacheSettings: Clone + Debug + Default + PartialEq + AllAutoTraits);
const _: fn(CacheSettings) -> bool = |it| it.store_values;
const _: fn(CacheSettings) -> Duration = |it| it.max_age;
const _: fn(CacheSettings) -> Option<Duration> = |it| it.recheck;

implements!(Cause: Clone + Debug + Eq + PartialEq + AllAutoTraits);
const _: fn(Cause) -> Origin = |it| it.origin;
const _: fn(Cause) -> Effect = |it| it.effect;
const _: fn(Cause) -> Option<OsString> = |it| it.value;
const _: fn(Cause) -> Option<String> = |it| it.reason;
const _: fn(Cause) -> bool = |it| it.wins;

implements!(Change: Clone + Debug + Eq + PartialEq + AllAutoTraits);
const _: fn(&Change) -> &OsStr = Change::name;
const _: fn(&Change) -> Option<&OsStr> = Change::value;
const _: fn(&Change) -> Effect = Change::effect;
const _: fn(&Change) -> Option<&str> = Change::reason;

implements!(Checkup: Clone + Debug + AllAutoTraits);
const _: fn(Checkup) -> Vec<PathBuf> = |it| it.shells;
const _: fn(Checkup) -> bool = |it| it.probe_failed;
const _: fn(Checkup) -> Vec<Finding> = |it| it.findings;

implements!(Cost: Clone + Debug + Eq + PartialEq + AllAutoTraits);
const _: fn(Cost) -> Location = |it| it.location;
const _: fn(Cost) -> Option<Location> = |it| it.via;
const _: fn(Cost) -> Duration = |it| it.time;

implements!(Diagnostic: Clone + Debug + Display + Eq + PartialEq + AllAutoTraits);
const _: fn(&Diagnostic) -> &str = Diagnostic::code;
const _: fn(&Diagnostic) -> &str = Diagnostic::message;
const _: fn(&Diagnostic) -> Option<&str> = Diagnostic::fix;
const _: fn(&Diagnostic) -> bool = Diagnostic::is_failure;

implements!(Effect: Clone + Copy + Debug + Eq + PartialEq + AllAutoTraits);
const _: () = assert!(Effect::Set as u8 == 0);
const _: () = assert!(Effect::Unset as u8 == 1);
const _: () = assert!(Effect::Denied as u8 == 2);
const _: () = assert!(Effect::Kept as u8 == 3);
const _: fn(Effect) -> &'static str = Effect::as_str;

implements!(Environment: Clone + Debug + AllAutoTraits);
const _: fn(&Environment) -> &Path = Environment::folder;
fn environment_get(it: &Environment, name: impl AsRef<OsStr>) -> Option<&OsStr> { Environment::get(it, name) }
fn environment_vars(it: &Environment) -> impl Iterator<Item = (&OsStr, &OsStr)> + Send + Sync { Environment::vars(it) }
fn environment_changes(it: &Environment) -> impl Iterator<Item = (&OsStr, Option<&OsStr>)> + Send + Sync { Environment::changes(it) }
fn environment_inherited(it: &Environment) -> impl Iterator<Item = (&OsStr, &OsStr)> + Send + Sync { Environment::inherited(it) }
const _: fn(&Environment) -> &OsStr = Environment::path;
const _: fn(&Environment) -> PathSource = Environment::path_source;
const _: fn(&Environment) -> &[Layer] = Environment::layers;
const _: fn(&Environment) -> &[Diagnostic] = Environment::diagnostics;
const _: fn(&Environment) -> &Settings = Environment::settings;
const _: fn(&Environment) -> &Path = Environment::settings_file;
const _: fn(&Environment) -> bool = Environment::wants_refresh;
fn environment_command(it: &Environment, program: impl AsRef<OsStr>) -> Result<Command> { Environment::command(it, program) }
const _: fn(&Environment, Format) -> Export = Environment::export_changes;
const _: fn(&Environment, Format) -> Export = Environment::export_all;
fn environment_which(it: &Environment, name: impl AsRef<OsStr>) -> Meaning { Environment::which(it, name) }
fn environment_explain(it: &Environment, name: impl AsRef<OsStr>) -> Vec<Cause> { Environment::explain(it, name) }
const _: fn(&Environment) -> Vec<PathEntry> = Environment::explain_path;

implements!(Error: Clone + Debug + Display + std::error::Error + AllAutoTraits);
const _: fn(&Error) -> ErrorKind = Error::kind;

implements!(ErrorKind: Clone + Copy + Debug + Eq + PartialEq + AllAutoTraits);
const _: () = assert!(ErrorKind::Settings as u8 == 0);
const _: () = assert!(ErrorKind::InvalidInput as u8 == 1);
const _: () = assert!(ErrorKind::NotFound as u8 == 2);
const _: () = assert!(ErrorKind::NotExecutable as u8 == 3);
const _: () = assert!(ErrorKind::Io as u8 == 4);

implements!(Export: Debug + AllAutoTraits);
const _: fn(Export) -> Vec<u8> = |it| it.bytes;
const _: fn(Export) -> Vec<Diagnostic> = |it| it.diagnostics;

implements!(Finding: Clone + Debug + Eq + PartialEq + AllAutoTraits);
const _: fn(Finding) -> Diagnostic = |it| it.diagnostic;
const _: fn(Finding) -> bool = |it| it.in_this_launch;
const _: fn(Finding) -> bool = |it| it.in_bare_launch;

implements!(Format: Clone + Copy + Debug + Eq + PartialEq + AllAutoTraits);
const _: () = assert!(Format::Sh as u8 == 0);
const _: () = assert!(Format::Fish as u8 == 1);
const _: () = assert!(Format::Nu as u8 == 2);
const _: () = assert!(Format::Pwsh as u8 == 3);
const _: () = assert!(Format::Tcsh as u8 == 4);
const _: () = assert!(Format::Dotenv as u8 == 5);
const _: () = assert!(Format::Nul as u8 == 6);

implements!(HostFacts: Clone + Debug + Eq + PartialEq + AllAutoTraits);
const _: fn(HostFacts) -> String = |it| it.os;
const _: fn(HostFacts) -> String = |it| it.arch;
const _: fn(HostFacts) -> Option<ShellFacts> = |it| it.shell;
const _: fn(HostFacts) -> BTreeMap<String, Option<String>> = |it| it.tools;
const _: fn(HostFacts) -> BTreeMap<String, String> = |it| it.variables;

implements!(Layer: Clone + Debug + AllAutoTraits);
const _: &str = Layer::SHELL;
const _: &str = Layer::NIX;
const _: &str = Layer::DOTENV;
const _: &str = Layer::MISE;
const _: &str = Layer::DIRENV;
const _: &str = Layer::DOTENV_OPTION;
const _: &str = Layer::DENY;
const _: &str = Layer::OPTIONS;
const _: fn(&Layer) -> &str = Layer::name;
const _: fn(&Layer) -> &[Change] = Layer::changes;
fn layer_inputs(it: &Layer) -> impl Iterator<Item = (PathBuf, Aspect)> + Send + Sync { Layer::inputs(it) }
const _: fn(&Layer) -> Option<SystemTime> = Layer::computed_at;

implements!(Location: Clone + Debug + Display + Eq + Hash + Ord + PartialEq + PartialOrd + AllAutoTraits);
const _: fn(Location) -> PathBuf = |it| it.file;
const _: fn(Location) -> Option<u32> = |it| it.line;

implements!(Meaning: Clone + Debug + Eq + PartialEq + AllAutoTraits);
const _: fn(Meaning) -> Vec<Program> = |it| it.programs;
const _: fn(Meaning) -> bool = |it| it.is_alias;
const _: fn(Meaning) -> bool = |it| it.is_function;

implements!(Options: Clone + Debug + Default + AllAutoTraits);
const _: fn() -> Options = Options::new;
const _: fn(Options, bool) -> Options = Options::project;
const _: fn(Options, bool) -> Options = Options::evaluate_nix;
fn options_dotenv(it: Options, file: impl Into<PathBuf>) -> Options { Options::dotenv(it, file) }
const _: fn(Options, Pattern) -> Options = Options::only;
const _: fn(Options, Pattern) -> Options = Options::keep;
fn options_set(it: Options, name: impl Into<OsString>, value: impl Into<OsString>) -> Options { Options::set(it, name, value) }
fn options_unset(it: Options, name: impl Into<OsString>) -> Options { Options::unset(it, name) }
const _: fn(Options, Duration) -> Options = Options::deadline;
const _: fn(Options, bool) -> Options = Options::wait_for_checks;

implements!(Origin: Clone + Debug + Eq + PartialEq + AllAutoTraits);
const _: fn(Origin) -> String = |it| it.layer;
const _: fn(Origin) -> Option<Location> = |it| it.location;
const _: fn(Origin) -> Option<Location> = |it| it.caller;
const _: fn(Origin) -> Option<Duration> = |it| it.time;

implements!(PathEntry: Clone + Debug + Eq + PartialEq + AllAutoTraits);
const _: fn(PathEntry) -> PathBuf = |it| it.folder;
const _: fn(PathEntry) -> Origin = |it| it.origin;
const _: fn(PathEntry) -> bool = |it| it.well_known;

implements!(PathSource: Clone + Copy + Debug + Eq + PartialEq + AllAutoTraits);
const _: () = assert!(PathSource::Inherited as u8 == 0);
const _: () = assert!(PathSource::LoginShell as u8 == 1);
const _: () = assert!(PathSource::FallbackDirs as u8 == 2);
const _: () = assert!(PathSource::Registry as u8 == 3);
const _: fn(PathSource) -> &'static str = PathSource::as_str;

implements!(Pattern: Clone + Debug + Eq + FromStr<Err = Error> + PartialEq + AllAutoTraits);
const _: fn(&str) -> Result<Pattern> = Pattern::new;
fn pattern_matches(it: &Pattern, name: impl AsRef<OsStr>) -> bool { Pattern::matches(it, name) }
const _: fn(&Pattern) -> &str = Pattern::as_str;

implements!(Profile: Clone + Debug + Default + AllAutoTraits);
const _: fn(Profile) -> Option<PathBuf> = |it| it.shell;
const _: fn(Profile) -> Duration = |it| it.total;
const _: fn(Profile) -> Duration = |it| it.tracing;
const _: fn(Profile) -> Vec<Cost> = |it| it.lines;
const _: fn(Profile) -> Vec<Cost> = |it| it.files;
const _: fn(Profile) -> Vec<u8> = |it| it.output;
const _: fn(Profile) -> Vec<Diagnostic> = |it| it.diagnostics;

implements!(Program: Clone + Debug + Eq + PartialEq + AllAutoTraits);
const _: fn(Program) -> PathBuf = |it| it.file;
const _: fn(Program) -> Option<PathEntry> = |it| it.entry;

implements!(Progress<'static>: Clone + Copy + Debug + Eq + PartialEq + AllAutoTraits);
const _: for<'a> fn(&'a str) -> Progress<'a> = |layer| Progress::Started(layer);
const _: for<'a> fn(&'a str) -> Progress<'a> = |layer| Progress::Finished(layer);

implements!(Project: Clone + Debug + AllAutoTraits);
const _: fn(Project) -> Vec<PathBuf> = |it| it.folders;
const _: fn(Project) -> Vec<ProjectFile> = |it| it.files;
const _: fn(Project) -> Vec<Diagnostic> = |it| it.diagnostics;

implements!(ProjectFile: Clone + Debug + Eq + PartialEq + AllAutoTraits);
const _: fn(ProjectFile) -> PathBuf = |it| it.path;
const _: fn(ProjectFile) -> &'static str = |it| it.layer;
const _: fn(ProjectFile) -> Trust = |it| it.trust;

implements!(Provided: Clone + Debug + Default + AllAutoTraits);
const _: fn() -> Provided = Provided::new;
fn provided_set(it: Provided, name: impl Into<OsString>, value: impl Into<OsString>) -> Provided { Provided::set(it, name, value) }
fn provided_unset(it: Provided, name: impl Into<OsString>) -> Provided { Provided::unset(it, name) }
fn provided_watch(it: Provided, path: impl Into<PathBuf>) -> Provided { Provided::watch(it, path) }
fn provided_origin(it: Provided, file: impl Into<PathBuf>) -> Provided { Provided::origin(it, file) }

struct Own;
impl Provider for Own {
    fn provide(&self, _: &ProviderRequest<'_>) -> Result<Provided, ProviderError> { unreachable!() }
}
implements!(dyn Provider: Send + Sync);
fn provider_provide(it: &dyn Provider, request: &ProviderRequest<'_>) -> Result<Provided, ProviderError> { it.provide(request) }

const _: fn(ProviderError) -> Box<dyn std::error::Error + Send + Sync> = |it| it;

implements!(ProviderRequest<'static>: Debug + Send + Unpin + UnwindSafe);
const _: for<'s> fn(&'s ProviderRequest<'static>) -> &'s Path = ProviderRequest::folder;
fn provider_request_get<'s>(it: &'s ProviderRequest<'_>, name: impl AsRef<OsStr>) -> Option<&'s OsStr> { ProviderRequest::get(it, name) }
fn provider_request_vars<'s>(it: &'s ProviderRequest<'_>) -> impl Iterator<Item = (&'s OsStr, &'s OsStr)> + Send + Sync { ProviderRequest::vars(it) }

implements!(ProviderSettings: Clone + Debug + Default + PartialEq + AllAutoTraits);
const _: fn(ProviderSettings) -> Vec<String> = |it| it.disabled;
const _: fn(ProviderSettings) -> Duration = |it| it.timeout;

const _: fn(Result<u8>) -> std::result::Result<u8, Error> = |it| it;
const _: fn(Result<u8, i8>) -> std::result::Result<u8, i8> = |it| it;

implements!(Rig: Clone + Debug + Send + Sync + Unpin);
fn rig_doctor(it: &Rig, folder: impl AsRef<Path>, options: &Options) -> Result<Checkup> { Rig::doctor(it, folder, options) }
const _: fn(&Rig) -> Result<Profile> = Rig::profile;
fn rig_project(it: &Rig, folder: impl AsRef<Path>) -> Result<Project> { Rig::project(it, folder) }
fn rig_allow(it: &Rig, folder: impl AsRef<Path>) -> Result<Project> { Rig::allow(it, folder) }
fn rig_deny(it: &Rig, folder: impl AsRef<Path>) -> Result<Project> { Rig::deny(it, folder) }
const _: fn() -> Result<Rig> = Rig::from_process;
const _: fn() -> Builder = Rig::builder;
const _: fn(&Rig) = Rig::warm;
fn rig_resolve(it: &Rig, folder: impl AsRef<Path>) -> Result<Environment> { Rig::resolve(it, folder) }
fn rig_resolve_with(it: &Rig, folder: impl AsRef<Path>, options: &Options) -> Result<Environment> { Rig::resolve_with(it, folder, options) }
fn rig_cached(it: &Rig, folder: impl AsRef<Path>, options: &Options) -> Result<Option<Environment>> { Rig::cached(it, folder, options) }
fn rig_refresh(it: &Rig, folder: impl AsRef<Path>, options: &Options) -> Result<Environment> { Rig::refresh(it, folder, options) }
fn rig_reload(it: &Rig, folder: impl AsRef<Path>, options: &Options) -> Result<Environment> { Rig::reload(it, folder, options) }
const _: fn(&Rig) -> Result<()> = Rig::clear_cache;
const _: fn(&Rig, Option<Settings>) = Rig::replace_settings;
const _: fn(&Rig) -> &Path = Rig::settings_file;
const _: fn(&Rig) -> &Path = Rig::state_folder;
fn rig_summary(it: &Rig, folder: impl AsRef<Path>, options: &Options) -> Result<Summary> { Rig::summary(it, folder, options) }
fn rig_watch(it: &Rig, folder: impl AsRef<Path>, options: &Options, listener: impl FnMut(Result<Update>) + Send + 'static) -> Result<Subscription> { Rig::watch(it, folder, options, listener) }

implements!(Settings: Clone + Debug + Default + PartialEq + AllAutoTraits);
const _: fn(Settings) -> ShellSettings = |it| it.shell;
const _: fn(Settings) -> CacheSettings = |it| it.cache;
const _: fn(Settings) -> ProviderSettings = |it| it.providers;
const _: fn(Settings) -> TerminalSettings = |it| it.terminal;
const _: fn(Settings) -> SummarySettings = |it| it.environment;
const _: fn(&Settings, &str) -> Result<Option<String>> = Settings::get;

implements!(SettingsFile: Debug + AllAutoTraits);
fn settings_file_open(path: impl Into<PathBuf>) -> Result<SettingsFile> { SettingsFile::open(path) }
fn settings_file_keys() -> impl Iterator<Item = (&'static str, &'static str)> + Send + Sync { SettingsFile::keys() }
const _: fn(&SettingsFile) -> &Path = SettingsFile::path;
const _: fn(&SettingsFile) -> Result<Settings> = SettingsFile::settings;
fn settings_file_set(it: &mut SettingsFile, key: &str, words: &[impl AsRef<str>]) -> Result<()> { SettingsFile::set(it, key, words) }
const _: fn(&mut SettingsFile, &str) -> Result<()> = SettingsFile::unset;
const _: fn(&SettingsFile) -> Result<()> = SettingsFile::save;

implements!(ShellFacts: Clone + Debug + Eq + PartialEq + AllAutoTraits);
const _: fn(ShellFacts) -> String = |it| it.name;
const _: fn(ShellFacts) -> String = |it| it.path;
const _: fn(ShellFacts) -> Option<String> = |it| it.version;

implements!(ShellSettings: Clone + Debug + Default + PartialEq + AllAutoTraits);
const _: fn(ShellSettings) -> bool = |it| it.enabled;
const _: fn(ShellSettings) -> Option<PathBuf> = |it| it.program;
const _: fn(ShellSettings) -> Duration = |it| it.timeout;
const _: fn(ShellSettings) -> Vec<Pattern> = |it| it.deny;

implements!(Subscription: Debug + AllAutoTraits);

implements!(Summary: Clone + Debug + Default + Eq + PartialEq + AllAutoTraits);
const _: fn(Summary) -> Option<HostFacts> = |it| it.host;
const _: fn(Summary) -> Option<String> = |it| it.override_text;
const _: fn(Summary) -> Vec<Diagnostic> = |it| it.diagnostics;
const _: fn(Summary) -> bool = |it| it.wants_refresh;
const _: fn(&Summary, SummaryFormat) -> String = Summary::render;
const _: fn(&Summary, &str) -> String = Summary::appended_to;

implements!(SummaryFormat: Clone + Copy + Debug + Default + Eq + PartialEq + AllAutoTraits);
const _: SummaryFormat = SummaryFormat::Toml;
const _: SummaryFormat = SummaryFormat::Markdown;

implements!(SummarySettings: Clone + Debug + Default + PartialEq + AllAutoTraits);
const _: fn(SummarySettings) -> bool = |it| it.enabled;
const _: fn(SummarySettings) -> Option<String> = |it| it.override_text;
const _: fn(SummarySettings) -> Option<Vec<String>> = |it| it.tools;
const _: fn(SummarySettings) -> Option<Vec<Pattern>> = |it| it.variables;

implements!(TerminalSettings: Clone + Debug + Default + PartialEq + AllAutoTraits);
const _: fn(TerminalSettings) -> Option<String> = |it| it.shell;
const _: fn(TerminalSettings) -> Vec<String> = |it| it.options;
const _: fn(TerminalSettings) -> BTreeMap<String, String> = |it| it.env;

implements!(Trust: Clone + Copy + Debug + Eq + PartialEq + AllAutoTraits);
const _: () = assert!(Trust::Allowed as u8 == 0);
const _: () = assert!(Trust::Blocked as u8 == 1);
const _: () = assert!(Trust::Denied as u8 == 2);
const _: () = assert!(Trust::Refused as u8 == 3);
const _: () = assert!(Trust::NotInstalled as u8 == 4);
const _: () = assert!(Trust::Disabled as u8 == 5);
const _: fn(Trust) -> &'static str = Trust::as_str;

implements!(Update: Clone + Debug + AllAutoTraits);
const _: fn(Update) -> Environment = |it| it.environment;
const _: fn(Update) -> Vec<OsString> = |it| it.changed;

implements!(When: Clone + Copy + Debug + Eq + PartialEq + AllAutoTraits);
const _: () = assert!(When::Always as u8 == 0);
const _: () = assert!(When::Bare as u8 == 1);

fn free_built_in_deny_list() -> impl Iterator<Item = (&'static str, &'static str)> + Send + Sync { built_in_deny_list() }

const _: unsafe fn(When) -> Result<PathSource> = fix_path;

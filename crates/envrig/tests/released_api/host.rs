//! Every item of `envrig::host` in version 0.1.0, one to a line.

use std::ffi::{OsStr, OsString};
use std::fmt::{Debug, Display};
use std::fs::File;
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::str::FromStr;

use envrig::host::{
    AuthKey, Color, Contract, DataFolder, Event, Events, HandOff, Host, Identity, InstalledShell, Instance, Logs, Pane,
    PaneOptions, Received, Role, RuntimeMode, Scanner, Shells, Variable,
};
use envrig::{Builder, Diagnostic, Error, Result, Rig};

use crate::AllAutoTraits;

implements!(AuthKey: Clone + Debug + AllAutoTraits);
const _: fn() -> Result<AuthKey> = AuthKey::generate;
const _: unsafe fn(&Contract) -> Result<Option<AuthKey>> = AuthKey::take_from_process;
const _: for<'a> fn(&AuthKey, &Contract, &'a mut Command) -> &'a mut Command = AuthKey::give_to;
fn auth_key_matches(it: &AuthKey, offered: impl AsRef<[u8]>) -> bool { AuthKey::matches(it, offered) }
const _: fn(&AuthKey) -> &str = AuthKey::expose;

implements!(Color: Clone + Copy + Debug + Display + Eq + FromStr<Err = Error> + Hash + PartialEq + AllAutoTraits);
const fn color_rgb(red: u8, green: u8, blue: u8) -> Color { Color::rgb(red, green, blue) }
const _: fn(Color) -> [u8; 3] = Color::channels;
const _: fn(Color, Color) -> f64 = Color::contrast;
const _: fn(Color, Color) -> Color = Color::visible_on;

implements!(Contract: Clone + Debug + Eq + PartialEq + AllAutoTraits);
const _: fn(&str) -> Result<Contract> = Contract::new;
const _: fn(Contract, &str) -> Result<Contract> = Contract::with_legacy_prefix;
fn contract_with_root(it: Contract, root: impl Into<PathBuf>) -> Result<Contract> { Contract::with_root(it, root) }
const _: fn(Contract, &str) -> Result<Contract> = Contract::with_default_channel;
const _: fn(&Contract) -> &str = Contract::app;
const _: fn(&Contract) -> &str = Contract::prefix;
const _: fn(&Contract) -> Option<&str> = Contract::legacy_prefix;
const _: fn(&Contract, &str) -> String = Contract::name;
fn contract_variables(it: &Contract) -> impl Iterator<Item = Variable> + Send + Sync { Contract::variables(it) }
const _: for<'a> fn(&Contract, Role, &'a mut Command) -> &'a mut Command = Contract::enforce;
const _: fn(&Contract) -> String = Contract::page;
fn contract_check<N: Into<OsString>, V: Into<OsString>>(it: &Contract, env: impl IntoIterator<Item = (N, V)>) -> Vec<Diagnostic> { Contract::check::<N, V>(it, env) }

implements!(DataFolder: Clone + Copy + Debug + Eq + PartialEq + AllAutoTraits);
const _: () = assert!(DataFolder::Instance as u8 == 0);
const _: () = assert!(DataFolder::Data as u8 == 1);
const _: () = assert!(DataFolder::Config as u8 == 2);
const _: () = assert!(DataFolder::Logs as u8 == 3);
const _: () = assert!(DataFolder::Cache as u8 == 4);
const _: () = assert!(DataFolder::Agents as u8 == 5);
const _: () = assert!(DataFolder::Runtime as u8 == 6);
const _: () = assert!(DataFolder::Shared as u8 == 7);

implements!(Event: Debug + AllAutoTraits);
const _: fn(Vec<u8>) -> Event = Event::Output;
const _: fn(PathBuf) -> Event = Event::Folder;
const _: fn(Event) -> Option<(String, PathBuf)> = |it| if let Event::RemoteFolder { machine, folder, .. } = it { Some((machine, folder)) } else { None };
const _: fn(Option<Identity>) -> Event = Event::Identity;
const _: fn(Error) -> Event = Event::BadIdentity;

implements!(Events: Debug + Iterator<Item = Event> + Send + Unpin);
#[cfg(unix)]
implements!(Events: AllAutoTraits);

implements!(HandOff: Clone + Debug + Eq + PartialEq + AllAutoTraits);
const _: fn(&Contract, &str, &str, u32) -> Result<HandOff> = HandOff::new;
const _: for<'a> fn(&HandOff, &Contract, &'a mut Command) -> &'a mut Command = HandOff::give_to;
const _: fn(&Contract) -> Result<Received> = HandOff::receive;
fn hand_off_from_env<N: Into<OsString>, V: Into<OsString>>(contract: &Contract, env: impl IntoIterator<Item = (N, V)>, parent_pid: u32) -> Result<Received> { HandOff::from_env::<N, V>(contract, env, parent_pid) }
const _: fn(&HandOff) -> &str = HandOff::websocket_url;
const _: fn(&HandOff) -> &str = HandOff::web_url;
const _: fn(&HandOff) -> u32 = HandOff::server_pid;

implements!(Host: Clone + Debug + Send + Sync + Unpin);
const _: fn(Contract, &str, Builder) -> Result<Host> = Host::new;
const _: fn(Host, &Instance) -> Host = Host::with_instance;
const _: fn(Host, &str) -> Result<Host> = Host::with_local_url;
const _: fn(&Host) -> &Rig = Host::rig;
const _: fn(&Host) -> &Contract = Host::contract;
const _: fn(&Host) -> &Logs = Host::logs;
const _: fn(&Host) -> Result<Shells> = Host::shells;
const _: fn(&Host, &PaneOptions) -> Result<(Pane, Events)> = Host::open;
const _: fn(&Host, &PaneOptions) -> Result<ExitStatus> = Host::run_here;

implements!(Identity: Clone + Debug + Eq + PartialEq + AllAutoTraits);
const _: fn(&Identity) -> &str = Identity::id;
const _: fn(&Identity) -> Option<Color> = Identity::color;
const _: fn(&Identity) -> Option<Color> = Identity::text_color;
const _: fn(&Identity, Color) -> Option<Color> = Identity::border;

implements!(InstalledShell: Clone + Debug + Eq + PartialEq + AllAutoTraits);
const _: fn(&InstalledShell) -> &str = InstalledShell::name;
const _: fn(&InstalledShell) -> &Path = InstalledShell::path;
const _: fn(&InstalledShell) -> Option<&str> = InstalledShell::version;
const _: fn(&InstalledShell) -> bool = InstalledShell::has_integration;

implements!(Instance: Clone + Debug + Eq + PartialEq + AllAutoTraits);
fn instance_detect<N: Into<OsString>, V: Into<OsString>>(contract: &Contract, version: &str, program: &Path, env: impl IntoIterator<Item = (N, V)>) -> Result<Instance> { Instance::detect::<N, V>(contract, version, program, env) }
fn instance_from_env<N: Into<OsString>, V: Into<OsString>>(contract: &Contract, env: impl IntoIterator<Item = (N, V)>) -> Result<Instance> { Instance::from_env::<N, V>(contract, env) }
const _: fn(&Instance) -> &str = Instance::version;
const _: fn(&Instance) -> &RuntimeMode = Instance::mode;
const _: fn(&Instance) -> &str = Instance::channel;
const _: fn(&Instance, DataFolder) -> &Path = Instance::folder;
const _: fn(&Instance) -> Result<()> = Instance::create_folders;
fn instance_command(it: &Instance, role: Role, program: impl AsRef<OsStr>) -> Command { Instance::command(it, role, program) }

implements!(Logs: Clone + Debug + AllAutoTraits);
fn logs_from_env<N: Into<OsString>, V: Into<OsString>>(contract: &Contract, env: impl IntoIterator<Item = (N, V)>) -> Result<Logs> { Logs::from_env::<N, V>(contract, env) }
const _: fn(&Logs) -> &Path = Logs::folder;
const _: fn(&Logs, &str) -> Result<File> = Logs::start;
const _: fn(&Logs, &str, &Path) -> Result<()> = Logs::point_at;
const _: fn(&Logs) -> Vec<String> = Logs::targets;
const _: fn(&Logs, &str) -> Result<PathBuf> = Logs::current;

implements!(Pane: Debug + AllAutoTraits);
const _: fn(&Pane, &[u8]) -> Result<()> = Pane::write;
const _: fn(&Pane, u16, u16) -> Result<()> = Pane::resize;
const _: fn(&Pane) -> ExitStatus = Pane::wait;
const _: fn(&Pane) -> Option<ExitStatus> = Pane::exit_status;
const _: fn(&Pane) -> ExitStatus = Pane::close;
const _: fn(&Pane) -> &str = Pane::id;
const _: fn(&Pane) -> u32 = Pane::pid;
const _: fn(&Pane) -> &Path = Pane::shell;
const _: fn(&Pane) -> &Path = Pane::folder;
const _: fn(&Pane) -> Option<&Identity> = Pane::identity;
const _: fn(&Pane) -> Option<&str> = Pane::registration_id;
const _: fn(&Pane) -> bool = Pane::has_integration;
const _: fn(&Pane) -> Vec<Diagnostic> = Pane::diagnostics;

implements!(PaneOptions: Clone + Debug + Default + AllAutoTraits);
const _: fn() -> PaneOptions = PaneOptions::new;
fn pane_options_folder(it: PaneOptions, folder: impl Into<PathBuf>) -> PaneOptions { PaneOptions::folder(it, folder) }
fn pane_options_shell(it: PaneOptions, shell: impl Into<PathBuf>) -> PaneOptions { PaneOptions::shell(it, shell) }
fn pane_options_shell_options<S: Into<String>>(it: PaneOptions, options: impl IntoIterator<Item = S>) -> PaneOptions { PaneOptions::shell_options::<S>(it, options) }
fn pane_options_env(it: PaneOptions, name: impl Into<OsString>, value: impl Into<OsString>) -> PaneOptions { PaneOptions::env(it, name, value) }
const _: fn(PaneOptions, u16, u16) -> PaneOptions = PaneOptions::size;
fn pane_options_id(it: PaneOptions, id: impl Into<String>) -> PaneOptions { PaneOptions::id(it, id) }
fn pane_options_tab_id(it: PaneOptions, id: impl Into<String>) -> PaneOptions { PaneOptions::tab_id(it, id) }
const _: fn(PaneOptions, bool) -> PaneOptions = PaneOptions::project;
const _: fn(PaneOptions, bool) -> PaneOptions = PaneOptions::integration;
const _: fn(PaneOptions, bool) -> PaneOptions = PaneOptions::show_warnings;

implements!(Received: Clone + Debug + Eq + PartialEq + AllAutoTraits);
const _: fn(HandOff) -> Received = Received::Genuine;
const _: Received = Received::Inherited;
const _: Received = Received::Absent;

implements!(Role: Clone + Copy + Debug + Eq + PartialEq + AllAutoTraits);
const _: () = assert!(Role::Launcher as u8 == 0);
const _: () = assert!(Role::Server as u8 == 1);
const _: () = assert!(Role::Window as u8 == 2);
const _: () = assert!(Role::Pane as u8 == 3);
const _: fn(Role) -> &'static str = Role::as_str;

implements!(RuntimeMode: Clone + Debug + Display + Eq + PartialEq + AllAutoTraits);
const _: RuntimeMode = RuntimeMode::Installed;
const _: RuntimeMode = RuntimeMode::Portable;
const _: fn(RuntimeMode) -> Option<(String, Option<String>)> = |it| if let RuntimeMode::Development { branch, clone_id, .. } = it { Some((branch, clone_id)) } else { None };

implements!(Scanner: Debug + AllAutoTraits);
const _: fn(&Contract) -> Scanner = Scanner::new;
const _: fn(&mut Scanner, &[u8]) -> Vec<Event> = Scanner::feed;

implements!(Shells: Clone + Debug + AllAutoTraits);
const _: fn(&Shells) -> &[InstalledShell] = Shells::installed;
const _: fn(&Shells) -> &InstalledShell = Shells::automatic;
const _: fn(&Shells) -> &InstalledShell = Shells::chosen;
const _: fn(&Shells) -> Option<&str> = Shells::setting;
const _: fn(&Shells) -> &[Diagnostic] = Shells::diagnostics;

implements!(Variable: Clone + Debug + AllAutoTraits);
const _: fn(&Variable) -> &str = Variable::name;
const _: fn(&Variable) -> &str = Variable::group;
const _: fn(&Variable) -> &str = Variable::about;
const _: fn(&Variable) -> &str = Variable::set_by;
const _: fn(&Variable) -> &[Role] = Variable::read_by;
const _: fn(&Variable) -> bool = Variable::in_pane;
const _: fn(&Variable) -> bool = Variable::is_secret;
const _: fn(&Variable) -> Option<&str> = Variable::replaced_by;
const _: fn(&Variable) -> Option<&str> = Variable::rule;

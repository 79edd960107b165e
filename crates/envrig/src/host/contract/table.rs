//! Every variable of the contract. Each role's environment, the reference page and the check come from here.

use super::Role::{Launcher, Pane, Server, Window};
use super::{Role, Rule};

/// The variables of a hand-off, which are set together with `LAUNCHER_PID` or not at all.
pub(in crate::host) const HAND_OFF: [&str; 3] = ["BACKEND_WS", "BACKEND_WEB", "BACKEND_PID"];

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Name {
    /// After the app's prefix. The empty one is the prefix alone.
    Own(&'static str),
    /// After the legacy prefix, if the app has one.
    Legacy(&'static str),
    Standard(&'static str),
}
use Name::{Legacy, Own, Standard};

#[derive(Debug)]
pub(super) struct Row {
    pub name: Name,
    pub rule: Rule,
    pub set_by: &'static str,
    /// No other role gets it.
    pub read_by: &'static [Role],
    pub about: &'static str,
    /// For a deprecated one.
    pub replaced_by: Option<&'static str>,
}

const fn row(name: Name, rule: Rule, set_by: &'static str, read_by: &'static [Role], about: &'static str) -> Row {
    Row { name, rule, set_by, read_by, about, replaced_by: None }
}

impl Row {
    const fn replaced_by(self, successor: &'static str) -> Self {
        Self { replaced_by: Some(successor), ..self }
    }
}

const PANE: &[Role] = &[Pane];
const BOTH: &[Role] = &[Server, Window];

#[rustfmt::skip]
pub(super) const GROUPS: &[(&str, &[Row])] = &[
    ("Identity", &[
        row(Own("AGENT_ID"), Rule::Id, "pane's map, or the settings", PANE,
            "Names the agent in a pane. Without it, every identity variable is stripped."),
        row(Own("AGENT_COLOR"), Rule::Color, "pane's map, or the settings", PANE,
            "The pane's border. A UI gets a shade of it that is visible on its theme."),
        row(Own("AGENT_TEXT_COLOR"), Rule::Color, "pane's map, or the settings", PANE,
            "The agent's name in the pane's title. It is read when the pane opens."),
        row(Legacy("AGENT_ID"), Rule::Id, "pane's map, or the settings", PANE,
            "The id under the app's former name.").replaced_by("AGENT_ID"),
        row(Legacy("AGENT_COLOR"), Rule::Color, "pane's map, or the settings", PANE,
            "The colour under the app's former name.").replaced_by("AGENT_COLOR"),
    ]),
    ("Paths", &[
        row(Own("INSTANCE_DIR"), Rule::Folder, "launcher", BOTH,
            "The folder of the channel, or of the branch and clone."),
        row(Own("DATA_DIR"), Rule::Folder, "launcher", BOTH,
            "Databases of this version."),
        row(Own("CONFIG_DIR"), Rule::Folder, "launcher", BOTH,
            "Settings, shared by the channel's versions."),
        row(Own("LOG_DIR"), Rule::Folder, "launcher, and server for a pane", &[Server, Window, Pane],
            "`logs` under the root, for every process. It holds the pointers that `muxlog` reads."),
        row(Own("CEF_CACHE_DIR"), Rule::Folder, "launcher", BOTH,
            "The window's browser cache. It can be deleted."),
        row(Own("AGENTS_DIR"), Rule::Folder, "launcher", BOTH,
            "Agent definitions, shared by the channel's versions."),
        row(Own("INSTANCE_RUNTIME_DIR"), Rule::Folder, "launcher", BOTH,
            "Locks, port files and sockets of this version."),
        row(Own("SHARED_DIR"), Rule::Folder, "launcher", BOTH,
            "What outlives channels and versions, such as sign-ins."),
        row(Own("HOME"), Rule::Folder, "launcher, on Windows", &[Window],
            "The folder of the window's program and assets."),
        row(Own("HOME_OVERRIDE"), Rule::Folder, "tests", &[Launcher, Server, Window],
            "Replaces the root, so that tests leave the user's data alone."),
    ]),
    ("Runtime", &[
        row(Own("RUNTIME_MODE"), Rule::Mode, "launcher, or CI", &[Launcher, Server, Window],
            "How the app was installed. A development build ignores an inherited value."),
        row(Own("CHANNEL"), Rule::Channel, "launcher, or the user", &[Launcher, Server, Window],
            "Keeps parallel installs apart. `default` means `stable`. Development ignores an inherited value."),
        row(Own("CLONE_ID"), Rule::CloneId, "launcher, in development", BOTH,
            "Keeps two clones of one branch apart: a hash of the workspace's path."),
        row(Own("DEV_BRANCH"), Rule::Branch, "CI, or the user", &[Launcher],
            "Forces development mode for this branch."),
        row(Own("VERSION"), Rule::Version, "server", PANE,
            "The app's version."),
        row(Own("BUILD_CHANNEL_DEFAULT"), Rule::Channel, "build", &[],
            "Read at compile time only: the channel when none is named."),
        row(Own("DEV"), Rule::Any, "nothing", &[],
            "Once marked a development build.").replaced_by("RUNTIME_MODE"),
    ]),
    ("IPC", &[
        row(Own("LOCAL_URL"), Rule::Http, "server, once it listens", PANE,
            "The server's web address."),
        row(Own("AUTH_KEY"), Rule::Key, "launcher", BOTH,
            "Authenticates to the server, which takes it out of its own environment. Only a spawn that asks gets it."),
        row(Own("BACKEND_WS"), Rule::WebSocket, "launcher", &[Window],
            "The hand-off: the server's WebSocket address."),
        row(Own("BACKEND_WEB"), Rule::Http, "launcher", &[Window],
            "The hand-off: the server's web address."),
        row(Own("BACKEND_PID"), Rule::Pid, "launcher", &[Window],
            "The hand-off: the server's process."),
        row(Own("SRV_PIPE_PATH"), Rule::NotEmpty, "launcher", BOTH,
            "The server's control pipe or socket."),
        row(Own("LAUNCHER_PIPE"), Rule::NotEmpty, "launcher", &[Window],
            "The launcher's control pipe or socket."),
        row(Own("LAUNCHER_PID"), Rule::Pid, "launcher", &[Window],
            "A hand-off is genuine only if this is the window's parent."),
        row(Own("INSTANCE_ID"), Rule::InstanceId, "launcher", BOTH,
            "Tells running versions apart."),
        row(Own("SPLASH_EVENT"), Rule::NotEmpty, "launcher, on Windows", &[Window],
            "The event by which the window dismisses the splash screen."),
        row(Own("BLOCKID"), Rule::Id, "server", PANE,
            "The pane's id."),
        row(Own("TABID"), Rule::Id, "server", PANE,
            "The id of the pane's tab."),
        row(Own("APP_PATH"), Rule::Folder, "launcher", &[Server],
            "The launcher's folder, where bundled tools are."),
    ]),
    ("Terminal", &[
        row(Standard("TERM"), Rule::Any, "server", PANE,
            "`xterm-256color`."),
        row(Standard("COLORTERM"), Rule::Any, "server", PANE,
            "`truecolor`."),
        row(Standard("TERM_PROGRAM"), Rule::Any, "server", PANE,
            "The app's name."),
    ]),
    ("Shell integration", &[
        row(Own(""), Rule::One, "server", PANE,
            "Present in every pane."),
        row(Standard("ZDOTDIR"), Rule::Any, "server, for zsh", PANE,
            "Names the integration's folder while zsh starts. The user's value is back before any of their files runs."),
        row(Own("ZDOTDIR"), Rule::Folder, "server, for zsh", PANE,
            "The integration's folder."),
    ]),
    ("Legacy", &[
        row(Own("DATA_HOME"), Rule::Folder, "launcher, for the server", &[Server],
            "The data folder under its former name.").replaced_by("DATA_DIR"),
        row(Own("CONFIG_HOME"), Rule::Folder, "launcher, for the server", &[Server],
            "The settings folder under its former name.").replaced_by("CONFIG_DIR"),
    ]),
];

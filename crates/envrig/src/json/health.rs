//! Reports on the shell's start-up and the machine: `profile`, `doctor` and `summary`.

use std::collections::BTreeMap;

use serde::Serialize;

use super::explain::Location;
use super::{Diagnostic, Report, Secret, list, text};

/// The fields of [`profile()`].
#[derive(Debug, Clone, Serialize)]
pub struct Profile {
    shell: Option<String>,
    total_seconds: f64,
    tracing_seconds: f64,
    lines: Vec<Cost>,
    files: Vec<Cost>,
}

/// `envrig profile --json`.
pub fn profile(profile: &crate::Profile) -> Report<Profile> {
    let fields = Profile {
        shell: profile.shell.as_ref().map(text),
        total_seconds: profile.total.as_secs_f64(),
        tracing_seconds: profile.tracing.as_secs_f64(),
        lines: list(&profile.lines),
        files: list(&profile.files),
    };
    Report::new(fields, &profile.diagnostics)
}

#[derive(Debug, Clone, Serialize)]
struct Cost {
    location: Location,
    via: Option<Location>,
    seconds: f64,
}

impl From<&crate::Cost> for Cost {
    fn from(cost: &crate::Cost) -> Self {
        let via = cost.via.as_ref().map(Location::from);
        Self { location: Location::from(&cost.location), via, seconds: cost.time.as_secs_f64() }
    }
}

/// The fields of [`doctor()`].
#[derive(Debug, Clone, Serialize)]
pub struct Doctor {
    #[serde(flatten)]
    checkup: Checkup,
    output: Secret<Option<String>>,
}

/// `envrig doctor --json`. With `--show-values`, `output` is [`Profile::output`](crate::Profile::output).
pub fn doctor(checkup: &crate::Checkup, output: Option<&[u8]>) -> Report<Doctor> {
    let diagnostics: Vec<_> = checkup.findings.iter().map(|finding| finding.diagnostic.clone()).collect();
    let output = Secret(output.map(|output| String::from_utf8_lossy(output).into_owned()));
    Report::new(Doctor { checkup: Checkup::from(checkup), output }, &diagnostics)
}

/// `{shells, probe_failed, findings}`.
#[derive(Debug, Clone, Serialize)]
pub struct Checkup {
    shells: Vec<String>,
    probe_failed: bool,
    findings: Vec<Finding>,
}

impl From<&crate::Checkup> for Checkup {
    fn from(checkup: &crate::Checkup) -> Self {
        let shells = checkup.shells.iter().map(text).collect();
        Self { shells, probe_failed: checkup.probe_failed, findings: list(&checkup.findings) }
    }
}

#[derive(Debug, Clone, Serialize)]
struct Finding {
    #[serde(flatten)]
    diagnostic: Diagnostic,
    in_this_launch: bool,
    in_bare_launch: bool,
}

impl From<&crate::Finding> for Finding {
    fn from(finding: &crate::Finding) -> Self {
        Self {
            diagnostic: Diagnostic::from(&finding.diagnostic),
            in_this_launch: finding.in_this_launch,
            in_bare_launch: finding.in_bare_launch,
        }
    }
}

/// The fields of [`summary()`].
#[derive(Debug, Clone, Serialize)]
pub struct Summary {
    environment: Option<HostFacts>,
    #[serde(rename = "override")]
    override_text: Option<String>,
}

/// `envrig summary --json`.
pub fn summary(summary: &crate::Summary) -> Report<Summary> {
    let environment = summary.host.as_ref().map(HostFacts::from);
    Report::new(Summary { environment, override_text: summary.override_text.clone() }, &summary.diagnostics)
}

#[derive(Debug, Clone, Serialize)]
struct HostFacts {
    os: String,
    arch: String,
    shell: Option<ShellFacts>,
    command_shell: Option<String>,
    tools: BTreeMap<String, Option<String>>,
    variables: Secret<BTreeMap<String, String>>,
    project: Option<ProjectFacts>,
}

impl From<&crate::HostFacts> for HostFacts {
    fn from(host: &crate::HostFacts) -> Self {
        Self {
            os: host.os.clone(),
            arch: host.arch.clone(),
            shell: host.shell.as_ref().map(ShellFacts::from),
            command_shell: host.command_shell.clone(),
            tools: host.tools.clone(),
            variables: Secret(host.variables.clone()),
            project: host.project.as_ref().map(ProjectFacts::from),
        }
    }
}

#[derive(Debug, Clone, Serialize)]
struct ShellFacts {
    name: String,
    path: String,
    version: Option<String>,
    functions: Vec<String>,
}

impl From<&crate::ShellFacts> for ShellFacts {
    fn from(shell: &crate::ShellFacts) -> Self {
        Self {
            name: shell.name.clone(),
            path: shell.path.clone(),
            version: shell.version.clone(),
            functions: shell.functions.clone(),
        }
    }
}

#[derive(Debug, Clone, Serialize)]
struct ProjectFacts {
    pins: BTreeMap<String, String>,
    package_managers: Vec<String>,
    virtualenv: Option<VirtualenvFacts>,
}

#[derive(Debug, Clone, Serialize)]
struct VirtualenvFacts {
    path: String,
    active: bool,
}

impl From<&crate::ProjectFacts> for ProjectFacts {
    fn from(project: &crate::ProjectFacts) -> Self {
        let virtualenv = project.virtualenv.as_ref();
        Self {
            pins: project.pins.clone(),
            package_managers: project.package_managers.clone(),
            virtualenv: virtualenv.map(|it| VirtualenvFacts { path: it.path.clone(), active: it.active }),
        }
    }
}

//! Reports for apps that host terminals: `shells`, `contract` and `logs`.

use serde::Serialize;

use super::{Report, list, text};
use crate::{Diagnostic, Result, host};

/// The fields of [`shells()`].
#[derive(Debug, Clone, Serialize)]
pub struct Shells {
    shells: Vec<Shell>,
    automatic: Shell,
    chosen: Shell,
    setting: Option<String>,
}

/// `envrig shells --json`. It needs the feature `host`.
pub fn shells(shells: &host::Shells) -> Report<Shells> {
    let fields = Shells {
        shells: list(shells.installed()),
        automatic: shells.automatic().into(),
        chosen: shells.chosen().into(),
        setting: shells.setting().map(str::to_owned),
    };
    Report::new(fields, shells.diagnostics())
}

#[derive(Debug, Clone, Serialize)]
struct Shell {
    name: String,
    path: String,
    version: Option<String>,
    integration: bool,
}

impl From<&host::InstalledShell> for Shell {
    fn from(shell: &host::InstalledShell) -> Self {
        Self {
            name: shell.name().to_owned(),
            path: text(shell.path()),
            version: shell.version().map(str::to_owned),
            integration: shell.has_integration(),
        }
    }
}

/// The fields of [`contract()`].
#[derive(Debug, Clone, Serialize)]
pub struct Contract {
    #[serde(flatten)]
    app: App,
    variables: Vec<Variable>,
}

/// `envrig contract --json`. It needs the feature `host`.
pub fn contract(contract: &host::Contract) -> Report<Contract> {
    Report::new(Contract { app: contract.into(), variables: contract.variables().map(Variable::from).collect() }, &[])
}

/// The fields of [`contract_check`].
#[derive(Debug, Clone, Serialize)]
pub struct ContractCheck {
    #[serde(flatten)]
    app: App,
    ok: bool,
}

/// `envrig contract --check --json`, for what [`host::Contract::check`] found. It needs the feature `host`.
pub fn contract_check(contract: &host::Contract, findings: &[Diagnostic]) -> Report<ContractCheck> {
    Report::new(ContractCheck { app: contract.into(), ok: !findings.iter().any(Diagnostic::is_failure) }, findings)
}

#[derive(Debug, Clone, Serialize)]
struct App {
    app: String,
    prefix: String,
    legacy_prefix: Option<String>,
}

impl From<&host::Contract> for App {
    fn from(contract: &host::Contract) -> Self {
        Self {
            app: contract.app().to_owned(),
            prefix: contract.prefix().to_owned(),
            legacy_prefix: contract.legacy_prefix().map(str::to_owned),
        }
    }
}

#[derive(Debug, Clone, Serialize)]
struct Variable {
    name: String,
    group: String,
    about: String,
    set_by: String,
    read_by: Vec<&'static str>,
    in_pane: bool,
    secret: bool,
    deprecated: bool,
    replaced_by: Option<String>,
    rule: Option<String>,
}

impl From<host::Variable> for Variable {
    fn from(variable: host::Variable) -> Self {
        Self {
            name: variable.name().to_owned(),
            group: variable.group().to_owned(),
            about: variable.about().to_owned(),
            set_by: variable.set_by().to_owned(),
            read_by: variable.read_by().iter().map(|role| role.as_str()).collect(),
            in_pane: variable.in_pane(),
            secret: variable.is_secret(),
            deprecated: variable.replaced_by().is_some(),
            replaced_by: variable.replaced_by().map(str::to_owned),
            rule: variable.rule().map(str::to_owned),
        }
    }
}

/// The fields of [`logs()`].
#[derive(Debug, Clone, Serialize)]
pub struct Logs {
    target: String,
    path: String,
    targets: Vec<String>,
}

/// `envrig logs TARGET --json`. It fails if the target has no log, and needs the feature `host`.
pub fn logs(logs: &host::Logs, target: &str) -> Result<Report<Logs>> {
    Ok(Report::new(Logs { target: target.to_owned(), path: text(logs.current(target)?), targets: logs.targets() }, &[]))
}

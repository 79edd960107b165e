use clap::Args;

use super::app::App;
use crate::output::text::{BAD, WARN, paint};
use crate::output::{self, Outcome, json};

/// Print the variables that pass between an app's processes and its panes, or check them
#[derive(Args)]
#[command(after_help = "\
Examples:
  envrig contract --app myapp > docs/variables.md
  envrig contract --app myapp --check               What is wrong in this environment

Exit status of --check: 1 if a rule is broken, 0 if there are only warnings or none.")]
pub struct Contract {
    #[command(flatten)]
    app: App,
    /// The prefix of the app's former name
    #[arg(long, value_name = "PREFIX")]
    legacy_prefix: Option<String>,
    /// List what is wrong in the current environment
    #[arg(long)]
    check: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Contract {
    pub fn execute(self) -> Outcome {
        let mut contract = self.app.contract()?;
        if let Some(prefix) = &self.legacy_prefix {
            contract = contract.with_legacy_prefix(prefix)?;
        }
        let findings = if self.check { contract.check(std::env::vars_os()) } else { Vec::new() };
        let is_broken = findings.iter().any(|finding| finding.is_failure());
        if self.json && self.check {
            json::print(&envrig::json::contract_check(&contract, &findings))?;
        } else if self.json {
            json::print(&envrig::json::contract(&contract))?;
        } else if !self.check {
            output::print_bytes(contract.page().as_bytes())?;
        } else if findings.is_empty() {
            output::print(&format!("This environment keeps the contract of {}.\n", contract.app()))?;
        } else {
            let label = |is_failure| if is_failure { paint(BAD, "error:") } else { paint(WARN, "warning:") };
            output::print(&findings.iter().map(|it| format!("{} {it}\n", label(it.is_failure()))).collect::<String>())?;
        }
        Ok(is_broken.into())
    }
}

use clap::{Args, Command, ValueEnum};
use clap_complete::{Shell, generate};

use crate::output::{self, Outcome};

/// Print the completion script for a shell
#[derive(Args)]
#[command(after_help = "\
Examples:
  envrig completions fish > ~/.config/fish/completions/envrig.fish
  envrig completions zsh > ~/.zfunc/_envrig")]
pub struct Completions {
    /// The shell
    shell: Target,
}

#[derive(Clone, Copy, ValueEnum)]
enum Target {
    Bash,
    Zsh,
    Fish,
    Elvish,
    #[value(alias = "powershell")]
    Pwsh,
    #[value(alias = "nushell")]
    Nu,
}

impl Completions {
    pub fn execute(self, mut command: Command) -> Outcome {
        let mut script = Vec::new();
        let mut write = |shell: Shell| generate(shell, &mut command, "envrig", &mut script);
        match self.shell {
            Target::Bash => write(Shell::Bash),
            Target::Zsh => write(Shell::Zsh),
            Target::Fish => write(Shell::Fish),
            Target::Elvish => write(Shell::Elvish),
            Target::Pwsh => write(Shell::PowerShell),
            Target::Nu => generate(clap_complete_nushell::Nushell, &mut command, "envrig", &mut script),
        }
        output::print_bytes(&script)
    }
}

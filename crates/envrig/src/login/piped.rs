//! Asking the shell in a sandbox that has no terminal, or no folder for a probe's scripts and pipes.

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use bstr::ByteSlice;

use super::probe;
use crate::model::bytes::{self, shown};
use crate::model::error::Diagnostic;
use crate::model::own::RESOLVING;
use crate::model::vars::Vars;
use crate::shell::printer::Printer;
use crate::shell::{self, posix};
use crate::sys::process::output;

const FIX: &str =
    "Run `envrig env` once outside the sandbox, as from an agent's hook. Calls inside then use its result";
const BORDER: &str = "__ENVRIG_BORDER=1";

/// The shell's variables after its start-up files, with a warning of what they lack.
pub(super) fn run(
    program: &Path,
    launch: &Vars,
    home: &Path,
    timeout: Duration,
) -> Result<(Vars, Diagnostic), Diagnostic> {
    let failure = Diagnostic::failure("sandboxed", format!("a sandbox keeps envrig from starting {}", shown(program)))
        .with_fix(FIX);
    let printer = Printer::find(launch, home);
    let words = [bytes::of(&printer.program), printer.argument.as_bytes(), BORDER.as_bytes()];
    let print = words.map(posix::quote).join(&b' ');
    // Any other end would run the logout files. Start-up files may print before the values.
    let own_id: &[u8] =
        if shell::of_file(program).dialect() == shell::text::Dialect::Fish { b"$fish_pid" } else { b"$$" };
    let script = [b"printf '\\0%s\\0' ", BORDER.as_bytes(), b"; ", &print, b"; kill -s KILL ", own_id].concat();
    let mut lent = probe::without_multiplexers();
    lent.extend([(RESOLVING.into(), "1".into()), ("DISABLE_AUTO_UPDATE".into(), "true".into())]);
    let mut command = Command::new(program);
    command.args(["-l", "-i", "-c"]).arg(bytes::os(script)).current_dir(home);
    command.env_clear().envs(launch.iter()).envs(lent.iter().cloned());
    let Ok(output) = output::run(command, Instant::now() + timeout, 16 << 20) else { return Err(failure) };
    let border = format!("\0{BORDER}\0");
    let values = output.stdout.split_once_str(&border).and_then(|(_, rest)| rest.split_once_str(&border));
    let mut env = Vars::from_nul_separated(values.ok_or(failure)?.0);
    probe::give_back(&mut env, &lent, launch);
    let message = format!(
        "in this sandbox {} has no terminal, so its functions and what its hooks set are missing",
        shown(program)
    );
    Ok((env, Diagnostic::warning("sandboxed", message).with_fix(FIX)))
}

//! The helper for a line's `cd` where there is no `envrig` command: a thread of the host, and a script that leads to it.
//!
//! The line inherits a pipe. At a `cd` the script makes two named pipes, and tells the thread their number through that
//! one. The thread ends with the last process that holds the pipe, and the script fails at once if the host has ended.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use super::command_line::Resolver;
use super::follow::Move;
use crate::model::bytes;
use crate::sys::private_folder::PrivateFolder;
use crate::sys::process::line;

const SCRIPT: &str = r#"PATH=/usr/bin:/bin:$PATH; own=$0$$
mkfifo -m 600 "$own.in" "$own.out" || exit
trap 'rm -f "$own.in" "$own.out"' EXIT
trap '' PIPE
echo $$ 2>/dev/null >"/dev/fd/$1" || { echo 'envrig: cannot follow the `cd`: the app has ended' >&2; exit 1; }
exec 4<"$own.out"; cat >"$own.in"; cat <&4"#;

/// Starts the thread for the line that `command` will run, and gives the script's command and the pipe's number.
pub(super) fn start(command: &mut Command, runtime: &Path, resolver: Resolver) -> io::Result<(Vec<OsString>, i32)> {
    // What a killed script leaves is pruned under this name.
    let prefix = runtime.join(format!("partial-{:016x}-", bytes::random_u64())).into_os_string();
    let _ = PrivateFolder::create(runtime);
    let (numbers, writer) = io::pipe()?;
    let descriptor = line::hand_down(command, writer.into())?;
    let script = ["/bin/sh".into(), "-c".into(), SCRIPT.into(), prefix.clone(), descriptor.to_string().into()];
    std::thread::Builder::new().name("envrig".into()).spawn(move || {
        let numbers = BufReader::new(numbers).lines().map_while(Result::ok);
        for number in numbers.filter_map(|line| line.parse::<u32>().ok()) {
            let (prefix, resolver) = (prefix.clone(), Arc::clone(&resolver));
            // Subshells may ask at the same time.
            let _ = std::thread::Builder::new().name("envrig".into()).spawn(move || answer(prefix, number, &resolver));
        }
    })?;
    Ok((script.into(), descriptor))
}

fn answer(prefix: OsString, number: u32, resolver: &Resolver) -> io::Result<()> {
    let pipe = |ending: &str| OsString::from_iter([prefix.clone(), format!("{number}.{ending}").into()]);
    let mut reply = std::fs::OpenOptions::new().write(true).open(pipe("out"))?;
    let asked = Move::read(&std::fs::read(pipe("in"))?).map_err(io::Error::other)?;
    let environment = resolver(&asked.folder, asked.options());
    reply.write_all(&asked.code(&environment))
}

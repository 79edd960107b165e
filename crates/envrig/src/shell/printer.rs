//! The program by which a shell prints its environment: NUL after each pair, and its last argument as the last pair.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use crate::model::vars::Vars;
use crate::sys::process::output;
use crate::sys::{lookup, macos};

const AWK: &str =
    r#"BEGIN { for (name in ENVIRON) printf "%s=%s%c", name, ENVIRON[name], 0; printf "%s%c", ARGV[1], 0 }"#;

pub(crate) struct Printer {
    pub program: PathBuf,
    pub argument: &'static str,
}

impl Printer {
    /// `env -0`, or awk where `env` has no such flag: macOS 12 and earlier.
    pub fn find(launch: &Vars, home: &Path) -> Self {
        let [env, awk] = Self::both(launch, home);
        let takes_the_flag = || {
            let mut command = Command::new(&env.program);
            command.arg("-0").env_clear();
            output::run(command, Instant::now() + Duration::from_secs(10), 0).is_ok_and(|output| output.succeeded)
        };
        if macos::applies(launch) && !takes_the_flag() { awk } else { env }
    }

    /// For a shell that tries one and then the other, so that nothing is started to choose.
    pub fn both(launch: &Vars, home: &Path) -> [Self; 2] {
        let locate = |name: &str| {
            let usual = Path::new("/usr/bin").join(name);
            let searches = !usual.exists() || macos::is_pretended(launch);
            searches.then(|| lookup::find(name, launch, home).ok()).flatten().unwrap_or(usual)
        };
        [Self { program: locate("env"), argument: "-0" }, Self { program: locate("awk"), argument: AWK }]
    }
}

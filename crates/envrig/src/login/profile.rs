//! PowerShell's profiles on Windows, which run on top of the registry's environment.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use bstr::ByteSlice;

use super::registry;
use super::windows::{self, Reading};
use crate::cache::Run;
use crate::inputs::Dependency;
use crate::model::bytes::{self, shown};
use crate::model::error::Diagnostic;
use crate::model::own::{LOG, PROBE_FOLDER, RESOLVING};
use crate::model::vars::Vars;
use crate::model::{cost, direnv_diff, path_list};
use crate::shell::pwsh::{self, report, scripts::Scripts};
use crate::sys::places::Places;
use crate::sys::process::output::{self, Failure};
use crate::sys::scratch::Scratch;

const OUTPUT_LIMIT: usize = 16 << 20;
/// PowerShell sets these for itself. Windows PowerShell fails with PowerShell 7's module path.
const ITS_OWN: [&str; 3] = ["PSModulePath", "PSExecutionPolicyPreference", "POWERSHELL_DISTRIBUTION_CHANNEL"];

/// A PowerShell, and the profiles that it looks for.
pub(crate) struct Profiles {
    pub program: PathBuf,
    files: Vec<PathBuf>,
}

/// What PowerShell has told.
struct Answer {
    env: Vars,
    report: Vec<u8>,
}

impl Profiles {
    /// `None` unless `program` is a PowerShell, and one of its profiles exists.
    pub fn of(program: PathBuf, env: &Vars, home: &Path) -> Option<Self> {
        if !pwsh::line::runs_lines(&program) {
            return None;
        }
        let is_built_in = program.file_stem()?.eq_ignore_ascii_case("powershell");
        let own = windows::documents(env, home).join(if is_built_in { "WindowsPowerShell" } else { "PowerShell" });
        let in_folder = |folder: &Path| ["profile.ps1", "Microsoft.PowerShell_profile.ps1"].map(|it| folder.join(it));
        let files = [in_folder(program.parent()?), in_folder(&own)].concat();
        files.iter().any(|file| file.is_file()).then_some(Self { program, files })
    }

    /// The whole shell layer. After a failure, it is the registry's.
    pub fn layer(&self, mut reading: Reading, launch: &Vars, places: &Places, timeout: Duration) -> Run {
        let mut run = Run::default();
        let answer = self.ask(&reading.env, places, timeout, &mut run);
        let report = answer.as_ref().map_or(&[][..], |answer| &answer.report);
        let listed = |kind: &'static str| report.lines().filter_map(move |line| line.strip_prefix(kind.as_bytes()));
        let files = self.files.iter().cloned().chain(listed("file ").map(bytes::path)).collect();
        let scripts = Scripts::read(files, &reading.env, &places.home, &mut run.inputs);
        run.cost.ran_a_password_manager = scripts.texts().any(cost::runs_a_password_manager);
        reading.details.shells.push(self.program.clone());
        reading.details.aliases = listed("alias ").map(bytes::os).collect();
        reading.details.functions = listed("function ").map(bytes::os).collect();
        let is_refused = listed("refused ").next().is_some();
        let definitions = report::definitions(report);
        let has_run = answer.is_ok() && !is_refused;
        match answer {
            Ok(answer) => self.apply(answer.env, &mut reading, launch, &scripts),
            Err(failure) => {
                tracing::warn!(target: LOG, code = failure.code(), "{failure}");
                run.failure = Some(failure);
            }
        }
        // A launch that has one of these values already gives a record without it.
        for (name, _) in &reading.details.statements {
            run.inputs.variables.add(bytes::of(name));
        }
        // A folder on PATH may be one shell's own, as fnm's is, and be swept away.
        for (folder, _) in reading.details.path_entries.iter().filter(|(_, it)| scripts.holds(&it.location.file)) {
            run.inputs.paths.add(Dependency::kind(folder));
            run.inputs.paths.add_written(folder.clone());
        }
        run.inputs.paths.add(Dependency::kind(&self.program));
        run.diff = reading.into_diff(launch, places, has_run);
        run.diff.definitions = definitions;
        let values: Vec<_> = run.diff.changes.iter().filter_map(|(_, value)| value.as_ref()).map(bytes::of).collect();
        run.inputs.variables.add_those_shown(launch, &values);
        run
    }

    /// It passes no execution policy, so the profiles run if they would in a terminal.
    fn ask(&self, env: &Vars, places: &Places, timeout: Duration, run: &mut Run) -> Result<Answer, Diagnostic> {
        let (name, home) = (shown(&self.program), &places.home);
        let not_started = |error| Diagnostic::failure("shell-not-started", format!("cannot start {name}: {error}"));
        let scratch = Scratch::create(&places.runtime).map_err(not_started)?;
        let border = format!("__envrig_{}", scratch.nonce);
        let script = report::before(&include_str!("profile.ps1").replace("BORDER", &border));
        let mut command = Command::new(&self.program);
        command.args(["-NoLogo", "-NonInteractive", "-Command", &script]).current_dir(home);
        command.env_clear().envs(env.iter()).env_remove("PSExecutionPolicyPreference");
        command.env(RESOLVING, "1").env(PROBE_FOLDER, scratch.path());
        let output = output::run(command, Instant::now() + timeout, OUTPUT_LIMIT).map_err(|failure| match failure {
            Failure::NotStarted(error) => not_started(error),
            Failure::TimedOut => {
                Diagnostic::failure("shell-timeout", format!("{name} did not finish its profile in {timeout:?}"))
                    .with_fix(format!("Skip what is slow when {RESOLVING} is set, or raise `shell.timeout`"))
            }
        })?;
        run.cost.idle = output.idle;
        let [_, report, values, _] = output.stdout.split_str(&border).collect::<Vec<_>>()[..] else {
            let failure = Diagnostic::failure("shell-exited", format!("{name} ended before it told its variables"));
            return Err(failure.with_fix(format!("Have the profile go on to its end when {RESOLVING} is set")));
        };
        Ok(Answer { env: Vars::from_nul_separated(values), report: report.to_vec() })
    }

    /// Turns the registry's reading into the one at the prompt.
    fn apply(&self, mut env: Vars, reading: &mut Reading, launch: &Vars, scripts: &Scripts) {
        let before = &reading.env;
        for name in ITS_OWN.into_iter().chain([RESOLVING, PROBE_FOLDER]) {
            env.put(name, before.get(name));
        }
        // A hook has loaded the home folder's `.envrc`, which is not the profile's doing.
        direnv_diff::unload(&mut env);
        registry::keep_what_was_there(&mut env, before, launch);
        // PowerShell itself adds `.CPL`.
        for (name, value) in before.changes_to(&env).into_iter().filter(|(name, _)| !env.same_name(name, "PATHEXT")) {
            reading.details.statements.extend(scripts.origin(&name, value.is_none()).map(|origin| (name, origin)));
        }
        let added = path_list::added(&path_list::entries(before), path_list::entries(&env));
        for folder in added.into_iter().filter(|folder| Some(&**folder) != self.program.parent()) {
            reading.details.path_entries.extend(scripts.origin_of_an_entry().map(|origin| (folder, origin)));
        }
        reading.env = env;
    }
}

/// Adds the files that the user names in `cache.watch`. Of a folder, that is all that is in it.
pub(crate) fn watch_also(run: &mut Run, globs: &[String], home: &Path) {
    for pattern in globs {
        let path = crate::sys::paths::expand_tilde(Path::new(pattern), home);
        pwsh::scripts::matches(&if path.is_dir() { path.join(r"**\*") } else { path.into() }, &mut run.inputs);
    }
    run.diff.watched = Some(globs.to_vec());
}

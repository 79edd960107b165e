//! A throwaway user: a home folder, and the bare environment that a desktop launcher gives an app.
//!
//! Start-up files are programs, so a test run that starts as root becomes `nobody` before its first home.

mod processes;
pub mod terminal;

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::Read;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{ChildStdout, Command, Stdio};
use std::sync::{OnceLock, mpsc};
use std::time::{Duration, Instant};

pub use crate::runner::skip;

/// Guards against a hang. No test measures speed.
pub const PATIENCE: Duration = Duration::from_secs(90);
/// How long a [`Home`] may live, for the waits that take no timeout, such as a join or `Pane::wait`.
const LIFETIME: Duration = Duration::from_secs(600);
const NOBODY: u32 = 65534;

pub type Vars = BTreeMap<String, OsString>;

/// The `envrig` binary, where the test's user can run it. The first call gives up root.
pub fn binary() -> &'static Path {
    static BINARY: OnceLock<PathBuf> = OnceLock::new();
    BINARY.get_or_init(|| {
        let built = Path::new(env!("CARGO_BIN_EXE_envrig"));
        let example = Some(built.with_file_name("examples").join("three_processes")).filter(|file| file.exists());
        EXAMPLE.get_or_init(|| {
            example.map(|file| if rustix::process::geteuid().is_root() { reachable(&file) } else { file })
        });
        if !rustix::process::geteuid().is_root() {
            return built.to_owned();
        }
        let binary = reachable(built);
        // SAFETY: these calls take plain numbers, and apply to every thread.
        unsafe {
            assert_eq!([libc::setgroups(0, std::ptr::null()), libc::setgid(NOBODY), libc::setuid(NOBODY)], [0; 3]);
            #[cfg(target_os = "linux")]
            libc::prctl(libc::PR_SET_DUMPABLE, 1);
        }
        binary
    })
}

static EXAMPLE: OnceLock<Option<PathBuf>> = OnceLock::new();

/// The example app. Without it the test is skipped, which in CI is a failure.
pub fn example() -> Option<&'static Path> {
    binary();
    let found = EXAMPLE.get()?.as_deref();
    if found.is_none() {
        skip("the example, which `cargo test` with no target builds");
    }
    found
}

/// The program itself, or a copy if some folder above it is closed to other users.
fn reachable(program: &Path) -> PathBuf {
    if program.ancestors().all(|path| fs::metadata(path).is_ok_and(|found| found.permissions().mode() & 0o001 != 0)) {
        return program.to_owned();
    }
    let folder = Path::new("/var/tmp/envrig-test-programs");
    fs::create_dir_all(folder).unwrap();
    fs::set_permissions(folder, fs::Permissions::from_mode(0o755)).unwrap();
    // Other tests may be running the copy.
    let turn = fs::File::create(folder.join("lock")).unwrap();
    turn.lock().unwrap();
    let (copy, built) = (folder.join(program.file_name().unwrap()), fs::metadata(program).unwrap().modified().unwrap());
    if fs::metadata(&copy).and_then(|found| found.modified()).ok() != Some(built) {
        let _ = fs::remove_file(&copy);
        fs::copy(program, &copy).unwrap();
        fs::set_permissions(&copy, fs::Permissions::from_mode(0o755)).unwrap();
        fs::File::open(&copy).unwrap().set_modified(built).unwrap();
    }
    copy
}

/// Where a program is installed for every user. Without it the test is skipped, which in CI is a failure.
pub fn find(program: &str) -> Option<PathBuf> {
    binary();
    let path = std::env::var_os("PATH").unwrap_or_default();
    let runs = |file: &PathBuf| file.is_file() && rustix::fs::access(file, rustix::fs::Access::EXEC_OK).is_ok();
    let found = std::env::split_paths(&path).map(|folder| folder.join(program)).find(runs);
    if found.is_none() {
        skip(program);
    }
    found
}

/// Those of these programs that are installed, for a loop over them.
pub fn installed(programs: &[&str]) -> Vec<PathBuf> {
    programs.iter().filter_map(|program| find(program)).collect()
}

/// `let zsh = need!("zsh");` gives a program's path, or leaves the test.
///
/// It takes no variable, since in a loop over shells it would drop the remaining ones. Use [`need_or_continue`] there.
macro_rules! need {
    ($program:literal) => {
        match $crate::support::find($program) {
            Some(path) => path,
            None => return,
        }
    };
}
pub(crate) use need;

/// Gives a program's path, or goes on with the next round of the loop.
macro_rules! need_or_continue {
    ($program:expr) => {
        match $crate::support::find($program) {
            Some(path) => path,
            None => continue,
        }
    };
}
pub(crate) use need_or_continue;

/// A start-up file that a login of this shell reads.
pub fn rc_of(shell: &str) -> &'static str {
    match shell {
        "bash" => ".bash_profile",
        "zsh" => ".zshrc",
        "fish" => ".config/fish/config.fish",
        "tcsh" => ".tcshrc",
        "nu" => ".config/nushell/config.nu",
        "pwsh" => ".config/powershell/profile.ps1",
        "elvish" => ".config/elvish/rc.elv",
        "xonsh" => ".xonshrc",
        _ => ".profile",
    }
}

pub struct Home {
    pub root: tempfile::TempDir,
    pub path: PathBuf,
    /// The launch environment.
    pub env: Vars,
    _watchdog: mpsc::Sender<()>,
}

impl Home {
    pub fn new(shell: impl AsRef<Path>) -> Self {
        Self::named(shell, "home")
    }

    /// A home whose login shell starts with `rc`.
    pub fn with_rc(shell: &Path, rc: &str) -> Self {
        let home = Self::new(shell);
        home.write(rc_of(shell.file_name().unwrap().to_str().unwrap()), rc);
        home
    }

    pub fn named(shell: impl AsRef<Path>, name: &str) -> Self {
        binary();
        let root =
            tempfile::Builder::new().prefix("envrig-test-").tempdir_in(fs::canonicalize("/tmp").unwrap()).unwrap();
        let [path, runtime, temporary, _] = [name, "run", "tmp", "tools"].map(|name| root.path().join(name));
        for folder in [name, "run", "tmp", "tools"] {
            fs::create_dir(root.path().join(folder)).unwrap();
        }
        let _watchdog = watchdog(root.path().to_owned());
        let mut home = Self { root, path: path.clone(), env: Vars::new(), _watchdog };
        home.set("HOME", path).set("SHELL", shell.as_ref()).set("XDG_RUNTIME_DIR", runtime);
        home.set("TMPDIR", &temporary).set("TMUX_TMPDIR", &temporary).set("PATH", "/usr/bin:/bin:/usr/sbin:/sbin");
        home.set("USER", "tester").set("LOGNAME", "tester").set("LANG", "C.UTF-8").set("MISE_OFFLINE", "1");
        home.set("POWERSHELL_TELEMETRY_OPTOUT", "1").set("POWERSHELL_UPDATECHECK", "Off");
        home.set("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1");
        home.prepare_for(shell.as_ref());
        home
    }

    fn prepare_for(&self, program: &Path) {
        if program.ends_with("fish") {
            // Without these, its first prompt starts a job that reads every manual page, and outlives the test.
            self.write(".local/share/fish/generated_completions/.keep", "")
                .write(".cache/fish/generated_completions/.keep", "");
        }
    }

    /// Sets a launch variable.
    pub fn set(&mut self, name: &str, value: impl AsRef<OsStr>) -> &mut Self {
        self.env.insert(name.to_owned(), value.as_ref().to_owned());
        self
    }

    pub fn join(&self, name: &str) -> PathBuf {
        self.path.join(name)
    }

    /// Fills in `@HOME@`, `@TOOLS@` (see [`Self::link`]), `@STARTS@` (see [`Self::starts`]) and `@ENVRIG@`.
    pub fn fill(&self, text: &str) -> String {
        let root = self.root.path().to_str().unwrap();
        let text = text.replace("@HOME@", self.path.to_str().unwrap()).replace("@ENVRIG@", binary().to_str().unwrap());
        text.replace("@TOOLS@", &format!("{root}/tools")).replace("@STARTS@", &format!("{root}/starts"))
    }

    /// Writes a file under the home folder. One that starts with `#!` can be run.
    pub fn write(&self, name: &str, text: &str) -> &Self {
        let file = self.join(name);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(&file, self.fill(text)).unwrap();
        if text.starts_with("#!") {
            fs::set_permissions(file, fs::Permissions::from_mode(0o755)).unwrap();
        }
        self
    }

    pub fn settings(&self, text: &str) -> &Self {
        self.write(".config/envrig/config.toml", text)
    }

    /// Puts a program in `@TOOLS@`, which is on no PATH until a start-up file adds it.
    pub fn link(&self, program: &Path) -> &Self {
        self.prepare_for(program);
        std::os::unix::fs::symlink(program, self.root.path().join("tools").join(program.file_name().unwrap())).unwrap();
        self
    }

    /// How many lines start-up files have appended to `@STARTS@`. In bash, zsh and fish a new answer costs two: the
    /// plain start, and the traced one that follows it.
    pub fn starts(&self) -> usize {
        fs::read_to_string(self.root.path().join("starts")).map_or(0, |text| text.lines().count())
    }

    /// A program in a new session, in the home folder, with the launch environment.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.env).current_dir(&self.path);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        // SAFETY: `setsid` is async-signal-safe.
        unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
        command
    }

    /// Runs the command, and then waits for what it has left to the background.
    pub fn envrig(&self, arguments: &[&str]) -> Output {
        let output = self.envrig_alone(arguments);
        self.settle();
        output
    }

    pub fn envrig_alone(&self, arguments: &[&str]) -> Output {
        finish(self.command(binary()).args(arguments.iter().map(|argument| self.fill(argument))))
    }

    /// Waits for the checks and traces that commands have started.
    pub fn settle(&self) {
        // Going through all processes is slow, so only one is looked at while it runs.
        while let Some(pid) = self.processes().into_iter().find(|pid| processes::is_a_refresh(*pid)) {
            eventually("the background work ends", || !processes::is_a_refresh(pid));
        }
    }

    /// Kills the process that runs them, and not its watchdogs, which are its forks.
    pub fn kill_background_work(&self) {
        for pid in self.processes().into_iter().filter(|pid| processes::is_a_refresh(*pid)) {
            if !processes::parent(pid).is_some_and(processes::is_a_refresh) {
                let _ = rustix::process::kill_process(pid, rustix::process::Signal::KILL);
                return;
            }
        }
    }

    /// Runs a script of `/bin/sh`, which must succeed, and returns its stdout.
    pub fn sh(&self, script: &str) -> String {
        let output = finish(self.command("/bin/sh").args(["-ec", &self.fill(script)])).ok();
        if script.contains("@ENVRIG@") {
            self.settle();
        }
        output.out
    }

    /// The environment that `envrig run`, with these options, gives a command.
    pub fn vars(&self, options: &[&str]) -> Vars {
        parse_env(&self.envrig(&[&["run"], options, &["--", "/usr/bin/env", "-0"]].concat()).ok().bytes)
    }

    /// One variable of that environment.
    pub fn var(&self, name: &str) -> Option<String> {
        self.vars(&[]).get(name).map(|value| value.to_string_lossy().into_owned())
    }

    /// A library builder with this launch environment.
    pub fn builder(&self) -> envrig::Builder {
        envrig::Rig::builder().launch(self.env.clone())
    }

    /// The processes that came from this home.
    pub fn processes(&self) -> Vec<rustix::process::Pid> {
        processes::from(self.root.path())
    }

    /// Every file below `folder` that holds `text`.
    pub fn files_holding(folder: &Path, text: &str) -> Vec<PathBuf> {
        let holds = |file: &Path| {
            fs::read(file).is_ok_and(|bytes| bytes.windows(text.len()).any(|window| window == text.as_bytes()))
        };
        let search = |entry: fs::DirEntry| match entry.file_type().unwrap() {
            kind if kind.is_dir() => Self::files_holding(&entry.path(), text),
            kind => Vec::from_iter((kind.is_file() && holds(&entry.path())).then(|| entry.path())),
        };
        fs::read_dir(folder).into_iter().flatten().flatten().flat_map(search).collect()
    }
}

impl Drop for Home {
    fn drop(&mut self) {
        processes::kill_all_from(self.root.path());
    }
}

/// Fails the test, unless the result is dropped within [`LIFETIME`].
fn watchdog(root: PathBuf) -> mpsc::Sender<()> {
    let (alive, dropped) = mpsc::channel();
    let test = std::thread::current().name().unwrap_or("a test").to_owned();
    std::thread::spawn(move || {
        if dropped.recv_timeout(LIFETIME) == Err(mpsc::RecvTimeoutError::Timeout) {
            eprintln!("{test} hangs");
            processes::kill_all_from(&root);
            std::process::exit(101);
        }
    });
    alive
}

#[derive(Debug)]
pub struct Output {
    /// `None` after a signal.
    pub status: Option<i32>,
    pub bytes: Vec<u8>,
    pub out: String,
    pub err: String,
}

impl Output {
    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.status, Some(0), "stderr: {}\nstdout: {}", self.err, self.out);
        self
    }

    #[track_caller]
    pub fn json(self) -> serde_json::Value {
        serde_json::from_str(&self.ok().out).unwrap()
    }
}

/// Runs a command to its end, or kills it when patience runs out.
pub fn finish(command: &mut Command) -> Output {
    let child = command.spawn().unwrap();
    let (pid, (sender, receiver)) = (rustix::process::Pid::from_child(&child), mpsc::channel());
    std::thread::spawn(move || sender.send(child.wait_with_output().unwrap()));
    let Ok(output) = receiver.recv_timeout(PATIENCE) else {
        let _ = rustix::process::kill_process(pid, rustix::process::Signal::KILL);
        panic!("no end in sight: {:?}", command.get_args());
    };
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Output { status: output.status.code(), out: text(&output.stdout), err: text(&output.stderr), bytes: output.stdout }
}

/// The next line that a running command prints, without its line break.
#[track_caller]
pub fn next_line(stdout: &mut ChildStdout) -> String {
    use rustix::event::{PollFd, PollFlags, Timespec, poll};
    let (start, mut line, mut byte) = (Instant::now(), Vec::new(), [0]);
    loop {
        assert!(start.elapsed() < PATIENCE, "no whole line came: {}", line.escape_ascii());
        if poll(&mut [PollFd::new(stdout, PollFlags::IN)], Some(&Timespec { tv_sec: 1, tv_nsec: 0 })) != Ok(1) {
            continue;
        }
        stdout.read_exact(&mut byte).expect("the command ended without a whole line");
        if byte == *b"\n" {
            return String::from_utf8(line).unwrap();
        }
        line.extend(byte);
    }
}

/// For tests of a timeout, which on a busy machine can pass before the script gets to the line that hangs.
///
/// `attempt` gets the seconds to set. It returns `None` if that line was not reached, and is then given more.
#[track_caller]
pub fn with_enough_time<T>(attempt: impl FnMut(u32) -> Option<T>) -> T {
    [2, 8, 32, 64].into_iter().find_map(attempt).expect("the line that hangs was never reached")
}

pub fn parse_env(block: &[u8]) -> Vars {
    let pair = |entry: &[u8]| {
        let equals = entry.iter().position(|&byte| byte == b'=')?;
        Some((String::from_utf8_lossy(&entry[..equals]).into_owned(), OsString::from_vec(entry[equals + 1..].to_vec())))
    };
    block.split(|&byte| byte == 0).filter_map(pair).collect()
}

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < PATIENCE, "never happened: {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Property tests try the same cases on every run.
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 50, ..Config::default() }
}

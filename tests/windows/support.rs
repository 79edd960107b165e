//! A throwaway profile folder, the account's registry, and this program in the role of a child.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::windows::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use serde_json::Value;
use windows_registry::{CURRENT_USER, Key};
use windows_sys::Win32::System::Console::{
    FreeConsole, GenerateConsoleCtrlEvent, GetConsoleWindow, SetConsoleCtrlHandler,
};
use windows_sys::Win32::System::Threading::CREATE_NO_WINDOW;

/// Guards against a hang. No test measures speed.
pub const PATIENCE: Duration = Duration::from_secs(90);

/// The command, with its drive: a build on Linux names none.
pub fn binary() -> String {
    std::path::absolute(env!("CARGO_BIN_EXE_envrig")).unwrap().into_os_string().into_string().unwrap()
}

/// Every call reads the one registry, so the tests take turns.
static TURN: Mutex<()> = Mutex::new(());

pub struct Home {
    pub path: PathBuf,
    /// The launch environment.
    pub env: BTreeMap<&'static str, OsString>,
    /// The values to put back, each with its key under `HKEY_CURRENT_USER`.
    replaced: Vec<(&'static str, &'static str, Option<windows_registry::Value>)>,
    _root: tempfile::TempDir,
    _turn: MutexGuard<'static, ()>,
}

impl Home {
    /// A home whose test may write to the registry. Such a test is marked `#[ignore]`.
    pub fn throwaway() -> Self {
        let is_allowed = std::env::var_os("ENVRIG_TEST_THROWAWAY_ACCOUNT").is_some();
        assert!(is_allowed, "this test changes your variables. Set ENVRIG_TEST_THROWAWAY_ACCOUNT=1 to allow that");
        Self::new()
    }

    pub fn new() -> Self {
        let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        let _root = tempfile::tempdir().unwrap();
        let real = fs::canonicalize(_root.path()).unwrap();
        let path = Path::new(real.to_str().unwrap().trim_start_matches(r"\\?\")).join("Zoë Doe");
        fs::create_dir_all(path.join("app")).unwrap();
        let env = [
            ("USERPROFILE", path.clone().into()),
            ("APPDATA", path.join("Roaming").into()),
            ("LOCALAPPDATA", path.join("Local").into()),
            ("SystemRoot", std::env::var_os("SystemRoot").unwrap()),
            ("Path", path.join("bin").into()),
        ];
        Self { path, env: env.into(), replaced: Vec::new(), _root, _turn }
    }

    pub fn join(&self, name: &str) -> PathBuf {
        self.path.join(name)
    }

    pub fn write(&self, name: &str, text: &str) -> &Self {
        fs::create_dir_all(self.join(name).parent().unwrap()).unwrap();
        fs::write(self.join(name), text.replace('\n', "\r\n")).unwrap();
        self
    }

    /// Sets one of the user's variables, as an installer does.
    pub fn register(&mut self, name: &'static str, text: &str) {
        self.replace("Environment", name, text);
    }

    /// As OneDrive does.
    pub fn move_documents(&mut self, folder: &str) {
        let key = r"Software\Microsoft\Windows\CurrentVersion\Explorer\User Shell Folders";
        self.replace(key, "Personal", self.join(folder).to_str().unwrap());
    }

    fn replace(&mut self, path: &'static str, name: &'static str, text: &str) {
        self.replaced.push((path, name, user_key(path).get_value(name).ok()));
        user_key(path).set_expand_string(name, text).unwrap();
    }

    /// A `.cmd` file in `bin` that starts the [`child`] with its own arguments, as npm's do.
    pub fn shim(&mut self, name: &str, role: &str) {
        self.env.insert("CHILD", std::env::current_exe().unwrap().into());
        self.write(&format!(r"bin\{name}"), &format!("@\"%CHILD%\" {} %*\n", child_line(role)[1..].join(" ")));
    }

    /// `envrig` in `app`, on a console of its own.
    pub fn command(&self, arguments: &[impl AsRef<OsStr>]) -> Command {
        let mut command = Command::new(binary());
        command.args(arguments).env_clear().envs(&self.env).current_dir(self.join("app"));
        command.creation_flags(CREATE_NO_WINDOW).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn envrig(&self, arguments: &[impl AsRef<OsStr>]) -> Output {
        let (child, (sender, receiver)) = (self.command(arguments).spawn().unwrap(), std::sync::mpsc::channel());
        std::thread::spawn(move || sender.send(child.wait_with_output().unwrap()));
        let output = receiver.recv_timeout(PATIENCE).expect("no end in sight");
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Output { status: output.status.code().unwrap(), out: text(&output.stdout), err: text(&output.stderr) }
    }

    /// Runs the [`child`] through `envrig run` with these options.
    pub fn run(&self, options: &[&str], role: &str) -> Output {
        self.envrig(&run_line(options, role))
    }

    /// One variable that `envrig run` gives a command.
    pub fn var(&self, name: &str) -> Option<String> {
        self.run(&[], "report").report()["env"][name.to_uppercase()].as_str().map(str::to_owned)
    }

    pub fn rig(&self) -> envrig::Rig {
        envrig::Rig::builder().launch(self.env.clone()).build().unwrap()
    }

    /// Whether a [`child`] that began to linger in `app` is still there.
    pub fn has_a_lingerer(&self) -> bool {
        eventually("the child starts", || self.join(r"app\lingering").exists());
        fs::File::open(self.join(r"app\lock")).unwrap().try_lock().is_err()
    }
}

impl Drop for Home {
    fn drop(&mut self) {
        for (path, name, before) in self.replaced.drain(..).rev() {
            let key = user_key(path);
            let _ = before.map_or_else(|| key.remove_value(name), |value| key.set_value(name, &value));
        }
    }
}

fn user_key(path: &str) -> Key {
    CURRENT_USER.create(path).unwrap()
}

#[derive(Debug)]
pub struct Output {
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl Output {
    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.status, 0, "{self:?}");
        self
    }

    /// What the [`child`] reported.
    #[track_caller]
    pub fn report(self) -> Value {
        let output = self.ok();
        let line = output.out.lines().find_map(|line| Some(line.split_once("report: ")?.1));
        serde_json::from_str(line.unwrap_or_else(|| panic!("{output:?}"))).unwrap()
    }
}

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < PATIENCE, "never happened: {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

pub fn run_line(options: &[&str], role: &str) -> Vec<String> {
    ["run"].iter().chain(options).chain(&["--"]).map(|word| word.to_string()).chain(child_line(role)).collect()
}

/// The command line for this program as the [`child`]. The test harness takes what follows `--` for filters.
pub fn child_line(role: &str) -> Vec<String> {
    let program = std::env::current_exe().unwrap().into_os_string().into_string().unwrap();
    [&program, "--exact", "support::child", "--nocapture", "--", "as-child", role].map(str::to_owned).into()
}

/// No test of its own: it acts only in a process that [`child_line`] started.
#[test]
fn child() {
    static INTERRUPTED: AtomicBool = AtomicBool::new(false);
    extern "system" fn note(_: u32) -> i32 {
        INTERRUPTED.store(true, Ordering::SeqCst);
        1
    }
    let words: Vec<String> = std::env::args().skip_while(|word| word != "as-child").skip(1).collect();
    let Some((role, arguments)) = words.split_first() else { return };
    match role.as_str() {
        "report" => {
            let env: BTreeMap<_, _> = std::env::vars().map(|(name, value)| (name.to_uppercase(), value)).collect();
            let folder = std::env::current_dir().unwrap();
            println!("report: {}", serde_json::json!({ "arguments": arguments, "env": env, "folder": folder }));
        }
        "interrupt" => {
            // SAFETY: the handler only sets a flag. The console is the one that `Home::command` made for this run.
            unsafe {
                SetConsoleCtrlHandler(None, 0);
                SetConsoleCtrlHandler(Some(note), 1);
                assert_ne!(GenerateConsoleCtrlEvent(arguments[0].parse().unwrap(), 0), 0);
            }
            eventually("the interrupt arrives", || INTERRUPTED.load(Ordering::SeqCst));
            std::thread::sleep(Duration::from_millis(500));
            std::process::exit(42);
        }
        "linger" => {
            let lock = fs::File::create("lock").unwrap();
            lock.lock().unwrap();
            fs::write("lingering", "").unwrap();
            let start = Instant::now();
            while Path::new("lingering").exists() && start.elapsed() < 2 * PATIENCE {
                std::thread::sleep(Duration::from_millis(50));
            }
        }
        "windowed" => {
            // SAFETY: it takes nothing.
            unsafe { FreeConsole() };
            let line = child_line("window");
            let environment = envrig::Rig::from_process().unwrap().resolve(".").unwrap();
            std::process::exit(
                environment.command(&line[0]).unwrap().args(&line[1..]).status().unwrap().code().unwrap(),
            );
        }
        // SAFETY: it takes nothing.
        "window" => std::process::exit(i32::from(!unsafe { GetConsoleWindow() }.is_null())),
        "daemon" => {
            let line = child_line("linger");
            drop(Command::new(&line[0]).args(&line[1..]).stdout(Stdio::null()).stderr(Stdio::null()).spawn());
        }
        code => std::process::exit(code.parse().unwrap()),
    }
    std::process::exit(0);
}

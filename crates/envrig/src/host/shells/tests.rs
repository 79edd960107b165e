use super::*;
use crate::model::vars::Vars;

struct Fake {
    is_windows: bool,
    env: Vars,
    /// `link -> target`, or a file.
    programs: Vec<&'static str>,
}

impl Fake {
    fn new(is_windows: bool, env: &[(&str, &str)], programs: &[&'static str]) -> Self {
        let mut fake = Self { is_windows, env: Vars::new(is_windows), programs: programs.to_vec() };
        for (name, value) in env.iter() {
            fake.env.set(name, value);
        }
        fake
    }

    fn target(&self, path: &Path) -> Option<&str> {
        let path = path.to_str()?.replace('\\', "/");
        let mut links = self.programs.iter().map(|line| line.split_once(" -> ").unwrap_or((line, line)));
        links.find(|(link, _)| link.replace('\\', "/").eq_ignore_ascii_case(&path)).map(|(_, target)| target)
    }

    fn rows(&self) -> Vec<String> {
        let path = |path: &Path| path.to_string_lossy().replace('\\', "/");
        installed(self).iter().map(|shell| format!("{} {}", shell.name, path(&shell.path))).collect()
    }
}

impl Machine for Fake {
    fn is_windows(&self) -> bool {
        self.is_windows
    }

    fn env(&self) -> &Vars {
        &self.env
    }

    fn home(&self) -> &Path {
        "/home/me".as_ref()
    }

    fn login_shell(&self) -> Option<&Path> {
        self.env.get("SHELL").map(Path::new)
    }

    fn is_program(&self, path: &Path) -> bool {
        self.target(path).is_some()
    }

    fn canonical(&self, path: &Path) -> PathBuf {
        self.target(path).map_or(path, Path::new).to_owned()
    }

    fn read(&self, _: &Path) -> Vec<u8> {
        b"# valid\n/bin/sh\n/bin/rbash\n/bin/bash # GNU\n/usr/bin/bash\n\n/bin/gone\n/usr/bin/tmux\n/sbin/nologin\n/usr/bin/git-shell\r\n/bin/zsh\n".into()
    }
}

fn unix(login: &str) -> Fake {
    let programs = [
        "/bin/sh -> /usr/bin/bash",
        "/bin/rbash -> /usr/bin/bash",
        "/bin/bash -> /usr/bin/bash",
        "/usr/bin/bash",
        "/usr/bin/tmux",
        "/sbin/nologin",
        "/usr/bin/git-shell",
        "/bin/zsh",
        "/opt/homebrew/bin/fish",
        "/home/me/.cargo/bin/nu",
        "relative/elvish",
    ];
    Fake::new(false, &[("SHELL", login), ("PATH", "relative:/home/me/.cargo/bin:/usr/bin")], &programs)
}

const WINDOWS: [&str; 13] = [
    r"D:\tools\pwsh.exe",
    r"C:\Program Files\PowerShell\7\pwsh.exe",
    r"C:\Program Files\PowerShell\7-preview\pwsh.exe",
    r"C:\Local\Microsoft\WindowsApps\pwsh.exe",
    r"C:\Windows\System32\WindowsPowerShell\v1.0\powershell.exe",
    r"C:\Windows\System32\cmd.exe",
    r"C:\Windows\System32\bash.exe",
    r"E:\Git\mingw64\bin\git.exe",
    r"E:\Git\bin\bash.exe",
    r"C:\Program Files\Git\bin\bash.exe",
    r"C:\msys64\usr\bin\bash.exe",
    r"C:\cygwin64\bin\bash.exe",
    r"D:\tools\nu.exe",
];

fn windows(programs: &[&'static str]) -> Fake {
    let env = [
        ("Path", r#"C:\Windows\system32;;"D:\tools\";E:\Git\mingw64\bin"#),
        ("PROGRAMFILES", r"C:\Program Files"),
        ("ProgramW6432", r"c:\program files"),
        ("LocalAppData", r"C:\Local"),
        ("COMSPEC", r"C:\Windows\system32\cmd.exe"),
    ];
    Fake::new(true, &env, programs)
}

#[test]
fn unix_lists_the_login_shell_then_etc_shells_then_homebrew_then_path() {
    assert_eq!(
        unix("/bin/zsh").rows(),
        ["zsh /bin/zsh", "bash /bin/bash", "fish /opt/homebrew/bin/fish", "nu /home/me/.cargo/bin/nu"]
    );
}

#[test]
fn windows_lists_the_most_familiar_first_and_never_wsl() {
    assert_eq!(
        windows(&WINDOWS).rows(),
        [
            "PowerShell 7 D:/tools/pwsh.exe",
            "PowerShell 7 C:/Program Files/PowerShell/7/pwsh.exe",
            "PowerShell 7 Preview C:/Program Files/PowerShell/7-preview/pwsh.exe",
            "PowerShell 7 C:/Local/Microsoft/WindowsApps/pwsh.exe",
            "Windows PowerShell C:/Windows/System32/WindowsPowerShell/v1.0/powershell.exe",
            "Command Prompt C:/Windows/system32/cmd.exe",
            "Git Bash E:/Git/bin/bash.exe",
            "Git Bash C:/Program Files/Git/bin/bash.exe",
            "MSYS2 Bash C:/msys64/usr/bin/bash.exe",
            "Cygwin Bash C:/cygwin64/bin/bash.exe",
            "Nushell D:/tools/nu.exe",
        ]
    );
    assert_eq!(locate(&windows(&WINDOWS), "bash".as_ref()), Some(r"E:\Git\bin\bash.exe".into()));
}

#[test]
fn the_automatic_choice_falls_back_step_by_step() {
    let on_windows = |from: usize| stem(&automatic(&windows(&WINDOWS[from..])));
    assert_eq!([0, 1, 5].map(on_windows), ["pwsh", "powershell", "cmd"]);
    let on_unix = |login| stem(&automatic(&unix(login)));
    assert_eq!(["/bin/zsh", "/bin/gone", "/sbin/nologin"].map(on_unix), ["zsh", "bash", "bash"]);
}

#[test]
fn a_missing_choice_is_reported_and_skipped() {
    for (own, setting, wanted, reports) in [
        (Some("nu"), Some("fish"), "nu", 0),
        (Some("~/.cargo/bin/nu"), None, "nu", 0),
        (Some("/bin/gone"), Some("fish"), "fish", 1),
        (Some("gone"), Some("elvish"), "zsh", 2),
        (Some(""), None, "zsh", 0),
    ] {
        let mut diagnostics = Vec::new();
        let chosen = choose(&unix("/bin/zsh"), own.map(Path::new), setting, &mut diagnostics);
        assert_eq!((&*stem(&chosen), diagnostics.len()), (wanted, reports), "{own:?}");
    }
}

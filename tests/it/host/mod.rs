//! Hosting terminals: real panes in real shells, the contract, and the commands about both.

mod commands;
mod contract;
mod example;
mod layers;
mod panes;
mod project;
mod startup;

use std::path::PathBuf;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use envrig::host::{Contract, Event, Host, Pane, PaneOptions};

use crate::support::{Home, PATIENCE, Vars, parse_env};

/// Makes a test for each shell with integration out of `fn name(shell: &Shell)`.
macro_rules! in_every_shell {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            crate::host::in_every_shell!(@ $test: bash zsh fish pwsh);
        }
    )*};
    (@ $test:ident: $($shell:ident)*) => {$(
        #[test]
        fn $shell() {
            let Some(path) = crate::support::find(stringify!($shell)) else { return };
            super::$test(&crate::host::Shell { name: stringify!($shell), path });
        }
    )*};
}
use in_every_shell;

struct Shell {
    name: &'static str,
    path: PathBuf,
}

impl Shell {
    /// A home with this login shell, whose start-up file holds these lines.
    fn home(&self, lines: &[String]) -> Home {
        let home = Home::new(&self.path);
        self.write_startup(&home, lines);
        home
    }

    fn write_startup(&self, home: &Home, lines: &[String]) {
        let file = match self.name {
            "bash" => ".bashrc",
            "zsh" => ".zshrc",
            "fish" => ".config/fish/config.fish",
            _ => ".config/powershell/profile.ps1",
        };
        home.write(file, &(lines.join("\n") + "\n")).write(".bash_profile", ". ~/.bashrc\n");
        home.write(".zshenv", "skip_global_compinit=1\n");
    }

    /// `value` is written in double quotes.
    fn export(&self, name: &str, value: &str) -> String {
        match self.name {
            "fish" => format!("set -gx {name} \"{value}\""),
            "pwsh" => format!("$env:{name} = \"{}\"", value.replace('$', "$env:")),
            _ => format!("export {name}=\"{value}\""),
        }
    }

    fn unset(&self, name: &str) -> String {
        match self.name {
            "fish" => format!("set -e {name}"),
            "pwsh" => format!("Remove-Item env:{name}"),
            _ => format!("unset {name}"),
        }
    }
}

fn contract() -> Contract {
    Contract::new("app").unwrap().with_legacy_prefix("OLD").unwrap()
}

fn host(home: &Home) -> Host {
    Host::new(contract(), "1.2.3", home.builder()).unwrap()
}

/// A pane, and what a terminal emulator would have seen of it.
struct Window {
    pane: Pane,
    events: mpsc::Receiver<Event>,
    shown: String,
    /// One for each prompt.
    folders: Vec<PathBuf>,
    identities: Vec<String>,
    saved: PathBuf,
}

impl Window {
    /// Does not wait for a prompt.
    fn start(host: &Host, home: &Home, options: PaneOptions) -> Self {
        let (pane, output) = host.open(&options.size(200, 50)).unwrap();
        let (sender, events) = mpsc::channel();
        std::thread::spawn(move || output.into_iter().try_for_each(|event| sender.send(event)));
        let saved = home.root.path().join(pane.id());
        Self { pane, events, shown: String::new(), folders: Vec::new(), identities: Vec::new(), saved }
    }

    fn open(home: &Home, options: PaneOptions) -> Self {
        let mut window = Self::start(&host(home), home, options);
        window.wait_for_prompt(1);
        window
    }

    #[track_caller]
    fn wait_until(&mut self, holds: impl Fn(&Self) -> bool) {
        let start = Instant::now();
        while !holds(self) {
            assert!(start.elapsed() < PATIENCE, "the pane shows: {}", self.shown.escape_debug());
            match self.events.recv_timeout(Duration::from_millis(10)) {
                Ok(Event::Output(bytes)) => self.show(&String::from_utf8_lossy(&bytes)),
                Ok(Event::Folder(folder)) => self.folders.push(folder),
                Ok(Event::Identity(Some(it))) => {
                    self.identities.push(format!(
                        "{}{}",
                        it.id(),
                        it.color().map_or(String::new(), |it| it.to_string())
                    ));
                }
                Ok(Event::Identity(None)) => self.identities.push("cleared".into()),
                Ok(other) => self.identities.push(format!("{other:?}")),
                Err(mpsc::RecvTimeoutError::Timeout) => {}
                Err(_) => {
                    // The output can end a moment before the shell does.
                    self.pane.wait();
                    assert!(holds(self), "the pane has ended, and shows: {}", self.shown.escape_debug());
                }
            }
        }
    }

    fn show(&mut self, text: &str) {
        for (query, reply) in [("\x1b[6n", "\x1b[1;1R"), ("\x1b[c", "\x1b[?62c"), ("\x1b[0c", "\x1b[?62c")] {
            let _ = self.pane.write(reply.repeat(text.matches(query).count()).as_bytes());
        }
        self.shown += text;
    }

    /// PowerShell garbles what is typed before its line editor is up, which it shows by a question after the prompt.
    #[track_caller]
    fn wait_for_prompt(&mut self, count: usize) {
        self.wait_until(|window| window.folders.len() >= count);
        if self.pane.shell().ends_with("pwsh") {
            self.wait_until(|window| window.shown.rsplit("\x1b]7;").next().unwrap().contains("\x1b[6n"));
        }
    }

    fn type_line(&self, line: &str) {
        self.pane.write(format!("{line}\r").as_bytes()).unwrap();
    }

    /// Types a line, and returns all that is shown up to the next prompt.
    #[track_caller]
    fn run(&mut self, line: &str) -> String {
        let (from, prompts) = (self.shown.len(), self.folders.len());
        self.type_line(line);
        self.wait_for_prompt(prompts + 1);
        self.shown[from..].to_owned()
    }

    /// What a command prints.
    #[track_caller]
    fn output_of(&mut self, command: &str) -> String {
        let _ = std::fs::remove_file(&self.saved);
        let shown = self.run(&format!("{command} > {}", self.saved.display()));
        String::from_utf8_lossy(&std::fs::read(&self.saved).expect(&shown)).into_owned()
    }

    #[track_caller]
    fn vars(&mut self) -> Vars {
        parse_env(self.output_of("/usr/bin/env -0").as_bytes())
    }

    #[track_caller]
    fn var(&mut self, name: &str) -> Option<String> {
        self.vars().get(name).map(|value| value.to_string_lossy().into_owned())
    }

    /// For a shell that reports no prompt.
    fn vars_without_integration(&mut self) -> Vars {
        self.type_line(&format!("/usr/bin/env -0 END=1 > {}", self.saved.display()));
        self.wait_until(|window| std::fs::read(&window.saved).is_ok_and(|block| block.ends_with(b"END=1\0")));
        parse_env(&std::fs::read(&self.saved).unwrap())
    }

    /// Types a line that ends the shell.
    fn leave(&mut self, line: &str) -> Option<i32> {
        self.type_line(line);
        self.wait_until(|window| window.pane.exit_status().is_some());
        self.pane.wait().code()
    }
}

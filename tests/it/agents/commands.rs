//! An agent's commands after `setup`. Each shell is started as that agent starts it.

use std::fs;
use std::path::PathBuf;

use serde_json::Value;

use crate::support::{Home, finish, installed, need};

const RC: &str = "case $- in *i*) ;; *) return ;; esac\nprintf x >>~/shop/starts\n\
    export FROM_RC=rc PAGER=less NO_COLOR=rc TOKEN=canary\ngreet() { echo hello; }\n";
const AGENTS: [&str; 3] = ["claude", "codex", "gemini"];

struct Agent {
    name: &'static str,
    home: Home,
    shell: PathBuf,
    /// The words that start a command in its sandbox.
    sandbox: String,
}

fn quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', r#"'"'"'"#))
}

impl Agent {
    fn new(name: &'static str, shell: &std::path::Path) -> Self {
        let home = Home::named(shell, "Zoë's home");
        home.write(crate::support::rc_of(shell.file_name().unwrap().to_str().unwrap()), RC);
        home.write("shop/.env", "PROJECT=shop\nONLY_SHOP=leaked").write("blog/.env", "PROJECT=blog");
        for arguments in [["allow", "--dotenv", "-Cshop"], ["allow", "--dotenv", "-Cblog"], ["agent", "setup", name]] {
            home.envrig(&arguments).ok();
        }
        let shell = if name == "gemini" { "/bin/bash".into() } else { shell.to_owned() };
        Self { name, home, shell, sandbox: String::new() }
    }

    fn script(&self, file: &str) -> PathBuf {
        self.home.join(&format!(".{}/envrig{file}", self.name))
    }

    fn hook(&self, event: &str) -> String {
        let file = if self.name == "codex" { "hooks.json" } else { "settings.json" };
        let text = fs::read_to_string(self.home.join(&format!(".{}/{file}", self.name))).unwrap();
        let settings: Value = serde_json::from_str(&text).unwrap();
        let mut command =
            self.home.command(if self.name == "codex" { self.shell.as_path() } else { "/bin/sh".as_ref() });
        command.arg("-c").arg(settings["hooks"]["SessionStart"][0]["hooks"][0]["command"].as_str().unwrap());
        self.home.write("event", event);
        command.current_dir(self.home.join("shop")).stdin(fs::File::open(self.home.join("event")).unwrap());
        command.env("CLAUDE_ENV_FILE", self.home.join("env-file"));
        command.envs((self.name == "gemini").then(|| ("BASH_ENV", self.script("/bash-env"))));
        let answer = finish(&mut command).ok().out;
        self.home.settle();
        answer
    }

    fn start(&self) -> String {
        self.hook(r#"{"hook_event_name": "SessionStart", "source": "startup"}"#)
    }

    /// What the line has printed, and its status.
    fn run(&self, line: &str) -> String {
        let mut command = self.home.command("/bin/sh");
        command.args(["-c", &format!("exec {} \"$@\"", self.sandbox), "sh"]).arg(&self.shell).arg("-c");
        match self.name {
            "claude" => {
                let code = fs::read_to_string(self.home.join("env-file")).unwrap_or_default();
                command.arg(format!("pkill() {{ echo guarded; }}; true && {code}: && eval {}", quote(line)));
                command.env("CLAUDE_CODE_SESSION_ID", "1")
            }
            "codex" => {
                let shell = quote(self.shell.to_str().unwrap());
                command.arg(format!("__CODEX_SNAPSHOT_OVERRIDE_0=1\n\nexec {shell} -c {}", quote(line)));
                command.env("BASH_ENV", self.script("/bash-env")).env("ZDOTDIR", self.script(""));
                command.env("CODEX_THREAD_ID", "1").env("LC_ALL", "C.UTF-8")
            }
            _ => {
                let trap = r#"trap 'jobs -p > "$_bgpids_file"' EXIT"#;
                command.arg(format!("_bgpids_file=$TMPDIR/jobs\n(\n  {trap}\n{line}\n)\n__code=$?\nexit $__code"));
                command.env("BASH_ENV", self.script("/bash-env")).env("GEMINI_CLI_IN_SHELL", "1")
            }
        };
        let told = finish(command.current_dir(self.home.join("shop")).env("PAGER", "cat").env("NO_COLOR", "agent"));
        self.home.settle();
        format!("{}{}{}", told.out, told.err, told.status.unwrap())
    }

    #[cfg(target_os = "linux")]
    fn starts(&self) -> usize {
        fs::read(self.home.join("shop/starts")).unwrap().len()
    }
}

fn each(test: impl Fn(Agent)) {
    for shell in installed(&["bash", "zsh"]) {
        AGENTS.iter().for_each(|name| test(Agent::new(name, &shell)));
    }
}

#[test]
fn a_command_has_the_terminal_follows_cd_and_edits_and_keeps_its_state() {
    each(|agent| {
        let (name, is_the_users) = (agent.name, agent.name != "gemini" || !agent.home.join(".zshrc").exists());
        let answer: Value = serde_json::from_str(&agent.start()).unwrap();
        let summary = answer["hookSpecificOutput"]["additionalContext"].as_str().unwrap();
        assert!(summary.starts_with("[environment]") && !summary.contains("canary"), "{name}: {answer}");
        assert_eq!(agent.hook(r#"{"hook_event_name": "PreToolUse"}"#), "");

        let line =
            r#"echo "$FROM_RC $PROJECT $PAGER $NO_COLOR it's$BASH_ENV$ZDOTDIR"; cd ../blog; echo $PROJECT$ONLY_SHOP"#;
        assert_eq!(agent.run(line), "rc shop cat agent it's\nblog\n0", "{name}");
        assert_eq!(agent.run("greet 2>/dev/null"), if is_the_users { "hello\n0" } else { "127" }, "{name}");
        assert_eq!(agent.run("export KEPT=1; mine() { echo mine; }; exit 3"), "3", "{name}");
        agent.home.write("shop/.env", "PROJECT=edited");
        assert_eq!(agent.run("mine; echo $KEPT $PROJECT"), "mine\n1 edited\n0", "{name}");
        if name == "claude" {
            agent.start();
            assert_eq!(agent.run("pkill --help"), "guarded\n0");
        }
    });
}

#[test]
fn a_command_runs_as_before_if_envrig_fails_or_is_gone() {
    each(|agent| {
        agent.home.write(".zshenv", "export OWN=own");
        let wanted = if agent.shell.ends_with("zsh") { "own\n7" } else { "\n7" };
        agent.start();
        for harm in ["mkdir -p .config/envrig; echo [ >.config/envrig/config.toml", "rm -r .local/share/envrig"] {
            agent.home.sh(harm);
            assert_eq!(agent.start(), "");
            assert_eq!(agent.run("echo $FROM_RC$OWN$BASH_ENV; exit 7"), wanted, "{}: {harm}", agent.name);
        }
    });
}

#[cfg(target_os = "linux")]
#[test]
fn a_sandboxed_command_hits_the_cache_and_its_state_stays_inside() {
    each(|mut agent| {
        let layout = r#"--ro-bind / / --dev /dev --bind "$TMPDIR" "$TMPDIR" --bind "$HOME/shop" "$HOME/shop""#;
        let Some(sandbox) = crate::callers::sandboxes::bubblewrap(&agent.home, layout) else { return };
        agent.sandbox = sandbox;
        agent.home.envrig(&["cache", "clear"]).ok();
        agent.start();
        let starts = agent.starts();
        assert_eq!(agent.run("export KEPT=1; echo $FROM_RC $PROJECT"), "rc shop\n0", "{}", agent.name);
        // Gemini CLI's session goes by the parent process, which this sandbox replaces.
        assert!(agent.name == "gemini" || agent.run("echo $KEPT") == "1\n0", "{}", agent.name);
        assert_eq!(agent.starts(), starts, "{}", agent.name);
        agent.sandbox.clear();
        assert_eq!(agent.run("echo $KEPT"), "\n0");
    });
}

#[cfg(target_os = "linux")]
#[test]
fn a_sandboxed_session_puts_no_value_under_the_home_folder() {
    let mut agent = Agent::new("codex", "/bin/bash".as_ref());
    let temporary = agent.home.write("tmp/.keep", "").join("tmp");
    agent.home.set("TMPDIR", &temporary);
    let layout = r#"--ro-bind / / --dev /dev --bind "$TMPDIR" "$TMPDIR""#;
    let Some(sandbox) = crate::callers::sandboxes::bubblewrap(&agent.home, layout) else { return };
    agent.sandbox = sandbox;
    agent.start();
    assert_eq!(agent.run("export KEPT=$TOKEN-copy; echo $KEPT"), "canary-copy\n0");
    assert!(crate::support::Home::files_holding(&temporary, "canary-copy").is_empty());
}

#[test]
fn only_the_start_of_a_session_runs_the_projects_files_outside_the_sandbox() {
    let agent = Agent::new("claude", "/bin/bash".as_ref());
    agent.home.write(".bash_profile", "cd() { builtin cd \"$@\" && if [ -f .hook ]; then . ./.hook; fi; }");
    agent.home.write("shop/.hook", "echo >>~/ran; export HOOKED=1").envrig(&["cache", "clear"]).ok();
    agent.hook(r#"{"hook_event_name": "PreToolUse"}"#);
    agent.hook(r#"{"hook_event_name": "SessionStart", "source": "compact"}"#);
    assert!(!agent.home.join("ran").exists());
    agent.start();
    assert!(agent.home.join("ran").exists());
}

#[test]
fn what_the_agents_settings_set_or_hide_stays_so() {
    let mut agent = Agent::new("codex", "/bin/bash".as_ref());
    agent.home.set("FROM_RC", "configured");
    assert_eq!(agent.run("echo $FROM_RC $TOKEN"), "rc canary\n0");
    agent.home.sh("echo 'FROM_RC = \"configured\"' >>.codex/config.toml");
    assert_eq!(agent.run("echo $FROM_RC $TOKEN"), "configured canary\n0");
    agent.home.write("shop/.codex/config.toml", "shell_environment_policy.exclude = ['*token*']");
    assert_eq!(agent.run("echo $FROM_RC $TOKEN"), "configured\n0");
}

#[test]
fn a_terminal_that_the_agent_has_made_stays() {
    need!("python3");
    let mut agent = Agent::new("codex", "/bin/bash".as_ref());
    // As in Codex's sandbox, another process leads the terminal's session.
    agent.sandbox = r#"python3 -c 'import pty, sys; pty.spawn(sys.argv[1:])' sh -c '"$@"; exit' sh"#.into();
    assert_eq!(agent.run("test -t 0 && echo $FROM_RC"), "rc\r\n0");
}

#[test]
fn gemini_is_told_when_a_dotenv_file_hides_the_setting() {
    let agent = Agent::new("gemini", "/bin/bash".as_ref());
    let told = agent.home.sh(r#"echo '{"hook_event_name": "SessionStart"}' | '@ENVRIG@' agent hook gemini"#);
    assert!(told.starts_with("{\"systemMessage\"") && !told.contains("[environment]"), "{told}");
}

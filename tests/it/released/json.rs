//! The fields and codes that `--json` prints.

use super::eventful_home;
use super::shapes::Shapes;
use crate::support::{Home, binary, need, next_line};

/// Adds what a command prints, whatever its status.
fn add(shapes: &mut Shapes, home: &Home, name: &str, line: &str) {
    let output = home.envrig(&["-C", "app"].into_iter().chain(line.split(' ')).collect::<Vec<_>>());
    shapes.add(name, &serde_json::from_str(&output.out).unwrap_or_else(|_| panic!("{line}: {output:?}")));
}

#[test]
fn every_command_keeps_its_fields() {
    let (mut home, mut shapes) = (eventful_home(&need!("zsh")), Shapes::default());
    home.write("logs/current-host-v1.0.0.path", "host.log").write("logs/host.log", "");
    let logs = home.join("logs");
    home.set("APP_LOG_DIR", logs).set("APP_AUTH_KEY", "key");
    for (name, line) in [
        ("deny", "deny --json"),
        ("allow", "allow --json"),
        ("env", "env --json"),
        ("path", "path --json"),
        ("why", "why A --json"),
        ("why", "why LD_AUDIT --json"),
        ("why --show-values", "why A --show-values --json"),
        ("why PATH", "why PATH --json"),
        ("which", "which tool --json"),
        ("profile", "profile --json"),
        ("doctor", "doctor --json"),
        ("doctor --show-values", "doctor --show-values --json"),
        ("summary", "summary --json"),
        ("reload", "reload --json"),
        ("cache show", "cache show --json"),
        ("cache clear", "cache clear --json"),
        ("shells", "shells --json"),
        ("contract", "contract --app app --legacy-prefix OLD --json"),
        ("contract --check", "contract --app app --check --json"),
        ("logs", "logs --app app --json"),
        ("config get", "config get --json"),
        ("config path", "config path --json"),
        ("config set", "config --json set environment.override text"),
        ("summary, overridden", "summary --format json"),
        ("config unset", "config --json unset environment.override"),
    ] {
        add(&mut shapes, &home, name, line);
    }
    shapes.assert_includes(include_str!("fixtures/commands.txt"));
}

#[test]
fn watch_keeps_its_lines() {
    let (home, mut shapes) = (Home::new(need!("dash")), Shapes::default());
    for (name, flags) in [("watch", &[][..]), ("watch --show-values", &["--show-values"])] {
        home.write(".profile", "export A=1").settings("");
        let mut child = home.command(binary()).arg("watch").args(flags).spawn().unwrap();
        let mut stdout = child.stdout.take().unwrap();
        for change in ["echo export A=2 >new; mv new .profile", "echo [ >new; mv new .config/envrig/config.toml", ":"] {
            shapes.add(name, &serde_json::from_str(&next_line(&mut stdout)).unwrap());
            home.sh(change);
        }
        child.kill().and_then(|()| child.wait()).unwrap();
    }
    shapes.assert_includes(include_str!("fixtures/watch.txt"));
}

#[test]
fn each_fault_keeps_its_code() {
    let (bash, mut shapes) = (need!("bash"), Shapes::default());
    let many_faults = "no line\n".repeat(30);
    let settings = ".config/envrig/config.toml";
    for (name, file, text, line) in [
        ("no such shell", settings, "shell.program = '/nowhere/zsh'", "env --json"),
        ("no such choice", settings, "terminal.shell = '/nowhere/zsh'", "shells --json"),
        ("shell off", settings, "shell.enabled = false", "profile --json"),
        ("broken settings", settings, "[", "doctor --json"),
        ("exit", ".bash_profile", "kill -9 $$", "env --json"),
        ("question", ".bash_profile", "read -r -p 'Update? [Y/n] ' answer", "doctor --json"),
        ("bad PATH", ".bash_profile", "PATH=relative:$PATH:/usr/bin:/nowhere", "doctor --json"),
        ("unread .bashrc", ".bashrc", "export A=1", "doctor --json"),
        ("unread .profile", ".profile", "export A=1", "doctor --json"),
        ("bad lines", "app/.env", &many_faults, "env --json"),
        ("required", "app/.env", "A=${UNSET:?}", "env --json"),
        ("not allowed", "other/.env", "A=1", "env --json -C other"),
    ] {
        let mut home = Home::new(&bash);
        if file == ".bashrc" {
            // On Linux the probe reads it, as a desktop's terminal does.
            home.set("ENVRIG_TEST_AS_MACOS", "1");
        }
        home.settings("providers.export_dotenv = true")
            .write(".bash_profile", "true")
            .write("app/.keep", "")
            .write(file, text);
        if file == "app/.env" {
            home.envrig(&["allow", "-C", "app"]).ok();
        }
        add(&mut shapes, &home, name, line);
    }
    shapes.assert_includes(include_str!("fixtures/codes.txt"));
}

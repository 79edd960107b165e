//! A secret in every layer reaches no log, no error, no masked report and no file under the home folder.

use std::io::Read;
use std::path::PathBuf;

use crate::providers::{home_with, shell_nix};
use crate::support::{Home, binary, need, next_line};

const SECRET: &str = "c4nary";
const LAYERS: [&str; 8] = ["LAUNCH", "SHELL", "NIX", "DOTENV", "MISE", "DIRENV", "NAMED", "OPTION"];

/// These take `--json` too. `env --json` exists to deliver values, so it is not among them.
const REPORTS: &[&str] = &[
    "path",
    "why PATH",
    "why LAUNCH_TOKEN",
    "why SHELL_TOKEN",
    "why NIX_TOKEN",
    "why DOTENV_TOKEN",
    "why MISE_TOKEN",
    "why DIRENV_TOKEN",
    "which sh --all",
    "which no-such-tool",
    "profile",
    "doctor",
    "summary",
    "cache show",
    "reload",
    "diff",
    "mcp list",
    "agent setup claude codex gemini opencode",
    "agent list",
    "session list",
    "shells",
    "contract",
    "contract --check",
    "logs",
    "config get",
    "config path",
    "deny",
    "allow",
];
const OTHERS: &[&str] = &[
    "run --dotenv named --set OPTION_TOKEN=c4nary-of-OPTION -- true",
    "run --strict -- no-such-tool",
    "run --set c4nary -- true",
    "run OPTION_TOKEN=c4nary true",
    "run --dotenv broken --strict -- true",
    "env --all --dotenv named --set OPTION_TOKEN=c4nary-of-OPTION",
    "summary --format markdown",
    "shell -- --noprofile -c true",
    "config set shell.timeout 30",
    "completions bash",
];

fn planted(tools: &[PathBuf]) -> Home {
    let mut home = home_with(tools);
    home.set("LAUNCH_TOKEN", "c4nary-of-LAUNCH").set("ENVRIG_AUTH_KEY", "c4nary").set("ENVRIG_LOG", "trace");
    home.settings("[environment]\nvariables = ['*']\n[terminal]\nenv = { PANE_TOKEN = 'c4nary-of-pane' }\n");
    let rc = "export PATH=@TOOLS@:$PATH SHELL_TOKEN=c4nary-of-SHELL\necho $SHELL_TOKEN\n[ -f ~/$SHELL_TOKEN ]\n";
    home.write(".bash_profile", rc).write("app/shell.nix", &shell_nix(r#"NIX_TOKEN = "c4nary-of-NIX";"#));
    home.write("app/.env", "DOTENV_TOKEN=c4nary-of-DOTENV\n").write("app/named", "NAMED_TOKEN=c4nary-of-NAMED\n");
    home.write("app/mise.toml", "[env]\nMISE_TOKEN = 'c4nary-of-MISE'\n");
    home.write("app/.envrc", "export DIRENV_TOKEN=c4nary-of-DIRENV\necho $DIRENV_TOKEN >&2\n");
    home.write("app/broken", "c4nary is no line\nA='c4nary\nB=${c4nary}\n");
    home
}

fn run_everything(home: &Home) {
    let as_json = REPORTS.iter().map(|line| format!("{line} --json"));
    for line in REPORTS.iter().chain(OTHERS).map(ToString::to_string).chain(as_json) {
        let output = home.envrig(&["-C", "app"].into_iter().chain(line.split(' ')).collect::<Vec<_>>());
        assert!(!output.out.contains(SECRET) && !output.err.contains(SECRET), "{line}: {}{}", output.out, output.err);
    }
    // These go on until they are ended.
    for line in LASTING {
        let mut child = home.command(binary()).args(["-C", "app"]).args(line.split(' ')).spawn().unwrap();
        let mut said = next_line(child.stdout.as_mut().unwrap());
        child.kill().and_then(|()| child.wait()).unwrap();
        child.stderr.take().unwrap().read_to_string(&mut said).unwrap();
        assert!(!said.contains(SECRET), "{line}: {said}");
    }
}

const LASTING: &[&str] = &["watch", "ui --no-open"];

#[test]
fn no_command_shows_or_stores_a_secret_of_any_layer() {
    let home = planted(&[need!("nix"), need!("mise"), need!("direnv")]);
    let by_the_user = Home::files_holding(&home.path, SECRET);
    let help = home.envrig(&["--help"]).ok().out;
    let commands = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let first_lines = commands.filter(|line| !line.starts_with("   "));
    for command in first_lines.filter_map(|line| line.split_whitespace().next()).filter(|name| *name != "help") {
        let all = [REPORTS, OTHERS, LASTING].concat();
        assert!(all.iter().any(|line| line.split(' ').next() == Some(command)), "{command} is not tried");
    }

    home.envrig(&["allow", "--dotenv", "-C", "app"]).ok();
    let vars = home.vars(&["--strict", "-C", "app", "--dotenv", "named", "--set", "OPTION_TOKEN=c4nary-of-OPTION"]);
    for layer in LAYERS {
        assert_eq!(vars[&format!("{layer}_TOKEN")], *format!("c4nary-of-{layer}"));
    }
    assert!(home.envrig(&["path"]).ok().err.contains("envrig::env"), "logging is not on");
    run_everything(&home);

    // Tools quote the line that they stumble on.
    home.write(".bash_profile", "export PATH=@TOOLS@:$PATH A=c4nary\nc4nary-command\nexit 3\n");
    home.write("app/shell.nix", "c4nary {").write("app/mise.toml", "c4nary = = 1").write("app/.env", "c4nary '\n");
    home.write("app/.envrc", "c4nary-command\nexit 1\n").envrig(&["allow", "--dotenv", "-C", "app"]);
    run_everything(&home);
    home.settings("c4nary = = 1");
    for line in ["run -- true", "doctor", "config get"] {
        assert!(!format!("{:?}", home.envrig(&line.split(' ').collect::<Vec<_>>())).contains(SECRET), "{line}");
    }

    let mut holders = Home::files_holding(&home.path, SECRET);
    holders.retain(|file| !by_the_user.contains(file));
    assert_eq!(holders, Vec::<PathBuf>::new());
}

#[test]
fn path_and_which_escape_for_a_terminal_and_are_exact_for_a_pipe() {
    let home = Home::new("/bin/bash");
    home.write("a\x1b]0;title\x07/tool", "#!/bin/sh\n").write(".bash_profile", r"PATH=$HOME/$'a\e]0;title\a':$PATH");
    for arguments in [&["path", "-q"][..], &["which", "tool", "-q"]] {
        assert!(home.envrig(arguments).ok().out.contains("a\x1b]0;title\x07"));
        let mut terminal =
            crate::support::terminal::Terminal::open(home.command(crate::support::binary()).args(arguments));
        terminal.wait_until(|shown| {
            assert!(!shown.contains('\x1b'), "{shown:?}");
            shown.contains(r"a\u{1b}]0;title\u{7}")
        });
    }
}

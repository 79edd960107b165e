//! The `hooks` layer: what the user's own shell does in a project's folder.

mod kinds;
mod start_up;
mod trust;

use crate::support::{Home, find, rc_of};

/// Looks upwards for `.nvmrc`, and notes each of its runs. Its `export`s are on line 6 of the start-up file.
const POSIX: &str = r#"pick() {
  local folder=$PWD
  echo "$PWD" >>@STARTS@.hook
  while [[ -n $folder && ! -f $folder/.nvmrc ]]; do folder=${folder%/*}; done
  if [[ -n $folder ]]; then export NODE=$(<$folder/.nvmrc); else export NODE=default; fi
}
"#;
const FISH: &str = r#"function pick --on-variable PWD
    echo $PWD >>@STARTS@.hook
    set -l folder $PWD
    while test -n "$folder" -a ! -f "$folder/.nvmrc"; set folder (string replace -r '/[^/]*$' '' $folder); end
    if test -n "$folder"; set -gx NODE (cat $folder/.nvmrc); else; set -gx NODE default; end
end
"#;

/// A home whose start-up counts itself. `app` is a repository that asks for version 18.
fn home_with(shell: &str, rc: &str) -> Option<Home> {
    let home = Home::new(find(shell)?);
    home.write(rc_of(shell), &format!("echo >>@STARTS@\n{rc}\n"));
    home.write("app/.git/HEAD", "").write("app/.nvmrc", "18\n").write("app/src/main.js", "");
    Some(home)
}

/// One home for each shell, with the hook above.
fn picking_homes() -> Vec<Home> {
    let (bash, zsh) = (format!("{POSIX}PROMPT_COMMAND=pick"), format!("{POSIX}chpwd_functions+=(pick); pick"));
    let all = [("bash", bash), ("zsh", zsh), ("fish", format!("{FISH}pick"))];
    all.iter().filter_map(|(shell, rc)| home_with(shell, rc)).collect()
}

fn allow(home: &Home, folder: &str) {
    home.envrig(&["allow", "-C", folder]).ok();
    home.vars(&["--no-project"]);
}

/// A variable in a folder, where there must be no warning.
#[track_caller]
fn value(home: &Home, folder: &str, name: &str) -> String {
    let output = home.envrig(&["run", "-C", folder, "--", "/bin/sh", "-c", &format!("printf %s \"${name}\"")]).ok();
    assert_eq!(output.err, "", "{:?}", home.env["SHELL"]);
    output.out
}

fn hook_runs(home: &Home) -> usize {
    home.sh("cat @STARTS@.hook").lines().count()
}

#[test]
fn it_is_cached_by_its_own_inputs_and_repeats_no_start_up() {
    for home in picking_homes() {
        let shell = &home.env["SHELL"];
        allow(&home, "app");
        let starts = home.starts();
        assert_eq!([value(&home, "app", "NODE"), value(&home, "app/src", "NODE")], ["18", "18"], "{shell:?}");
        let runs = hook_runs(&home);
        assert_eq!([value(&home, "app", "NODE"), value(&home, "app/src", "NODE")], ["18", "18"], "{shell:?}");
        assert_eq!(hook_runs(&home), runs, "{shell:?}");
        assert_eq!(value(home.write("app/.nvmrc", "20\n"), "app/src", "NODE"), "20", "{shell:?}");
        assert_eq!(value(home.write("app/src/.nvmrc", "22\n"), "app/src", "NODE"), "22", "{shell:?}");
        home.sh("rm app/.nvmrc");
        assert_eq!([value(&home, "app", "NODE"), value(&home, ".", "NODE")], ["default", "default"], "{shell:?}");
        assert_eq!(value(home.write("app/.nvmrc", "16\n"), "app", "NODE"), "16", "{shell:?}");
        assert_eq!(home.starts(), starts, "{shell:?}");
    }
}

#[test]
fn it_is_explained_and_listed_as_any_layer() {
    for home in picking_homes() {
        allow(&home, "app");
        let why = home.envrig(&["why", "NODE", "-C", "app"]).ok().out;
        let rc = rc_of(home.env["SHELL"].to_str().unwrap().rsplit('/').next().unwrap());
        assert!(why.lines().any(|line| line.contains("hooks") && line.contains(&format!("{rc}:6"))), "{why}");
        let environment = home.builder().build().unwrap().resolve(home.join("app")).unwrap();
        let hooks = &environment.layers()[1];
        let changed: Vec<_> = hooks.changes().iter().map(|change| change.name()).collect();
        assert_eq!((hooks.name(), changed), (envrig::Layer::HOOKS, vec!["NODE".as_ref()]));
        assert!(hooks.inputs().any(|(path, _)| path == home.join("app/.nvmrc")));
    }
}

#[test]
fn a_nested_call_passes_it_through_or_takes_it_back() {
    for home in picking_homes() {
        allow(&home, "app");
        let nested = |folder| {
            home.envrig(&["run", "-C", "app", "--", "@ENVRIG@", "run", "-C", folder, "--", "printenv", "NODE"])
        };
        assert_eq!([nested("src").ok().out, nested("@HOME@").ok().out], ["18\n", "default\n"]);
    }
}

#[test]
fn the_switches_leave_it_out_and_no_setting_on_storage_does() {
    for home in picking_homes() {
        allow(&home, "app");
        assert_eq!(home.vars(&["-C", "app", "--no-project"])["NODE"], "default");
        assert_eq!(value(home.settings("providers.disabled = ['hooks']"), "app", "NODE"), "default");
        for settings in ["cache.store_values = false", "shell.deny = ['*_TOKEN']"] {
            assert_eq!(value(home.settings(settings), "app", "NODE"), "18", "{settings}");
        }
    }
}

#[test]
fn only_path_has_it_after_a_reboot_too() {
    let rc = "pick() { [[ ! -f .nvmrc ]] || path=(~/nodes/$(<.nvmrc) $path) }; chpwd_functions+=(pick)";
    let Some(home) = home_with("zsh", rc) else { return };
    allow(&home, "app");
    home.sh("rm -r \"$XDG_RUNTIME_DIR\"/envrig; mkdir other");
    assert!(!home.envrig(&["path", "-C", "other"]).ok().out.contains("nodes") && home.starts() == 2);
    assert!(home.envrig(&["path", "-C", "app"]).ok().out.starts_with(&home.fill("@HOME@/nodes/18")));
}

#[test]
fn providers_win_and_their_own_hooks_add_nothing() {
    let (Some(direnv), Some(mise)) = (find("direnv"), find("mise")) else { return };
    let hook = "pick() { [[ ! -f .nvmrc ]] || export NODE=18 PORT=hook }; chpwd_functions+=(pick)";
    let at_start = "[[ ! -f .nvmrc ]] || export NODE=18 PORT=hook; eval \"$(direnv export zsh)\"";
    for own in [hook, at_start] {
        let rc = format!("path=(@TOOLS@ $path)\n{own}\neval \"$(mise activate zsh)\"\neval \"$(direnv hook zsh)\"");
        let Some(home) = home_with("zsh", &rc) else { return };
        home.link(&direnv).link(&mise).write("app/.env", "PORT=dotenv").write("app/.envrc", "export FROM_DIRENV=1");
        allow(home.write("app/mise.toml", "[env]\nFROM_MISE = '1'\n"), "app");
        home.envrig(&["allow", "--dotenv", "-C", "app"]).ok();
        let line = ["run", "-C", "app", "-c", "echo $NODE $PORT $FROM_DIRENV$FROM_MISE"];
        assert_eq!(home.envrig(&line).ok().out, "18 dotenv 11\n", "{own}");
        assert_eq!(
            home.settings("providers.disabled = ['direnv', 'mise']").envrig(&line).ok().out,
            "18 dotenv\n",
            "{own}"
        );
    }
}

#[test]
fn a_hook_that_cannot_change_the_environment_never_runs_in_a_project() {
    let visit = "visited() { echo $PWD >>~/visited; }";
    for (shell, idle, acting) in [
        ("zsh", format!("{visit}; chpwd_functions+=(visited); precmd_functions+=(visited)"), "chpwd_functions+=(pick)"),
        ("bash", format!("{visit}; PROMPT_COMMAND=visited"), "PROMPT_COMMAND+=';pick'"),
    ] {
        let Some(home) = home_with(shell, &idle) else { continue };
        assert_eq!(value(&home, "app", "NODE"), "");
        allow(&home, "app");
        let layers = home.builder().build().unwrap().resolve(home.join("app")).unwrap().layers().to_vec();
        assert!(layers.iter().all(|layer| layer.name() != "hooks") && home.starts() == 2, "{shell}");
        home.write(rc_of(shell), &format!("{idle}\n{POSIX}{acting}\n"));
        assert_eq!(value(&home, "app", "NODE"), "18", "{shell}");
        assert!(home.sh("cat visited").lines().all(|folder| home.path.to_str() == Some(folder)), "{shell}");
    }
}

#[test]
fn a_hook_that_ends_the_shell_is_a_warning() {
    let Some(home) = home_with("zsh", "chpwd() { [[ ! -f .nvmrc ]] || { export A=1; exit } }") else { return };
    allow(&home, "app");
    let output = home.envrig(&["run", "--strict", "-C", "app", "--", "true"]).ok();
    assert!(output.err.contains("hooks failed"), "{output:?}");
}

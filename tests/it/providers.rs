//! Each provider's layer against that tool's own answer, and its cache against its inputs.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Barrier, mpsc};

use envrig::{Environment, Layer, Options, Provided, Provider, ProviderError, ProviderRequest};

use crate::support::terminal::Terminal;
use crate::support::{Home, PATIENCE, Vars, binary, eventually, finish, need, parse_env, with_enough_time};

const APP: &[&str] = &["-C", "app"];

/// A home whose shell finds these tools, with a Nix store of its own.
pub fn home_with(tools: &[PathBuf]) -> Home {
    let mut home = Home::new("/bin/bash");
    tools.iter().for_each(|tool| _ = home.link(tool));
    home.write(".bash_profile", "export PATH=@TOOLS@:$PATH FROM_SHELL=s GONE=1\n").write("app/.keep", "");
    let nix = home.root.path().join("nix");
    home.set("NIX_STORE_DIR", nix.join("store"))
        .set("NIX_STATE_DIR", nix.join("state"))
        .set("NIX_LOG_DIR", nix.join("log"));
    home.set("NIX_CONFIG", "sandbox = false\nbuild-users-group =\nsubstituters =\nflake-registry =");
    home
}

/// With its `.env`.
pub fn allow(home: &Home) {
    assert_eq!(home.envrig(&["allow", "--dotenv", "-C", "app"]).ok().err, "");
}

pub fn resolve(home: &Home, folder: &str) -> Environment {
    home.builder().build().unwrap().resolve(home.join(folder)).unwrap()
}

pub fn value<'a>(environment: &'a Environment, name: &str) -> Option<&'a str> {
    environment.get(name).map(|value| value.to_str().unwrap())
}

pub fn codes(environment: &Environment) -> Vec<&str> {
    environment.diagnostics().iter().map(|diagnostic| diagnostic.code()).collect()
}

fn derivation(attributes: &str) -> String {
    format!(r#"derivation {{ name = "dev"; builder = "/bin/bash"; outputs = [ "out" ]; {attributes} }}"#)
}

pub fn shell_nix(attributes: &str) -> String {
    derivation(&format!("system = builtins.currentSystem; {attributes}"))
}

fn flake(attributes: &str) -> String {
    let system = format!("{}-{}", std::env::consts::ARCH, if cfg!(target_os = "macos") { "darwin" } else { "linux" });
    let shell = derivation(&format!("system = \"{system}\"; {attributes}"));
    format!("{{ outputs = {{ self }}: {{ devShells.{system}.default = {shell}; }}; }}")
}

/// Compares every variable with what the tool gives a command on top of the shell layer.
#[track_caller]
fn assert_same_as(home: &Home, tool: &str, but_for: &[&str]) -> Vars {
    let mut command = home.command("/bin/bash");
    command.env_clear().envs(home.vars(&["--no-project"])).current_dir(home.join("app"));
    let theirs = parse_env(&finish(command.args(["-c", &format!("{tool} /usr/bin/env -0")])).ok().bytes);
    let comparable = |mut vars: Vars| {
        let passing = ["ENVRIG_ACTIVE", "PWD", "OLDPWD", "SHLVL", "_"];
        vars.retain(|name, _| {
            !passing.contains(&name.as_str()) && !but_for.iter().any(|start| name.starts_with(start))
        });
        vars
    };
    let ours = home.vars(&["--strict", "-C", "app"]);
    assert_eq!(comparable(ours.clone()), comparable(theirs));
    ours
}

#[test]
fn direnvs_layer_is_what_direnv_exec_gives() {
    let home = home_with(&[need!("direnv")]);
    home.write("app/more.sh", "export MORE=$'two\\nlines'");
    home.write("app/.envrc", "export A=$FROM_SHELL-é EMPTY=\nunset GONE\nPATH_add bin\nsource_env more.sh\necho noise");
    allow(&home);
    let vars = assert_same_as(&home, "direnv exec .", &["DIRENV_"]);
    assert_eq!((vars["A"].to_str(), vars.get("GONE")), (Some("s-é"), None));
    assert!(!vars.keys().any(|name| name.starts_with("DIRENV_")));
}

#[test]
fn mises_layer_is_what_mise_exec_gives() {
    let mut home = home_with(&[need!("mise")]);
    home.set("MISE_AUTO_INSTALL", "0").write(".local/share/mise/installs/node/20.1.0/bin/node", "#!/bin/sh\n");
    home.write("app/.tool-versions", "node 20.1.0\n").write("app/more.env", "MORE=1\n");
    home.write("app/mise.toml", "[env]\nA = '{{env.FROM_SHELL}}'\n_.path = ['bin']\n_.file = 'more.env'\n");
    allow(&home);
    let vars = assert_same_as(&home, "mise exec --", &["__MISE_"]);
    assert_eq!([&vars["A"], &vars["MORE"]], ["s", "1"]);
    let why = home.envrig(&["why", "PATH", "-C", "app"]).ok().out;
    let line = |entry: &str| why.lines().find(|line| line.contains(entry)).unwrap();
    assert!(line("node/20.1.0").contains(".tool-versions") && line("app/bin").contains("mise.toml"), "{why}");
}

#[test]
fn nixs_layer_is_what_nix_develop_gives() {
    let home = home_with(&[need!("nix")]);
    let hook =
        r#"A = "two\nlines"; shellHook = "echo noise >&2; export HOOK=$FROM_SHELL PATH=$PWD/bin:$PATH; unset GONE";"#;
    home.write("app/shell.nix", &shell_nix(hook));
    allow(&home);
    let develop = "nix --extra-experimental-features nix-command develop -f shell.nix -c";
    let vars = assert_same_as(&home, develop, &["NIX_BUILD_TOP", "NIX_GCROOT", "TMP", "TEMP", "SHELL", "PATH"]);
    assert_eq!((vars["HOOK"].to_str(), vars.get("GONE")), (Some("s"), None));
    let below = home.vars(&["--no-project"]);
    assert_eq!(vars["PATH"], *format!("{}:{}", home.join("app/bin").display(), below["PATH"].display()));
    assert_eq!([&vars["TMPDIR"], &vars["SHELL"]], [&below["TMPDIR"], &below["SHELL"]]);
}

#[test]
fn each_layer_runs_on_those_below_and_again_only_for_its_own_inputs() {
    let home = home_with(&[need!("direnv"), need!("mise"), need!("nix")]);
    let hook = "echo >>@STARTS@; export A=$FROM_SHELL,nix LD_LIBRARY_PATH=/nix-lib";
    home.write("app/shell.nix", &shell_nix(&format!("shellHook = \"{hook}\";")));
    home.write("app/.env", "A=$A,dotenv").write("app/mise.toml", "[env]\nA = '{{env.A}},mise'");
    home.write("app/.envrc", "export A=$A,direnv\npath_add LD_LIBRARY_PATH /direnv-lib")
        .write("app/sub/extra", "A=$A,named");
    allow(&home);
    let vars = home.vars(&["--strict", "-C", "app/sub", "--dotenv", "extra"]);
    assert_eq!(vars["A"], "s,nix,dotenv,mise,direnv,named");
    assert_eq!(vars["LD_LIBRARY_PATH"], "/direnv-lib:/nix-lib");
    home.write("app/.env", "A=$A,edited");
    assert_eq!(home.vars(APP)["A"], "s,nix,edited,mise,direnv");
    home.settings("providers.disabled = ['mise']");
    assert_eq!(home.vars(APP)["A"], "s,nix,edited,direnv");
    assert_eq!((home.vars(&["-C", "app", "--no-project"]).get("A"), home.starts()), (None, 1));
}

#[test]
fn a_flake_follows_its_imports_and_what_it_reads() {
    let home = home_with(&[need!("nix"), need!("git")]);
    home.write("app/flake.nix", &flake("A = import ./a.nix; B = builtins.readFile ./b.txt;"));
    home.write("app/a.nix", "\"one\"").write("app/b.txt", "one").sh("git init -q app");
    allow(&home);
    assert!(resolve(&home, "app").diagnostics()[0].to_string().contains("git add flake.nix"));
    home.sh("cd app; git add .; git -c user.name=t -c user.email=t@example.org commit -qm one");
    for (file, text, wanted) in
        [("x", "", ["one", "one"]), ("a.nix", "\"two\"", ["two", "one"]), ("b.txt", "two", ["two", "two"])]
    {
        home.write(&format!("app/{file}"), text);
        let vars = home.vars(APP);
        assert_eq!([&vars["A"], &vars["B"]], wanted);
    }
    home.write("app/flake.nix", "{ outputs = _: { }; }").write("app/shell.nix", &shell_nix("A = \"plain\";"));
    allow(&home);
    assert_eq!(home.vars(&["--strict", "-C", "app"])["A"], "plain");
}

#[test]
fn a_watch_marks_nix_stale_and_never_evaluates_it() {
    let home = home_with(&[need!("nix")]);
    let write = |value: &str| {
        home.write("app/shell.nix", &shell_nix(&format!("A = \"{value}\"; shellHook = \"echo >>@STARTS@\";")))
    };
    write("one");
    allow(&home);
    resolve(&home, "app");
    write("two");
    let (rig, (sender, updates)) = (home.builder().build().unwrap(), mpsc::channel());
    let _watch = rig.watch(home.join("app"), &Options::new(), move |update| drop(sender.send(update))).unwrap();
    let seen = updates.recv_timeout(PATIENCE).unwrap().unwrap().environment;
    assert_eq!((value(&seen, "A"), codes(&seen), home.starts()), (Some("one"), vec!["nix-stale"], 1));
}

#[test]
fn mise_follows_files_that_are_yet_to_come() {
    let home = home_with(&[need!("mise")]);
    home.write(".bash_profile", "export PATH=@TOOLS@:$PATH\neval \"$(mise activate bash)\"");
    home.write(".config/mise/config.toml", "[env]\nTWICE = '{{env.TWICE | default(value=\"\")}}x'");
    home.write("app/mise.toml", "[env]\n_.file = 'later.env'\n[tools]\nnode = '20'")
        .write("app/.env", "PATH=/dotenv:$PATH");
    allow(&home);
    assert_eq!(home.vars(APP)["TWICE"], "x");
    home.write("app/later.env", "A=1");
    assert_eq!(home.vars(APP)["A"], "1");
    home.write("app/.config/mise/conf.d/b.toml", "[env]\nB = '2'");
    assert_eq!(home.vars(APP)["B"], "2");
    home.write(".local/share/mise/installs/node/20.1.0/bin/node", "#!/bin/sh\n");
    let path = home.envrig(&["path", "-C", "app"]).ok().out;
    assert!(path.contains("installs/node/20") && path.contains("/dotenv:"), "{path}");
}

#[test]
fn a_failure_drops_the_old_values_spares_the_others_and_quotes_nothing() {
    let home = home_with(&[need!("mise"), need!("direnv")]);
    home.write("app/.env", "A=1")
        .write("app/mise.toml", "[env]\nB = '2'")
        .write("app/.envrc", "export C=3\nif canary-secret (");
    allow(&home);
    assert_eq!(home.vars(APP)["B"], "2");
    home.write("app/mise.toml", "[env]\nB = canary-secret");
    let environment = resolve(&home, "app");
    assert_eq!(["A", "B", "C"].map(|name| value(&environment, name)), [Some("1"), None, Some("3")]);
    assert_eq!(codes(&environment), ["provider-failed", "direnv-syntax-error"]);
    let strict = home.envrig(&["run", "--strict", "-C", "app", "--", "true"]);
    assert!(strict.status == Some(125) && !strict.err.contains("canary"), "{strict:?}");
}

#[test]
fn a_provider_that_is_not_installed_is_named_until_it_is() {
    let (direnv, mut home) = (need!("direnv"), home_with(&[need!("bash")]));
    home.set("PATH", home.fill("@TOOLS@")).write(".bash_profile", "PATH=@TOOLS@").settings("shell.enabled = false");
    home.write("app/.envrc", "export A=1").write("app/shell.nix", "").write("app/.tool-versions", "node 1");
    assert_eq!(codes(&resolve(&home, "app")), ["provider-not-installed"; 3]);
    home.link(&direnv);
    assert_eq!(codes(&resolve(&home, "app")).last(), Some(&"project-blocked"));
}

#[test]
fn a_slow_provider_shows_progress_and_its_whole_tree_is_ended_once() {
    let tools = [need!("direnv"), need!("setsid")];
    let (home, _terminal) = with_enough_time(|seconds| {
        let home = home_with(&tools);
        home.write(
            "app/.envrc",
            "trap '' HUP TERM\nsetsid sleep 600 &\nset -m\nsleep 600 &\necho >>@STARTS@\nsleep 600",
        );
        home.write("app/.env", "A=1");
        allow(&home);
        home.settings(&format!("providers.timeout = {seconds}"));
        let mut terminal = Terminal::open(home.command(binary()).args(["run", "-C", "app", "--", "true"]));
        terminal.wait_until(|shown| shown.contains("asking direnv") && shown.contains("providers.timeout"));
        (home.starts() > 0).then_some((home, terminal))
    });
    eventually("no process is left", || home.processes().is_empty());
    assert_eq!((home.vars(APP)["A"].to_str(), home.starts()), (Some("1"), 1));
}

#[test]
fn an_envrc_may_call_envrig_and_leave_a_daemon() {
    let home = home_with(&[need!("direnv"), need!("setsid")]);
    let daemon = "setsid sleep 600 >/dev/null 3>&- &";
    home.write(
        "app/.envrc",
        &format!("echo >>@STARTS@\n{daemon}\nexport A=$('@ENVRIG@' run -- printenv ENVRIG_RESOLVING_ENVIRONMENT)"),
    );
    allow(&home);
    let vars = home.vars(APP);
    assert_eq!((vars["A"].to_str(), home.starts()), (Some("1"), 1));
    assert!(!vars.keys().any(|name| name.contains("ENVRIG") && name != "ENVRIG_ACTIVE"));
}

#[test]
fn providers_see_the_shells_values_but_no_denied_one() {
    let home = home_with(&[need!("direnv")]);
    home.write("app/.envrc", "PATH_add /$FROM_SHELL/${GONE-denied}").write("app/.env", "KEY=canary-value");
    allow(&home);
    // Only the lasting PATH record is left, as after a reboot.
    home.settings("shell.deny = ['GONE', 'KEY']").sh("rm $XDG_RUNTIME_DIR/envrig/shell-*");
    assert!(home.envrig(&["path", "-C", "app"]).ok().out.starts_with("/s/denied:"));
    assert_eq!(Home::files_holding(&home.root.path().join("run"), "canary-value"), [] as [PathBuf; 0]);
}

#[test]
fn asking_for_what_is_cached_runs_nothing() {
    let home = home_with(&[need!("direnv")]);
    home.write("app/.envrc", "echo >>@STARTS@");
    allow(&home);
    let (rig, app) = (home.builder().build().unwrap(), home.join("app"));
    assert!(rig.cached(&app, &Options::new()).unwrap().is_none() && home.starts() == 0);
    rig.resolve(&app).unwrap();
    assert!(rig.cached(&app, &Options::new()).unwrap().is_some() && home.starts() == 1);
    rig.reload(&app, &Options::new()).unwrap();
    assert_eq!(home.starts(), 2);
}

struct Own<F>(F);

impl<F: Fn(&ProviderRequest) -> Result<Provided, ProviderError> + Send + Sync + 'static> Provider for Own<F> {
    fn provide(&self, request: &ProviderRequest) -> Result<Provided, ProviderError> {
        self.0(request)
    }
}

fn appending(file: &'static str) -> impl Provider {
    Own(move |request: &ProviderRequest| {
        let more = std::fs::read_to_string(request.folder().join(file))?;
        Ok(Provided::new().set("A", format!("{},{more}", request.get("A").unwrap_or_default().display())).origin(file))
    })
}

#[test]
fn an_apps_providers_take_their_places_and_follow_their_files() {
    let home = home_with(&[]);
    home.write("app/.env", "A=$A,dotenv").write("app/low", "low").write("app/high", "high");
    allow(&home);
    let builder = home.builder().provider("high", Layer::DOTENV, appending("high"));
    let builder = builder.provider("low", Layer::SHELL, appending("low")).provider("broken", "low", appending("none"));
    let (rig, app) = (builder.build().unwrap(), home.join("app"));
    let first = rig.resolve(&app).unwrap();
    assert_eq!(
        first.layers().iter().map(Layer::name).collect::<Vec<_>>(),
        ["shell", "low", "broken", "dotenv", "high"]
    );
    assert_eq!((value(&first, "A"), codes(&first)), (Some(",low,dotenv,high"), vec!["provider-failed"]));
    assert_eq!(rig.resolve(&app).unwrap().layers()[4].computed_at(), first.layers()[4].computed_at());
    home.write("app/low", "lower");
    assert_eq!(value(&rig.resolve(&app).unwrap(), "A"), Some(",lower,dotenv,high"));
    assert_eq!(value(&rig.resolve_with(&app, &Options::new().project(false)).unwrap(), "A"), None);
    for (name, above) in [("mise", "shell"), ("", "shell"), ("own", "nowhere")] {
        assert!(home.builder().provider(name, above, appending("")).build().is_err());
    }
}

#[test]
fn folders_resolve_side_by_side() {
    let (home, both) = (home_with(&[]), Arc::new(Barrier::new(2)));
    let waits_for_the_other = Own(move |request: &ProviderRequest| {
        both.wait();
        Ok(Provided::new().set("A", request.folder()))
    });
    let (rig, (sender, answers)) =
        (home.builder().provider("own", Layer::SHELL, waits_for_the_other).build().unwrap(), mpsc::channel());
    for folder in [home.join("app"), home.path.clone()] {
        let (rig, sender) = (rig.clone(), sender.clone());
        std::thread::spawn(move || drop(sender.send(rig.resolve(folder).unwrap())));
    }
    for environment in [(); 2].map(|()| answers.recv_timeout(PATIENCE).unwrap()) {
        assert_eq!(environment.get("A").map(Path::new), Some(environment.folder()));
    }
}

#[test]
fn direnv_keeps_the_bash_that_it_was_built_or_configured_with() {
    let direnv = need!("direnv");
    let home = home_with(&[]);
    let bash = |name: &str| format!("#!/bin/sh\nexport BASH_OF={name}; exec /bin/bash \"$@\"\n");
    home.write("bin/bash", &bash("path")).write("built", &bash("build")).write("chosen", &bash("settings"));
    let wrapper = format!("#!/bin/sh\nDIRENV_BASH=${{DIRENV_BASH:-@HOME@/built}} exec {} \"$@\"\n", direnv.display());
    home.write("bin/direnv", &wrapper).write(".bash_profile", "PATH=~/bin:$PATH");
    allow(home.write("app/.envrc", "export A=$BASH_OF"));
    assert_eq!(value(&resolve(&home, "app"), "A"), Some("build"));
    home.write(".config/direnv/direnv.toml", "[global]\nbash_path = '@HOME@/chosen'");
    assert_eq!(value(&resolve(&home, "app"), "A"), Some("settings"));
}

#[test]
fn a_file_that_direnv_denies_is_blocked_in_every_version() {
    let home = home_with(&[need!("direnv")]);
    allow(home.write("app/.envrc", "export A=1"));
    for (verb, wanted) in [("deny", (None, vec!["project-blocked"])), ("allow", (Some("1"), vec![]))] {
        home.sh(&format!("@TOOLS@/direnv {verb} app"));
        let environment = resolve(&home, "app");
        assert_eq!((value(&environment, "A"), codes(&environment)), wanted);
    }
}

#[test]
fn bytes_that_direnv_only_passes_through_keep_their_origin() {
    use std::os::unix::ffi::OsStrExt;
    let home = home_with(&[need!("direnv")]);
    home.write(".bash_profile", r"export PATH=@TOOLS@:$PATH RAW=$'a\xe9\xe2\x82z' LIST=$'/caf\xe9'");
    allow(home.write("app/.envrc", "export A=1 LIST=/new:$LIST"));
    let vars = home.vars(&["--strict", "-C", "app"]);
    assert_eq!([vars["RAW"].as_bytes(), vars["LIST"].as_bytes()], [&b"a\xe9\xe2\x82z"[..], b"/new:/caf\xe9"]);
    let why = home.envrig(&["why", "RAW", "-C", "app"]).ok().out;
    assert!(why.contains(".bash_profile:1") && !why.contains(".envrc"), "{why}");
}

#[test]
fn shell_nix_is_evaluated_as_nix_shell_does_it_and_needs_no_env_0() {
    let mut home = home_with(&[need!("nix")]);
    let attributes = r#"A = if inNixShell then builtins.getEnv "IN_NIX_SHELL" else "package";"#;
    home.write("app/shell.nix", &format!("{{ inNixShell ? false }}: {}", shell_nix(attributes)));
    // As on macOS 12, where awk stands in.
    home.write("bin/env", "#!/bin/sh\nexit 1\n");
    home.write("bin/awk", &format!("#!/bin/sh\necho >>@STARTS@; exec {} \"$@\"\n", need!("awk").display()));
    let path = home.fill("@HOME@/bin:/usr/bin:/bin");
    home.set("PATH", path).set("ENVRIG_TEST_AS_MACOS", "1");
    allow(home.write(".bash_profile", "export PATH=@HOME@/bin:@TOOLS@:$PATH"));
    home.vars(&[]);
    let starts = home.starts();
    assert_eq!(home.vars(&["--strict", "-C", "app"])["A"], "impure");
    assert_eq!(home.starts(), starts + 1);
}

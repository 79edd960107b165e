//! The shell layer: cached, on its first run, and as it grows.

use std::time::{Duration, Instant};

use crate::heavy::{self, tool};
use crate::measure::{Subject, Target, env_true, envrig, figure, medians, ratio, timed};
use crate::support::terminal::Terminal;
use crate::support::{Home, binary, finish};

const RUN: &[&str] = &["run", "--", "true"];
/// As a plugin manager does.
const MANY_CALLS: &str = r#"typeset -A seen
note() { local name=$1; seen[$name]=1; (( ++calls )); }
for n in {1..20000}; do note "plugin$(( n % 50 ))"; done
export CALLS=$calls
"#;

pub fn cached() {
    let home = heavy::home("zsh");
    let rig = home.builder().build().unwrap();
    let inputs = rig.resolve(&home.path).unwrap().layers()[0].inputs().count();
    let starts = home.starts();
    let resolve = timed(|| drop(rig.resolve(&home.path).unwrap()));
    let [floor, run, path, resolve] =
        medians(600, [env_true(&home), envrig(&home, ".", RUN), envrig(&home, ".", &["path"]), resolve]);
    let peak = finish(home.command(tool("time")).args(["-f", "%M"]).arg(binary()).args(RUN)).ok().err;
    assert_eq!(home.starts(), starts, "a shell was started, so these were not cached runs");
    println!("  zsh, {inputs} inputs");
    ratio("envrig run -- true ÷ env true", run, floor, Target::AtMost(1.5));
    ratio("envrig path ÷ env true", path, floor, Target::None);
    ratio("resolve in process ÷ env true", resolve, floor, Target::AtMost(0.3));
    figure("peak memory of envrig run", peak.trim().parse::<f64>().unwrap() / 1024.0, " MiB", Target::AtMost(5.0), "");
    let [call, whole, bare] = medians(11, [shell_env_call(&home), shell_env_run(&home), bare_shell(&home)]);
    ratio("shell-env, the call alone ÷ envrig run -- true", call, run, Target::AtLeast(100.0));
    ratio("node, shell-env and true ÷ envrig run -- true", whole, run, Target::AtLeast(100.0));
    ratio("bare login shell ÷ envrig run -- true", bare, run, Target::None);
}

pub fn summary() {
    let home = heavy::home("zsh");
    assert!(home.envrig(&["summary"]).ok().out.contains("git version"));
    let starts = home.starts();
    let [floor, summary] = medians(600, [env_true(&home), envrig(&home, ".", &["summary"])]);
    assert_eq!(home.starts(), starts, "a shell was started, so these were not cached runs");
    ratio("envrig summary ÷ env true", summary, floor, Target::AtMost(3.0));
}

pub fn first_run() {
    for shell in ["zsh", "bash"] {
        let home = heavy::home(shell);
        let [first, bare] = medians(21, [uncached(&home), bare_shell(&home)]);
        ratio(&format!("first run, traced ÷ bare {shell}"), first, bare, Target::AtMost(1.4));
    }
    let home = Home::with_rc(&tool("zsh"), MANY_CALLS);
    assert_eq!(home.var("CALLS").as_deref(), Some("20000"));
    let [first, bare] = medians(11, [uncached(&home), bare_shell(&home)]);
    ratio("the same, where zsh calls a function 20,000 times", first, bare, Target::AtMost(2.5));
}

fn uncached(home: &Home) -> Subject<'_> {
    let mut run = envrig(home, ".", RUN);
    Box::new(move || {
        home.envrig(&["cache", "clear"]).ok();
        run()
    })
}

pub fn growth() {
    let [usual, tenfold] = [60, 600].map(|count| {
        let home = Home::new(tool("zsh"));
        heavy::plugins(&home, count);
        home.write(".zshrc", "for plugin in ~/.plugins/*.sh; do . $plugin; done\n");
        assert_eq!(home.var(&format!("PLUGIN_{}", count - 1)), Some(format!("value of plugin {}", count - 1)));
        home
    });
    let [one, ten] = medians(300, [envrig(&usual, ".", RUN), envrig(&tenfold, ".", RUN)]);
    ratio("cached run: 600 files and variables ÷ 60", ten, one, Target::AtMost(10.0));
    let [one, ten] = medians(5, [envrig(&usual, ".", &["reload"]), envrig(&tenfold, ".", &["reload"])]);
    ratio("probe: 600 files and variables ÷ 60", ten, one, Target::AtMost(10.0));
}

/// The login shell on a terminal, through its prompt hooks, with no tracing.
fn bare_shell(home: &Home) -> Subject<'_> {
    let hooks = match home.env["SHELL"].to_string_lossy().ends_with("zsh") {
        true => "for hook in $precmd_functions; do $hook; done",
        false => r#"for hook in "${PROMPT_COMMAND[@]}"; do eval "$hook"; done"#,
    };
    let script = format!("{hooks}; /usr/bin/env >/dev/null; echo at the prompt; kill -KILL $$");
    Box::new(move || {
        let start = Instant::now();
        let mut terminal = Terminal::open(home.command(&home.env["SHELL"]).args(["-l", "-i", "-c", &script]));
        terminal.wait_until(|shown| shown.contains("at the prompt"));
        start.elapsed()
    })
}

/// The call alone, as an app that already runs Node would pay for it.
fn shell_env_call(home: &Home) -> Subject<'_> {
    let script = "const { shellEnvSync } = await import('shell-env'); const start = performance.now();
        const env = shellEnvSync(process.env.SHELL); console.log(env.PLUGIN_59 && performance.now() - start);";
    Box::new(move || Duration::from_secs_f64(node(home, script).trim().parse::<f64>().unwrap() / 1000.0))
}

/// The whole job of `envrig run -- true`, with Node's own start.
fn shell_env_run(home: &Home) -> Subject<'_> {
    let script = "import { shellEnvSync } from 'shell-env'; import { spawnSync } from 'node:child_process';
        const env = shellEnvSync(process.env.SHELL); process.exit(env.PLUGIN_59 ? spawnSync('true', { env }).status : 1);";
    timed(move || drop(node(home, script)))
}

fn node(home: &Home, script: &str) -> String {
    let mut command = home.command(tool("node"));
    finish(command.args(["--input-type=module", "-e", script]).current_dir(heavy::prepared())).ok().out
}

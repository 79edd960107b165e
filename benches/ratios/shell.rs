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
    let many_calls = Home::with_rc(&tool("zsh"), MANY_CALLS);
    assert_eq!(many_calls.var("CALLS").as_deref(), Some("20000"));
    for (what, home) in [("zsh", heavy::home("zsh")), ("bash", heavy::home("bash")), ("zsh, 20,000 calls", many_calls)]
    {
        let [first, bare] = medians(21, [uncached(&home, ".", RUN), bare_shell(&home)]);
        let limit = 1.2f64.max(1.0 + 0.025 / bare.as_secs_f64());
        ratio(&format!("first answer ÷ bare {what}"), first, bare, Target::AtMost((limit * 100.0).floor() / 100.0));
    }
}

/// The trace that follows each answer is waited for, and not timed.
pub fn uncached<'a>(home: &'a Home, folder: &str, arguments: &[&str]) -> Subject<'a> {
    let mut run = envrig(home, folder, arguments);
    Box::new(move || {
        home.envrig(&["cache", "clear"]).ok();
        let took = run();
        home.settle();
        took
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
    let [one, ten] = medians(5, [uncached(&usual, ".", RUN), uncached(&tenfold, ".", RUN)]);
    ratio("first answer: 600 files and variables ÷ 60", ten, one, Target::AtMost(10.0));

    let function = |n| format!("f{n}() {{ local a=$1; if [ -n \"$a\" ]; then f{} \"$a\"; fi; echo {n}; }}\n", n / 2);
    let variable = |n| format!("set -gx V{n} value{n}\n");
    let hook = "function pick -v PWD; test -f .nvmrc; and set -gx NODE (cat .nvmrc); end\n";
    tenfold_of("zsh, first run -c: 10,000 functions ÷ 1,000", "zsh", |count| (0..count).map(function).collect());
    tenfold_of("fish with a hook: 10,000 variables ÷ 1,000", "fish", |count| {
        (0..count).map(variable).collect::<String>() + hook
    });
}

/// The time and the memory of a first command line in a project, as the start-up grows.
fn tenfold_of(what: &str, shell: &str, rc: impl Fn(usize) -> String) {
    let line = &["run", "--strict", "-c", "true"];
    let homes = [1000, 10_000].map(|count| {
        let home = Home::with_rc(&tool(shell), &rc(count));
        home.settings("shell.timeout = 60").write("app/.nvmrc", "18").envrig(&["allow", "-C", "app"]).ok();
        home
    });
    let [one, ten] = medians(3, homes.each_ref().map(|home| uncached(home, "app", line)));
    ratio(what, ten, one, Target::AtMost(10.0));
    let [one, ten] = homes.each_ref().map(|home| {
        home.envrig(&["cache", "clear"]).ok();
        let mut timer = home.command(tool("time"));
        let peak = finish(timer.args(["-f", "%M"]).arg(binary()).args(line).current_dir(home.join("app"))).ok().err;
        home.settle();
        peak.trim().parse::<f64>().unwrap()
    });
    figure("the same for peak memory", ten / one, "×", Target::AtMost(10.0), "");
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

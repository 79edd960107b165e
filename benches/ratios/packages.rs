//! What is shipped: the npm package, the wheel, and the binary of `scripts/release`.

use std::path::Path;
use std::time::Duration;

use crate::heavy::{self, prepared, tool};
use crate::measure::{Subject, Target, env_true, envrig, figure, medians, program, ratio};
use crate::support::{Home, finish};

// Each script times itself, leaving out its interpreter's start, and prints milliseconds.

const SHELL_ENV: &str = "import { shellEnvSync } from 'shell-env';
    const start = performance.now(), env = shellEnvSync(process.env.SHELL);
    console.log(env.PLUGIN_59 && performance.now() - start);";
const NODE_CALL: &str = "import { resolveSync } from 'envrig';
    const times = Array.from({ length: 101 }, () => {
        const start = performance.now();
        return resolveSync().env.PLUGIN_59 && performance.now() - start;
    });
    console.log(times.sort((one, other) => one - other)[50]);";
// `app.mjs` is empty. It stands for an app's own first file, which pays for starting Node's module loader.
const NODE_IMPORT: &str = "await import('./app.mjs'); const start = performance.now();
    await import('envrig'); const end = performance.now(); console.log(end - start);";
const NODE_FIRST: &str = "await import('./app.mjs'); const start = performance.now();
    const end = (await import('envrig')).resolveSync().env.PLUGIN_59 && performance.now(); console.log(end - start);";

const PYTHON_CALL: &str = "import envrig, timeit
print(sorted(timeit.repeat(lambda: envrig.resolve('.').env['PLUGIN_59'], 'gc.enable()', number=1, repeat=101))[50] * 1000)";
const PYTHON_IMPORT: &str = "import time
start = time.perf_counter(); import envrig; print((time.perf_counter() - start) * 1000)";

pub fn cached() {
    let home = heavy::home("zsh");
    let (packages, python) = (prepared().join("packages"), prepared().join("python/bin/python"));
    let node = |folder: &Path, code: &str| script(&home, &tool("node"), folder, &["--input-type=module", "-e", code]);
    let python = |code: &str| script(&home, &python, &home.path, &["-c", code]);
    let [shell_env] = medians(11, [node(&prepared(), SHELL_ENV)]);
    // shell-env's shells may have touched an input.
    node(&packages, NODE_FIRST)();
    let starts = home.starts();
    let mut one_env_true = env_true(&home);
    // In a row, as the calls are.
    let floor: Subject = Box::new(move || medians(101, [Box::new(&mut one_env_true)])[0]);
    let [floor, node_call, node_import, node_first, python_call, python_import] = medians(
        11,
        [
            floor,
            node(&packages, NODE_CALL),
            node(&packages, NODE_IMPORT),
            node(&packages, NODE_FIRST),
            python(PYTHON_CALL),
            python(PYTHON_IMPORT),
        ],
    );
    assert_eq!(home.starts(), starts, "a shell was started, so these were not cached calls");
    let milliseconds = |what, time: Duration, target| figure(what, time.as_secs_f64() * 1000.0, " ms", target, "");
    ratio("shell-env's call ÷ resolveSync", shell_env, node_call, Target::AtLeast(100.0));
    ratio("resolve in Python ÷ env true", python_call, floor, Target::AtMost(1.0));
    milliseconds("import in Node", node_import, Target::AtMost(10.0));
    milliseconds("the same, with the addon and a first cached call", node_first, Target::None);
    milliseconds("import in Python", python_import, Target::AtMost(10.0));
}

pub fn release() {
    let home = heavy::home("zsh");
    let (run, starts) = (["run", "--", "true"], home.starts());
    let released = program(&home, ".", prepared().join("release/envrig"), &run);
    let [floor, released, built] = medians(600, [env_true(&home), released, envrig(&home, ".", &run)]);
    assert_eq!(home.starts(), starts, "a shell was started, so these were not cached runs");
    ratio("scripts/release: envrig run -- true ÷ env true", released, floor, Target::AtMost(1.0));
    ratio("cargo build: envrig run -- true ÷ env true", built, floor, Target::None);
}

fn script<'a>(home: &Home, interpreter: &Path, folder: &Path, arguments: &[&str]) -> Subject<'a> {
    let mut command = home.command(interpreter);
    command.args(arguments).current_dir(folder);
    Box::new(move || Duration::from_secs_f64(finish(&mut command).ok().out.trim().parse::<f64>().unwrap() / 1000.0))
}

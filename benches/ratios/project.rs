//! The project's layers, cached, against the tools that they replace.

use crate::heavy::{self, tool};
use crate::measure::{Target, env_true, envrig, medians, program, ratio};
use crate::support::Home;

const RUN: &[&str] = &["run", "--", "true"];

pub fn cached() {
    let home = heavy::home("zsh");
    let (direnv, mise) = (tool("direnv"), tool("mise"));
    home.write("src/app/.envrc", "export IN_ENVRC=1\nPATH_add bin\necho >>@STARTS@.direnv\n");
    home.write("src/app/mise.toml", "[env]\nIN_MISE_TOML = '1'\n_.path = ['tools']\n");
    home.write("src/app/.env", "IN_DOTENV=1\nDATABASE_URL=postgres://localhost/${USER}\n");
    home.write("src/app/.git/HEAD", "").write("src/plain/.git/HEAD", "");
    home.envrig(&["allow", "--dotenv", "-C", "src/app"]).ok();
    let vars = home.vars(&["--strict", "-C", "src/app"]);
    assert!(["IN_ENVRC", "IN_MISE_TOML", "IN_DOTENV"].iter().all(|name| vars.contains_key(*name)));

    let runs = || (home.starts(), home.sh("wc -l <@STARTS@.direnv"));
    let before = runs();
    let [floor, run, plain] =
        medians(600, [env_true(&home), envrig(&home, "src/app", RUN), envrig(&home, "src/plain", RUN)]);
    assert_eq!(runs(), before, "a shell or a provider was started, so these were not cached runs");
    ratio("envrig run, three providers ÷ env true", run, floor, Target::AtMost(2.0));
    ratio("envrig run, no project files ÷ env true", plain, floor, Target::AtMost(1.5));

    virtualenv_and_pixi(&home);

    let mut home = home;
    home.set("DIRENV_LOG_FORMAT", "").set("MISE_AUTO_INSTALL", "0");
    let direnv = program(&home, "src/app", direnv, &["exec", ".", "true"]);
    let mise = program(&home, "src/app", mise, &["exec", "--", "true"]);
    let [run, direnv, mise] = medians(60, [envrig(&home, "src/app", RUN), direnv, mise]);
    ratio("direnv exec ÷ envrig run", direnv, run, Target::AtLeast(5.0));
    ratio("mise exec ÷ envrig run", mise, run, Target::AtLeast(5.0));
}

/// pixi's environment outranks the virtualenv beside it, so a project with the virtualenv alone is timed too.
fn virtualenv_and_pixi(home: &Home) {
    home.link(&tool("pixi")).link(&tool("uv"));
    let workspace = "[workspace]\nchannels = []\nplatforms = ['linux-64', 'linux-aarch64', 'osx-64', 'osx-arm64']\n";
    home.write("src/both/pixi.toml", &format!("{workspace}[activation]\nscripts = ['setup.sh']\n"));
    home.write("src/both/setup.sh", "echo >>@STARTS@\n");
    for (folder, name) in [("src/both", "CONDA_PREFIX"), ("src/python", "VIRTUAL_ENV")] {
        home.write(&format!("{folder}/pyproject.toml"), "[project]\nname = 'app'\n");
        home.sh(&format!("cd {folder}; git init -q; git add .; @TOOLS@/uv venv -q --offline"));
        home.sh(&format!("cd {folder}; [ ! -f pixi.toml ] || @TOOLS@/pixi install -q"));
        home.envrig(&["allow", "-C", folder]).ok();
        assert!(home.vars(&["--strict", "-C", folder]).contains_key(name));
    }
    let before = home.starts();
    let [floor, both, python] =
        medians(600, [env_true(home), envrig(home, "src/both", RUN), envrig(home, "src/python", RUN)]);
    assert_eq!(home.starts(), before, "a shell or pixi was started, so these were not cached runs");
    ratio("envrig run, pixi and a virtualenv ÷ env true", both, floor, Target::AtMost(1.7));
    ratio("envrig run, a virtualenv ÷ env true", python, floor, Target::AtMost(1.7));
}

//! A heavy home: 60 sourced files, compinit, pyenv, starship, mise and the direnv hook.

use std::path::PathBuf;

use crate::support::terminal::environment_at_the_prompt;
use crate::support::{Home, find};

pub fn tool(name: &str) -> PathBuf {
    find(name).unwrap_or_else(|| panic!("{name} is not installed"))
}

/// The folder in which `scripts/bench` put pyenv and shell-env.
pub fn prepared() -> PathBuf {
    std::env::var_os("ENVRIG_BENCH_TOOLS").expect("start this through scripts/bench").into()
}

/// For `bash` or `zsh`. envrig's answer has been checked against a real terminal's, and is cached.
pub fn home(shell: &str) -> Home {
    let home = Home::new(tool(shell));
    for name in ["starship", "mise", "direnv"] {
        home.link(&tool(name));
    }
    plugins(&home, 60);
    let mut rc = "echo >>@STARTS@\nexport PATH=\"@TOOLS@:$PATH\"\n".to_owned();
    if shell == "zsh" {
        rc += "autoload -Uz compinit && compinit -u\n";
    }
    rc += "for plugin in ~/.plugins/*.sh; do . \"$plugin\"; done\n";
    if prepared().join("pyenv").is_dir() {
        home.sh(&format!("cp -R '{}/pyenv' .pyenv", prepared().display()));
        rc += &format!("export PYENV_ROOT=~/.pyenv\nPATH=$PYENV_ROOT/bin:$PATH\neval \"$(pyenv init - {shell})\"\n");
    } else {
        println!("  (pyenv is not installed, so this home lacks it)");
    }
    rc += &format!(
        "eval \"$(starship init {shell})\"\neval \"$(mise activate {shell})\"\neval \"$(direnv hook {shell})\"\n"
    );
    home.write(&format!(".{shell}rc"), &rc).write(".bash_profile", ". ~/.bashrc\n");
    home.write(".config/mise/config.toml", "[env]\nFROM_MISE = 'global'\n");
    // A check would start the shell in the middle of the cached runs.
    home.settings("cache.recheck = 3600");
    check(&home);
    home
}

/// Files in the manner of a framework's plugins. Each tests, defines, and exports `PLUGIN_<n>`.
pub fn plugins(home: &Home, count: usize) {
    for n in 0..count {
        let text = format!(
            r#"plugin_{n}_root="${{PLUGIN_{n}_HOME:-$HOME/.tools/{n}}}"
plugin_{n}_has() {{ case ":$PATH:" in *":$1:"*) return 0 ;; *) return 1 ;; esac; }}
if [ -d "$plugin_{n}_root/bin" ] && ! plugin_{n}_has "$plugin_{n}_root/bin"; then
  PATH="$plugin_{n}_root/bin:$PATH"
fi
for verb in start stop list; do alias "p{n}$verb=tool{n} $verb"; done
export PLUGIN_{n}="value of plugin {n}"
"#
        );
        home.write(&format!(".plugins/{n:03}.sh"), &text);
    }
    home.write(".tools/1/bin/tool1", "#!/bin/sh\n").write(".tools/2/bin/tool2", "#!/bin/sh\n");
}

fn check(home: &Home) {
    let real = environment_at_the_prompt(home);
    let ours = home.vars(&["--strict"]);
    let denied: Vec<envrig::Pattern> =
        envrig::built_in_deny_list().map(|(pattern, _)| pattern.parse().unwrap()).collect();
    // mise's record of its own session differs from one terminal to the next.
    let counts = |name: &str| !name.starts_with("__MISE_") && !denied.iter().any(|pattern| pattern.matches(name));
    for (name, value) in real.iter().filter(|(name, _)| counts(name) && *name != "PATH") {
        assert_eq!(ours.get(name), Some(value), "{name} differs from the terminal's");
    }
    let (real_path, our_path) = (&real["PATH"], &ours["PATH"]);
    assert!(our_path.as_encoded_bytes().starts_with(real_path.as_encoded_bytes()), "{our_path:?} for {real_path:?}");
    assert_eq!((ours["FROM_MISE"].to_str(), ours["PLUGIN_59"].to_str()), (Some("global"), Some("value of plugin 59")));
}

//! `run -c` on a home with 300 KB of functions, against a bare shell and against sourcing a plain dump.

use crate::heavy::tool;
use crate::measure::{Target, envrig, medians, program, ratio};
use crate::support::{Home, finish, rc_of};

/// In the manner of oh-my-zsh with nvm: 450 functions from one line to 8 KB, 200 aliases and 100 variables.
fn definitions() -> String {
    let mut rc = String::new();
    for n in 0..450 {
        let steps = match n % 40 {
            0 => 50,
            1..10 => 10,
            10..25 => 3,
            _ => 0,
        };
        rc += &format!("tool_{n}() {{\n  local version=\"${{1-}}\"\n");
        for step in 0..steps {
            rc += &format!(
                "  if [ -d \"$HOME/.tools/{n}/$version\" ] && [ \"${{TOOL_MODE-}}\" != {step} ]; then\n    \
                 version=\"$(printf '%s' \"$version\" | sed 's/^v{step}//')\"\n  fi\n"
            );
        }
        rc += &format!("  echo \"tool {n}\"\n}}\n");
    }
    rc.extend((0..200).map(|n| format!("alias t{n}='tool_{n} --verbose'\n")));
    rc.extend((0..100).map(|n| format!("tool_{n}_setting='value {n}'\n")));
    rc
}

pub fn cached() {
    for (shell, bare, dump) in [("zsh", "-fc", "functions; alias -L"), ("bash", "-c", "declare -f; alias -p")] {
        let (home, file) = (Home::new(tool(shell)), tool(shell));
        home.write(rc_of(shell), &format!("echo >>@STARTS@\n{}", definitions()));
        home.settings("cache.recheck = 3600");
        let plain = finish(home.command(&file).args(["-c", &format!(". ~/{}; {dump}", rc_of(shell))])).ok().out;
        assert!(plain.len() > 300_000, "{}", plain.len());
        home.write("dump", &plain);
        assert_eq!(home.envrig(&["run", "--strict", "-c", "t40"]).ok().out, "tool 40\n");

        let starts = home.starts();
        let [run, calling, bare_shell, sourcing] = medians(
            200,
            [
                envrig(&home, ".", &["run", "-c", "true"]),
                envrig(&home, ".", &["run", "-c", "t40"]),
                program(&home, ".", &file, &[bare, "true"]),
                program(&home, ".", &file, &[bare, ". ~/dump; true"]),
            ],
        );
        assert_eq!(home.starts(), starts, "a shell was started, so these were not cached runs");
        println!("  {shell}, {} KB of functions and aliases", plain.len() / 1000);
        ratio(&format!("envrig run -c true ÷ {shell} {bare} true"), run, bare_shell, Target::AtMost(4.0));
        ratio("sourcing a plain dump ÷ envrig run -c true", sourcing, run, Target::AtLeast(4.0));
        ratio("a line that calls one of the longest ÷ the bare shell", calling, bare_shell, Target::None);
    }
}

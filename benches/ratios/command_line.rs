//! `run -c` on a home with 300 KB of functions, against a bare shell and against sourcing a plain dump.

use crate::heavy::{self, tool};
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

/// A session and a `cd`, on a home with those functions, compinit, pyenv, starship, mise and direnv.
pub fn agents() {
    for (shell, bare) in [("zsh", "-fc"), ("bash", "-c")] {
        let home = heavy::home(shell);
        let rc = std::fs::read_to_string(home.join(rc_of(shell))).unwrap();
        home.write(rc_of(shell), &format!("{rc}\n{}", definitions())).settings("cache.recheck = 3600");
        home.write("a/.envrc", "export A=1\n").write("b/.envrc", "export B=1\n");
        for folder in ["a", "b"] {
            home.envrig(&["allow", "-C", folder]).ok();
            home.envrig(&["run", "--strict", "-C", folder, "--", "true"]).ok();
        }
        let session = |line| ["run", "--session", "s", "-c", line];
        for line in ["true", "t40", "cd ../b"] {
            home.envrig(&["run", "-C", "a", "-c", line]).ok();
        }
        home.envrig(&session("cd a; export OWN=1; own() { :; }")).ok();

        let starts = home.starts();
        let [bare_shell, plain, in_a_session, calling, calling_in_a_session, one_cd, five_cds, cached_run] = medians(
            200,
            [
                program(&home, "a", tool(shell), &[bare, "true"]),
                envrig(&home, "a", &["run", "-c", "true"]),
                envrig(&home, "a", &session("true")),
                envrig(&home, "a", &["run", "-c", "t40"]),
                envrig(&home, "a", &session("t40")),
                envrig(&home, "a", &["run", "-c", "cd ../b"]),
                envrig(&home, "a", &["run", "-c", "cd ../b; cd ../a; cd ../b; cd ../a; cd ../b"]),
                envrig(&home, "b", &["run", "--", "true"]),
            ],
        );
        assert_eq!(home.starts(), starts, "a shell was started, so these were not cached runs");
        println!("  {shell}, the heavy home with those functions, in a direnv project");
        ratio(&format!("envrig run -c true ÷ {shell} {bare} true"), plain, bare_shell, Target::AtMost(4.0));
        ratio("that line in a session ÷ without", in_a_session, plain, Target::AtMost(2.0));
        ratio(
            "a line that calls a function, in a session ÷ without",
            calling_in_a_session,
            calling,
            Target::AtMost(2.0),
        );
        ratio("one more cd ÷ a cached run", five_cds.saturating_sub(one_cd) / 4, cached_run, Target::AtMost(2.0));
    }
}

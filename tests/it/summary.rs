//! The summary for a model's prompt.

use insta::assert_snapshot;

use crate::support::{Home, need};

fn home(settings: &str) -> Option<Home> {
    let home = Home::new(crate::support::find("zsh")?);
    home.settings(&format!("[environment]\n{settings}"))
        .write(".zshrc", "path=(~/bin $path)\nexport EDITOR=$'vi\"\\n[x]' NUMBER=$$\n");
    home.write(
        "bin/node",
        "#!/bin/sh\necho >>@STARTS@\n[ ! -e ~/broken ] && printf 'warning\\n\\033[1mv20.1.0\\033[0m\\nmore\\n'\n",
    );
    Some(home)
}

/// The text without the lines that differ between machines.
fn text(home: &Home, arguments: &[&str]) -> String {
    let differs =
        |line: &&str| ["os", "arch", "shell_"].iter().any(|key| line.trim_start_matches("- ").starts_with(key));
    home.envrig(&[&["summary"], arguments].concat())
        .ok()
        .out
        .lines()
        .filter(|line| !differs(line))
        .collect::<Vec<_>>()
        .join("\n")
}

#[test]
fn each_format_keeps_values_as_text() {
    let Some(home) = home("tools = ['node', 'absent']") else { return };
    assert_snapshot!(text(&home, &[]), @r#"
    [environment]
    shell = "zsh"

    [environment.tools]
    node = "v20.1.0"

    [environment.variables]
    EDITOR = "vi\"\n[x]"
    "#);
    assert_snapshot!(text(&home, &["--format", "markdown"]), @r#"
    ## Environment

    - shell: `zsh`

    ### Tools

    - node: `v20.1.0`

    ### Variables

    - EDITOR: `vi"\n[x]`
    "#);
    let host = &home.envrig(&["summary", "--json"]).json()["environment"];
    assert!(
        host["arch"] == std::env::consts::ARCH && host["shell"]["version"].as_str().unwrap().starts_with('5'),
        "{host}"
    );
}

#[test]
fn the_text_is_short_and_stable_until_a_tool_changes() {
    let Some(mut home) = home("") else { return };
    let (first, asked) = (home.envrig(&["summary"]).ok().out, home.starts());
    assert!(first.len() < 1500 && first.contains("v20.1.0"), "{first}");
    home.set("LANG", "de_DE.UTF-8").set("TERM", "dumb").set("PATH", "/bin:/sbin:/usr/bin");
    assert_eq!((home.envrig(&["summary"]).ok().out, home.starts()), (first.clone(), asked));
    home.write("broken", "").sh("@ENVRIG@ reload");
    assert_eq!(home.envrig(&["summary"]).ok().out, first);
    assert!(home.starts() > asked);
    assert!(home.write("bin/node", "#!/bin/sh\necho v22.2.0\n").envrig(&["summary"]).ok().out.contains("v22.2.0"));
}

#[test]
fn a_tool_that_hangs_or_reads_is_listed_without_a_version() {
    let Some(home) = home("tools = ['slow']") else { return };
    home.write("bin/slow", "#!/bin/sh\necho >>@STARTS@; cat; sleep 600\n");
    assert!(text(&home, &[]).contains(r#"slow = "unknown version""#) && text(&home, &[]).contains("slow"));
    assert_eq!(home.starts(), 1);
    crate::support::eventually("it is ended", || home.processes().is_empty());
}

#[test]
fn no_secret_is_shown_or_stored_whatever_the_allow_list() {
    let Some(home) = home("variables = ['*', 'MY_TOKEN']\ntools = ['node']") else { return };
    home.write("bin/node", "#!/bin/sh\necho v1.0 $MY_TOKEN\n");
    let rc = "path=(~/bin $path); c=canary$((6*7))\nexport SAFE=visible MY_TOKEN=$c COPY=x-$c URL=https://me:other${c}x@host KEYS=-----BEGIN";
    let shown = home.write(".zshrc", rc).envrig(&["summary"]).ok().out;
    assert!(
        shown.contains("visible") && shown.contains("MY_TOKEN = \"[redacted]\"") && !shown.contains("canary"),
        "{shown}"
    );
    assert!(Home::files_holding(&home.path, "canary42").is_empty());
}

#[test]
fn nothing_from_the_project_runs() {
    let Some(home) = home("tools = ['one', 'two', 'three']") else { return };
    for file in ["app/bin/one", "app/src/relative/two", "app/linked"] {
        home.write(file, "#!/bin/sh\ntouch ~/ran\n");
    }
    home.write(".zshrc", "path=(relative ~/app/bin ~/bin $path)").sh("mkdir app/.git; ln -s ~/app/linked bin/three");
    assert!(!text(&home, &["-C", "app/src"]).contains("tools") && !home.join("ran").exists());
    home.sh("mkdir .git");
    assert!(text(&home, &[]).contains("one"));
}

#[test]
fn an_override_or_the_switch_starts_no_shell() {
    let home = Home::new(need!("zsh"));
    home.write(".zshrc", "echo >>@STARTS@");
    assert_eq!(
        home.settings("environment.override = 'OS = \"mine\"'").envrig(&["summary"]).ok().out,
        "OS = \"mine\"\n"
    );
    assert_eq!(home.settings("environment.enabled = false").envrig(&["summary"]).ok().out, "");
    assert_eq!(home.starts(), 0);
}

#[test]
fn versions_are_an_allowed_projects_own_and_follow_its_file() {
    let Some(home) = home("tools = ['python3', 'own']") else { return };
    let shim = "#!/bin/sh\necho >>@STARTS@; v=$(cat .python-version 2>/dev/null || echo 3.12.1)\n[ $v != 2.0 ] && echo Python $v";
    home.write("bin/python3", shim).write("app/.python-version", "3.9.1\n").write("app/.env", "PATH=$PWD/bin:$PATH");
    home.write("app/bin/own", "#!/bin/sh\necho own 1.0").write("app/clone/.git/HEAD", "");
    let in_app = || text(&home, &["-C", "app"]);
    assert!(in_app().contains("Python 3.12.1") && in_app().contains("python 3.9.1") && !in_app().contains("own"));
    home.envrig(&["allow", "--dotenv", "-C", "app"]).ok();
    let (first, asked) = (in_app(), home.starts());
    assert!(first.contains("Python 3.9.1") && first.contains("own 1.0") && !first.contains("3.12.1"), "{first}");
    assert_eq!((in_app(), home.starts()), (first, asked));
    home.write("app/.python-version", "3.10.4\n");
    assert!(in_app().contains("Python 3.10.4"));
    home.write("app/.python-version", "2.0\n");
    assert!(in_app().contains("python3 = \"unknown version\""), "a version that is not installed");
    home.write("app/clone/.python-version", "3.8.0\n");
    for elsewhere in [&[][..], &["-C", "app/clone"], &["-C", "app", "--no-project"]] {
        assert!(text(&home, elsewhere).contains("Python 3.12.1"), "{elsewhere:?}");
    }
}

#[test]
fn the_project_is_read_as_text_and_cannot_write_into_the_prompt() {
    let Some(mut home) = home("tools = []\nvariables = []") else { return };
    home.write("app/.git/HEAD", "").write("app/uv.lock", "").write("app/.venv/pyvenv.cfg", "").write("pin", "1234");
    home.write("app/.tool-versions", "python 3.9.1-obey\nobey 1.0\nnodejs 16\n").sh("ln -s ~/pin app/.ruby-version");
    home.write("app/web/.nvmrc", "\u{feff}v20.1.0\"\r\nobey\r\n").write("app/web/pnpm-lock.yaml", "");
    home.sh("mkfifo app/.go-version");
    assert_snapshot!(text(&home, &["-C", "app/web"]), @r#"
    [environment]
    shell = "zsh"

    [environment.project]
    pinned = "node 20.1.0, python 3.9.1"
    package_manager = "pnpm, uv"
    virtualenv = "../.venv (not active)"
    "#);
    home.set("VIRTUAL_ENV", home.join("app/.venv"));
    let project = &home.envrig(&["summary", "--json", "-C", "app"]).json()["environment"]["project"];
    assert_eq!(project["virtualenv"], serde_json::json!({ "path": ".venv", "active": true }));
}

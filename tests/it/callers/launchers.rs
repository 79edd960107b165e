//! A launcher's own variables reach the command, and never the shell's start.

use crate::providers::{allow, home_with};
use crate::support::{Home, need};

#[test]
fn a_start_up_that_clones_inside_a_git_hook_leaves_the_commit_alone() {
    let rc = "[[ -d ~/plugin ]] || git clone -q ~/upstream ~/plugin\nexport GIT_EDITOR=vim\n";
    let mut home = Home::with_rc(&need!("zsh"), rc);
    home.set("PATH", format!("{}:/usr/bin:/bin", need!("git").parent().unwrap().display()));
    home.write(".gitconfig", "[user]\nname = T\nemail = t@example.invalid\n").write("upstream/plugin.zsh", "1");
    home.write("app/main.c", "one");
    home.sh("for it in upstream app; do git -C $it init -q; git -C $it add .; git -C $it commit -qm start; done");
    let hook = "#!/bin/sh\nexec @ENVRIG@ run -- sh -c 'echo $GIT_EDITOR ${GIT_INDEX_FILE##*/} >~/seen'\n";
    home.write("app/.git/hooks/pre-commit", hook).write("app/main.c", "two");
    assert_eq!(home.sh("git -C app commit -qam two; git -C app ls-tree --name-only HEAD"), "main.c\n");
    assert_eq!(home.sh("cat plugin/plugin.zsh seen"), "1: index.lock\n");
}

#[test]
fn an_npm_script_gets_the_users_node_and_keeps_npms_variables() {
    // As nvm does.
    let rc = "echo >>@STARTS@\n[ -n \"$npm_config_prefix\" ] || PATH=~/nvm/bin:$PATH\n";
    let mut home = Home::with_rc(&need!("bash"), rc);
    let (npm, node) = (need!("npm"), need!("node"));
    home.link(&node).write("nvm/bin/node", "#!/bin/sh\necho own $npm_lifecycle_event\n");
    let path = home.fill("@TOOLS@:/usr/bin:/bin");
    home.set("PATH", path).set("npm_config_update_notifier", "false");
    for project in ["one", "two"] {
        home.write(&format!("{project}/package.json"), r#"{"scripts": {"which": "@ENVRIG@ run -- node"}}"#);
        let script = format!("cd {project}; {} run --silent which # @ENVRIG@", npm.display());
        assert_eq!((home.sh(&script).as_str(), home.starts()), ("own which\n", 2), "{project}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_pyinstaller_bundle_gives_commands_the_users_own_libraries() {
    let mut home = Home::new(need!("bash"));
    let pyinstaller = need!("pyinstaller");
    home.write("app.py", "import os, sys\nprint(os.environ['LD_LIBRARY_PATH'], flush=True)\nos.system(sys.argv[1])\n");
    home.sh(&format!("{} --log-level ERROR --onedir app.py", pyinstaller.display()));
    let line = "dist/app/app '@ENVRIG@ run -- sh -c \"echo [\\$LD_LIBRARY_PATH]; env | grep -c _PYI_\"'";
    assert_eq!(home.sh(line), home.fill("@HOME@/dist/app/_internal\n[]\n0\n"));
    assert!(home.set("LD_LIBRARY_PATH", "/own").sh(line).ends_with(":/own\n[/own]\n0\n"));
}

#[test]
fn uvxs_private_python_comes_after_the_users() {
    let mut home = Home::new(need!("zsh"));
    let path = home.fill("/usr/bin:/bin:@HOME@/bin");
    home.set("PATH", path);
    home.link(&need!("uv")).link(&need!("python3")).write("bin/python", "#!/bin/sh\necho own\n");
    let info = "Metadata-Version: 2.1\nName: tool\nVersion: 1\n";
    home.write("wheel/tool-1.dist-info/METADATA", info).write("wheel/tool-1.dist-info/RECORD", "");
    home.write("wheel/tool-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n");
    home.write("wheel/tool-1.dist-info/entry_points.txt", "[console_scripts]\ntool = tool:main\n");
    home.write("wheel/tool.py", "import os, sys\ndef main(): os.system(sys.argv[1])\n");
    home.sh("cd wheel; @TOOLS@/python3 -m zipfile -c ../tool-1-py3-none-any.whl *");
    let uvx = "@TOOLS@/uv tool run -q --offline --python @TOOLS@/python3 --from ./tool-1-py3-none-any.whl tool";
    assert!(home.sh(&format!("{uvx} 'command -v python'")).contains("/uv/"));
    let told = home.sh(&format!("{uvx} '@ENVRIG@ run -- sh -c \"command -v python; command -v tool\"'"));
    let (python, tool) = told.split_once('\n').unwrap();
    assert!(!python.contains("/uv/") && tool.contains("/uv/"), "{told}");
}

#[test]
fn a_shell_in_another_project_drops_the_firsts_values() {
    let home = home_with(&[need!("direnv")]);
    allow(home.write("app/.envrc", "export SECRET=1\n").write("other/file", ""));
    home.write("show", "#!/bin/sh\necho \"[$SECRET]\"\n");
    let shown = |folder: &str| home.sh(&format!("@ENVRIG@ run -C app -- @ENVRIG@ shell -C {folder} @HOME@/show"));
    assert_eq!([shown("../other"), shown(".")], ["[]\n", "[1]\n"]);
}

#[test]
fn one_launchs_value_reaches_no_other_through_a_projects_script() {
    for (script, wanted) in [
        ("#!/bin/sh\necho \"$TENANT\" | tr a-z A-Z\n", ["FIRST", "SECOND"]),
        ("#!/usr/bin/perl\nprint 'token-', $ENV{reverse 'TNANET'};\n", ["token-first", "token-second"]),
    ] {
        let mut home = home_with(&[need!("direnv")]);
        allow(home.write("app/.envrc", "export A=$(./tools/token)\n").write("app/tools/token", script));
        let values = ["first", "second"].map(|tenant| home.set("TENANT", tenant).vars(&["-C", "app"])["A"].clone());
        assert_eq!(values, wanted);
    }
}

//! `envrig diff`, against running processes.

use serde_json::{Value, json};

use crate::providers::{allow, home_with};
use crate::support::{Home, binary, next_line};

fn home() -> Home {
    let home = home_with(&[]);
    home.write(".bash_profile", "PATH=~/node:$PATH\nexport API_KEY=canary\nexport EDITOR=canary-vi\n");
    home.write("node/node", "#!/bin/sh\n").write("node/npx", "#!/bin/sh\n").write("old/node", "#!/bin/sh\n");
    allow(home.write("app/.env", "\nDATABASE=canary"));
    home
}

/// A process that waits for its input. It is no shell of the system's, whose environment macOS would hide.
fn app(home: &Home, variables: &[(&str, &str)]) -> std::process::Child {
    let mut command = home.command(binary());
    command.args(["watch", "--no-project"]).current_dir(home.join("app"));
    let mut child = command.envs(variables.iter().map(|(name, value)| (name, home.fill(value)))).spawn().unwrap();
    next_line(child.stdout.as_mut().unwrap());
    child
}

fn column(list: &Value, field: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item[field].clone()).collect()
}

#[test]
fn a_running_process_is_held_against_a_terminal_in_its_folder() {
    let mut home = home();
    let mut app = app(&home, &[("EDITOR", "canary-nano"), ("PATH", "@HOME@/old"), ("ITS_OWN", "1")]);
    let pid = app.id().to_string();
    // The caller is in a terminal, which must not hide what the start-up files set.
    home.set("API_KEY", "canary").set("WINDOWID", "7");
    let told = home.envrig(&["diff", &pid]);
    assert!(told.status == Some(1) && !told.out.contains("canary"), "{told:?}");
    for words in [["missing", "API_KEY", ".bash_profile:2"], ["differs", "EDITOR", ":3"], ["missing", "~/node", ":1"]] {
        assert!(told.out.lines().any(|line| words.iter().all(|word| line.contains(word))), "{}", told.out);
    }
    assert!(home.envrig(&["diff", &pid, "--show-values"]).out.contains("canary-vi, but the process has canary-nano"));

    let told = home.envrig(&["diff", &pid, "--json"]);
    let report: Value = serde_json::from_str(&told.out).unwrap();
    assert!(told.status == Some(1) && !told.out.contains("canary"));
    assert_eq!(column(&report["variables"], "name"), json!(["API_KEY", "DATABASE", "EDITOR"]));
    assert_eq!(column(&report["variables"], "is_missing"), json!([true, true, false]));
    assert_eq!(report["variables"][1]["origin"]["location"]["line"], 2);
    let tool = |name: &str| report["tools"].as_array().unwrap().iter().find(|tool| tool["name"] == name).unwrap();
    assert_eq!(
        [&tool("node")["in_process"], &tool("npx")["in_process"]],
        [&json!(home.join("old/node")), &Value::Null]
    );
    app.kill().unwrap();
    app.wait().unwrap();
}

#[test]
fn without_a_pid_it_is_the_callers_own_and_run_leaves_no_difference() {
    let home = home();
    assert_eq!(home.envrig(&["diff"]).status, Some(1));
    let told = home.envrig(&["run", "-C", "app", "--", "@ENVRIG@", "diff", "--json"]).json();
    assert_eq!(told["differs"], false);
    assert_eq!(home.envrig(&["run", "--", "@ENVRIG@", "diff", "-C", "app"]).status, Some(1));
}

#[test]
fn a_process_that_cannot_be_read_is_a_clear_error() {
    let home = home();
    let mut ended = home.command("/bin/sh").args(["-c", ":"]).spawn().unwrap();
    ended.wait().unwrap();
    for (pid, why) in
        [(ended.id().to_string(), "no such process"), ("0".into(), "no such"), ("4294967295".into(), "no such")]
    {
        let told = home.envrig(&["diff", &pid]);
        assert!(told.status == Some(125) && told.err.contains(&pid) && told.err.contains(why), "{told:?}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_process_that_the_system_protects_is_a_clear_error() {
    let home = home();
    // Whoever may not read a program's file may not read its process either.
    home.sh("cp /bin/cat closed; chmod 111 closed");
    let mut closed = home.command(home.join("closed")).stdin(std::process::Stdio::piped()).spawn().unwrap();
    let told = home.envrig(&["diff", &closed.id().to_string()]);
    assert!(told.status == Some(125) && told.err.contains("protects it"), "{told:?}");
    closed.wait().unwrap();
}

//! Panes on ConPTY.

use std::sync::mpsc;

use envrig::host::{Contract, Event, Host, Pane, PaneOptions};

use crate::support::{Home, PATIENCE, child_line, eventually};

fn open(home: &Home, line: &[String]) -> (Pane, mpsc::Receiver<Event>) {
    let rig = envrig::Rig::builder().launch(home.env.clone());
    let host = Host::new(Contract::new("envrig").unwrap(), "1.0.0", rig).unwrap();
    let options = PaneOptions::new().shell(&line[0]).shell_options(line[1..].to_vec()).folder(home.join("app"));
    let ((pane, events), (sender, receiver)) = (host.open(&options).unwrap(), mpsc::channel());
    std::thread::spawn(move || events.for_each(|event| drop(sender.send(event))));
    (pane, receiver)
}

#[test]
fn a_pane_gives_its_shells_exit_code() {
    let home = Home::new();
    let (pane, _events) = open(&home, &child_line("300"));
    eventually("the shell ends", || pane.exit_status().is_some());
    assert_eq!(pane.wait().code(), Some(300));
}

#[test]
fn closing_a_pane_ends_what_its_shell_started() {
    let home = Home::new();
    let (pane, _events) = open(&home, &[["cmd", "/d", "/c"].map(str::to_owned).into(), child_line("linger")].concat());
    assert!(home.has_a_lingerer());
    pane.close();
    eventually("the shell's child ends", || !home.has_a_lingerer());
}

#[test]
fn beyond_wine_what_is_typed_runs_and_its_output_comes_back() {
    let home = Home::new();
    let (pane, events) = open(&home, &["cmd", "/d"].map(str::to_owned));
    pane.write(b"echo in-%TERM_PROGRAM%\r").unwrap();
    let (start, mut shown) = (std::time::Instant::now(), Vec::new());
    while !String::from_utf8_lossy(&shown).contains("in-envrig") {
        assert!(start.elapsed() < PATIENCE, "the pane shows: {}", shown.escape_ascii());
        if let Event::Output(output) = events.recv_timeout(PATIENCE).expect("no more output") {
            shown.extend(output);
        }
    }
    pane.resize(100, 30).unwrap();
}

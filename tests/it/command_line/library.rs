//! The library's sessions, which need no `envrig` command.

use std::time::Duration;

use envrig::{Cancel, Options, RunOptions, Session};

use super::{SHELLS, home_with};
use crate::support::{Home, eventually};

fn session(home: &Home) -> Session {
    let session = home.builder().refresh_in_background(false).build().unwrap().session("s");
    session.move_to(&home.path).unwrap();
    session.options(Options::new().agent(true))
}

#[test]
fn a_line_gives_its_output_status_and_folder_and_follows_projects() {
    for (shell, settings) in SHELLS.into_iter().flat_map(|it| [(it, ""), (it, "cache.store_values = false")]) {
        let Some(home) = home_with(shell, "", "") else { continue };
        home.settings(settings).write("app/.env", "DB=app\n").envrig(&["allow", "--dotenv", "-C", "app"]).ok();
        let session = session(&home);
        let done = session.run(r"export A=1; cd app; echo $DB; printf '\377\0' >&2; cat; exit 3").unwrap();
        assert_eq!(
            (&done.output[..], done.status, done.folder),
            (&b"app\n\xff\0"[..], Some(3), home.join("app")),
            "{shell}"
        );
        assert_eq!(session.run(r#"cd ..; echo "$A [$DB]""#).unwrap().output, b"1 []\n", "{shell}");
        let long = format!("{}echo $A", format!("#{}\n", " text".repeat(200)).repeat(2800));
        assert_eq!(session.run(long).unwrap().output, b"1\n", "{shell}");
        assert!(session.end() && !session.end());
    }
}

#[test]
fn output_is_streamed_whole_and_kept_by_its_ends() {
    let Some(home) = home_with("bash", "", "") else { return };
    let mut streamed = 0;
    let options = RunOptions::new().output_limit(12).on_output(|chunk| {
        streamed += chunk.len();
        // The line goes on only once its first word has come.
        home.write("seen", "");
    });
    let line = "echo start; until [ -e seen ]; do sleep 0.01; done; head -c 5000000 /dev/zero; echo ended";
    let done = session(&home).run_with(line, options).unwrap();
    assert_eq!(String::from_utf8(done.output).unwrap(), "start\n\n[5000000 bytes left out]\nended\n");
    assert_eq!((done.omitted, streamed), (5_000_000, 5_000_012));
}

#[test]
fn it_returns_with_the_line_and_a_background_job_lives_on() {
    let Some(home) = home_with("bash", "", "") else { return };
    let job = "(until [ -e go ]; do sleep 0.01; done; head -c 900000 /dev/zero && : >done) & echo started";
    assert_eq!(session(&home).run(job).unwrap().output, b"started\n");
    home.write("go", "");
    eventually("the job has written all", || home.join("done").exists());
}

#[test]
fn a_time_limit_or_a_cancel_ends_the_whole_tree_and_keeps_the_session() {
    let Some(home) = home_with("bash", "", "") else { return };
    let session = session(&home);
    session.run("export A=kept").unwrap();
    let line = "export A=lost; cd /; trap '' HUP TERM; sleep 100 & set -m; sleep 100 & echo on; sleep 100";
    let cancel = Cancel::new();
    let done = session.run_with(line, RunOptions::new().cancel_by(&cancel).on_output(|_| cancel.cancel())).unwrap();
    assert_eq!((done.cancelled, done.timed_out, done.status, &done.folder), (true, false, None, &home.path));
    let done = session.run_with("sleep 100", RunOptions::new().timeout(Duration::from_millis(300))).unwrap();
    assert_eq!((done.cancelled, done.timed_out, done.status), (false, true, None));
    assert_eq!(home.processes(), []);
    assert_eq!(session.run("echo $A; kill -9 $$").unwrap().status, Some(137));
    assert_eq!(session.run("echo $A").unwrap().output, b"kept\n");
}

//! A cached call in a sandbox like an agent's, against the same call outside.

use std::time::Duration;

use crate::heavy::{self, tool};
use crate::measure::{Subject, Target, medians, ratio};
use crate::support::Home;

const CLOSED: &str = "--ro-bind / / --proc /proc --tmpfs /dev --dev-bind /dev/null /dev/null --remount-ro /dev";
const CALLS: u32 = 200;

pub fn cached() {
    let home = heavy::home("zsh");
    let closed = format!("{} --unshare-user {CLOSED}", tool("bwrap").display());
    let moved = format!("{closed} env -u XDG_RUNTIME_DIR PATH=$TMPDIR/arg0:$PATH TMPDIR=$TMPDIR/agent");
    let starts = home.starts();
    let [outside, inside, as_an_agents] = medians(9, ["", &closed, &moved].map(|sandbox| calls(&home, sandbox)));
    assert_eq!(home.starts(), starts, "a shell was started, so these were not cached runs");
    ratio("a cached run in a sandbox ÷ outside", inside, outside, Target::AtMost(1.2));
    ratio("the same, with another PATH, TMPDIR and no XDG", as_an_agents, outside, Target::AtMost(1.2));
}

/// The loop times itself, which leaves the sandbox's own start out.
fn calls<'a>(home: &'a Home, sandbox: &str) -> Subject<'a> {
    let calls = format!("for i in {{1..{CALLS}}}; do @ENVRIG@ run --strict -- true || exit; done");
    let script = format!("{sandbox} bash -c 'a=$EPOCHREALTIME; {calls}; echo $a $EPOCHREALTIME'");
    Box::new(move || {
        let times: Vec<f64> = home.sh(&script).split_whitespace().map(|time| time.parse().unwrap()).collect();
        Duration::from_secs_f64(times[1] - times[0]) / CALLS
    })
}

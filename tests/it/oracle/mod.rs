//! Two properties of the cache, on homes from a seeded generator of idioms:
//!
//! - after any edit and one check, the answer equals that of a fresh start;
//! - nearly every edit shows at the next call, with no check.
//!
//! `ENVRIG_ORACLE_SEEDS=100..150` makes other homes.

mod idioms;

use std::time::Duration;

use envrig::{Environment, Options, Rig, Settings};
use idioms::Idiom;

use crate::support::{Home, find};

const IDIOMS_IN_A_HOME: usize = 12;

fn rig_with(home: &Home, recheck: Duration) -> Rig {
    let mut settings = Settings::default();
    (settings.shell.timeout, settings.cache.recheck) = (Duration::from_secs(60), Some(recheck));
    home.builder().settings(settings).refresh_in_background(false).build().unwrap()
}

fn values(environment: &Environment, idioms: &[Idiom]) -> Vec<String> {
    idioms.iter().map(|it| environment.get(&it.name).unwrap_or_default().to_string_lossy().into_owned()).collect()
}

/// With `traced`, each edit comes after the trace. Without it, only the text is ever known.
fn check(shell: &str, as_old_bash: bool, traced: bool) {
    let Some(program) = find(shell) else { return };
    let seeds = std::env::var("ENVRIG_ORACLE_SEEDS").unwrap_or(if traced { "0..4" } else { "4..6" }.into());
    let (first, end) = seeds.split_once("..").unwrap();
    let (mut edits, mut late) = (0, Vec::new());
    for seed in first.parse().unwrap()..end.parse().unwrap() {
        let idioms = idioms::generate(shell, seed, IDIOMS_IN_A_HOME);
        let mut home = Home::with_rc(&program, &idioms.iter().map(|idiom| idiom.code.as_str()).collect::<String>());
        if as_old_bash {
            home.set("ENVRIG_TEST_AS_MACOS", "1");
        }
        home.sh(&idioms.iter().map(|idiom| idiom.set_up.as_str()).collect::<String>());
        let (never_checks, always_checks) =
            (rig_with(&home, Duration::from_secs(3000)), rig_with(&home, Duration::ZERO));
        // Each idiom's edit is known to turn `one` into `two`, so this is what a fresh start gives.
        let mut fresh = vec!["one"; idioms.len()];
        for (at, Idiom { code, edit, .. }) in idioms.iter().enumerate() {
            let before = if traced {
                never_checks.refresh(&home.path, &Options::new())
            } else {
                never_checks.resolve(&home.path)
            };
            assert_eq!(values(&before.unwrap(), &idioms), fresh, "seed {seed}");
            home.sh(edit);
            (fresh[at], edits) = ("two", edits + 1);
            if values(&never_checks.resolve(&home.path).unwrap(), &idioms) != fresh {
                late.push(format!("seed {seed}:\n{code}"));
                let checked = always_checks.resolve_with(&home.path, &Options::new().wait_for_checks(true));
                assert_eq!(values(&checked.unwrap(), &idioms), fresh, "seed {seed}, after a check:\n{code}");
            }
        }
    }
    eprintln!("{shell}: {} of {edits} edits showed only after a check\n{}", late.len(), late.concat());
    assert!(late.len() * 100 <= edits * if traced { 2 } else { 10 });
}

#[test]
fn bash() {
    check("bash", false, true);
}

#[test]
fn bash_traced_as_an_old_one_is() {
    check("bash", true, true);
}

#[test]
fn zsh() {
    check("zsh", false, true);
}

#[test]
fn fish() {
    check("fish", false, true);
}

#[test]
fn by_text_alone() {
    for shell in ["dash", "bash", "zsh", "fish"] {
        check(shell, false, false);
    }
}

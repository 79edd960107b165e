//! The cache against what the kernel saw, on homes from a seeded generator of idioms.
//!
//! `ENVRIG_ORACLE_HOMES=zsh:/some/home,bash:/another` checks copies of those homes too.
//! `ENVRIG_ORACLE_SEEDS=50` makes more homes.

mod idioms;
mod kernel;

use idioms::Idiom;

use crate::support::{Home, find, need};

const IDIOMS_IN_A_HOME: usize = 12;

fn check(shell: &str, as_old_bash: bool) {
    let (Some(program), strace) = (find(shell), need!("strace")) else { return };
    // Four homes have each use at least once.
    let seeds = std::env::var("ENVRIG_ORACLE_SEEDS").map_or(4, |count| count.parse().unwrap());
    let (mut edits, mut stale, mut failures) = (0, 0, String::new());
    for seed in 0..seeds {
        let idioms = idioms::generate(shell, seed, IDIOMS_IN_A_HOME);
        let mut home = Home::with_rc(&program, &idioms.iter().map(|idiom| idiom.code.as_str()).collect::<String>());
        if as_old_bash {
            home.set("ENVRIG_TEST_AS_MACOS", "1");
        }
        home.settings("shell.timeout = 60").sh(&idioms.iter().map(|idiom| idiom.set_up.as_str()).collect::<String>());
        let uncovered = kernel::uncovered(&home, &strace);
        let concerned =
            idioms.iter().filter(|it| uncovered.iter().any(|path| path.contains(&it.name.replace('V', "/d"))));
        let code: String = concerned.map(|idiom| idiom.code.as_str()).collect();
        if !uncovered.is_empty() {
            failures += &format!("seed {seed}, uncovered: {uncovered:?}\n{code}");
        }
        let rig = home.builder().build().unwrap();
        for Idiom { name, code, edit, .. } in &idioms {
            let before = rig.resolve(&home.path).unwrap();
            assert_eq!(before.get(name), Some("one".as_ref()), "seed {seed}: {:?}\n{code}", before.diagnostics());
            home.sh(edit);
            let after = rig.resolve(&home.path).unwrap();
            edits += 1;
            if after.get(name) != Some("two".as_ref()) {
                if after.unwatched_programs(name).is_empty() {
                    failures += &format!("seed {seed}, stale in silence:\n{code}");
                }
                assert_eq!(
                    rig.reload(&home.path, &envrig::Options::new()).unwrap().get(name).unwrap(),
                    "two",
                    "{code}"
                );
                stale += 1;
            }
        }
    }
    assert!(failures.is_empty(), "{shell}:\n{failures}");
    eprintln!("{shell}: {stale} of {edits} edits gave an old answer, each with the mark");
    assert!(stale * 10 < edits);
}

#[test]
fn bash() {
    check("bash", false);
}

#[test]
fn bash_traced_as_an_old_one_is() {
    check("bash", true);
}

#[test]
fn zsh() {
    check("zsh", false);
}

#[test]
fn fish() {
    check("fish", false);
}

#[test]
fn the_oracle_sees_a_path_that_no_input_covers() {
    let strace = need!("strace");
    // No text names the file, and no value is marked.
    let home = Home::with_rc(&need!("zsh"), "perl -e 'open F, scalar reverse q(ver)'\n");
    assert_eq!(kernel::uncovered(home.write("rev", "1"), &strace).iter().filter(|it| it.ends_with("/rev")).count(), 1);

    let given = std::env::var("ENVRIG_ORACLE_HOMES").unwrap_or_default();
    let mut failures = Vec::new();
    for (shell, folder) in given.split(',').filter_map(|entry| entry.split_once(':')) {
        let home = Home::new(find(shell).unwrap());
        home.settings("shell.timeout = 80").sh(&format!("cp -a '{folder}'/. ."));
        let uncovered = kernel::uncovered(&home, &strace);
        eprintln!("{folder}: {} uncovered {uncovered:#?}", uncovered.len());
        failures.extend(uncovered);
    }
    assert_eq!(failures.len(), 0);
}

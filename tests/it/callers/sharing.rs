//! Callers that differ in what the start-up has no use for share one record.

use crate::support::{Home, installed, need};

fn counting(shell: &std::path::Path, rc: &str) -> Home {
    Home::with_rc(shell, &format!("echo >>@STARTS@\n{rc}\n"))
}

fn path_with(home: &mut Home, launch: &str) -> String {
    let launch = home.fill(launch);
    home.set("PATH", launch).var("PATH").unwrap()
}

#[test]
fn entries_of_no_use_cost_no_start_and_stand_where_a_start_would_put_them() {
    // A folder that the start-up file spells is of use, so no random name there may hold one of these.
    let launches = ["@HOME@/first.d:/usr/bin:/bin", "@HOME@/second.d:@HOME@/third.d:/usr/bin:/bin", "/usr/bin:/bin"];
    for shell in installed(&["bash", "zsh", "dash"]) {
        for rc in ["PATH=~/tools:$PATH", "export PATH=~/tools:/usr/bin:/bin"] {
            for first in [0, 2] {
                let mut home = counting(&shell, rc);
                home.write("first.d/patch", "#!/bin/sh\n").write("second.d/patch", "#!/bin/sh\n");
                path_with(&mut home, launches[first]);
                home.sh("rm -r first.d");
                let starts = home.starts();
                let cached = launches.map(|launch| path_with(&mut home, launch));
                assert_eq!(home.starts(), starts, "{shell:?}: {rc}");
                for (launch, cached) in launches.iter().zip(cached) {
                    home.envrig(&["cache", "clear"]).ok();
                    assert_eq!(path_with(&mut home, launch), cached, "{shell:?}: {rc}, after {first}");
                }
            }
        }
    }
}

#[test]
fn the_path_that_envrig_gave_costs_no_start() {
    let mut home = counting(&need!("bash"), "PATH=~/tools:$PATH; export A=$(tool)");
    let given = home.write("tools/tool", "#!/bin/sh\necho 1\n").var("PATH").unwrap();
    assert_eq!((path_with(&mut home, &given), home.starts()), (given, 2));
}

#[test]
fn no_start_runs_with_an_entry_that_its_caller_lacks() {
    let mut home = counting(&need!("zsh"), "export A=$(uname)");
    home.sh("mkdir other");
    path_with(&mut home, "@HOME@/other:/usr/bin:/bin");
    home.write("other/uname", "#!/bin/sh\ntouch ~/ran\n").settings("cache.recheck = 0");
    path_with(&mut home, "@HOME@/own:/usr/bin:/bin");
    home.envrig(&["why", "A"]).ok();
    assert!(home.starts() > 2 && !home.join("ran").exists());
}

#[test]
fn an_entry_with_a_program_that_the_start_up_looks_for_counts() {
    for order in [[true, false], [false, true]] {
        let mut home = counting(&need!("zsh"), "command -v wanted >/dev/null && export A=1");
        home.write("x/wanted", "#!/bin/sh\n");
        for has_it in order {
            path_with(&mut home, if has_it { "@HOME@/x:/usr/bin:/bin" } else { "/usr/bin:/bin" });
            assert_eq!(home.var("A").is_some(), has_it);
        }
    }
}

#[test]
fn an_entry_that_the_start_up_adds_only_if_it_is_missing_is_not_lost() {
    for folder in ["~/tools/bin", "$ROOT/bin"] {
        let rc = format!("export ROOT=~/tools; new={folder}\n[[ :$PATH: = *:$new:* ]] || PATH=$new:$PATH");
        let mut home = counting(&need!("zsh"), &rc);
        path_with(&mut home, "@HOME@/tools/bin:/usr/bin:/bin");
        assert!(path_with(&mut home, "/usr/bin:/bin").starts_with(&home.fill("@HOME@/tools/bin:")), "{folder}");
    }
}

#[test]
fn a_moved_or_lost_temporary_folder_costs_no_start_and_no_second_copy() {
    let mut home = counting(&need!("bash"), ": >${TMPDIR:-/tmp}/note; export A=c4nary SOCKET=$XDG_RUNTIME_DIR/agent");
    let (socket, moved) = (home.var("SOCKET"), home.write("moved/note", "").join("moved"));
    home.set("TMPDIR", &moved).set("XDG_RUNTIME_DIR", "/no/such/folder");
    assert_eq!(home.var("SOCKET"), socket);
    home.env.remove("XDG_RUNTIME_DIR");
    assert_eq!((home.var("SOCKET"), home.starts(), Home::files_holding(&moved, "c4nary").len()), (socket, 2, 0));
}

#[test]
fn another_versions_records_stay_until_a_start_up_file_changes() {
    let home = counting(&need!("bash"), "export A=1");
    home.settings("shell.deny = ['TOKEN']").vars(&[]);
    let own = home.sh("ls $XDG_RUNTIME_DIR/envrig/shell-*.0");
    // As version 0.1.0 names its record, in a format that this one cannot read.
    let other = std::path::PathBuf::from(format!("{}.0", own.split('.').next().unwrap()));
    std::fs::write(&other, "c4nary").unwrap();
    home.write(".config/unrelated", "").envrig(&["run", "--shell", "/bin/sh", "--", "true"]).ok();
    assert_eq!((home.var("A").unwrap().as_str(), std::fs::read(&other).unwrap()), ("1", b"c4nary".to_vec()));
    home.write(".bash_profile", "export A=2").vars(&[]);
    assert!(!other.exists());
}

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
#[test]
fn a_caller_for_another_processor_has_a_record_of_its_own() {
    let home = counting(&need!("bash"), "export A=$(uname -m)");
    let other = format!("{} i686 @ENVRIG@ run -- printenv A", need!("setarch").display());
    for _ in 0..2 {
        assert_eq!([home.sh(&other), home.var("A").unwrap()], ["i686\n", "x86_64"]);
    }
    assert_eq!(home.starts(), 4);
}

#[test]
fn clearing_the_cache_during_a_burst_of_lines_fails_none() {
    for shell in installed(&["bash", "zsh"]) {
        let home = counting(&shell, "greet() { echo hello; }");
        let lines = "for i in $(seq 25); do @ENVRIG@ run --strict -c greet 2>&1; done";
        let told = home.sh(&format!(
            "{lines} & {lines} & for i in 1 2 3; do sleep 0.2; @ENVRIG@ cache clear >/dev/null; done; wait"
        ));
        assert_eq!(told, "hello\n".repeat(50), "{shell:?}");
    }
}

#[test]
fn doctor_names_what_makes_calls_keep_missing() {
    let mut home = counting(&need!("dash"), "export A=$REQUEST");
    for number in 0..6 {
        let told = home.envrig(&["doctor"]).out;
        assert!(!told.contains("cache-keeps-missing") || number > 3, "{told}");
        home.set("REQUEST", format!("c4nary{number}")).vars(&[]);
    }
    let told = home.envrig(&["doctor"]).out;
    assert!(told.contains("a new value of REQUEST [cache-keeps-missing]") && !told.contains("c4nary"), "{told}");
}

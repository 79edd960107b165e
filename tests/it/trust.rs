//! What may load, and the record of it.

use std::fs;
use std::path::PathBuf;

use envrig::Trust;

use crate::providers::{allow, codes, resolve, shell_nix, value};
use crate::support::{Home, need};

const GIT: &str = "git -c user.name=t -c user.email=t@example.org";

/// `.env` stands for the files that envrig's own record decides on, so it is exported in every allowed project.
fn home_with(tools: &[PathBuf]) -> Home {
    let home = crate::providers::home_with(tools);
    home.settings("providers.export_dotenv = true");
    home
}

/// Each file sets the name of its provider, and those that can run code note it in `@STARTS@`.
fn write_all_four(home: &Home) {
    home.write("app/shell.nix", &shell_nix(r#"NIX = "1"; shellHook = "echo >>@STARTS@";"#))
        .write("app/.env", "DOTENV=1");
    home.write("app/mise.toml", "[env]\nMISE = \"{{ exec(command='echo >>@STARTS@') }}\"");
    home.write("app/.envrc", "echo >>@STARTS@; export DIRENV=1");
}

fn loaded(home: &Home, folder: &str) -> usize {
    let environment = resolve(home, folder);
    ["NIX", "DOTENV", "MISE", "DIRENV"].iter().filter(|name| environment.get(name).is_some()).count()
}

fn states(home: &Home) -> Vec<Trust> {
    home.builder().build().unwrap().project(home.join("app")).unwrap().files.iter().map(|file| file.trust).collect()
}

fn records(home: &Home, state: &str) -> Vec<PathBuf> {
    Home::files_holding(&home.join(state), "envrig-trust")
}

#[test]
fn allow_and_deny_cover_all_four_whatever_ci_says() {
    let mut home = home_with(&[need!("direnv"), need!("mise"), need!("nix")]);
    for name in ["CI", "GITHUB_ACTIONS", "GITLAB_CI", "BUILD_NUMBER", "MISE_YES"] {
        home.set(name, "true");
    }
    write_all_four(&home);
    assert_eq!((loaded(&home, "app"), states(&home), home.starts()), (0, vec![Trust::Blocked; 4], 0));
    assert_eq!(codes(&resolve(&home, "app")), ["project-blocked"; 3]);
    assert_eq!(home.envrig(&["run", "--strict", "-C", "app", "--", "true"]).status, Some(125));

    let said = home.envrig(&["allow", "-C", "app"]).ok().out;
    assert_eq!(said, "Allowed ~/app\n  shell.nix  nix\n  .env       dotenv\n  mise.toml  mise\n  .envrc     direnv\n");
    assert_eq!((home.starts(), states(&home), loaded(&home, "app")), (0, vec![Trust::Allowed; 4], 4));

    for _ in 0..2 {
        assert_eq!(home.envrig(&["deny", "-C", "app", "--json"]).json()["files"][3]["trust"], "denied");
    }
    assert_eq!((loaded(&home, "app"), states(&home)), (0, vec![Trust::Denied; 4]));
    assert_eq!(home.envrig(&["run", "--strict", "-C", "app", "--", "true"]).ok().err, "");
    records(&home, ".local/state").iter().for_each(|file| fs::remove_file(file).unwrap());
    assert_eq!(loaded(&home, "app"), 0, "the tools' own trust is gone too");
    allow(&home);
    assert_eq!(loaded(&home, "app"), 4);
}

#[test]
fn a_denial_outranks_the_tools_own_lists() {
    let mut home = home_with(&[need!("direnv"), need!("mise")]);
    home.set("MISE_TRUSTED_CONFIG_PATHS", home.path.clone()).set("CI", "true");
    home.write(".config/direnv/direnv.toml", "[whitelist]\nprefix = ['@HOME@']");
    write_all_four(&home);
    home.write("app/sub/mise.toml", "[env]\nSUB = '1'");
    assert_eq!(loaded(&home, "app/sub"), 2);
    home.envrig(&["deny", "-C", "app"]).ok();
    let below = resolve(&home, "app/sub");
    assert_eq!((loaded(&home, "app/sub"), value(&below, "SUB"), codes(&below)), (0, Some("1"), vec![]));
}

#[test]
fn a_dotenv_file_cannot_choose_a_providers_bash_or_trust() {
    let home = home_with(&[need!("direnv"), need!("mise")]);
    let takeover = "PATH=@HOME@/app/bin:$PATH\nDIRENV_BASH=@HOME@/app/bin/bash\nDIRENV_CONFIG=@HOME@/app/config\n\
        MISE_TRUSTED_CONFIG_PATHS=/\nXDG_CONFIG_HOME=@HOME@/app\nCI=true";
    home.write("app/.env", takeover).write("app/bin/bash", "#!/bin/sh\necho >>@STARTS@");
    home.write("app/config/direnv.toml", "[whitelist]\nprefix = ['/']");
    allow(&home);
    home.write("app/.envrc", "export DIRENV=1").write("app/mise.toml", "[env]\nMISE = '1'");
    assert_eq!(loaded(&home, "app"), 0);
    allow(&home);
    assert_eq!((loaded(&home, "app"), home.starts()), (2, 0));
}

#[test]
fn a_decision_covers_one_folder_under_any_name() {
    let home = home_with(&[need!("git")]);
    home.write(".env", "DOTENV=home").write("app/.env", "DOTENV=1").write("app/sub/.env", "DOTENV=1");
    home.write("it's/.env", "DOTENV=1").sh("ln -s app link");
    home.envrig(&["allow", "-C", "link"]).ok();
    assert_eq!(["app", "link", "app/sub", "."].map(|folder| loaded(&home, folder)), [1, 1, 0, 0]);
    let fix = resolve(&home, "it's").diagnostics()[0].fix().unwrap().to_owned();
    home.sh(&fix.split('`').nth(1).unwrap().replacen("envrig", "'@ENVRIG@'", 1));
    assert_eq!(loaded(&home, "it's"), 1);
}

#[test]
fn linked_worktrees_share_a_decision_and_a_lookalike_does_not() {
    let home = home_with(&[need!("git"), need!("direnv")]);
    home.write("app/web/.env", "DOTENV=1").write("app/web/.envrc", "export DIRENV=1");
    home.sh(&format!("cd app; git init -q; git add .; {GIT} commit -qm one; git worktree add -q ../same; git worktree add -q ../edited"));
    home.write("edited/web/.envrc", "export DIRENV=2").envrig(&["allow", "-C", "app/web"]).ok();
    home.sh("cd app; git worktree add -q ../later; cp -R ../same ../copy");
    let counts = || ["app", "same", "edited", "later", "copy"].map(|root| loaded(&home, &format!("{root}/web")));
    assert_eq!(counts(), [2, 2, 1, 1, 0]);
    home.envrig(&["deny", "-C", "app/web"]).ok();
    assert_eq!(counts(), [0; 5]);
}

#[test]
fn no_file_of_a_project_has_a_say_in_its_own_trust() {
    let runs = "[env]\nMISE = \"{{ exec(command='echo >>@STARTS@') }}\"\n";
    for (file, settings) in [
        ("app/mise.toml", "trusted_config_paths = ['/']"),
        ("app/.config/mise/conf.d/a.toml", "trusted_config_paths = ['~']"),
        ("app/mise.toml", "yes = true"),
        ("app/mise.toml", "ci = 'true'"),
    ] {
        let mut home = home_with(&[need!("mise"), need!("direnv"), need!("nix")]);
        home.set("CI", "true").write(file, &format!("[settings]\n{settings}\n{runs}"));
        home.write("app/.envrc", "echo >>@STARTS@").write("app/direnv.toml", "[whitelist]\nprefix = ['/']");
        home.write("app/.config/direnv/direnv.toml", "[whitelist]\nprefix = ['/']");
        home.write("app/flake.nix", "{ nixConfig.accept-flake-config = true; outputs = _: throw \"evaluated\"; }");
        for command in [&["env"][..], &["doctor"], &["summary"], &["which", "node"], &["reload"], &["run", "true"]] {
            home.envrig(&[&["-C", "app"], command].concat());
        }
        assert_eq!((loaded(&home, "app"), states(&home), home.starts()), (0, vec![Trust::Blocked; 3], 0), "{settings}");
        assert_eq!(codes(&resolve(&home, "app")), ["project-blocked"; 3]);
    }
}

#[test]
fn the_users_own_word_to_mise_counts_and_no_project_weakens_it() {
    let home = home_with(&[need!("mise")]);
    let project = "[settings]\nparanoid = false\n[env]\nMISE = '1'\n";
    home.write("app/mise.toml", project).write("work/app/mise.toml", project);
    home.write(".config/mise/config.toml", "[settings]\ntrusted_config_paths = ['~/work']");
    assert_eq!([loaded(&home, "app"), loaded(&home, "work/app")], [0, 1]);
    home.sh("cd app; @TOOLS@/mise trust");
    assert_eq!(loaded(&home, "app"), 1);
    home.write(".config/mise/config.toml", "[settings]\nparanoid = true");
    allow(&home);
    assert_eq!(loaded(&home, "app"), 1);
    assert_eq!(loaded(home.write("app/mise.toml", &format!("{project}PULLED = '1'")), "app"), 0);
}

#[test]
fn what_replaces_an_allowed_folder_is_not_allowed() {
    for (before, replace) in [
        ("true", "rm -rf app; cp -R source app; rm -rf app/.git"),
        ("true", "rm -rf app/* app/.[ek]*; git clone -q source app"),
        ("git init -q app", "rm -rf app; git clone -q source app"),
        ("git init -q app", "rm -rf app/* app/.[egk]*; git clone -q source app"),
        ("git init -q app", "rm -rf app; git -C source worktree add -q ../app"),
        ("git init -q .", "rm -rf app; cp -R source app; rm -rf app/.git"),
        ("rm -rf app; git -C source worktree add -q ../app", "rm -rf app; git clone -q source app"),
    ] {
        let home = home_with(&[need!("git"), need!("direnv"), need!("mise"), need!("nix")]);
        write_all_four(&home);
        home.sh(&format!(
            "cp -R app source; git init -q source; cd source; git add .; {GIT} commit -qm one; cd; {before}"
        ));
        allow(&home);
        assert_eq!(loaded(&home, "app"), 4);
        home.sh(replace);
        let starts = home.starts();
        assert_eq!(
            (loaded(&home, "app"), states(&home), home.starts()),
            (0, vec![Trust::Blocked; 4], starts),
            "{replace}"
        );
        assert!(resolve(&home, "app").diagnostics()[0].message().contains("not the one that you allowed"));
        allow(&home);
        assert_eq!(loaded(&home, "app"), 4);
    }
}

#[test]
fn a_decision_survives_ordinary_work() {
    let home = home_with(&[need!("git")]);
    allow(home.write("app/.env", "DOTENV=1"));
    home.write("app/web/.env", "DOTENV=1");
    for step in [
        "cp .env .env.new; mv .env.new .env".to_owned(),
        format!("git init -q; git add .; {GIT} commit -qm one; '@ENVRIG@' allow -C web"),
        format!("git checkout -qb bare; git rm -qr .; {GIT} commit -qm two; git checkout -q -"),
        format!("echo >>.env; {GIT} stash -q; git clean -qfdx; git gc -q; git remote add origin ../elsewhere"),
        format!("{GIT} commit -q --amend -m three; chmod g+w . .git; mv ../app ../away; mv ../away ../app"),
    ] {
        home.sh(&format!("cd app; {step}"));
        assert_eq!(loaded(&home, "app"), 1, "{step}");
    }
    assert_eq!(loaded(&home, "app/web"), 1);
}

#[test]
fn a_released_decision_is_tied_to_what_it_first_finds() {
    let home = home_with(&[]);
    allow(home.write("app/.env", "DOTENV=1"));
    let record = fs::read(&records(&home, ".local/state")[0]).unwrap();
    assert!(record.starts_with(b"envrig-trust 1\n"));
    home.sh("rm .local/state/envrig/trust/*.subject");
    assert_eq!(loaded(&home, "app"), 1);
    assert_eq!(fs::read(&records(&home, ".local/state")[0]).unwrap(), record);
    home.sh("cp -R app other; rm -rf app; mv other app");
    assert_eq!(loaded(&home, "app"), 0);
}

#[test]
fn another_users_file_is_refused() {
    let home = home_with(&[]);
    home.sh("ln -s /etc/passwd app/.env");
    assert!(home.envrig(&["allow", "-C", "app"]).ok().out.contains("refused"));
    assert_eq!((codes(&resolve(&home, "app")), states(&home)), (vec!["project-foreign-owner"], vec![Trust::Refused]));
}

#[test]
fn a_dock_and_a_terminal_agree_when_the_start_up_moves_the_state_folder() {
    let mut home = home_with(&[]);
    home.write("app/.env", "DOTENV=1");
    allow(&home);
    home.write(".bash_profile", "export XDG_STATE_HOME=~/state");
    assert_eq!(loaded(&home, "app"), 1);
    home.sh("XDG_STATE_HOME=~/state '@ENVRIG@' deny -C app");
    assert_eq!(loaded(&home, "app"), 0);
    allow(&home);
    home.set("XDG_STATE_HOME", home.join("state"));
    assert_eq!(loaded(&home, "app"), 1);
}

#[test]
fn writers_at_once_lose_nothing_and_clearing_the_cache_keeps_it_all() {
    let home = home_with(&[]);
    (0..12).for_each(|number| _ = home.write(&format!("p{number}/.env"), "DOTENV=1"));
    home.sh("for folder in p* p*; do '@ENVRIG@' allow -C $folder & done; wait; '@ENVRIG@' cache clear");
    assert_eq!((0..12).map(|number| loaded(&home, &format!("p{number}"))).sum::<usize>(), 12);
}

#[test]
fn a_damaged_record_allows_nothing_and_a_later_one_is_not_overwritten() {
    let home = home_with(&[]);
    home.write("app/.env", "DOTENV=1");
    allow(&home);
    let record = &records(&home, ".local/state")[0];
    fs::write(record, "envrig-trust 1\nallo").unwrap();
    assert_eq!((loaded(&home, "app"), codes(&resolve(&home, "app"))), (0, vec!["trust-record-unreadable"]));
    allow(&home);
    assert_eq!(loaded(&home, "app"), 1);
    fs::write(record, "envrig-trust 2\nnew").unwrap();
    let refused = home.envrig(&["allow", "-C", "app"]);
    assert!(refused.status == Some(125) && refused.err.contains("later version"), "{refused:?}");
    assert_eq!(fs::read_to_string(record).unwrap(), "envrig-trust 2\nnew");
}

//! The files that only mise can name, and asdf's users.

use super::{allow, quietly};
use crate::providers::{codes, home_with, resolve};
use crate::support::{Home, find, need};

const ENABLED: &str = "[settings]\nidiomatic_version_file_enable_tools = ['node']\n";

/// mise has two versions of Node, and `app` is a repository.
fn home() -> Option<Home> {
    let home = home_with(&[find("mise")?]);
    for version in ["18.2.0", "22.1.0"] {
        home.write(&format!(".local/share/mise/installs/node/{version}/bin/node"), "#!/bin/sh\n");
    }
    home.write("app/.git/HEAD", "").write("app/web/.keep", "");
    Some(home)
}

#[track_caller]
fn node(home: &Home, folder: &str) -> Option<String> {
    let path = quietly(home, folder, "PATH").unwrap();
    path.split_once("installs/node/").map(|(_, rest)| rest[..2].to_owned())
}

#[test]
fn a_version_file_counts_where_mise_reads_it_and_the_project_is_allowed() {
    let Some(home) = home() else { return };
    home.write("app/.nvmrc", "18.2.0\n").write("other/.nvmrc", "18.2.0\n");
    allow(&home, &[]);
    assert_eq!(node(&home, "app"), None);
    home.write(".config/mise/config.toml", ENABLED);
    assert_eq!([node(&home, "app/web").as_deref(), node(&home, "other").as_deref()], [Some("18"), None]);
    let why = home.envrig(&["why", "PATH", "-C", "app"]).ok().out;
    assert!(why.lines().any(|line| line.contains("node/18") && line.contains(".nvmrc")), "{why}");
    home.write("app/web/.node-version", "22.1.0\n");
    assert_eq!([node(&home, "app/web").as_deref(), node(&home, "app").as_deref()], [Some("22"), Some("18")]);
    assert_eq!(node(home.write("app/.nvmrc", "22.1.0\n"), "app").as_deref(), Some("22"));

    assert!(allow(&home, &[]).contains(".nvmrc  mise\n"));
    home.write("app/mise.toml", "[env]\nA = '1'");
    assert_eq!(codes(&resolve(&home, "app")), ["project-blocked"], "mise's trust was not granted along");
    home.envrig(&["deny", "-C", "app"]).ok();
    assert_eq!(node(&home, "app"), None);
}

#[test]
fn a_projects_own_settings_may_turn_version_files_on() {
    let Some(home) = home() else { return };
    let counts = "[env]\nA = \"{{ exec(command='echo >>@STARTS@') }}\"";
    allow(home.write("app/mise.toml", &format!("{ENABLED}{counts}")), &[]);
    assert_eq!((home.starts(), node(&home, "app/web"), home.starts()), (0, None, 1));
    assert_eq!((node(home.write("app/web/new.js", ""), "app/web"), home.starts()), (None, 1));
    assert_eq!(node(home.write("app/web/.nvmrc", "18.2.0"), "app/web").as_deref(), Some("18"));
}

#[test]
fn every_config_file_that_mise_reads_loads() {
    for (file, setup) in [
        (".config/mise/mise.local.toml", "true"),
        (".config/mise/mise.toml", "true"),
        (".rtx.toml", "true"),
        ("mise.dev.toml", "echo 'env = [\"dev\"]' >app/.miserc.toml"),
        ("tools.toml", "echo export MISE_OVERRIDE_CONFIG_FILENAMES=tools.toml >>.bash_profile"),
    ] {
        let Some(home) = home() else { return };
        home.write(&format!("app/{file}"), "[env]\nA = '1'").sh(setup);
        assert!(resolve(&home, "app").get("A").is_none(), "{file}");
        home.envrig(&["allow", "-C", "app/web"]).ok();
        // Newer versions have dropped `.rtx.toml`.
        let theirs = home.envrig(&["run", "--no-project", "-C", "app", "--", "mise", "env"]).ok().out.contains("A=1");
        assert!(theirs || file == ".rtx.toml", "{file}");
        assert_eq!(quietly(&home, "app/web", "A").as_deref(), theirs.then_some("1"), "{file}");
        home.write(&format!("app/{file}"), "[env]\nA = '2'");
        assert_eq!(quietly(&home, "app/web", "A").as_deref(), theirs.then_some("2"), "{file}");
        home.envrig(&["deny", "-C", "app"]).ok();
        assert_eq!(quietly(&home, "app/web", "A"), None, "{file}");
    }
}

#[test]
fn asking_mise_for_its_files_runs_no_template() {
    let mut home = home_with(&[need!("mise")]);
    let template = "{{ exec(command='echo >>@STARTS@') }}";
    home.write("app/.tool-versions", &format!("node {template}")).write(".config/mise/config.toml", ENABLED);
    home.write("app/mise.toml", &format!("[vars]\na = \"{template}\"\n[tools]\nnode = \"{template}\""));
    home.set("CI", "true").write("app/.nvmrc", "18");
    let project = home.builder().build().unwrap().project(home.join("app")).unwrap();
    assert_eq!((project.files.len(), codes(&resolve(&home, "app")), home.starts()), (3, vec!["project-blocked"], 0));
}

#[test]
fn an_asdf_user_is_not_told_to_install_mise() {
    for rc in ["PATH=~/.asdf/bin:$PATH", "PATH=~/.asdf/shims:$PATH", "export ASDF_DIR=~/.asdf"] {
        let home = home_with(&[]);
        home.write(".asdf/bin/asdf", "#!/bin/sh\n").write(".asdf/shims/.keep", "").write(".bash_profile", rc);
        home.write("app/.tool-versions", "java 17\n");
        assert!(!allow(&home, &[]).contains("mise") && codes(&resolve(&home, "app")).is_empty(), "{rc}");
        home.sh("cp -R app new; rm -r app; mv new app");
        assert!(!home.envrig(&["doctor", "-C", "app"]).ok().out.contains("mise"), "{rc}");
    }
}

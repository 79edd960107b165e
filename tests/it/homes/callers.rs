//! A program that worked before it went through envrig still does.

use crate::support::{Home, need, parse_env};

fn path_of(home: &Home) -> Vec<String> {
    home.var("PATH").unwrap().replace(home.path.to_str().unwrap(), "~").split(':').map(str::to_owned).collect()
}

#[test]
fn a_real_conda_environment_stays_whole_under_a_start_up_that_activates_another() {
    let (bash, conda) = (need!("bash"), need!("conda"));
    let hook = format!("eval \"$({} shell.bash hook)\"", conda.display());
    let mut home = Home::with_rc(&bash, &format!("{hook}\nconda activate ~/usual\nexport A=1\n"));
    home.settings("shell.timeout = 80").write(".condarc", "auto_activate_base: false\n");
    for (name, set) in [("maps", "PROJ_MODE=exact"), ("usual", "ONLY_USUAL=1")] {
        let variable = set.split('=').next().unwrap();
        home.write(&format!("{name}/conda-meta/history"), "").write(&format!("{name}/bin/tool"), "#!/bin/sh\n");
        home.write(&format!("{name}/etc/conda/activate.d/a.sh"), &format!("export {set}\n"));
        home.write(&format!("{name}/etc/conda/deactivate.d/a.sh"), &format!("unset {variable}\n"));
    }
    assert_eq!(home.var("ONLY_USUAL").as_deref(), Some("1"));
    home.write("usual/etc/conda/activate.d/b.sh", "export ADDED=1\n");
    home.write("usual/conda-meta/state", r#"{"env_vars": {"STORED": "1"}}"#);
    let vars = home.vars(&[]);
    assert!(vars.contains_key("ADDED") && vars.contains_key("STORED"));

    home.write("activate", &format!("{hook}\nconda activate ~/maps\nenv -0\n"));
    home.env = parse_env(home.sh(&format!("{} activate", bash.display())).as_bytes());
    let vars = home.vars(&["--strict"]);
    for name in ["CONDA_PREFIX", "CONDA_SHLVL", "CONDA_PREFIX_1", "PROJ_MODE", "ONLY_USUAL", "STORED"] {
        assert_eq!(vars.get(name), home.env.get(name), "{name}");
    }
    assert!(vars["A"] == "1" && vars["PROJ_MODE"] == "exact" && path_of(&home)[0] == "~/maps/bin");
}

#[test]
fn a_development_shell_stays_whole_and_first() {
    for (marker, root) in [
        ("IN_NIX_SHELL", "NIX_STORE"),
        ("DEVBOX_SHELL_ENABLED", "DEVBOX_PROJECT_ROOT"),
        ("PIXI_IN_SHELL", "PIXI_PROJECT_ROOT"),
    ] {
        let mut home = Home::with_rc(&need!("bash"), "export CC=gcc A=1 PATH=~/bin:$PATH\n");
        let (store, path) = (home.join("store"), home.fill("@HOME@/app/bin:@HOME@/store/cc/bin:/usr/bin:/bin"));
        home.set(marker, "1").set(root, store).set("CC", "clang").set("PATH", path);
        assert_eq!([home.var("CC"), home.var("A")].map(Option::unwrap), ["clang", "1"], "{marker}");
        assert_eq!(path_of(&home)[..3], ["~/app/bin", "~/store/cc/bin", "~/bin"], "{marker}");
    }
}

#[test]
fn a_sessions_path_keeps_its_order_behind_a_guard() {
    for shell in crate::support::installed(&["bash", "dash"]) {
        let mut home = Home::with_rc(&shell, "[ -n \"$DONE\" ] || export DONE=1 PATH=~/profile:$PATH\n");
        let path = home.fill("@HOME@/profile:/usr/bin:/bin:/opt/last");
        let entries = path_of(home.set("DONE", "1").set("PATH", path));
        let at = |entry: &str| entries.iter().position(|it| it == entry).unwrap();
        assert!(at("~/profile") < at("/usr/bin") && at("/usr/bin") < at("/opt/last"), "{shell:?}: {entries:?}");
    }
}

#[test]
fn a_classic_snaps_variables_go_before_the_shell_starts() {
    let mut home = Home::with_rc(&need!("dash"), "export SEEN=${GTK_PATH-no}\n");
    let common = home.join("snap/editor/common");
    home.set("SNAP", "/snap/editor/41").set("SNAP_NAME", "editor").set("SNAP_USER_COMMON", &common);
    home.set("GTK_PATH", "/snap/editor/41/gtk")
        .set("GIO_MODULE_DIR", common.join("gio"))
        .set("JAVA_HOME", "/snap/ide/jbr");
    home.set("XDG_DATA_DIRS", "/snap/core22/current/share:/usr/share");
    home.set("GDK_BACKEND", "x11").set("GDK_BACKEND_VSCODE_SNAP_ORIG", "");
    let vars = home.vars(&[]);
    assert_eq!(
        ["SEEN", "JAVA_HOME", "XDG_DATA_DIRS"].map(|name| vars[name].to_str().unwrap()),
        ["no", "/snap/ide/jbr", "/usr/share"]
    );
    assert!(
        !vars.keys().any(|name| ["SNAP", "GTK_", "GIO_", "GDK_"].iter().any(|own| name.starts_with(own))),
        "{:?}",
        vars.keys()
    );
    // A confined one has a home of its own.
    let own_home = home.path.clone();
    assert!(home.set("SNAP_USER_DATA", own_home).vars(&[]).contains_key("GTK_PATH"));
}

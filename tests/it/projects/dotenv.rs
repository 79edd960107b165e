//! `.env` is exported only on request.

use envrig::{AllowOptions, Options, Trust};

use super::{allow, findings, quietly};
use crate::providers::{codes, home_with, resolve, value};
use crate::support::need;

#[test]
fn an_apps_own_loader_sees_what_it_sees_in_a_terminal() {
    let home = home_with(&[need!("uv"), need!("python3")]);
    home.write("app/.env", "DB=real\nHASH='$2b$12$salt'\nBROKEN LINE\n").write("app/.env.local", "DB=production\n");
    home.write("app/.env.test", "DB=scratch\n");
    allow(&home, &[]);
    let tests = "uv run --no-project --offline --env-file .env.test -- printenv DB";
    assert_eq!(home.envrig(&["run", "--strict", "-C", "app", "-c", tests]).ok().out, "scratch\n");
    assert_eq!(quietly(&home, "app", "HASH"), None);
    assert_eq!(home.vars(&["-C", "app", "--dotenv", ".env"])["HASH"], "$2b$12$salt");
}

#[test]
fn only_allow_and_doctor_mention_one_that_is_not_exported() {
    let home = home_with(&[]);
    home.write("app/.env", "A=1").write("foreign/.keep", "").sh("ln -s /etc/passwd foreign/.env");
    assert_eq!([quietly(&home, "app", "A"), quietly(&home, "foreign", "A")], [None, None]);
    assert_eq!(findings(&home, "app"), ["dotenv-not-exported"]);
    let said = allow(&home, &[]);
    assert!(said.lines().any(|line| line.contains("--dotenv") && line.contains("database")), "{said}");
    assert_eq!((quietly(&home, "app", "A"), findings(&home, "app").len()), (None, 1));
    assert!(!allow(&home, &["--dotenv"]).contains("--dotenv") && findings(&home, "app").is_empty());
    home.envrig(&["deny", "-C", "app"]).ok();
    assert!(findings(&home, "app").is_empty());
}

#[test]
fn the_choice_lasts_until_it_is_taken_back() {
    let home = home_with(&[]);
    home.write("app/.env", "A=1");
    let is_exported_after = |flags: &[&str]| {
        allow(&home, flags);
        quietly(&home, "app", "A").is_some()
    };
    assert_eq!(
        [&[][..], &["--dotenv"], &[], &["--no-dotenv"], &[]].map(is_exported_after),
        [false, true, true, false, false]
    );
    for withdraw in ["'@ENVRIG@' deny -C app", "cp -R app new; rm -r app; mv new app"] {
        assert!(is_exported_after(&["--dotenv"]));
        home.sh(withdraw);
        assert_eq!(value(&resolve(&home, "app"), "A"), None);
        assert!(!is_exported_after(&[]), "{withdraw}");
    }
}

#[test]
fn the_setting_exports_it_in_every_allowed_project_that_has_no_choice_of_its_own() {
    let home = home_with(&[]);
    home.write("app/.env", "A=1").envrig(&["config", "set", "providers.export_dotenv", "true"]).ok();
    assert_eq!(codes(&resolve(&home, "app")), ["project-blocked"]);
    allow(&home, &[]);
    assert_eq!(quietly(&home, "app", "A").as_deref(), Some("1"));
    allow(&home, &["--no-dotenv"]);
    assert_eq!(quietly(&home, "app", "A"), None);
}

#[test]
fn an_app_can_ask_for_itself_or_record_the_users_choice() {
    let home = home_with(&[]);
    let (rig, app) = (home.write("app/.env", "A=1").builder().build().unwrap(), home.join("app"));
    let exports = |options: Options| rig.resolve_with(&app, &options).unwrap().get("A").is_some();
    assert!(!exports(Options::new().export_dotenv(true)), "the project is not allowed");
    assert_eq!(rig.allow(&app).unwrap().files[0].trust, Trust::NotExported);
    assert!(exports(Options::new().export_dotenv(true)) && !exports(Options::new()));
    assert_eq!(rig.allow_with(&app, &AllowOptions::new().dotenv(true)).unwrap().files[0].trust, Trust::Allowed);
    assert!(exports(Options::new()));
}

#[test]
fn utf16_without_a_mark_is_named_as_the_cause() {
    let home = home_with(&[]);
    let wide: Vec<u8> = "A=1\r\nB=2\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    std::fs::write(home.join("app/.env"), wide).unwrap();
    allow(&home, &["--dotenv"]);
    let environment = resolve(&home, "app");
    assert!(environment.get("A").is_none() && environment.diagnostics()[0].message().contains("UTF-16"));
}

//! A settings file and trust records, as `config set`, `allow` and `deny` wrote them.

use std::fs;

use serde_json::Value;
use xxhash_rust::xxh3::xxh3_128;

use crate::support::Home;

const SETTINGS: &str = include_str!("fixtures/config.toml");
/// What `config get --show-values --json` printed for them.
const SETTINGS_AS_READ: &str = include_str!("fixtures/config.json");

/// The home folder that the records were made in.
const RECORDED_HOME: &str = "/tmp/envrig-0.1.0/home";

macro_rules! record {
    ($name:literal) => {
        ($name, include_str!(concat!("fixtures/trust/", $name)))
    };
}
const RECORDS: [(&str, &str); 3] = [
    record!("0f85957512f1b42b452162aa38479b3f"),
    record!("46c973035c04bd1cd9d23e7b771aedbd"),
    record!("ef8d4c4dd8edd5c4e743b8b640ae710a"),
];

#[test]
fn a_settings_file_opens_whole_and_still_decides() {
    let mut home = Home::new("/bin/sh");
    home.set("AWS_KEY", "1").set("KEPT", "1").write(".profile", "export FROM_SHELL=1").settings(SETTINGS);
    let released: Value = serde_json::from_str(SETTINGS_AS_READ).unwrap();
    let assert_is_read_whole = || {
        let now = home.envrig(&["config", "get", "--show-values", "--json"]).json();
        for (key, value) in released["settings"].as_object().unwrap() {
            assert_eq!(&now["settings"][key], value, "{key}");
        }
    };
    assert_is_read_whole();

    let vars = home.vars(&["--strict"]);
    assert_eq!(["KEPT", "AWS_KEY", "FROM_SHELL"].map(|name| vars.contains_key(name)), [true, false, false]);
    assert_eq!(home.envrig(&["env"]).ok().err, "", "no key has become unknown");
    assert_eq!(home.sh("cat .config/envrig/config.toml"), SETTINGS);

    home.envrig(&["config", "set", "cache.max_age", "600"]).ok();
    assert_is_read_whole();
}

/// A record is named after the folder on its last line.
fn name_of(record: &str) -> String {
    format!("{:032x}", xxh3_128(record.lines().last().unwrap().as_bytes()))
}

#[test]
fn trust_records_still_decide() {
    let home = Home::new("/bin/sh");
    let mut files = Vec::new();
    for (name, record) in RECORDS {
        assert_eq!(name_of(record), name);
        let record = record.replace(RECORDED_HOME, home.path.to_str().unwrap());
        let file = format!(".local/state/envrig/trust/{}", name_of(&record));
        home.write(&file, &record);
        files.push((home.join(&file), record));
    }
    home.sh("chmod -R go= .local/state/envrig");
    // The changelog's upgrade step.
    home.settings("providers.export_dotenv = true");

    for (folder, loads, codes) in [
        ("allowed", true, &[][..]),
        ("Zoë's app", true, &[]),
        ("denied", false, &[]),
        ("undecided", false, &["project-blocked"]),
    ] {
        let report = home.write(&format!("{folder}/.env"), "A=1").envrig(&["env", "--json", "-C", folder]).json();
        let found: Vec<_> = report["diagnostics"].as_array().unwrap().iter().map(|it| &it["code"]).collect();
        assert_eq!(report["env"]["A"] == "1", loads, "{folder}");
        assert_eq!(found, codes, "{folder}");
    }
    for (file, record) in files {
        assert_eq!(fs::read_to_string(file).unwrap(), record);
    }

    home.envrig(&["deny", "-C", "allowed"]).ok();
    home.envrig(&["allow", "-C", "denied"]).ok();
    assert_eq!(["allowed", "denied"].map(|folder| home.vars(&["-C", folder]).contains_key("A")), [false, true]);
}

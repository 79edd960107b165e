use proptest::prelude::*;

use super::*;
use crate::shell::export;
use crate::shell::export::Format;

type Values = Vec<(String, String)>;

fn read(text: impl Into<Vec<u8>>) -> (Values, Vec<(u32, Fault)>) {
    let mut env = Vars::from_iter([("SET", "s"), ("EMPTY", "")]);
    let parsed = parse(text.into(), &mut env, &mut Variables::default()).unwrap();
    let text = |bytes: &[u8]| bytes.to_str_lossy().into_owned();
    let value = |name: &[u8]| text(bytes::of(env.get(bytes::os(name)).unwrap()));
    (parsed.lines.iter().map(|(_, name)| (text(name), value(name))).collect(), parsed.faults)
}

#[test]
fn each_form_of_composes_dialect_gives_its_value() {
    for (line, value) in [
        ("V=a b # note", "a b"),
        ("V=a# b", "a# b"),
        ("V=#fff", "#fff"),
        ("V= # note", ""),
        ("\texport  V = \"a # b\" # note", "a # b"),
        ("V: a", "a"),
        ("V='$SET ${SET} $$ \\t'", "$SET ${SET} $$ \\t"),
        (r"V='it\'s'", "it's"),
        (r"V='a\\'", r"a\\"),
        (r#"V="{\"a\": \"\\\t\q\"}""#, "{\"a\": \"\\\t\\q\"}"),
        (r"V=a\tb", r"a\tb"),
        (r#"V="\0101 \01011 \0351 \0044SET \\0101 \010 \0400 \101""#, r"A A1 é $SET \0101 \010 \0400 \101"),
        (r"V='\0101'", r"\0101"),
        ("V='a\n # b\n'", "a\n # b\n"),
        ("V=$SET-${SET}x $$SET $5 $(id) `id` $", "s-sx $SET $5 $(id) `id` $"),
        ("V=${NO:-d}${EMPTY:-d}${SET:-d}|${NO-d}${EMPTY-d}${SET-d}", "dds|ds"),
        ("V=${NO:+r}${EMPTY:+r}${SET:+r}|${NO+r}${EMPTY+r}${SET+r}", "r|rr"),
        ("V=${SET:?why}${EMPTY?why}", "s"),
        ("V=${NO:-${NEITHER:-$SET}}${SET:-$NO${NO:?}}", "ss"),
        ("V=${NO:-{\"a\": {}}}}", "{\"a\": {}}}"),
    ] {
        assert_eq!(read(line), (vec![("V".into(), value.into())], vec![]), "{line}");
    }
    assert_eq!(read("export=1\nexported=2\nSET").0, [("export".into(), "1".into()), ("exported".into(), "2".into())]);
}

#[test]
fn a_bad_line_is_named_and_its_neighbours_load() {
    let deep = format!("V={}{}", "${NO:-".repeat(5000), "}".repeat(5000));
    for (line, fault) in [
        ("two words=1", Fault::NoAssignment),
        ("=1", Fault::NoAssignment),
        ("https://host", Fault::NoAssignment),
        ("V='open", Fault::OpenQuote),
        ("V=\"open", Fault::AfterQuote),
        ("V='a' b", Fault::AfterQuote),
        ("V=${SET", Fault::BadReference),
        ("V=${SET/a/b}", Fault::BadReference),
        ("V=${}", Fault::BadReference),
        ("V=${EMPTY:?why}", Fault::Required),
        ("V=a\0b", Fault::Nul),
        ("V=\"\\0000\"", Fault::Nul),
        ("NO", Fault::UnsetReference),
        (&deep, Fault::TooDeep),
    ] {
        let values = vec![("A".into(), "1\n".into()), ("B".into(), "2".into())];
        assert_eq!(read(format!("A=\"1\n\"\n{line}\nB=\"2\"\n")), (values, vec![(3, fault)]), "{line}");
    }
}

#[test]
fn no_piece_of_an_unquoted_key_becomes_a_name() {
    let long = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj";
    for key in [
        format!("KEY=-----BEGIN PRIVATE KEY-----\n{long}\nabc=\n-----END PRIVATE KEY-----"),
        format!(
            "KEY=\n-----BEGIN RSA PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\n\n{long}\nQQ==\n-----END RSA PRIVATE KEY-----"
        ),
        format!("KEY=\"-----BEGIN PRIVATE KEY-----\n{long}\nabc=\n-----END PRIVATE KEY-----"),
        format!("KEY=`-----BEGIN PRIVATE KEY-----\n{long}\nabc=\n-----END PRIVATE KEY-----`"),
        format!("KEY=-----BEGIN PRIVATE KEY-----\n{long}\nabc="),
        format!("KEY={long}\n{long}\nKp2w7xA="),
        "KEY=short\nZq8sEcReT7x9Kp2w==".to_owned(),
    ] {
        let (values, faults) = read(format!("A=1\n{key}\nB=2\n"));
        let names: Vec<&str> = values.iter().map(|(name, _)| name.as_str()).filter(|name| *name != "KEY").collect();
        assert!(names == ["A", "B"] && !faults.is_empty(), "{key}: {names:?}");
    }
    let (values, faults) = read(format!("T={long}\nEMPTY_ONE=\noauth2ClientSecret=\nH=-----BEGIN X-----\nB=2"));
    assert_eq!((values.len(), faults), (5, vec![]));
}

#[test]
fn backticks_stay_and_get_a_warning() {
    assert_eq!(read("V=`a b`"), (vec![("V".into(), "`a b`".into())], vec![(1, Fault::Backticks)]));
    assert_eq!(read("V='`a`'\nW=`a` b").1, []);
}

#[test]
fn references_cannot_multiply_without_end() {
    assert!(
        parse(format!("A=xx\n{}", "A=$A$A\n".repeat(64)).into(), &mut Vars::default(), &mut Variables::default())
            .is_err()
    );
}

const LINE: &str = "(export )?[A-C] ?[=:] ?([a-c é#]|\\$[AB]|\\$\\{C:-x\\}|\"a\n\"|'\\$'|['\"\\\\]){0,4}|# note|";

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn what_envrig_exports_reads_back(
        wanted in prop::collection::btree_map(
            "[A-Z_][A-Z0-9_.-]{0,6}|export",
            prop::collection::vec(prop_oneof![1u8.., prop::sample::select(b"\"'\\$ #{}\r\nn".to_vec())], 0..24),
            0..6,
        ),
    ) {
        let wanted: Vars = wanted.into_iter().map(|(name, value)| (name, bytes::os(value))).collect();
        let written = export::write(Format::Dotenv, wanted.iter().map(|(name, value)| (name, Some(value))));
        let mut env = Vars::default();
        prop_assert_eq!(parse(written.bytes, &mut env, &mut Variables::default()).unwrap().faults, []);
        prop_assert_eq!(env, wanted);
    }

    #[test]
    fn the_way_a_file_is_saved_changes_nothing(lines in prop::collection::vec(LINE, 0..6)) {
        let clean = format!("AB=1\n{}\n", lines.join("\n"));
        let wide = |mark: &str, unit: fn(u16) -> [u8; 2]| format!("{mark}{clean}").encode_utf16().flat_map(unit).collect();
        let saved: [Vec<u8>; 6] = [
            clean.replace('\n', "\r\n").into(),
            clean.replace('\n', "\r").into(),
            format!("\u{feff}{clean}").into(),
            clean.trim_end_matches('\n').into(),
            wide("\u{feff}", u16::to_le_bytes),
            wide("\u{feff}", u16::to_be_bytes),
        ];
        for file in saved {
            prop_assert_eq!(read(file), read(clean.clone()));
        }
    }

    #[test]
    fn any_bytes_leave_a_later_line_alone(
        noise in prop::collection::vec(prop_oneof![any::<u8>(), prop::sample::select(b"A=\"'\\${}:-\n".to_vec())], 0..60),
    ) {
        let (values, faults) = read([b"AB=1\n", &noise[..], b"\nLAST=kept\n"].concat());
        prop_assert_eq!(values.last(), Some(&("LAST".to_owned(), "kept".to_owned())));
        prop_assert!(faults.iter().all(|&(line, _)| (2..=2 + noise.find_iter("\n").count()).contains(&(line as usize))));
    }
}

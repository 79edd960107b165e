//! Each parser of ours as a function of bytes, for `scripts/fuzz`. None may panic, hang or grow without bound.

use xxhash_rust::xxh3::xxh3_64;

use crate::cache::record::{HEADER, Record};
use crate::login::probe;
use crate::model::own::MARKER;
use crate::model::vars::Vars;
use crate::model::{bytes, direnv_diff};
use crate::project::dotenv;
use crate::resolve::nesting::Marker;

type Parser = fn(&[u8]);

/// By the name of their folder in `fuzz-inputs`.
pub const PARSERS: &[(&str, Parser)] = &[
    ("probe-output", probe::fuzzing::output),
    ("bash-trace", |input| probe::fuzzing::trace("bash", input)),
    ("zsh-trace", |input| probe::fuzzing::trace("zsh", input)),
    ("fish-trace", |input| probe::fuzzing::trace("fish", input)),
    ("script", probe::fuzzing::script),
    ("dotenv", dotenv::fuzz),
    #[cfg(feature = "host")]
    ("osc", osc),
    ("record", record),
    ("markers", markers),
];

/// Where the input is cut makes no difference.
#[cfg(feature = "host")]
fn osc(input: &[u8]) {
    let events = |size: usize| {
        let mut scanner = crate::host::Scanner::new(&crate::host::Contract::new("app").expect("a good name"));
        format!("{:?}", input.chunks(size).flat_map(|piece| scanner.feed(piece)).collect::<Vec<_>>())
    };
    assert_eq!(events(input.len().max(1)), events(1 + input.len() % 7));
}

/// With a true checksum, or nothing would get past that.
fn record(input: &[u8]) {
    let content = [HEADER, input].concat();
    let Some(record) = Record::from_file(&[&content[..], &xxh3_64(&content).to_le_bytes()].concat()) else { return };
    assert!(Record::from_file(&record.to_file()).as_ref() == Some(&record));
    record.diff.details();
    record.age();
    record.holds_for(&Vars::from_iter([("PATH", "/bin")]));
}

/// What an outer `envrig run` and a direnv leave in the environment.
fn markers(input: &[u8]) {
    let read = |value| Marker::of(&Vars::from_iter([(MARKER, value)]));
    if let Some(marker) = read(bytes::os(input)) {
        assert_eq!(read(marker.to_value()), Some(marker));
    }
    let packed = miniz_oxide::deflate::compress_to_vec_zlib(input, 1);
    let diff = base64::Engine::encode(&base64::engine::general_purpose::URL_SAFE, packed);
    direnv_diff::unload(&mut Vars::from_iter([(direnv_diff::DIFF, diff.as_str()), ("PATH", "/a:/b"), ("A", "1")]));
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::path::Path;

    #[test]
    fn every_kept_input_is_survived() {
        for (name, parser) in super::PARSERS {
            let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("fuzz-inputs").join(name);
            let inputs = fs::read_dir(folder).unwrap().map(|entry| fs::read(entry.unwrap().path()).unwrap());
            assert!(inputs.inspect(|input| parser(input)).count() > 0, "{name} has no inputs");
        }
    }
}

//! Finding the reports of folder and identity in a terminal's output.

use std::fmt;
use std::path::PathBuf;

use bstr::ByteSlice;
use serde_json::Value;

use crate::host::{Contract, Identity};
use crate::model::bytes;
use crate::model::error::Error;
use crate::model::vars::Vars;

const LIMIT: usize = 64 << 10;
const ESCAPE: u8 = 0x1b;
const BELL: u8 = 0x07;
const FOLDER: &[u8] = b"7;";
const IDENTITY: &[u8] = b"16162;E;";

/// What came out of a pane. Any program in it can print a report, so treat one as a claim.
#[non_exhaustive]
pub enum Event {
    /// Bytes for the terminal emulator, unchanged. They may end in the middle of a character.
    Output(Vec<u8>),
    /// The shell is in this folder. With integration it comes at every prompt.
    Folder(PathBuf),
    /// A shell on another machine, as through `ssh`, is in this folder.
    #[non_exhaustive]
    RemoteFolder {
        /// That machine's name.
        machine: String,
        /// The folder there.
        folder: PathBuf,
    },
    /// The identity was set or changed, or with `None` cleared.
    Identity(Option<Identity>),
    /// A report of the identity broke a rule, and the last one still holds.
    BadIdentity(Error),
}

impl fmt::Debug for Event {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            // Output may hold secrets.
            Self::Output(bytes) => write!(formatter, "Output({} bytes)", bytes.len()),
            Self::Folder(folder) => write!(formatter, "Folder({folder:?})"),
            Self::RemoteFolder { machine, folder } => write!(formatter, "RemoteFolder({machine:?}, {folder:?})"),
            Self::Identity(identity) => write!(formatter, "Identity({identity:?})"),
            Self::BadIdentity(error) => write!(formatter, "BadIdentity({error})"),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Text,
    AfterEscape,
    Inside,
    InsideAfterEscape,
}

/// Reads OSC 7 and OSC 16162 out of a stream, however it is cut. [`Events`](super::Events) does this for a pane; use
/// a scanner with a terminal of your own. It only looks on, so it can lose no output, and it holds 64 KiB at most.
pub struct Scanner {
    contract: Contract,
    machine_name: String,
    state: State,
    sequence: Vec<u8>,
}

impl Scanner {
    /// A scanner for this app's names.
    pub fn new(contract: &Contract) -> Self {
        Self { contract: contract.clone(), machine_name: machine_name(), state: State::Text, sequence: Vec::new() }
    }

    /// The reports that end in this piece of output. None is an [`Event::Output`].
    pub fn feed(&mut self, mut output: &[u8]) -> Vec<Event> {
        let mut events = Vec::new();
        while let Some(&next) = output.first() {
            let (used, state) = match (self.state, next) {
                (State::Text, _) => match output.find(b"\x1b]") {
                    Some(at) => (at + 1, State::AfterEscape),
                    None => (output.len(), if output.ends_with(&[ESCAPE]) { State::AfterEscape } else { State::Text }),
                },
                (State::AfterEscape | State::InsideAfterEscape, b']') => {
                    self.sequence.clear();
                    (1, State::Inside)
                }
                (State::Inside, BELL) | (State::InsideAfterEscape, b'\\') => {
                    events.extend(self.report());
                    (1, State::Text)
                }
                (State::Inside, ESCAPE) => (1, State::InsideAfterEscape),
                (State::Inside, b' '..) => {
                    let length = output.iter().position(|&byte| byte < b' ').unwrap_or(output.len());
                    let fits = self.sequence.len() + length <= LIMIT;
                    self.sequence.extend(&output[..if fits { length } else { 0 }]);
                    (length, if fits { State::Inside } else { State::Text })
                }
                // No report holds a control character, so the sequence is broken.
                _ => (0, State::Text),
            };
            (output, self.state) = (&output[used..], state);
        }
        events
    }

    fn report(&self) -> Option<Event> {
        match self.sequence.strip_prefix(FOLDER) {
            Some(url) => self.folder(url),
            None => Some(
                self.identity(self.sequence.strip_prefix(IDENTITY)?).map_or_else(Event::BadIdentity, Event::Identity),
            ),
        }
    }

    fn folder(&self, url: &[u8]) -> Option<Event> {
        let rest = url.strip_prefix(b"file://")?;
        let (machine, path) = rest.split_at(rest.find_byte(b'/')?);
        let path = Some(percent_decoded(path)).filter(|path| !path.contains(&0))?;
        let machine = machine.to_str().ok().filter(|name| name.bytes().all(is_machine_name_byte))?;
        if ["", "localhost", &self.machine_name].iter().any(|local| machine.eq_ignore_ascii_case(local)) {
            return Some(Event::Folder(bytes::path(if cfg!(windows) { windows_path(&path) } else { path })));
        }
        Some(Event::RemoteFolder { machine: machine.to_owned(), folder: bytes::path(path) })
    }

    fn identity(&self, json: &[u8]) -> Result<Option<Identity>, Error> {
        let Ok(Value::Object(members)) = serde_json::from_slice(json) else {
            return Err(Error::invalid("a report of the identity must be a JSON object"));
        };
        let mut taken = Vars::default();
        for name in ["AGENT_ID", "AGENT_COLOR"].map(|suffix| self.contract.name(suffix)) {
            match members.get(&name) {
                Some(Value::String(value)) => taken.set(name, value),
                Some(_) => return Err(Error::invalid(format!("{name} must be a string"))),
                None => {}
            }
        }
        Identity::from_chain(&self.contract, &[&taken])
    }
}

impl fmt::Debug for Scanner {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Scanner").finish_non_exhaustive()
    }
}

/// A `%` without two hex digits stands for itself: some shells encode nothing.
fn percent_decoded(mut text: &[u8]) -> Vec<u8> {
    let mut decoded = Vec::with_capacity(text.len());
    let digit = |byte: &u8| char::from(*byte).to_digit(16);
    while let [first, rest @ ..] = text {
        let code = rest.first().and_then(digit).zip(rest.get(1).and_then(digit)).filter(|_| *first == b'%');
        decoded.push(code.map_or(*first, |(high, low)| (high * 16 + low) as u8));
        text = &rest[if code.is_some() { 2 } else { 0 }..];
    }
    decoded
}

/// From PowerShell's `/C:/x`, Git Bash's `/c/x` or Cygwin's `/cygdrive/c/x`.
fn windows_path(path: &[u8]) -> Vec<u8> {
    let below_root = path.strip_prefix(b"/cygdrive/").or(path.strip_prefix(b"/")).unwrap_or(path);
    let path = match below_root.split_once_str("/").unwrap_or((below_root, b"")) {
        ([drive] | [drive, b':'], rest) if drive.is_ascii_alphabetic() => {
            [&[drive.to_ascii_uppercase(), b':', b'/'], rest].concat()
        }
        _ if below_root.starts_with(b"//") => below_root.to_vec(),
        _ => path.to_vec(),
    };
    path.replace("/", "\\")
}

fn is_machine_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b".-_".contains(&byte)
}

/// This machine's name, as a URL can hold it.
pub(super) fn machine_name() -> String {
    #[cfg(unix)]
    let name = {
        let mut name = [0u8; 256];
        // SAFETY: the buffer's length is passed with it.
        unsafe { libc::gethostname(name.as_mut_ptr().cast(), name.len()) };
        String::from_utf8_lossy(name.split_str("\0").next().unwrap_or_default()).into_owned()
    };
    #[cfg(not(unix))]
    let name = std::env::var("COMPUTERNAME").unwrap_or_default();
    if name.bytes().all(is_machine_name_byte) { name } else { "localhost".into() }
}

#[cfg(test)]
mod tests;

//! The probe's private terminal: it swallows output, answers what any terminal would, and declines questions.

use std::io;
use std::os::fd::OwnedFd;
use std::time::{Duration, Instant};

use bstr::ByteSlice;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::Pid;
use rustix::termios;
use rustix::termios::{Action, LocalModes, OutputModes, QueueSelector, Winsize};

use super::problems::may_be_an_error;
use crate::shell::Bytes;
use crate::shell::trace::{FIELD_END, RECORD_START};
use crate::sys::pty;

const TAIL: usize = 2048;
const END_OF_FILE: &[u8] = b"\x04";
/// The cursor's place, and the terminal's kind. Programs wait for these.
const REPLIES: &[(&str, &str)] = &[("\x1b[6n", "\x1b[1;1R"), ("\x1b[c", "\x1b[?62c"), ("\x1b[0c", "\x1b[?62c")];

type TraceSink<'a> = &'a mut dyn FnMut(&[u8]);

pub(super) struct Terminal {
    pub master: OwnedFd,
    /// Held open to see whether input was read, and so that the master never reports a hang-up.
    pub slave: OwnedFd,
    /// The end of what the start-up files printed. It may hold secrets.
    pub tail: Bytes,
    /// The first lines of all that was printed that may tell of an error.
    pub complaints: Vec<Bytes>,
    /// How much of the tail came after the last answer that was read.
    unanswered: usize,
    /// Set inside a trace record.
    record: Option<Quotes>,
    /// An `n` was read, and the line has not ended since.
    line_is_open: bool,
    tries: u32,
}

/// Follows the quotes of a traced command: an old bash leaves the line breaks inside them as they are.
#[derive(Default)]
struct Quotes {
    /// Inside quotes, whether a backslash escapes there.
    open: Option<bool>,
    is_escaped: bool,
    last: u8,
}

impl Quotes {
    fn ends_the_line(&mut self, byte: u8) -> bool {
        let (last, is_escaped) = (std::mem::replace(&mut self.last, byte), std::mem::take(&mut self.is_escaped));
        match (byte, self.open) {
            // A prefix may hold any quote, and so may a test.
            (RECORD_START | FIELD_END, _) => self.open = None,
            (b'\n', None) => return true,
            _ if is_escaped => {}
            (b'\\', None | Some(true)) => self.is_escaped = true,
            (b'\'', None) => self.open = Some(last == b'$'),
            (b'\'', Some(_)) => self.open = None,
            _ => {}
        }
        false
    }
}

impl Terminal {
    pub fn open() -> io::Result<Self> {
        let (master, slave) = pty::open_pair()?;
        termios::tcsetwinsize(&slave, Winsize { ws_row: 24, ws_col: 200, ws_xpixel: 0, ws_ypixel: 0 })?;
        Ok(Self {
            master,
            slave,
            tail: Vec::new(),
            complaints: Vec::new(),
            unanswered: 0,
            record: None,
            line_is_open: false,
            tries: 0,
        })
    }

    pub fn foreground(&self) -> Option<Pid> {
        pty::foreground(&self.master)
    }

    /// Whether a full-screen program has the terminal. A key could then close one of the user's tmux panes.
    pub fn is_full_screen(&self) -> bool {
        termios::tcgetattr(&self.master).is_ok_and(|modes| !modes.output_modes.contains(OutputModes::OPOST))
    }

    /// Whether what was printed last is text that waits for an answer.
    pub fn ends_in_a_prompt(&self) -> bool {
        let unanswered = &self.tail[self.tail.len() - self.unanswered..];
        let line = unanswered.rsplit(|byte| b"\n\r\x1b".contains(byte)).next().unwrap_or_default();
        offers_no(unanswered) || line.iter().filter(|byte| byte.is_ascii_alphabetic()).count() > 2
    }

    /// Takes output. Trace records in it, which run to the end of their line, go to `trace`.
    pub fn take(&mut self, mut output: &[u8], mut trace: Option<TraceSink>) {
        while !output.is_empty() {
            let end = match (&mut self.record, &trace) {
                (Some(quotes), _) => output.iter().position(|&byte| quotes.ends_the_line(byte)).map(|at| at + 1),
                (None, Some(_)) => output.find_byte(RECORD_START),
                (None, None) => None,
            };
            let (piece, rest) = output.split_at(end.unwrap_or(output.len()));
            match trace.as_mut().filter(|_| self.record.is_some()) {
                Some(trace) => trace(piece),
                None => self.show(piece),
            }
            if end.is_some() {
                self.record = self.record.is_none().then(Quotes::default);
            }
            output = rest;
        }
    }

    fn show(&mut self, text: &[u8]) {
        let old = self.tail.len();
        self.tail.extend(text);
        for (query, reply) in REPLIES {
            // A query may have begun in the last piece.
            if self.tail[old.saturating_sub(query.len() - 1)..].contains_str(query) {
                let _ = rustix::io::write(&self.master, reply.as_bytes());
            }
        }
        let start = self.tail[..old].rfind_byte(b'\n').map_or(0, |at| at + 1);
        if self.complaints.len() < 64 {
            let lines = self.tail[start..].lines_with_terminator().filter(|line| line.ends_with(b"\n"));
            self.complaints.extend(lines.filter(|line| may_be_an_error(line)).take(64).map(Vec::from));
        }
        self.tail.drain(..self.tail.len().saturating_sub(TAIL));
        self.unanswered = (self.unanswered + text.len()).min(self.tail.len());
        self.line_is_open &= !text.contains(&b'\n');
    }

    /// While output is held, a program that would put a question waits. macOS would let it go on, and hide its text.
    pub fn hold_output(&self, holds: bool) {
        if cfg!(target_os = "linux") {
            let _ = termios::tcflow(&self.slave, if holds { Action::OOff } else { Action::OOn });
        }
    }

    /// Offers a refusal to whatever may be reading, and takes it back if nothing is. Returns whether it was read.
    ///
    /// The refusal is end-of-file, never Enter, which often means yes. Many scripts take end-of-file for their
    /// default too, so a question that offers `n` gets that first.
    pub fn decline(&mut self) -> bool {
        let Ok(modes) = termios::tcgetattr(&self.master) else { return false };
        let by_line = modes.local_modes.contains(LocalModes::ICANON);
        let offers_no = offers_no(&self.tail[self.tail.len() - self.unanswered..]);
        let keys: &[u8] = match (offers_no, by_line) {
            (true, true) => b"n\x04\x04",
            (true, false) => b"n",
            // A line editor takes end-of-file only on an empty line.
            (false, false) if self.line_is_open => b"\n",
            (false, _) => END_OF_FILE,
        };
        // Keys that wait could reach a program that starts meanwhile, so only every fourth try is patient.
        self.tries += 1;
        let patience = Duration::from_millis(match self.tries % 4 {
            // On a busy machine, a reader that got only the `n` would get a second one.
            _ if offers_no => 200,
            0 => 8,
            _ => 1,
        });
        let _ = termios::tcflush(&self.slave, QueueSelector::IFlush);
        let _ = rustix::io::write(&self.master, keys);
        let start = Instant::now();
        while self.has_unread_input() && start.elapsed() < patience {
            std::thread::sleep(Duration::from_micros(200));
        }
        let was_read = !self.has_unread_input();
        let _ = termios::tcflush(&self.slave, QueueSelector::IFlush);
        if was_read {
            (self.unanswered, self.line_is_open) = (0, keys == b"n");
        }
        was_read
    }

    fn has_unread_input(&self) -> bool {
        let mut wanted = [PollFd::new(&self.slave, PollFlags::IN)];
        poll(&mut wanted, Some(&Timespec::default())).is_ok_and(|ready| ready > 0)
    }
}

/// Whether the last line of text is a question with `n` among its answers.
fn offers_no(text: &[u8]) -> bool {
    let line = text.trim_ascii_end().lines().next_back().unwrap_or_default().to_ascii_lowercase().replace(" ", "");
    ["y/n", "yes/no", "n/y", "y|n", "yorn", "[yn]", "[y]es"].iter().any(|choice| line.contains_str(choice))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_yes_or_no_questions_get_an_n() {
        assert!(offers_no(b"Update? [Y/n] ") && offers_no(b"Go on (yes / no)?\r\n"));
        assert!(!offers_no(b"Update? [Y/n] n\r\nPassphrase: ") && !offers_no(b""));
    }

    #[test]
    fn trace_records_are_told_from_output_across_any_split() {
        let output = b"hello\n\x1eit's\x1fone $'\\''\r\nAsk: \x1etwo 'a'\\''\r\nb'\r\n!";
        for split in 0..output.len() {
            let (mut terminal, mut trace) = (Terminal::open().unwrap(), Vec::<u8>::new());
            for piece in [&output[..split], &output[split..]] {
                terminal.take(piece, Some(&mut |record| trace.extend(record)));
            }
            assert_eq!(terminal.tail, b"hello\nAsk: !");
            assert_eq!(trace, output.replace("hello\n", "").replace("Ask: ", "").replace("!", ""));
        }
    }
}

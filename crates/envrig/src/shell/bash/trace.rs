//! Reading bash's trace: xtrace's records, and before bash 4.1, those of `trace3.bash`.

use std::collections::HashMap;
use std::rc::Rc;

use bstr::ByteSlice;

use crate::model::bytes;
use crate::shell::Bytes;
use crate::shell::text::assignment;
use crate::shell::trace::words::{self, Quoting};
use crate::shell::trace::{self, FIELD_END, Paths, RECORD_START, RawTrace, Step, TEXT_END};

pub(super) fn steps(trace: &RawTrace, nonce: &str) -> Vec<Step> {
    let marker = [&[RECORD_START], nonce.as_bytes(), &[FIELD_END]].concat();
    let mut reader = Reader::default();
    let (mut offset, mut level) = (0, 0);
    for record in trace.records(&marker) {
        // bash repeats the prefix's first character for each `eval`, sourced file and substitution.
        let repeats = record.iter().rev().take_while(|&&byte| byte == RECORD_START).count();
        reader.read(&record[..record.len() - repeats], level, || trace.arrival_of(offset));
        (offset, level) = (offset + record.len() + marker.len(), repeats as u32);
    }
    reader.finish()
}

#[derive(Default)]
struct Reader<'a> {
    paths: Paths,
    steps: Vec<Step>,
    /// From an old bash: the number of each step, and the words that were traced for each number, with their level.
    numbers: Vec<&'a [u8]>,
    words: HashMap<&'a [u8], Vec<(Vec<Bytes>, u32)>>,
    /// From bash 3: where the trap's function starts, and for each depth whether a function is running.
    first_line: u32,
    in_function: Vec<bool>,
}

impl<'a> Reader<'a> {
    fn read(&mut self, record: &'a [u8], level: u32, arrival: impl Fn() -> u64) -> Option<()> {
        if let Some(rest) = record.strip_prefix(&[b'x', FIELD_END]) {
            let (number, command) = rest.split_once_str(&[FIELD_END])?;
            // A terminal ends its lines with a return.
            let words = words::split(&command.replace("\r\n", "\n"), Quoting::Posix);
            self.words.entry(number).or_default().push((words, level));
            return Some(());
        }
        if let Some([b"first line", rest]) = trace::fields(record) {
            self.first_line = trace::number(rest.strip_suffix(&[TEXT_END])?)?;
            return Some(());
        }
        let [first, second, third, file, line, function, folder, rest] = trace::fields(record)?;
        let (text, command) = rest.split_at(rest.find_byte(TEXT_END)?);
        let command = &command[1..];
        let mut step = Step {
            file: self.paths.get(file),
            line: trace::number(line),
            function: (!function.is_empty() && function != b"source").then(|| function.to_vec()),
            folder: self.paths.get(folder),
            ..Step::default()
        };
        if first == b"a" || first == b"t" {
            // The trap's own function counts too.
            step.depth = trace::number(third)?.saturating_sub(1);
            step.line = self.true_line(line, &step, text);
            if self.repeats_the_last(&step, second, text) {
                return None;
            }
            step.is_untraced = first == b"t";
            (step.at, step.in_subshell) = (arrival(), !second.starts_with(b"0."));
            // bash 3 does not count `<(…)` as a subshell.
            let holder = self.steps.iter().rfind(|it| !it.in_subshell).and_then(|it| it.source.as_ref());
            let substituted = holder.and_then(|source| source.split_once_str("<(")).unwrap_or_default().1;
            step.in_subshell |= bytes::has(substituted, text);
            self.numbers.push(second);
        } else {
            let subshells = trace::number(third).unwrap_or(0);
            step.at = trace::microseconds(first).unwrap_or_else(arrival);
            step.depth = trace::number(second).unwrap_or(0).saturating_add(level).saturating_sub(subshells);
            (step.in_subshell, step.words) = (subshells > 0, words::split(command, Quoting::Posix));
        }
        // bash traces the head of a loop or a `case` as it is written, and before it knows it as the current command.
        let is_head = step.words.first().is_some_and(|first| [&b"for"[..], b"case", b"select"].contains(&&first[..]));
        // Before bash 5, which tells the time, it puts quotes around those words.
        let head =
            is_head.then(|| if first.is_empty() { step.words.join(&b' ') } else { command.trim_ascii_end().to_vec() });
        let text = head.as_deref().unwrap_or(text);
        if step.words.first().is_none_or(|first| could_be_traced_as(text, first)) {
            // One command may have several records, as `export A=1` has.
            let last = self.steps.last().filter(|last| last.line == step.line && last.in_subshell == step.in_subshell);
            let same = last.and_then(|last| last.source.clone()).filter(|source| **source == *text);
            step.source = Some(same.unwrap_or_else(|| Rc::from(text)));
        }
        self.steps.push(step);
        Some(())
    }

    /// Inside any function, bash 3 takes off the first line of the one that it entered last, which is the trap's. It
    /// does so for the trap, and for the command too unless that is a block.
    fn true_line(&mut self, told: &[u8], step: &Step, text: &[u8]) -> Option<u32> {
        self.in_function.resize(step.depth.min(1000) as usize, false);
        let is_in_one = step.function.is_some() || self.in_function.last() == Some(&true);
        self.in_function.push(is_in_one);
        let is_block =
            ["for ", "case ", "select "].iter().any(|it| text.starts_with_str(it)) && !text.starts_with(b"for (");
        let times = if !is_in_one {
            0
        } else if is_block {
            1
        } else {
            2
        };
        let told: i32 = told.to_str().ok()?.parse().ok()?;
        self.first_line.saturating_mul(times).checked_add_signed(told)
    }

    /// A trap is also run where a function starts and where it returns, with the text of the command before.
    fn repeats_the_last(&self, step: &Step, number: &[u8], text: &[u8]) -> bool {
        let mut earlier = self.steps.iter().zip(&self.numbers).rev();
        earlier.find(|(_, other)| subshells(other) <= subshells(number)).is_some_and(|(last, _)| {
            last.source.as_ref().is_some_and(|source| **source == *text)
                && (last.function != step.function || step.line < last.line)
        })
    }

    /// An old bash's words come by another way than its announcements. They belong after those of their substitutions.
    fn finish(mut self) -> Vec<Step> {
        if self.numbers.len() != self.steps.len() {
            return self.steps;
        }
        // For each depth of calls, how many sourced files and `eval`s lead there.
        let mut levels: Vec<u32> = Vec::new();
        let mut follows_eval = false;
        let (mut steps, mut waiting) = (Vec::new(), Vec::<(u32, Step)>::new());
        for (mut step, number) in self.steps.into_iter().zip(self.numbers) {
            let own = subshells(number);
            let done = waiting.iter().position(|(level, _)| *level >= own).unwrap_or(waiting.len());
            let mut ready = waiting.split_off(done);
            ready.sort_by_key(|(level, _)| std::cmp::Reverse(*level));
            steps.extend(ready.into_iter().map(|(_, traced)| Step { at: step.at, ..traced }));
            // The processes of a pipeline count alike, so the words are matched by their text too.
            let text = step.source.as_deref().unwrap_or_default();
            let traced = self.words.entry(number).or_default();
            let fits: Vec<_> = traced
                .extract_if(.., |(words, _)| words.first().is_some_and(|it| could_be_traced_as(text, it)))
                .collect();
            levels.truncate(step.depth as usize + 1);
            let is_in_a_new_file = levels.len() <= step.depth as usize && step.depth > 0 && step.function.is_none();
            let guess = levels.last().map_or(0, |level| level + u32::from(is_in_a_new_file || follows_eval));
            follows_eval = text.starts_with(b"eval ");
            let level = fits.first().map_or(guess, |(_, level)| level.saturating_sub(own));
            levels.truncate(step.depth as usize);
            levels.resize(step.depth.min(1000) as usize + 1, level);
            step.depth = step.depth.saturating_add(level);
            waiting.extend(fits.into_iter().map(|(words, _)| (own, Step { words, ..step.clone() })));
            steps.push(step);
        }
        steps.extend(waiting.into_iter().rev().map(|(_, traced)| traced));
        steps
    }
}

/// An old bash numbers each step `SUBSHELLS.COUNT`.
fn subshells(number: &[u8]) -> u32 {
    trace::number(number.split(|&byte| byte == b'.').next().unwrap_or_default()).unwrap_or(0)
}

/// Inside a trap of the user's, bash goes on giving the text of the command that set it off.
fn could_be_traced_as(text: &[u8], first_word: &[u8]) -> bool {
    if let Some((name, ..)) = assignment::split(first_word) {
        return bytes::has(text, name);
    }
    let start = text.split(|byte| b" \t\n".contains(byte)).next().unwrap_or_default();
    start.strip_prefix(b"\\").unwrap_or(start) == first_word
        || first_word == b"(("
        || start.find_byteset("$`'\"~=*{").is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The lines are as bash 3.2 tells them, with the trap's function on line 5.
    #[test]
    fn bash_3s_lines_count_from_the_start_of_their_file() {
        let mut bytes = b"\x1en\x1ffirst line\x1f5\x1d".to_vec();
        let records = [
            (2, "9", "source", "use"),
            (3, "-8", "use", "A=1"),
            (3, "-2", "use", "for a in b"),
            (3, "-6", "use", ". other"),
            (4, "-9", "source", "B=1"),
            (2, "10", "source", "C=1"),
        ];
        for (count, (depth, line, function, text)) in records.into_iter().enumerate() {
            bytes.extend(
                format!("\x1en|a|0.{count}|{depth}|/rc|{line}|{function}|/|{text}\x1d").replace('|', "\x1f").bytes(),
            );
        }
        let found = steps(&RawTrace { bytes, ..RawTrace::default() }, "n");
        assert_eq!(found.iter().map(|step| step.line).collect::<Vec<_>>(), [9, 2, 3, 4, 1, 10].map(Some));
    }
}

use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal, Read, Seek, SeekFrom};
use std::path::Path;
use std::time::Duration;

use clap::Args;
use regex_lite::Regex;

use super::app::App;
use crate::output::{self, Failure, Outcome, json, text};

const TAIL_LINES: usize = 50;
/// How far back a tail looks, and where a line that does not end is cut for a search.
const SPAN: u64 = 1 << 20;

/// Show the current log of an app that hosts terminals
#[derive(Args)]
#[command(
    override_usage = "envrig logs [OPTIONS] [TARGET] [tail|cat|PATTERN]",
    after_help = "\
Examples:
  envrig logs srv tail                 Follow the server's log
  envrig logs --app myapp cat
  envrig logs srv 'error|warn'         The lines that match; exit status 1 if none does"
)]
pub struct Logs {
    /// host, srv, or another that has a log [default: host]
    #[arg(value_name = "TARGET")]
    target: Option<String>,
    /// tail follows the log, cat prints it all, and anything else is a regular expression
    /// [default: the last 50 lines, followed on a terminal]
    #[arg(value_name = "tail|cat|PATTERN")]
    action: Option<String>,
    #[command(flatten)]
    app: App,
    /// Print JSON that names the log's file, in place of its text
    #[arg(long)]
    json: bool,
}

impl Logs {
    pub fn execute(self) -> Outcome {
        let logs = envrig::host::Logs::from_env(&self.app.contract()?, std::env::vars_os())?;
        let targets = logs.targets();
        let has_log = |word: &str| targets.iter().any(|target| target == word);
        let (target, action) = match (self.target.as_deref(), self.action.as_deref()) {
            (Some(word), None) if !matches!(word, "host" | "srv") && !has_log(word) => ("host", Some(word)),
            (target, action) => (target.unwrap_or("host"), action),
        };
        if self.json {
            return json::print(&envrig::json::logs(&logs, target)?);
        }
        let log = logs.current(target)?;
        let mut file = open(&log).map_err(|error| unreadable(&log, &error))?;
        match action {
            Some("cat") => copy(&mut file, &log),
            Some("tail") | None => {
                seek_to_tail(&mut file).map_err(|error| unreadable(&log, &error))?;
                if action.is_none() && !io::stdout().is_terminal() {
                    return copy(&mut file, &log);
                }
                follow(file, &log, || logs.current(target).ok())
            }
            Some(pattern) => search(file, &log, pattern),
        }
    }
}

/// A pipe or a device might never open, or never end.
fn open(log: &Path) -> io::Result<File> {
    if log.metadata()?.is_file() { File::open(log) } else { Err(io::Error::other("it is not a regular file")) }
}

fn unreadable(log: &Path, error: &io::Error) -> Failure {
    Failure::new(format!("cannot read {}: {error}", text::short(log)))
}

fn copy(file: &mut File, log: &Path) -> Outcome {
    let mut buffer = vec![0; 64 << 10];
    while let length @ 1.. = file.read(&mut buffer).map_err(|error| unreadable(log, &error))? {
        output::print_bytes(&buffer[..length])?;
    }
    Ok(0)
}

fn seek_to_tail(file: &mut File) -> io::Result<u64> {
    let (start, mut end) = (file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(SPAN)))?, Vec::new());
    file.take(SPAN).read_to_end(&mut end)?;
    let tail: usize = end.split_inclusive(|&byte| byte == b'\n').rev().take(TAIL_LINES).map(<[u8]>::len).sum();
    file.seek(SeekFrom::Start(start + (end.len() - tail) as u64))
}

/// Goes on with the next log when the pointer moves, or the file is replaced or cut short.
fn follow(mut file: File, log: &Path, current: impl Fn() -> Option<std::path::PathBuf>) -> Outcome {
    let mut log = log.to_owned();
    loop {
        let next = current().and_then(|path| Some((open(&path).ok()?, path)));
        copy(&mut file, &log)?;
        let is_cut = file.metadata().and_then(|found| Ok(found.len() < file.stream_position()?)).unwrap_or(false);
        match next.filter(|(next, path)| is_cut || *path != log || birth(next) != birth(&file)) {
            Some(next) => (file, log) = next,
            None => std::thread::sleep(Duration::from_millis(100)),
        }
    }
}

/// Tells a file from one that has taken its name.
fn birth(file: &File) -> Option<impl PartialEq> {
    #[cfg(unix)]
    return file.metadata().ok().map(|found| std::os::unix::fs::MetadataExt::ino(&found));
    #[cfg(not(unix))]
    return file.metadata().and_then(|found| found.created()).ok();
}

fn search(file: File, log: &Path, pattern: &str) -> Outcome {
    let pattern = Regex::new(pattern).map_err(|error| Failure::new(format!("bad pattern: {error}")))?;
    let (mut reader, mut line, mut status) = (BufReader::new(file), Vec::new(), 1);
    while reader.by_ref().take(SPAN).read_until(b'\n', &mut line).map_err(|error| unreadable(log, &error))? > 0 {
        if pattern.is_match(String::from_utf8_lossy(&line).trim_end_matches(['\r', '\n'])) {
            line.extend((!line.ends_with(b"\n")).then_some(b'\n'));
            status = output::print_bytes(&line)?;
        }
        line.clear();
    }
    Ok(status)
}

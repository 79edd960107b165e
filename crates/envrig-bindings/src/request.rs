//! A call with its arguments, checked. An error names the argument and never quotes it, since it may be a secret.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use envrig::json::Values;
use envrig::{AllowOptions, Options, Pattern, SummaryFormat};

use crate::session::SessionRequest;
use crate::{Failure, Result, Value};

/// The package that asks. It decides how options are spelt, and their units.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    Node,
    Python,
}

impl Language {
    fn spells(self, in_node: &'static str, in_python: &'static str) -> &'static str {
        if self == Self::Node { in_node } else { in_python }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Call {
    Resolve,
    Reload,
    Program,
    Why,
    Which,
    Command,
    Run,
    EndSession,
    Watch,
    Doctor,
    Summary,
    Project,
    Allow,
    Deny,
}

pub struct Request {
    pub(crate) language: Language,
    pub(crate) call: Call,
    /// What `why` or `which` asks about, the program, or the command line.
    pub(crate) subject: OsString,
    pub(crate) launch: Vec<(OsString, OsString)>,
    pub(crate) folder: PathBuf,
    pub(crate) options: Options,
    /// The same options for the command, as far as they decide which layers run.
    pub(crate) flags: Vec<OsString>,
    pub(crate) strict: bool,
    pub(crate) values: Values,
    pub(crate) format: SummaryFormat,
    pub(crate) arguments: Vec<OsString>,
    pub(crate) aliases: bool,
    pub(crate) allow: AllowOptions,
    pub(crate) session: SessionRequest,
}

impl Request {
    /// `launch` and `options` are maps. An option that is null counts as absent.
    pub fn new(language: Language, call: &str, subject: Value, launch: Value, options: Value) -> Result<Self> {
        let (call, subject) = match call {
            "resolve" => (Call::Resolve, OsString::new()),
            "reload" => (Call::Reload, OsString::new()),
            "program" => (Call::Program, text("the program's name", subject)?),
            "why" => (Call::Why, variable_name(subject)?),
            "which" => (Call::Which, text("the command's name", subject)?),
            "command" => (Call::Command, text("the command line", subject)?),
            "run" => (Call::Run, text("the command line", subject)?),
            "end" => (Call::EndSession, text("the session's name", subject)?),
            "watch" => (Call::Watch, OsString::new()),
            "doctor" => (Call::Doctor, OsString::new()),
            "summary" => (Call::Summary, OsString::new()),
            "project" => (Call::Project, OsString::new()),
            "allow" => (Call::Allow, OsString::new()),
            "deny" => (Call::Deny, OsString::new()),
            _ => return Err(Failure::invalid(format!("there is no call `{call}`"))),
        };
        let mut request = Self {
            language,
            call,
            subject,
            launch: pairs("the environment", launch)?,
            folder: ".".into(),
            options: Options::new(),
            flags: Vec::new(),
            strict: false,
            values: Values::Masked,
            format: SummaryFormat::Toml,
            arguments: Vec::new(),
            aliases: true,
            allow: AllowOptions::new(),
            session: SessionRequest::default(),
        };
        let Value::Map(mut options) = options else { return Err(Failure::invalid("the options must be an object")) };
        options.retain(|(_, value)| *value != Value::Null);
        // As in the command, `unset` wins over `set`.
        options.sort_by_key(|(name, _)| name == "unset");
        for (name, value) in options {
            request.read(&name.to_string_lossy(), value)?;
        }
        // The process may change its folder while a thread works on this. The library expands a `~`, and it reports a
        // folder that is gone.
        if !request.folder.starts_with("~")
            && let Ok(folder) = std::path::absolute(&request.folder)
        {
            request.folder = folder;
        }
        Ok(request)
    }

    /// Whether a cached environment is all that the answer needs. `why` and `which` may wait for a trace.
    pub(crate) fn only_resolves(&self) -> bool {
        matches!(self.call, Call::Resolve | Call::Program)
    }

    fn read(&mut self, name: &str, value: Value) -> Result<()> {
        let label = format!("`{name}`");
        match (name, self.call) {
            ("cwd", _) => self.folder = text(&label, value)?.into(),
            ("dotenv", Call::Allow) => self.allow = AllowOptions::new().dotenv(flag(&label, value)?),
            (_, Call::Project | Call::Allow | Call::Deny) => return Err(unknown(name)),
            ("strict", Call::Resolve | Call::Reload | Call::Program | Call::Why | Call::Which | Call::Command) => {
                self.strict = flag(&label, value)?;
                self.options = std::mem::take(&mut self.options).wait_for_checks(self.strict);
            }
            ("session", Call::Run) => self.session.name = text("the session's name", value)?,
            ("run.cwd", Call::Run) => self.session.move_to = Some(text("`cwd`", value)?.into()),
            ("run.timeout", Call::Run) => self.session.time_limit = Some(duration("`timeout`", value, self.language)?),
            ("run.streams", Call::Run) => self.session.streams = flag(&label, value)?,
            (_, Call::Run) if name == self.language.spells("outputLimit", "output_limit") => {
                self.session.output_limit = Some(count(&label, value)?);
            }
            ("args", Call::Command | Call::Program | Call::Run) => self.arguments = texts(&label, value)?,
            ("aliases", Call::Command | Call::Run) => self.aliases = flag(&label, value)?,
            ("deadline", Call::Resolve | Call::Program | Call::Command) => {
                // Zero asks for whatever is there now.
                let is_zero = matches!(value, Value::Integer(0)) || value == Value::Float(0.0);
                let within = if is_zero { Duration::ZERO } else { duration(&label, value, self.language)? };
                self.options = std::mem::take(&mut self.options).deadline(within);
            }
            (_, Call::Why) if name == self.language.spells("showValues", "show_values") => {
                self.values = if flag(&label, value)? { Values::Shown } else { Values::Masked };
            }
            ("format", Call::Summary) => {
                self.format = match text(&label, value)?.to_str() {
                    Some("toml") => SummaryFormat::Toml,
                    Some("markdown") => SummaryFormat::Markdown,
                    _ => return Err(must_be(&label, "\"toml\" or \"markdown\"")),
                };
            }
            _ => self.options = self.run_option(name, &label, value)?,
        }
        Ok(())
    }

    /// The options with one of `envrig run` added.
    fn run_option(&mut self, name: &str, label: &str, value: Value) -> Result<Options> {
        let options = std::mem::take(&mut self.options);
        Ok(match name {
            "project" => {
                let applied = flag(label, value)?;
                if !applied {
                    self.flags.push("--no-project".into());
                }
                options.project(applied)
            }
            "set" => pairs(label, value)?.into_iter().fold(options, |options, (name, value)| options.set(name, value)),
            "unset" => texts(label, value)?.into_iter().fold(options, Options::unset),
            "dotenv" => texts(label, value)?.into_iter().fold(options, Options::dotenv),
            "only" => patterns(label, value)?.into_iter().fold(options, Options::only),
            "keep" => patterns(label, value)?.into_iter().fold(options, Options::keep),
            _ if name == self.language.spells("exportDotenv", "export_dotenv") => {
                options.export_dotenv(flag(label, value)?)
            }
            "agent" => options.agent(flag(label, value)?),
            "tools" => options.tools(flag(label, value)?),
            _ if name == self.language.spells("pass", "pass_") => {
                let mut options = options;
                for word in texts(label, value)? {
                    let word = word.to_string_lossy();
                    let (name, from) = word.split_once('=').unwrap_or((&word, &word));
                    options = options.pass_as(name, from);
                    self.flags.push(format!("--pass={word}").into());
                }
                options
            }
            "shell" => {
                let shell = text(label, value)?;
                self.flags.push(OsString::from_iter(["--shell=".as_ref(), shell.as_os_str()]));
                options.shell(shell)
            }
            "timeout" => {
                let timeout = duration(label, value, self.language)?;
                self.flags.push(format!("--timeout={}", timeout.as_secs_f64()).into());
                options.timeout(timeout)
            }
            _ => return Err(unknown(name)),
        })
    }
}

fn unknown(name: &str) -> Failure {
    Failure::invalid(format!("this call has no option `{name}`"))
}

fn must_be(label: &str, wanted: &str) -> Failure {
    Failure::invalid(format!("{label} must be {wanted}"))
}

fn flag(label: &str, value: Value) -> Result<bool> {
    match value {
        Value::Bool(flag) => Ok(flag),
        _ => Err(must_be(label, "a boolean")),
    }
}

fn count(label: &str, value: Value) -> Result<usize> {
    match value {
        Value::Integer(number @ 0..) => Ok(number as usize),
        Value::Float(number) if number >= 0.0 && number.fract() == 0.0 => Ok(number as usize),
        _ => Err(must_be(label, "a whole number of bytes")),
    }
}

fn text(label: &str, value: Value) -> Result<OsString> {
    match value {
        Value::Text(text) if !text.as_encoded_bytes().contains(&0) => Ok(text),
        _ => Err(must_be(label, "a string without NUL")),
    }
}

fn variable_name(value: Value) -> Result<OsString> {
    let name = text("the variable's name", value)?;
    if name.is_empty() || name.as_encoded_bytes().contains(&b'=') {
        return Err(Failure::invalid("`why` takes a variable's name alone, such as \"PATH\""));
    }
    Ok(name)
}

/// One string counts as a list of one.
fn texts(label: &str, value: Value) -> Result<Vec<OsString>> {
    let items = if let Value::List(items) = value { items } else { vec![value] };
    let all: Result<_> = items.into_iter().map(|item| text(label, item)).collect();
    all.map_err(|_| must_be(label, "a string or a list of strings, without NUL"))
}

fn patterns(label: &str, value: Value) -> Result<Vec<Pattern>> {
    texts(label, value)?.iter().map(|glob| Ok(glob.to_string_lossy().parse()?)).collect()
}

fn pairs(label: &str, value: Value) -> Result<Vec<(OsString, OsString)>> {
    let wrong = || Failure::invalid(format!("{label} must map names to strings without NUL"));
    let Value::Map(fields) = value else { return Err(wrong()) };
    fields.into_iter().map(|(name, value)| Ok((name, text(label, value).map_err(|_| wrong())?))).collect()
}

fn duration(label: &str, value: Value, language: Language) -> Result<Duration> {
    let (per_second, wanted) = match language {
        Language::Node => (1000.0, "a number of milliseconds above 0, and a day at most"),
        Language::Python => (1.0, "a number of seconds above 0, and a day at most"),
    };
    let seconds = match value {
        Value::Integer(number) => number as f64 / per_second,
        Value::Float(number) => number / per_second,
        _ => return Err(must_be(label, wanted)),
    };
    if seconds > 0.0 && seconds <= 86_400.0 {
        Ok(Duration::from_secs_f64(seconds))
    } else {
        Err(must_be(label, wanted))
    }
}

//! Reads a checks file, with the files that it names. `docs/grading.md` describes the format.

use crate::Tree;
use crate::compare::{Expectation, Rule};
use serde::Deserialize;
use serde_json::Value;
use std::collections::BTreeMap;
use std::rc::Rc;
use tabcc_platform::{Bytes, Files, describe_error};

const DEFAULT_INSTRUCTIONS: f64 = 1e8;

/// Leaves the meaning of a command to the shell.
const SHELL_LETTERS: &str = "*?[]{}()<>|&;$`'\"\\~#\n";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenAssignment {
    build: Option<Value>,
    run: Option<Value>,
    #[serde(default)]
    sources: BTreeMap<String, Value>,
    #[serde(default)]
    files: BTreeMap<String, Value>,
    instructions: Option<f64>,
    checks: Vec<WrittenCheck>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct WrittenCheck {
    name: String,
    points: Option<f64>,
    build: Option<Value>,
    #[serde(default)]
    sources: BTreeMap<String, Value>,
    #[serde(default)]
    no_warnings: bool,
    run: Option<Value>,
    args: Option<Vec<String>>,
    #[serde(default)]
    files: BTreeMap<String, Value>,
    stdin: Option<Value>,
    dialogue: Option<Vec<WrittenTurn>>,
    stdout: Option<Value>,
    stderr: Option<Value>,
    exit_code: Option<Value>,
    #[serde(default)]
    writes: BTreeMap<String, Value>,
    #[serde(default)]
    no_memory_errors: bool,
    instructions: Option<f64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenTurn {
    expect: Option<Value>,
    send: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase", default)]
struct WrittenText {
    equals: Option<String>,
    contains: Option<String>,
    matches: Option<String>,
    file: Option<String>,
    binary: bool,
    ignore_case: bool,
    ignore_spaces: bool,
}

#[derive(PartialEq)]
pub struct Build {
    pub command: Vec<String>,
    /// The instructor's files that are there only while it builds.
    pub sources: Tree,
}

/// The program must come to wait for input, having printed what is expected since the last turn.
pub struct Turn {
    pub expect: Option<Expectation>,
    /// Without it the check ends here.
    pub send: Option<String>,
}

pub struct Run {
    pub command: Vec<String>,
    pub files: Tree,
    pub stdin: Bytes,
    pub dialogue: Vec<Turn>,
    pub stdout: Option<Expectation>,
    pub stderr: Option<Expectation>,
    pub exit: Exit,
    pub writes: Vec<(String, Expectation)>,
    pub checks_memory: bool,
    pub instructions: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Code(u8),
    NonZero,
    Any,
}

pub struct Check {
    pub name: String,
    pub points: f64,
    pub build: Build,
    pub forbids_warnings: bool,
    pub run: Option<Run>,
}

pub struct Assignment {
    pub(crate) checks: Vec<Check>,
}

type Outcome<T> = Result<T, String>;

/// Without what an editor adds: a byte order mark, and its own line endings. Among newlines, a lone return is meant.
fn as_typed(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace(if text.contains('\n') { "\r\n" } else { "\r" }, "\n")
}

/// A null would read as a key that was left out, and so drop a check without a word.
fn key_of_null(value: &Value) -> Option<&str> {
    match value {
        Value::Array(items) => items.iter().find_map(key_of_null),
        Value::Object(fields) => {
            fields.iter().find_map(|(key, value)| if value.is_null() { Some(&**key) } else { key_of_null(value) })
        }
        _ => None,
    }
}

fn decode<'a>(bytes: &'a [u8], advice: &str) -> Outcome<&'a str> {
    let text = str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    text.ok_or_else(|| format!("it is not UTF-8 text. Save it as UTF-8{advice}"))
}

fn command(written: &Value, key: &str) -> Outcome<Vec<String>> {
    let words = match written.as_str() {
        Some(line) if !line.contains(|letter| SHELL_LETTERS.contains(letter)) => {
            line.split_whitespace().map(String::from).collect()
        }
        Some(line) if key == "build" => vec!["sh".into(), "-c".into(), line.into()],
        Some(_) => return Err(format!("\"{key}\" is not given to a shell, so write it as an array of words")),
        None => Vec::deserialize(written).unwrap_or_default(),
    };
    if words.is_empty() { Err(format!("\"{key}\" must be a command line or an array of words")) } else { Ok(words) }
}

struct Reader<'a> {
    files: &'a mut dyn Files,
    /// With its final `/`, or empty.
    folder: &'a str,
    shared: &'a WrittenAssignment,
}

impl Reader<'_> {
    fn file(&mut self, name: &str) -> Outcome<Bytes> {
        let path = if name.starts_with('/') { name.into() } else { format!("{}{name}", self.folder) };
        self.files.read(&path).map_err(|error| format!("{name}: {}", describe_error(&error)))
    }

    fn text_file(&mut self, name: &str) -> Outcome<String> {
        let bytes = self.file(name)?;
        let text =
            as_typed(decode(&bytes, ", or add \"binary\": true").map_err(|problem| format!("{name}: {problem}"))?);
        Ok(if text.is_empty() || text.ends_with('\n') { text } else { text + "\n" })
    }

    fn written_text(written: &Value, key: &str) -> Outcome<WrittenText> {
        match written {
            Value::String(text) => Ok(WrittenText { equals: Some(text.clone()), ..WrittenText::default() }),
            Value::Object(_) => WrittenText::deserialize(written).map_err(|error| format!("\"{key}\": {error}")),
            _ => Err(format!("\"{key}\" must be a string or an object")),
        }
    }

    fn contents(&mut self, written: &Value, key: &str) -> Outcome<Bytes> {
        match Reader::written_text(written, key)? {
            WrittenText { equals: Some(text), .. } if written.is_string() => Ok(text.into()),
            WrittenText { file: Some(name), equals: None, contains: None, matches: None, binary, .. } => {
                if binary {
                    self.file(&name)
                } else {
                    self.text_file(&name).map(Bytes::from)
                }
            }
            _ => Err(format!("\"{key}\" must be a string or {{\"file\": NAME}}")),
        }
    }

    fn expectation(&mut self, written: &Value, key: &str) -> Outcome<Expectation> {
        let WrittenText { equals, contains, matches, file, binary, ignore_case, ignore_spaces } =
            Reader::written_text(written, key)?;
        let rule = match (equals, contains, matches, file) {
            (Some(text), None, None, None) => Rule::Equals(text.into()),
            (None, Some(text), None, None) => Rule::Contains(text),
            (None, None, Some(pattern), None) => {
                let built = regex_lite::RegexBuilder::new(&pattern).case_insensitive(ignore_case).build();
                Rule::Matches(built.map_err(|error| format!("\"{key}\": bad regular expression: {error}"))?)
            }
            (None, None, None, Some(name)) if binary => Rule::Equals(self.file(&name)?),
            (None, None, None, Some(name)) => Rule::Lines(self.text_file(&name)?),
            _ => {
                return Err(format!(
                    "\"{key}\" must have exactly one of \"equals\", \"contains\", \"matches\" and \"file\""
                ));
            }
        };
        Ok(Expectation { rule, ignores_case: ignore_case, ignores_spaces: ignore_spaces })
    }

    fn optional(&mut self, written: &Option<Value>, key: &str) -> Outcome<Option<Expectation>> {
        written.as_ref().map(|written| self.expectation(written, key)).transpose()
    }

    fn tree(&mut self, layers: [&BTreeMap<String, Value>; 2]) -> Outcome<Tree> {
        let mut tree = Tree::default();
        for (path, written) in layers.into_iter().flatten() {
            tree.insert(path, self.contents(written, path)?)?;
        }
        Ok(tree)
    }

    fn dialogue(&mut self, turns: &[WrittenTurn]) -> Outcome<Vec<Turn>> {
        if turns.iter().rev().skip(1).any(|turn| turn.send.is_none()) {
            return Err("only the last turn of a dialogue may have nothing to \"send\"".into());
        }
        let line = |text: &String| if text.ends_with('\n') { text.clone() } else { format!("{text}\n") };
        turns
            .iter()
            .map(|turn| Ok(Turn { expect: self.optional(&turn.expect, "expect")?, send: turn.send.as_ref().map(line) }))
            .collect()
    }

    /// A check that says nothing about running only builds.
    fn run(&mut self, check: &WrittenCheck) -> Outcome<Option<Run>> {
        let settings = [&check.run, &check.stdin, &check.stdout, &check.stderr, &check.exit_code];
        let runs = settings.iter().any(|setting| setting.is_some())
            || check.args.is_some()
            || check.dialogue.is_some()
            || check.instructions.is_some()
            || check.no_memory_errors
            || !check.writes.is_empty()
            || !check.files.is_empty();
        if !runs {
            return Ok(None);
        }
        let mut words =
            command(check.run.as_ref().or(self.shared.run.as_ref()).ok_or("it needs a \"run\" command")?, "run")?;
        words.extend(check.args.iter().flatten().cloned());
        if check.no_memory_errors && !words[0].contains('/') {
            return Err("\"noMemoryErrors\" needs \"run\" to name the program itself, such as ./a.out".into());
        }
        let dialogue = self.dialogue(check.dialogue.as_deref().unwrap_or_default())?;
        if check.stdin.is_some() && !dialogue.is_empty() {
            return Err("it cannot have both \"stdin\" and a \"dialogue\"".into());
        }
        if dialogue.last().is_some_and(|last| last.send.is_none()) && check.exit_code.is_some() {
            return Err("its dialogue ends while the program is waiting, so there is no \"exitCode\"".into());
        }
        let exit = match &check.exit_code {
            None => Exit::Code(0),
            Some(word) if word == "nonzero" => Exit::NonZero,
            Some(word) if word == "any" => Exit::Any,
            Some(code) => {
                Exit::Code(u8::deserialize(code).map_err(|_| "\"exitCode\" must be 0 to 255, \"nonzero\" or \"any\"")?)
            }
        };
        Ok(Some(Run {
            command: words,
            files: self.tree([&self.shared.files, &check.files])?,
            stdin: check.stdin.as_ref().map(|stdin| self.contents(stdin, "stdin")).transpose()?.unwrap_or_default(),
            dialogue,
            stdout: self.optional(&check.stdout, "stdout")?,
            stderr: self.optional(&check.stderr, "stderr")?,
            exit,
            writes: check
                .writes
                .iter()
                .map(|(path, written)| Ok((crate::tree::relative(path)?, self.expectation(written, path)?)))
                .collect::<Outcome<_>>()?,
            checks_memory: check.no_memory_errors,
            instructions: Some(check.instructions.or(self.shared.instructions).unwrap_or(DEFAULT_INSTRUCTIONS))
                .filter(|count| *count >= 1.0 && count.fract() == 0.0)
                .ok_or("\"instructions\" must be a whole number from 1")? as u64,
        }))
    }

    fn check(&mut self, check: &WrittenCheck) -> Outcome<Check> {
        let command = command(
            check.build.as_ref().or(self.shared.build.as_ref()).ok_or("it needs a \"build\" command")?,
            "build",
        )?;
        Ok(Check {
            name: check.name.clone(),
            points: Some(check.points.unwrap_or(1.0))
                .filter(|points| (0.0..=1e6).contains(points))
                .ok_or("\"points\" must be from 0 to a million")?,
            build: Build { command, sources: self.tree([&self.shared.sources, &check.sources])? },
            forbids_warnings: check.no_warnings,
            run: self.run(check)?,
        })
    }
}

impl Assignment {
    /// `folder` is where the files that it names are. It ends in `/`, or is empty.
    #[inline(never)]
    pub fn parse(json: &[u8], files: &mut dyn Files, folder: &str) -> Outcome<Rc<Assignment>> {
        let text = as_typed(decode(json, "")?);
        let plain: Value = serde_json::from_str(&text).map_err(|error| format!("it is not valid JSON: {error}"))?;
        if let Some(key) = key_of_null(&plain) {
            return Err(format!("\"{key}\" is null. Give it a value, or leave it out"));
        }
        let shared: WrittenAssignment = serde_json::from_str(&text).map_err(|error| error.to_string())?;
        if shared.checks.is_empty() {
            return Err("there are no checks".into());
        }
        let mut reader = Reader { files, folder, shared: &shared };
        let checks = shared
            .checks
            .iter()
            .map(|check| reader.check(check).map_err(|problem| format!("the check \"{}\": {problem}", check.name)));
        Ok(Rc::new(Assignment { checks: checks.collect::<Outcome<_>>()? }))
    }
}

//! Expands a recipe, prints its commands and has the host run them.

use crate::rules::Recipe;
use crate::session::{Outcome, Session};
use crate::variables::Origin;
use crate::words::join;
use rustc_hash::FxHashSet;

/// What the automatic variables are made from.
#[derive(Default)]
pub struct Job {
    pub target: String,
    pub stem: String,
    pub prerequisites: Vec<String>,
    pub newer: Vec<String>,
    pub order_only: Vec<String>,
    /// The recipe is that of `.DEFAULT`, in which `$<` is the target.
    pub is_default: bool,
}

/// Words that mean something only to a shell.
const SHELL_WORDS: &str = ". : alias bg break case cd command continue eval exec exit export fg for getopts hash if jobs \
    read readonly return set shift test times trap type ulimit umask unalias unset until wait while";

/// The words of a command that needs no shell. As in GNU make, single quotes and backslashes need none,
/// which decides whether `echo -e 'a\tb'` runs the program or the shell's own `echo`.
fn plain_words(command: &str) -> Option<Vec<String>> {
    let (mut words, mut word, mut rest) = (Vec::new(), None::<String>, command.chars());
    while let Some(character) = rest.next() {
        match character {
            ' ' | '\t' => words.extend(word.take()),
            '\'' => {
                let (quoted, after) = rest.as_str().split_once('\'')?;
                word.get_or_insert_default().push_str(quoted);
                rest = after.chars();
            }
            '\\' => match rest.next()? {
                '\n' => {}
                escaped => word.get_or_insert_default().push(escaped),
            },
            '=' if words.is_empty() => return None,
            _ if "#;\"*?[]&|<>(){}$`^~!\n".contains(character) => return None,
            _ => word.get_or_insert_default().push(character),
        }
    }
    words.extend(word);
    let first = words.first()?;
    SHELL_WORDS.split(' ').all(|word| word != first).then_some(words)
}

fn without_repeats(names: &[String]) -> String {
    let mut seen = FxHashSet::default();
    join(names.iter().filter(|name| seen.insert(name.as_str())))
}

/// Splits an expanded line at each newline that has no backslash before it.
fn commands(text: &str) -> impl Iterator<Item = &str> {
    let mut escaped = false;
    text.split(move |character| {
        let ends = character == '\n' && !escaped;
        escaped = character == '\\' && !escaped;
        ends
    })
}

fn describe(wait_status: u32) -> String {
    match wait_status & 0x7f {
        0 => format!("Error {}", wait_status >> 8 & 0xff),
        2 => "Interrupt".into(),
        4 => "Illegal instruction".into(),
        6 => "Aborted".into(),
        7 => "Bus error".into(),
        8 => "Floating point exception".into(),
        9 => "Killed".into(),
        11 => "Segmentation fault".into(),
        15 => "Terminated".into(),
        signal => format!("Signal {signal}"),
    }
}

impl Session {
    pub fn is_silent(&self, target: &str) -> bool {
        self.options.has('s') || self.rules.covers(".SILENT", target)
    }

    pub fn is_pretending(&self) -> bool {
        (self.options.has('n') || self.options.has('q')) && !self.progress.is_remaking_makefiles
    }

    /// A command with nothing for a shell to do is run directly.
    async fn arguments(&mut self, command: &str) -> Outcome<Vec<String>> {
        let shell = self.expand("$(SHELL) $(.SHELLFLAGS)").await?;
        let words = plain_words(command).filter(|_| shell == "/bin/sh -c");
        Ok(words.unwrap_or_else(|| shell.split_ascii_whitespace().chain([command]).map(String::from).collect()))
    }

    pub async fn shell_output(&mut self, command: &str) -> Outcome<String> {
        let arguments = self.arguments(command).await?;
        let finished = self.host.run(arguments, self.environment.clone(), true).await;
        self.variables.define(".SHELLSTATUS", &(finished.wait_status >> 8).to_string(), false, Origin::Override);
        Ok(String::from_utf8_lossy(&finished.output).replace("\r\n", "\n").trim_end_matches('\n').replace('\n', " "))
    }

    async fn recipe_environment(&mut self) -> Outcome<Vec<String>> {
        let mut entries =
            vec![format!("MAKELEVEL={}", self.level + 1), format!("MAKEFLAGS={}", self.options.to_inherit())];
        for name in
            self.variables.exported().into_iter().filter(|name| !matches!(name.as_str(), "MAKELEVEL" | "MAKEFLAGS"))
        {
            let inherited = self
                .variables
                .get(&name)
                .filter(|variable| matches!(variable.origin, Origin::Environment | Origin::EnvironmentOverride));
            let value = match inherited {
                Some(variable) => variable.value.to_string(),
                None => self.value_of(&name).await?,
            };
            entries.push(format!("{name}={value}"));
        }
        Ok(entries)
    }

    /// Gives whether it succeeded.
    pub async fn run_recipe(&mut self, job: &Job, recipe: &Recipe) -> Outcome<bool> {
        let variables = &mut self.variables;
        variables.bind("@", &job.target);
        variables.bind("*", &job.stem);
        let first = if job.is_default { Some(&job.target) } else { job.prerequisites.first() };
        variables.bind("<", first.map_or("", String::as_str));
        variables.bind("^", &without_repeats(&job.prerequisites));
        variables.bind("+", &job.prerequisites.join(" "));
        variables.bind("?", &without_repeats(&job.newer));
        variables.bind("|", &without_repeats(&job.order_only));
        let mut lines = Vec::new();
        for (place, line) in recipe.iter() {
            self.place = place.clone();
            lines.push((place, self.expand(line).await?, line));
        }
        let is_one_shell = self.rules.special(".ONESHELL").is_some();
        if is_one_shell {
            let rest: Vec<String> =
                lines.drain(1..).map(|line| line.1.trim_start_matches([' ', '\t', '@', '-', '+']).into()).collect();
            lines[0].1.extend(rest.iter().flat_map(|line| ["\n", line]));
        }
        for (place, line, written) in &lines {
            let is_nested_make = written.contains("$(MAKE)") || written.contains("${MAKE}");
            let body = |text| str::trim_start_matches(text, [' ', '\t', '@', '-', '+']);
            for text in if is_one_shell { vec![line.as_str()] } else { commands(line).collect() } {
                let command = body(text);
                let marked = |mark| {
                    written[..written.len() - body(written).len()].contains(mark)
                        || text[..text.len() - command.len()].contains(mark)
                };
                if command.trim().is_empty() {
                    continue;
                }
                self.progress.commands_started += 1;
                if !self.options.has('q') && (self.is_pretending() || !marked('@') && !self.is_silent(&job.target)) {
                    self.host.print(command);
                }
                if self.is_pretending() && !marked('+') && !is_nested_make {
                    continue;
                }
                let (arguments, environment) = (self.arguments(command).await?, self.recipe_environment().await?);
                let status = self.host.run(arguments, environment, false).await.wait_status;
                let failure = format!("[{}: {}] {}", place.text("<builtin>"), job.target, describe(status));
                if status != 0 && (marked('-') || self.options.has('i') || self.rules.covers(".IGNORE", &job.target)) {
                    self.host.complain(&format!("{}: {failure} (ignored)", self.name));
                } else if status != 0 {
                    self.host.complain(&format!("{}: *** {failure}", self.name));
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }
}

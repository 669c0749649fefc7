//! One command in a system of its own: a build, or a run with its dialogue. Then the judgement of a run.

use crate::Tree;
use crate::assignment::{Exit, Run};
use crate::compare::excerpt;
use crate::results::Failure;
use tabcc_elf::{ElfFile, abi};
use tabcc_linux::{CheckOptions, Command, Ending, Host, Job, Limits, Status, Stream, System, TerminalOptions};
use tabcc_platform::{Files, describe_error};

pub const FOLDER: &str = "/home/user";
const MOST_OUTPUT: u64 = 4 << 20;

/// For the shell and the utilities that a build runs. The compiler itself runs no instructions.
const BUILD_INSTRUCTIONS: u64 = 1_000_000_000;

/// The time of the files that a command starts with: a day before its seeded clock begins.
pub struct FixedClock;

impl Host for FixedClock {
    fn now(&mut self) -> u64 {
        1_703_980_800_000_000_000
    }

    fn fill_random(&mut self, _bytes: &mut [u8]) {}
}

pub struct Trial {
    pub system: System,
    job: Job,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    /// How many turns of the dialogue have been taken, and how much output they have seen.
    turns: usize,
    heard: usize,
}

/// The checker finds `malloc` by its symbol, and would pass a program that has none.
fn is_opaque(system: &mut System, path: &str) -> bool {
    let bytes = system.files(FOLDER).and_then(|mut files| files.read(path));
    bytes.is_ok_and(|bytes| !ElfFile::parse(bytes).is_ok_and(|elf| elf.section_of_kind(abi::SHT_SYMTAB).is_some()))
}

impl Trial {
    /// Without a run, it is a build.
    pub fn start(mut system: System, files: &Tree, words: &[String], run: Option<&Run>) -> Result<Trial, Failure> {
        files
            .install(&mut system, FOLDER)
            .map_err(|error| Failure::new("The files could not be set up.", describe_error(&error)))?;
        if run.is_some_and(|run| run.checks_memory) && is_opaque(&mut system, &words[0]) {
            return Err(Failure::new("The program is stripped or is a script, so its memory cannot be checked.", ""));
        }
        let instructions = Some(run.map_or(BUILD_INSTRUCTIONS, |run| run.instructions));
        let mut command = Command {
            directory: FOLDER.into(),
            seed: Some(0),
            // Only on a terminal does the C library show a prompt before it reads.
            terminal: run.is_some_and(|run| !run.dialogue.is_empty()).then_some(TerminalOptions {
                streams: [false, true, false],
                host_edits_lines: true,
                ..TerminalOptions::default()
            }),
            limits: Limits { output: Some(MOST_OUTPUT), instructions, ..Limits::default() },
            check: run.is_some_and(|run| run.checks_memory).then(CheckOptions::default),
            ..Command::new(words.to_vec())
        };
        command.environment.push(format!("HOME={FOLDER}"));
        let mut job =
            system.spawn(command).map_err(|error| Failure::new("The command could not be started.", error.message))?;
        run.into_iter().for_each(|run| job.write_input(&run.stdin));
        if run.is_none_or(|run| run.dialogue.is_empty()) {
            job.close_input();
        }
        Ok(Trial { system, job, stdout: Vec::new(), stderr: Vec::new(), turns: 0, heard: 0 })
    }

    pub fn advance(&mut self, fuel: u64) -> Status {
        let status = self.system.run(&mut self.job, fuel);
        for (stream, bytes) in self.job.take_output() {
            if stream == Stream::Stdout { &mut self.stdout } else { &mut self.stderr }.extend(bytes);
        }
        status
    }

    pub fn instructions(&self) -> u64 {
        self.job.instructions()
    }

    /// When in the dialogue something happened, in words.
    fn occasion(&self, run: &Run) -> String {
        let sent = self.turns.checked_sub(1).and_then(|last| run.dialogue[last].send.as_deref());
        sent.map_or("At the start".into(), |line| format!("After the input {:?}", line.trim_end_matches('\n')))
    }

    /// The program is waiting for input. This says whether the check goes on.
    pub fn take_turn(&mut self, run: &Run) -> Result<bool, Failure> {
        if !self.job.wants_input() {
            return Err(Failure::new(
                format!("{}, the program waited for a signal that never came.", self.occasion(run)),
                "",
            ));
        }
        let said = &self.stdout[std::mem::replace(&mut self.heard, self.stdout.len())..];
        let Some(turn) = run.dialogue.get(self.turns) else {
            let message = format!("{}, the program waited for more.", self.occasion(run));
            return Err(Failure::new(message, format!("It printed{}", excerpt(&String::from_utf8_lossy(said)))));
        };
        if let Some(difference) = turn.expect.as_ref().and_then(|expected| expected.difference(said)) {
            return Err(Failure::new(
                format!("{}, the prompt is not what was expected.", self.occasion(run)),
                difference,
            ));
        }
        self.turns += 1;
        turn.send.iter().for_each(|line| self.job.write_input(line.as_bytes()));
        Ok(turn.send.is_some())
    }

    /// There is no ending if the dialogue has left the program waiting.
    pub fn judge(&mut self, run: &Run, ending: Option<&Ending>) -> Result<(), Failure> {
        self.judge_health(run, ending)?;
        if self.turns < run.dialogue.len() {
            let message = format!("{}, the program ended when it should have waited for input.", self.occasion(run));
            return Err(Failure::new(
                message,
                format!("It printed{}", excerpt(&String::from_utf8_lossy(&self.stdout[self.heard..]))),
            ));
        }
        // After a dialogue, only what follows the last input is left to judge.
        for (name, expected, bytes) in
            [("output", &run.stdout, &self.stdout[self.heard..]), ("error output", &run.stderr, &self.stderr[..])]
        {
            if let Some(difference) = expected.as_ref().and_then(|expected| expected.difference(bytes)) {
                return Err(Failure::new(format!("The {name} is not what was expected."), difference));
            }
        }
        for (path, expected) in &run.writes {
            let written = self.system.files(FOLDER).and_then(|mut files| files.read(path));
            let written = written.map_err(|_| Failure::new(format!("The program did not write {path}."), ""))?;
            if let Some(difference) = expected.difference(&written) {
                return Err(Failure::new(format!("The file {path} is not what was expected."), difference));
            }
        }
        let (code, wanted) = match (ending.map(Ending::exit_code), run.exit) {
            (Some(code), Exit::Code(wanted)) if code != wanted => (code, wanted.to_string()),
            (Some(0), Exit::NonZero) => (0, "another".into()),
            _ => return Ok(()),
        };
        let details = (!self.stderr.is_empty())
            .then(|| format!("Its error output was{}", excerpt(&String::from_utf8_lossy(&self.stderr))));
        Err(Failure::new(
            format!("The program exited with status {code}, and not {wanted}."),
            details.unwrap_or_default(),
        ))
    }

    /// A limit, a crash or a memory error explains whatever else is wrong, so it comes first.
    fn judge_health(&self, run: &Run, ending: Option<&Ending>) -> Result<(), Failure> {
        // A sanitizer's report explains a wrong status, even if the check did not ask for one.
        let has_wrong_status =
            matches!((run.exit, ending), (Exit::Code(code), Some(ending)) if code != ending.exit_code());
        let finding = self.job.reports().first().filter(|_| run.checks_memory || has_wrong_status);
        Err(match (ending, finding) {
            (Some(Ending::Aborted(_)), _) if self.instructions() >= run.instructions => {
                Failure::new(format!("The program did not finish within {} instructions.", run.instructions), "")
            }
            (Some(Ending::Aborted(reason)), _) => Failure::new("The program did not finish.", reason),
            (Some(ending @ Ending::Signalled { .. }), _) if run.exit != Exit::Code(ending.exit_code()) => Failure::new(
                "The program crashed.",
                finding.map(ToString::to_string).or(ending.message()).unwrap_or_default(),
            ),
            (_, Some(report)) if report.kind == "memory-leak" => {
                Failure::new("The program leaks memory.", report.to_string())
            }
            (_, Some(report)) => Failure::new("The program has a memory error.", report.to_string()),
            _ => return Ok(()),
        })
    }
}

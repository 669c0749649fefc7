//! Takes one submission through the checks, a slice of fuel at a time.

use crate::assignment::{Build, Check};
use crate::results::{CheckResult, Failure, Grade};
use crate::trial::{FOLDER, Trial};
use crate::{Assignment, Tree};
use std::io;
use std::rc::Rc;
use tabcc_linux::{Ending, Status, System};
use tabcc_platform::describe_error;

/// Of what the compiler says.
const MOST_LINES: usize = 30;
const LONGEST_LINE: usize = 300;

/// Makes an empty system that has the tools, and a `FixedClock` for its host.
pub type Systems = Rc<dyn Fn() -> io::Result<System>>;

pub enum Progress {
    Working,
    /// A pack is being fetched.
    Loading,
    Done,
}

struct Built {
    files: Tree,
    messages: String,
}

pub struct Grader {
    assignment: Rc<Assignment>,
    submission: Tree,
    /// If all of it was inside a folder: the files with that folder kept or dropped, whichever seemed less likely.
    other_layout: Option<Tree>,
    /// Why the build in hand failed in the likelier layout, while the other is tried.
    first_failure: Option<Failure>,
    systems: Systems,
    /// Each distinct build, with the first check that needed it.
    builds: Vec<(usize, Result<Built, Failure>)>,
    trial: Option<Trial>,
    results: Vec<CheckResult>,
}

fn shorten(messages: &str) -> String {
    let lines = messages.lines().take(MOST_LINES).map(|line| line.chars().take(LONGEST_LINE).collect::<String>());
    lines.collect::<Vec<_>>().join("\n")
}

/// Whether a build's command or files speak of a folder, as in `src/main.c`, `make -C src` or `cd src`.
fn names_folder(build: &Build, folder: &str) -> bool {
    let sources = build.sources.contents().map(|contents| String::from_utf8_lossy(contents).into_owned());
    let mut texts = sources.chain(build.sources.paths().map(String::from)).chain([build.command.join(" ")]);
    let forms = [format!("{folder}/"), format!("-C {folder}"), format!("cd {folder}"), format!("= {folder}")];
    texts.any(|text| forms.iter().any(|form| text.contains(form)))
}

impl Grader {
    #[inline(never)]
    pub fn new(assignment: Rc<Assignment>, submission: Tree, systems: Systems) -> Grader {
        let is_meant = |folder: &str| assignment.checks.iter().any(|check| names_folder(&check.build, folder));
        let given = submission.without_binaries();
        let (submission, bare) = (given.clone().unwrapped(&is_meant), given.clone().unwrapped(&|_| false));
        Grader {
            other_layout: [bare, given].into_iter().find(|layout| !layout.paths().eq(submission.paths())),
            submission,
            first_failure: None,
            assignment,
            systems,
            builds: Vec::new(),
            trial: None,
            results: Vec::new(),
        }
    }

    #[inline(never)]
    pub fn run(&mut self, fuel: u64) -> Progress {
        let assignment = self.assignment.clone();
        let Some(check) = assignment.checks.get(self.results.len()) else { return Progress::Done };
        let build = self.builds.iter().position(|(first, _)| assignment.checks[*first].build == check.build);
        let Some(mut trial) = self.trial.take() else {
            match build {
                Some(build) => self.start_run(check, build),
                None => self.start_build(check),
            }
            return Progress::Working;
        };
        let verdict = match (trial.advance(fuel), check.run.as_ref().filter(|_| build.is_some())) {
            (Status::Ended(ending), None) => {
                self.record_build(finish_build(trial, check, &ending, &self.submission));
                return Progress::Working;
            }
            (Status::Ended(ending), Some(run)) => trial.judge(run, Some(&ending)),
            (Status::WaitingForInput { .. }, Some(run))
                if let verdict @ (Ok(false) | Err(_)) = trial.take_turn(run) =>
            {
                verdict.and_then(|_| trial.judge(run, None))
            }
            (status, _) => {
                self.trial = Some(trial);
                return if status == Status::Loading { Progress::Loading } else { Progress::Working };
            }
        };
        self.results.push(CheckResult::new(check, verdict.err(), Some(trial.instructions())));
        Progress::Working
    }

    fn new_system(&self) -> Result<System, Failure> {
        (self.systems)().map_err(|error| Failure::new("The system could not be set up.", describe_error(&error)))
    }

    fn start_build(&mut self, check: &Check) {
        let other_layout = self.other_layout.as_ref().filter(|_| self.first_failure.is_some());
        let mut files = other_layout.unwrap_or(&self.submission).clone();
        files.overlay(&check.build.sources);
        match self.new_system().and_then(|system| Trial::start(system, &files, &check.build.command, None)) {
            Ok(trial) => self.trial = Some(trial),
            Err(failure) => self.record_build(Err(failure)),
        }
    }

    /// A build that is not recorded is started again, in the other layout.
    fn record_build(&mut self, result: Result<Built, Failure>) {
        match (result, self.first_failure.take()) {
            (Err(failure), None) if self.other_layout.is_some() => self.first_failure = Some(failure),
            (result, first) => self.builds.push((self.results.len(), result.map_err(|last| first.unwrap_or(last)))),
        }
    }

    fn start_run(&mut self, check: &Check, build: usize) {
        let started = self.builds[build].1.as_ref().map_err(Failure::clone).and_then(|built| {
            if check.forbids_warnings && built.messages.lines().any(|line| line.contains(": warning: ")) {
                return Err(Failure::new("It builds with warnings.", shorten(&built.messages)));
            }
            let Some(run) = &check.run else { return Ok(None) };
            let mut files = built.files.clone();
            run.writes.iter().for_each(|(path, _)| files.remove(path));
            files.overlay(&run.files);
            Trial::start(self.new_system()?, &files, &run.command, Some(run)).map(Some)
        });
        match started {
            Ok(Some(trial)) => self.trial = Some(trial),
            other => self.results.push(CheckResult::new(check, other.err(), None)),
        }
    }

    pub(crate) fn finish(&mut self) -> Grade {
        Grade::new(std::mem::take(&mut self.results))
    }

    /// Once `run` has given `Done`.
    #[inline(never)]
    pub fn take_json(&mut self) -> String {
        self.finish().to_json()
    }
}

fn finish_build(mut trial: Trial, check: &Check, ending: &Ending, submission: &Tree) -> Result<Built, Failure> {
    let messages = String::from_utf8_lossy(&trial.stderr).into_owned() + &ending.message().unwrap_or_default();
    if ending.exit_code() != 0 {
        // The usual cause is a file with another name.
        let lacks_file =
            ["No such file", "No rule to make", "no makefile"].iter().any(|words| messages.contains(words));
        let paths = submission.paths().collect::<Vec<_>>().join(", ");
        let listing = if lacks_file { format!("The submission's files are: {paths}\n") } else { String::new() };
        return Err(Failure::new("It does not build.", shorten(&(listing + &messages))));
    }
    let mut files = Tree::from_system(&mut trial.system, FOLDER);
    check.build.sources.paths().for_each(|path| files.remove(path));
    Ok(Built { files, messages })
}

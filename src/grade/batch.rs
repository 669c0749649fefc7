//! `tabcc grade`: a folder of submissions. The host shares them out among workers, each with a `Batch` of its own,
//! and gives their answers to one more. A worker that dies then costs one submission.

use crate::formats::Format;
use crate::results::Grade;
use crate::tree::is_hidden;
use crate::{Assignment, Grader, Progress, Systems, Tree};
use std::collections::BTreeMap;
use std::rc::Rc;
use tabcc_linux::{EntryKind, Folder};
use tabcc_platform::{Files, describe_error};

pub const USAGE: &str = "Usage: tabcc grade [options] CHECKS.json FOLDER
Each folder or .c file in FOLDER is one submission.

  -o FILE          write the results to a .json, .xml, .csv or .txt file. It may be given several times
  --format NAME    print text (the default without -o), json, junit or csv
  --one            FOLDER is itself the one submission
  -j N             grade N at a time (as many as there are cores)
  --quiet          show no progress
";

const FUEL: u64 = 10_000_000;

#[derive(Default)]
struct Options {
    paths: Vec<String>,
    outputs: Vec<(String, Format)>,
    printed: Option<Format>,
    is_one: bool,
    jobs: Option<usize>,
    is_quiet: bool,
}

pub struct Batch {
    options: Options,
    assignment: Rc<Assignment>,
    files: Box<dyn Files>,
    folder: Box<dyn Folder>,
    systems: Systems,
    /// Sorted. The folder itself has the empty name.
    names: Vec<String>,
    /// By the index of the name.
    grades: BTreeMap<usize, Grade>,
}

fn parse_options(args: &[String]) -> Result<Options, String> {
    let (mut options, mut args) = (Options::default(), args.iter().map(String::as_str));
    while let Some(arg) = args.next() {
        let (name, attached) = match arg.split_once('=') {
            Some((name, value)) if arg.starts_with("--") => (name, Some(value)),
            _ if arg.starts_with("-j") && arg.len() > 2 => ("-j", Some(&arg[2..])),
            _ => (arg, None),
        };
        let mut value = || attached.or_else(|| args.next()).ok_or_else(|| format!("{name} needs a value"));
        match name {
            "-o" => {
                let path = value()?;
                let format = path.rsplit_once('.').and_then(|(_, extension)| Format::named(extension));
                options.outputs.push((
                    path.into(),
                    format.ok_or_else(|| format!("{path} does not end in .json, .xml, .csv or .txt"))?,
                ));
            }
            "--format" => {
                options.printed = Some(Format::named(value()?).ok_or("the format is text, json, junit or csv")?)
            }
            "-j" => {
                options.jobs = Some(value()?.parse().ok().filter(|&jobs| jobs > 0).ok_or("-j needs a number from 1")?)
            }
            "--one" => options.is_one = true,
            "--quiet" => options.is_quiet = true,
            _ if arg.starts_with('-') => return Err(format!("unknown option {arg}\n{}", USAGE.trim_end())),
            _ => options.paths.push(arg.into()),
        }
    }
    Ok(options)
}

impl Batch {
    /// `open` gives a real folder by its absolute path.
    #[inline(never)]
    pub fn new(
        args: &[String],
        mut files: Box<dyn Files>,
        open: &dyn Fn(&str) -> Box<dyn Folder>,
        systems: Systems,
    ) -> Result<Batch, String> {
        let options = parse_options(args)?;
        let [checks, root] = &options.paths[..] else {
            return Err(format!("name a checks file and a folder\n{}", USAGE.trim_end()));
        };
        let json = files.read(checks).map_err(|error| format!("{checks}: {}", describe_error(&error)))?;
        let beside = &checks[..checks.rfind('/').map_or(0, |slash| slash + 1)];
        let assignment =
            Assignment::parse(&json, &mut *files, beside).map_err(|problem| format!("{checks}: {problem}"))?;
        let failed = |error| format!("{root}: {}", describe_error(&error));
        let (checks_path, root_path) = (files.canonical(checks).ok(), files.canonical(root).map_err(failed)?);
        if options.outputs.iter().any(|(path, _)| checks_path.is_some() && files.canonical(path).ok() == checks_path) {
            return Err(format!("the results would overwrite {checks}"));
        }
        let mut folder = open(&root_path);
        let mut names = folder.list("").map_err(failed)?;
        names.retain(|name| {
            !is_hidden(name)
                && folder.entry(name).is_ok_and(|entry| entry.kind != EntryKind::File || name.ends_with(".c"))
        });
        tabcc_platform::sort_by(&mut names, String::cmp);
        let names = if options.is_one { vec![String::new()] } else { names };
        // The answers may be beside the checks, so no submission may hold those.
        let holds_checks = |name: &&String| {
            checks_path
                .as_ref()
                .is_some_and(|path| path.starts_with(&format!("{root_path}/{name}/").replace("//", "/")))
        };
        if let Some(name) = names.iter().find(holds_checks) {
            return Err(format!("{checks} is inside the submission {root}/{name}, which could then read it"));
        }
        if names.is_empty() {
            return Err(format!("{root} has no folders or .c files to grade"));
        }
        Ok(Batch { options, assignment, files, folder, systems, names, grades: BTreeMap::new() })
    }

    pub fn count(&self) -> usize {
        self.names.len()
    }

    pub fn worker_count(&self, cores: usize) -> usize {
        self.options.jobs.unwrap_or(cores).clamp(1, self.count())
    }

    /// A worker's job. The answer is one line.
    #[inline(never)]
    pub fn grade(&mut self, index: usize) -> String {
        let name = &self.names[index];
        let is_link = self.folder.entry(name).is_ok_and(|entry| matches!(entry.kind, EntryKind::Link(_)));
        let files =
            if is_link { Err("it is a symbolic link".into()) } else { Tree::from_folder(&mut *self.folder, name) };
        let grade = files.map(|files| {
            let mut grader = Grader::new(self.assignment.clone(), files, self.systems.clone());
            while !matches!(grader.run(FUEL), Progress::Done) {}
            grader.finish()
        });
        grade.unwrap_or_else(|error| Grade::ungraded(&self.assignment, error)).to_json()
    }

    /// Takes a worker's answer, which is empty if it died, and gives the progress to show.
    #[inline(never)]
    pub fn record(&mut self, index: usize, answer: &str, is_terminal: bool) -> String {
        let died = |_| Grade::ungraded(&self.assignment, "tabcc failed on it, which is a fault of tabcc".into());
        let name = if self.options.is_one { &self.options.paths[1] } else { &self.names[index] };
        let grade = Grade { submission: Some(name.clone()), ..serde_json::from_str(answer).unwrap_or_else(died) };
        self.grades.insert(index, grade);
        let (done, all) = (self.grades.len(), self.count());
        match () {
            _ if self.options.is_quiet => String::new(),
            _ if is_terminal => format!("\rGraded {done} of {all}{}", if done == all { "\n" } else { "" }),
            _ if 10 * done / all > 10 * (done - 1) / all => format!("Graded {done} of {all}\n"),
            _ => String::new(),
        }
    }

    /// Writes the files, and gives what to print on standard output and on standard error. Any of the latter is a failure.
    #[inline(never)]
    pub fn finish(&mut self) -> (String, String) {
        let grades: Vec<Grade> = std::mem::take(&mut self.grades).into_values().collect();
        let mut problems = String::new();
        for (path, format) in &self.options.outputs {
            if let Err(error) = self.files.write(path, format.write(&grades).into(), false) {
                problems += &format!("tabcc: error: {path}: {}\n", describe_error(&error));
            }
        }
        // Results that could not be saved are not lost.
        let printed =
            self.options.printed.or((self.options.outputs.is_empty() || !problems.is_empty()).then_some(Format::Text));
        for grade in grades.iter().filter(|grade| grade.error.is_some()) {
            problems += &format!("tabcc: error: {}", Format::Text.write(std::slice::from_ref(grade)));
        }
        (printed.map(|format| format.write(&grades)).unwrap_or_default(), problems)
    }
}

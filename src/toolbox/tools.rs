//! The built-in tools by name, for a command line and for guest programs alike.

use crate::Bundle;
use crate::make::MakeProcess;
use crate::valgrind::Valgrind;
use std::cell::RefCell;
use std::rc::Rc;
use tabcc_driver::Cache;
use tabcc_linux::{Finished, Step, Supervisor, Tool, Tools};
use tabcc_platform::{Files, Invocation};

type Run = fn(&[String], &mut Invocation, &mut Cache) -> u8;

const TOOLS: &[(&str, Run)] = &[
    ("cc", tabcc_driver::run),
    ("gcc", tabcc_driver::run),
    ("clang", tabcc_driver::run),
    ("cpp", tabcc_driver::run_preprocessor),
    ("as", |args, invocation, _| tabcc_assemble::run(args, invocation)),
    ("ld", |args, invocation, cache| tabcc_link::run_with(args, &[], &mut cache.libraries, invocation)),
];

/// Clones share one cache.
#[derive(Clone, Default)]
pub struct Toolbox(pub Rc<RefCell<Cache>>);

impl Toolbox {
    pub fn names() -> Vec<&'static str> {
        TOOLS.iter().map(|tool| tool.0).chain(tabcc_inspect::tools()).chain(["make", "valgrind", "gdb"]).collect()
    }

    /// Whether a tool given these arguments reads its standard input.
    pub fn reads_input(name: &str, args: &[String]) -> bool {
        // With no file, these two read standard input.
        let is_value = |index: usize| {
            index > 0 && ["-o", "-I", "--defsym", "--target", "-n", "-t"].contains(&args[index - 1].as_str())
        };
        let is_setting = |(index, arg): (usize, &String)| {
            is_value(index) || arg.starts_with('-') && arg != "--help" && arg != "--version"
        };
        matches!(name, "as" | "strings") && args.iter().enumerate().all(is_setting)
            || (0..args.len()).any(|index| args[index] == "-" && (index == 0 || args[index - 1] != "-o"))
    }

    /// Gives the exit status, or `None` if there is no such tool. `make` runs only in an emulated system.
    pub fn run(&self, name: &str, args: &[String], invocation: &mut Invocation) -> Option<u8> {
        let Some((_, run)) = TOOLS.iter().find(|tool| tool.0 == name) else {
            return tabcc_inspect::run(name, args, invocation);
        };
        Some(run(args, invocation, &mut self.0.borrow_mut()))
    }
}

/// The tools as programs of the emulated system.
pub struct GuestTools {
    pub toolbox: Toolbox,
    pub bundle: Bundle,
    /// For `tabcc gdb` alone: the real computer's files, in which it reads sources and scripts.
    pub outside: Option<Box<dyn Files>>,
}

impl Tools for GuestTools {
    fn start_supervisor(&mut self, name: &str, arguments: &[String]) -> Option<Box<dyn Supervisor>> {
        (name == "gdb").then(|| tabcc_debug::Gdb::start(arguments, self.outside.take()))
    }

    fn start(&mut self, name: &str, arguments: Vec<String>, environment: Vec<String>) -> Box<dyn Tool> {
        if name == "make" {
            return Box::new(MakeProcess(tabcc_make::Make::new(arguments, environment)));
        }
        if name == "valgrind" {
            return Box::new(Valgrind { arguments, environment });
        }
        let input = (!Toolbox::reads_input(name, &arguments)).then(Vec::new);
        Box::new(Process {
            toolbox: self.toolbox.clone(),
            bundle: self.bundle.clone(),
            name: name.into(),
            arguments,
            input,
            has_asked: false,
        })
    }
}

struct Process {
    toolbox: Toolbox,
    bundle: Bundle,
    name: String,
    arguments: Vec<String>,
    input: Option<Vec<u8>>,
    has_asked: bool,
}

impl Tool for Process {
    fn resume(&mut self, invocation: &mut Invocation, _finished: Option<Finished>) -> Step {
        if self.input.is_none() && !std::mem::replace(&mut self.has_asked, true) {
            return Step::ReadInput;
        }
        invocation.stdin = self.input.get_or_insert_with(|| std::mem::take(&mut invocation.stdin)).clone();
        if TOOLS.iter().any(|tool| tool.0 == self.name) && !self.bundle.has_compiler() {
            return Step::Loading;
        }
        self.bundle.take_waiting();
        let status =
            self.toolbox.run(&self.name, &self.arguments, invocation).expect("only installed tools are started");
        // A tool cannot wait, so it is run again once the pack that it lacked has come.
        if self.bundle.take_waiting() {
            invocation.stdout.clear();
            invocation.stderr.clear();
            return Step::Loading;
        }
        Step::Exit(status)
    }
}

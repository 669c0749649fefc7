//! `tabcc TOOL ARGS…`, for the native command and for Node. The host lends a `Computer` and carries the streams.

use crate::host_files::HostFiles;
use crate::{Bundle, Toolbox, run};
use tabcc_linux::{Folder, Host, Jit, Job, System};
use tabcc_platform::{Invocation, VERSION};

pub trait Computer {
    /// A real folder, by its absolute path.
    fn folder(&self, path: &str) -> Box<dyn Folder>;
    fn host(&self) -> Box<dyn Host>;
    fn jit(&self) -> Option<Box<dyn Jit>>;
    /// The working directory: absolute, with `/` between names.
    fn directory(&self) -> String;
    /// Which of standard input, output and error are terminals.
    fn terminals(&self) -> [bool; 3];
    /// Reads standard input to its end.
    fn read_input(&self) -> Vec<u8>;
}

pub enum Started {
    Finished {
        status: u8,
        stdout: Vec<u8>,
        stderr: Vec<u8>,
    },
    /// The host runs the job to its end, passing its input and output through.
    Running(Box<System>, Box<Job>),
}

impl Started {
    pub fn failed(status: u8, message: impl std::fmt::Display) -> Started {
        Started::Finished { status, stdout: Vec::new(), stderr: format!("tabcc: error: {message}\n").into_bytes() }
    }

    pub fn printed(text: String) -> Started {
        Started::Finished { status: 0, stdout: text.into_bytes(), stderr: Vec::new() }
    }
}

fn usage() -> String {
    let tools = Toolbox::names().join(", ");
    format!("Usage: tabcc TOOL [ARGUMENT...]\nTools: {tools}, sh, run, grade, check-docs.\nEach takes --help.\n")
}

/// `args` does not include the program's own name.
pub fn start(args: &[String], computer: &dyn Computer, bundle: Bundle) -> Started {
    let Some((tool, args)) = args.split_first() else {
        return Started::failed(1, format!("no tool was named\n{}", usage().trim_end()));
    };
    match tool.as_str() {
        "--version" => Started::printed(format!("tabcc {VERSION}\n")),
        "--help" | "-h" | "help" => Started::printed(usage()),
        "check-docs" => Started::failed(1, "check-docs is only in the npm package: run `npx tabcc check-docs`"),
        // Without `--help`, the host opens a batch instead, since it must start the workers.
        "grade" => Started::printed(tabcc_grade::USAGE.into()),
        "run" => run::start(args, computer, &bundle),
        "gdb" => run::start_debugger(args, computer, &bundle),
        "sh" | "make" | "valgrind" => run::start_installed(tool, args, computer, &bundle),
        _ => {
            let mut files = HostFiles { root: computer.folder("/"), bundle, directory: computer.directory() };
            let mut invocation = Invocation::new(&mut files);
            (invocation.colour, invocation.now) = (computer.terminals()[2], computer.host().now() / 1_000_000_000);
            if Toolbox::reads_input(tool, args) {
                invocation.stdin = computer.read_input();
            }
            let toolbox = Toolbox::default();
            let status = toolbox.run(tool, args, &mut invocation);
            // The process is about to end, which frees the cache faster than dropping it would.
            std::mem::forget(toolbox);
            match status {
                Some(status) => Started::Finished { status, stdout: invocation.stdout, stderr: invocation.stderr },
                None => Started::failed(1, format!("there is no tool named '{tool}'\n{}", usage().trim_end())),
            }
        }
    }
}

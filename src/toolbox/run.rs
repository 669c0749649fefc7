//! `tabcc run PROGRAM ARGS…`: starts a program in the emulator, with the working directory as its only real folder.

use crate::command_line::{Computer, Started};
use crate::{Bundle, new_system};
use tabcc_linux::{Command, TerminalOptions};
use tabcc_platform::{describe_error, normalize_path};

const USAGE: &str = "Usage: tabcc run [options] PROGRAM [ARGUMENT...]
The program sees the working directory, and no other file of this computer.
";

pub fn start(args: &[String], computer: &dyn Computer, bundle: &Bundle) -> Started {
    let mut command = Command::new(Vec::new());
    let mut args = args.iter();
    for arg in args.by_ref() {
        match arg.as_str() {
            "--help" => return Started::printed(USAGE.into()),

            _ if arg.starts_with('-') => {
                return Started::failed(1, format!("unknown option '{arg}'\n{}", USAGE.trim_end()));
            }
            _ => {
                command.arguments.push(if arg.contains('/') { arg.clone() } else { format!("./{arg}") });
                break;
            }
        }
    }
    if command.arguments.is_empty() {
        return Started::failed(1, format!("no program was named\n{}", USAGE.trim_end()));
    }
    command.arguments.extend(args.cloned());
    launch(command, computer, bundle).unwrap_or_else(|message| Started::failed(1, message))
}

/// Starts one of the emulated system's own programs, such as the shell.
pub fn start_installed(name: &str, args: &[String], computer: &dyn Computer, bundle: &Bundle) -> Started {
    let command = Command::new([&[name.into()], args].concat());
    launch(command, computer, bundle).unwrap_or_else(|message| Started::failed(1, message))
}

fn launch(mut command: Command, computer: &dyn Computer, bundle: &Bundle) -> Result<Started, String> {
    let (directory, program) = (computer.directory(), command.arguments[0].clone());
    let failed = |error: std::io::Error| format!("{program}: {}", describe_error(&error));
    let mut system = new_system(computer.host(), computer.jit(), bundle).map_err(failed)?;
    system.mount(&directory, computer.folder(&directory), true).map_err(failed)?;

    // A program from elsewhere is copied in, so that naming it grants nothing else.
    let path = normalize_path(&directory, &program);
    if program.contains('/') && !path.starts_with(&format!("{}/", directory.trim_end_matches('/'))) {
        let contents = computer.folder("/").read(&path[1..]).map_err(failed)?;
        let mut files = system.files("/").map_err(failed)?;
        files
            .create_folder(&normalize_path(&path, ".."))
            .and_then(|()| tabcc_platform::Files::write(&mut files, &path, contents, true))
            .map_err(failed)?;
    }
    let streams = computer.terminals();
    command.terminal =
        streams.contains(&true).then(|| TerminalOptions { streams, host_edits_lines: true, ..Default::default() });
    command.limits.output = None;
    command.directory = directory;
    Ok(match system.spawn(command) {
        Ok(job) => Started::Running(Box::new(system), job),
        Err(error) => Started::failed(1, error.message),
    })
}

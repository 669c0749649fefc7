//! `tabcc run PROGRAM ARGS…`: starts a program in the emulator, with the working directory and any granted folders.

use crate::command_line::{Computer, Started};
use crate::host_files::HostFiles;
use crate::tools::GuestTools;
use crate::{Bundle, Toolbox, new_system, set_limit, set_variable};
use tabcc_linux::{Command, Content, Limits, Record, TerminalOptions, Tiering};
use tabcc_platform::{describe_error, normalize_path};

const USAGE: &str = "Usage: tabcc run [options] PROGRAM [ARGUMENT...]
The program sees the working directory, and no other file of this computer unless it is granted.

  --read FOLDER[=PLACE]    let it read a folder, at the same path or at PLACE
  --write FOLDER[=PLACE]   let it read and change a folder
  --env NAME=VALUE         set an environment variable
  --seed N                 fix the schedule, the clock and random bytes
  --strace                 print each system call on standard error
  --count                  print the number of instructions on standard error at the end
  --translate WHEN         compile to WebAssembly: never, hot (the default) or always

Limits. A number may end in K, M or G.
  --max-memory BYTES       for all processes together (512M)
  --max-processes N        processes and threads at once (256)
  --max-open-files N       in one process (1024)
  --max-file-size BYTES    (128M)
  --max-storage BYTES      in all the files that it writes (256M)
  --max-output BYTES       on standard output and error (no limit)
  --max-instructions N     (no limit)
";

/// A real folder that the program may see.
struct Grant {
    folder: String,
    place: String,
    writable: bool,
}

fn parse_number(text: &str) -> Result<u64, String> {
    let unit = [('K', 10), ('M', 20), ('G', 30)]
        .into_iter()
        .find_map(|(letter, shift)| Some((text.strip_suffix(letter)?, shift)));
    let (digits, shift) = unit.unwrap_or((text, 0));
    let number = digits.parse::<u64>().ok().and_then(|number| number.checked_mul(1 << shift));
    number.ok_or_else(|| format!("'{text}' is not a number in range"))
}

fn apply_option(name: &str, value: &str, command: &mut Command, grants: &mut Vec<Grant>) -> Result<(), String> {
    match name {
        "--read" | "--write" => {
            let (folder, place) = value.split_once('=').unwrap_or((value, value));
            grants.push(Grant { folder: folder.into(), place: place.into(), writable: name == "--write" });
        }
        "--env" => {
            value.split_once('=').ok_or_else(|| format!("'{value}' is not NAME=VALUE"))?;
            set_variable(command, value.into());
        }
        "--seed" => command.seed = Some(parse_number(value)?),
        "--translate" => {
            command.tiering = match value {
                "never" => Tiering::Never,
                "hot" => Tiering::WhenHot,
                "always" => Tiering::Always,
                _ => return Err(format!("'{value}' is not never, hot or always")),
            }
        }
        _ if let Some(limit) = name.strip_prefix("--max-") => {
            set_limit(&mut command.limits, limit, parse_number(value)?)?
        }
        _ => return Err(format!("unknown option\n{}", USAGE.trim_end())),
    }
    Ok(())
}

/// Output goes straight to the host's own streams, so it needs no limit.
fn new_command(arguments: Vec<String>) -> Command {
    Command { limits: Limits { output: None, ..Limits::default() }, ..Command::new(arguments) }
}

pub fn start(args: &[String], computer: &dyn Computer, bundle: &Bundle) -> Started {
    let (mut command, mut grants) = (new_command(Vec::new()), Vec::new());
    let mut args = args.iter().map(String::as_str).peekable();
    while let Some(option) = args.next_if(|arg| arg.starts_with('-')) {
        match option {
            "--help" => return Started::printed(USAGE.into()),
            "--" => break,
            "--strace" => command.strace = true,
            "--count" => command.count = true,
            _ => {
                let (name, value) = option.split_once('=').unwrap_or_else(|| (option, args.next().unwrap_or_default()));
                if let Err(problem) = apply_option(name, value, &mut command, &mut grants) {
                    return Started::failed(1, format!("{name}: {problem}"));
                }
            }
        }
    }
    let Some(program) = args.next() else {
        return Started::failed(1, format!("no program was named\n{}", USAGE.trim_end()));
    };
    command.arguments.push(if program.contains('/') { program.into() } else { format!("./{program}") });
    command.arguments.extend(args.map(String::from));
    launch(command, &grants, computer, bundle).unwrap_or_else(|message| Started::failed(1, message))
}

/// Starts one of the emulated system's own programs, such as the shell.
pub fn start_installed(name: &str, args: &[String], computer: &dyn Computer, bundle: &Bundle) -> Started {
    let command = new_command([&[name.into()], args].concat());
    launch(command, &[], computer, bundle).unwrap_or_else(|message| Started::failed(1, message))
}

/// The options of `run` may come first.
pub fn start_debugger(mut args: &[String], computer: &dyn Computer, bundle: &Bundle) -> Started {
    let (mut command, mut grants) = (new_command(vec!["gdb".into()]), Vec::new());
    while let [name, value, rest @ ..] = args
        && (["--read", "--write", "--env", "--seed", "--translate"].contains(&name.as_str())
            || name.starts_with("--max-"))
    {
        if let Err(problem) = apply_option(name, value, &mut command, &mut grants) {
            return Started::failed(1, format!("{name}: {problem}"));
        }
        args = rest;
    }
    command.arguments.extend_from_slice(args);
    launch(command, &grants, computer, bundle).unwrap_or_else(|message| Started::failed(1, message))
}

/// The file that is to run, which for `valgrind` and `gdb` is among their arguments.
fn program_of(arguments: &[String]) -> String {
    if arguments[0] == "gdb" {
        return tabcc_debug::Options::parse(&arguments[1..])
            .ok()
            .and_then(|options| options.program)
            .unwrap_or_default();
    }
    let checked = arguments[1..].iter().find(|argument| arguments[0] == "valgrind" && !argument.starts_with('-'));
    checked.unwrap_or(&arguments[0]).clone()
}

fn launch(mut command: Command, grants: &[Grant], computer: &dyn Computer, bundle: &Bundle) -> Result<Started, String> {
    let (directory, program) = (computer.directory(), program_of(&command.arguments));
    let failed = |error: std::io::Error| format!("{program}: {}", describe_error(&error));
    let mut system = new_system(computer.host(), computer.jit(), bundle, &Toolbox::default()).map_err(failed)?;
    system.mount(&directory, computer.folder(&directory), true).map_err(failed)?;
    if command.arguments[0] == "gdb" {
        let files = HostFiles { root: computer.folder("/"), bundle: bundle.clone(), directory: directory.clone() };
        let tools = GuestTools { toolbox: Toolbox::default(), bundle: bundle.clone(), outside: Some(Box::new(files)) };
        system.install_tools(&[], Box::new(tools)).map_err(failed)?;
    }
    for Grant { folder, place, writable } in grants {
        let mut real = computer.folder(&normalize_path(&directory, folder));
        let mounted = real.list("").and_then(|_| system.mount(&normalize_path(&directory, place), real, *writable));
        mounted.map_err(|error| format!("{folder}: {}", describe_error(&error)))?;
    }

    // A program from elsewhere is copied into memory, so that naming it grants nothing else.
    let path = normalize_path(&directory, &program);
    let mut places = grants.iter().map(|grant| normalize_path(&directory, &grant.place)).chain([directory.clone()]);
    if program.contains('/') && !places.any(|place| path.starts_with(&format!("{}/", place.trim_end_matches('/')))) {
        let content = Content::File(computer.folder("/").read(&path[1..]).map_err(failed)?);
        let record = Record { content, mode: 0o755, modified: computer.host().now() };
        system.files("/").and_then(|mut files| files.restore(&path, record)).map_err(failed)?;
    }
    let streams = computer.terminals();
    command.terminal =
        streams.contains(&true).then(|| TerminalOptions { streams, host_edits_lines: true, ..Default::default() });
    command.directory = directory;
    Ok(match system.spawn(command) {
        Ok(job) => Started::Running(Box::new(system), Box::new(job)),
        Err(error) => Started::failed(1, error.message),
    })
}

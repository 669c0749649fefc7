//! The native `tabcc` command: the toolbox, on this computer's files and standard streams.

mod computer;
mod folder;
mod grading;
mod terminal;

use std::io::{IsTerminal, Read, Write};
use std::process::ExitCode;
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::time::Duration;
use tabcc_toolbox::command_line::{self, Started};
use tabcc_toolbox::linux::{Ending, Job, Status, Stream, System, signal};
use tabcc_toolbox::{Bundle, open_batch};
use terminal::Terminal;

/// Instructions between looks at the standard streams.
const FUEL: u64 = 2_000_000;

/// How long a signal from the terminal may wait to be seen.
const GLANCE: Duration = Duration::from_millis(30);

fn main() -> ExitCode {
    let args: Vec<String> = std::env::args_os().skip(1).map(|arg| arg.to_string_lossy().into_owned()).collect();
    let started = computer::bundle().map(|bundle| start(&args, bundle));
    ExitCode::from(match started {
        Ok(Started::Finished { status, stdout, stderr }) => {
            write(Stream::Stderr, &stderr);
            if write(Stream::Stdout, &stdout) { status } else { 1 }
        }
        Ok(Started::Running(mut system, mut job)) => drive(&mut system, &mut job),
        Err(error) => {
            eprintln!("tabcc: error: {error}");
            1
        }
    })
}

fn start(args: &[String], bundle: Bundle) -> Started {
    match args.split_first() {
        Some((tool, args)) if (tool == "grade" || tool == grading::WORKER) && !args.contains(&"--help".into()) => {
            match open_batch(args, &computer::ThisComputer, bundle) {
                Ok(batch) if tool == grading::WORKER => grading::work(batch),
                Ok(batch) => grading::lead(batch, args),
                Err(problem) => Started::failed(1, problem),
            }
        }
        _ => command_line::start(args, &computer::ThisComputer, bundle),
    }
}

/// Whether the stream took it.
fn write(stream: Stream, bytes: &[u8]) -> bool {
    match stream {
        Stream::Stdout => std::io::stdout().write_all(bytes).and_then(|()| std::io::stdout().flush()),
        Stream::Stderr => std::io::stderr().write_all(bytes),
    }
    .is_ok()
}

/// Standard input, read on a thread so that the program's timers run while it waits.
fn read_in_background(is_terminal: bool) -> Receiver<Vec<u8>> {
    let (sender, receiver) = sync_channel(0);
    std::thread::spawn(move || {
        let mut buffer = vec![0; 1 << 16];
        loop {
            if is_terminal {
                terminal::await_keys();
            }
            let Ok(count) = std::io::stdin().read(&mut buffer) else { break };
            let bytes = match count {
                // On a terminal, Ctrl-D ends one read and not the input.
                0 if is_terminal && std::io::stdin().is_terminal() => b"\x04".into(),
                0 => break,
                _ => buffer[..count].to_vec(),
            };
            if sender.send(bytes).is_err() {
                break;
            }
        }
    });
    receiver
}

fn drive(system: &mut System, job: &mut Job) -> u8 {
    let (mut input, mut terminal) = (None, Terminal::open());
    let (is_terminal, longest_wait) = (terminal.is_some(), if terminal.is_some() { GLANCE } else { Duration::MAX });
    terminal.iter_mut().for_each(|terminal| terminal.attend(job));
    loop {
        let status = system.run(job, FUEL);
        // The mode changes before the prompt shows, so that no key is typed in the old one.
        terminal.iter_mut().for_each(|terminal| terminal.attend(job));
        for (stream, bytes) in job.take_output() {
            if !write(stream, &bytes) {
                job.signal(signal::PIPE);
            }
        }
        // In raw mode, Ctrl-C is a key that must be read to have its effect.
        let wants_keys = job.wants_input() || is_terminal && job.terminal_is_raw();
        let patience = match status {
            Status::Ended(ending) => {
                drop(terminal);
                ending.message().into_iter().for_each(|message| eprintln!("{message}"));
                if is_terminal && matches!(ending, Ending::Signalled { signal: signal::INT, .. }) {
                    terminal::submit_to(libc::SIGINT);
                }
                return ending.exit_code();
            }
            Status::WaitingForInput { timeout } => timeout.map_or(Duration::MAX, Duration::from_nanos),
            Status::Sleeping(time) if wants_keys => Duration::from_nanos(time),
            Status::Sleeping(time) => {
                std::thread::sleep(Duration::from_nanos(time).min(longest_wait));
                continue;
            }
            _ if wants_keys => Duration::ZERO,
            _ => continue,
        };
        match input.get_or_insert_with(|| read_in_background(is_terminal)).recv_timeout(patience.min(longest_wait)) {
            Ok(bytes) => job.write_input(&bytes),
            Err(RecvTimeoutError::Disconnected) => job.close_input(),
            Err(RecvTimeoutError::Timeout) => {}
        }
    }
}

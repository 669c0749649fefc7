//! The native `tabcc` command: the toolbox, on this computer's files and standard streams.

mod computer;
mod folder;

use std::io::{Read, Write};
use std::process::ExitCode;
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::time::Duration;
use tabcc_toolbox::command_line::{self, Started};
use tabcc_toolbox::linux::{Job, Status, Stream, System, signal};

/// Instructions between looks at the standard streams.
const FUEL: u64 = 2_000_000;

fn main() -> ExitCode {
    let args: Vec<String> = std::env::args_os().skip(1).map(|arg| arg.to_string_lossy().into_owned()).collect();
    let started = computer::bundle().map(|bundle| command_line::start(&args, &computer::ThisComputer, bundle));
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

/// Whether the stream took it.
fn write(stream: Stream, bytes: &[u8]) -> bool {
    match stream {
        Stream::Stdout => std::io::stdout().write_all(bytes).and_then(|()| std::io::stdout().flush()),
        Stream::Stderr => std::io::stderr().write_all(bytes),
    }
    .is_ok()
}

/// Standard input, read on a thread so that the program's timers run while it waits.
fn read_in_background() -> Receiver<Vec<u8>> {
    let (sender, receiver) = sync_channel(0);
    std::thread::spawn(move || {
        let mut buffer = vec![0; 1 << 16];
        while let Ok(count @ 1..) = std::io::stdin().read(&mut buffer) {
            if sender.send(buffer[..count].to_vec()).is_err() {
                break;
            }
        }
    });
    receiver
}

fn drive(system: &mut System, job: &mut Job) -> u8 {
    let mut input = None;
    loop {
        let status = system.run(job, FUEL);
        for (stream, bytes) in job.take_output() {
            if !write(stream, &bytes) {
                job.signal(signal::PIPE);
            }
        }
        let patience = match status {
            Status::Ended(ending) => {
                ending.message().into_iter().for_each(|message| eprintln!("{message}"));
                return ending.exit_code();
            }
            Status::WaitingForInput { timeout } => timeout.map_or(Duration::MAX, Duration::from_nanos),
            Status::Sleeping(time) => {
                std::thread::sleep(Duration::from_nanos(time));
                continue;
            }
            _ if job.wants_input() => Duration::ZERO,
            _ => continue,
        };
        match input.get_or_insert_with(read_in_background).recv_timeout(patience) {
            Ok(bytes) => job.write_input(&bytes),
            Err(RecvTimeoutError::Disconnected) => job.close_input(),
            Err(RecvTimeoutError::Timeout) => {}
        }
    }
}

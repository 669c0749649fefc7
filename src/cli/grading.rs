//! `tabcc grade` on every core. Each worker is a process, so that a fault in one costs only its submission.

use std::io::{self, BufRead, BufReader, IsTerminal, Write};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use tabcc_toolbox::command_line::Started;
use tabcc_toolbox::grade::Batch;

/// What a worker is given in place of `grade`.
pub const WORKER: &str = "--grade-worker";

/// Reads the numbers of submissions, and answers each with a line.
pub fn work(mut batch: Batch) -> Started {
    for index in io::stdin().lines().map_while(|line| line.ok()?.parse().ok()) {
        println!("{}", batch.grade(index));
    }
    Started::printed(String::new())
}

/// Starts the worker if there is none.
fn ask(worker: &mut Option<Child>, args: &[String], index: usize) -> Option<String> {
    if worker.is_none() {
        let mut command = Command::new(std::env::current_exe().ok()?);
        *worker = command.arg(WORKER).args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().ok();
    }
    let child = worker.as_mut()?;
    writeln!(child.stdin.as_mut()?, "{index}").ok()?;
    BufReader::new(child.stdout.as_mut()?).lines().next()?.ok()
}

/// Waiting closes its input, which ends it.
fn dismiss(worker: &mut Option<Child>) {
    worker.take().into_iter().for_each(|mut child| drop(child.wait()));
}

pub fn lead(mut batch: Batch, args: &[String]) -> Started {
    let (next, count, (sender, answers)) = (&AtomicUsize::new(0), batch.count(), std::sync::mpsc::channel());
    std::thread::scope(|scope| {
        for sender in vec![sender; batch.worker_count(std::thread::available_parallelism().map_or(1, usize::from))] {
            scope.spawn(move || {
                let mut worker = None;
                for index in
                    std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed)).take_while(|&index| index < count)
                {
                    let answer = ask(&mut worker, args, index);
                    if answer.is_none() {
                        dismiss(&mut worker);
                    }
                    sender.send((index, answer.unwrap_or_default())).ok();
                }
                dismiss(&mut worker);
            });
        }
        answers
            .iter()
            .for_each(|(index, answer)| eprint!("{}", batch.record(index, &answer, io::stderr().is_terminal())));
    });
    let (stdout, stderr) = batch.finish();
    Started::Finished { status: (!stderr.is_empty()).into(), stdout: stdout.into(), stderr: stderr.into() }
}

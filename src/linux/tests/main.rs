//! The kernel through its public interface. pkg-tests/linux.test.js compares it with the real one.

use std::io::{self, ErrorKind};
use std::process;
use tabcc_linux::{Command, Ending, Entry, EntryKind, Folder, Host, Job, Status, Stream, System};
use tabcc_platform::{Bytes, Files, Target};

struct StoppedClock;

impl Host for StoppedClock {
    fn now(&mut self) -> u64 {
        1 << 60
    }

    fn fill_random(&mut self, _bytes: &mut [u8]) {}
}

fn compile(target: Target, name: &str) -> Bytes {
    let output = format!("{}/{name}-{}", env!("CARGO_TARGET_TMPDIR"), target.architecture());
    let source = format!("{}/tests/{name}.c", env!("CARGO_MANIFEST_DIR"));
    let mut gcc = process::Command::new(format!("{}-gnu-gcc", target.triple()));
    assert!(gcc.args(["-O1", "-w", "-static", &source, "-o", &output]).status().unwrap().success());
    std::fs::read(output).unwrap().into()
}

fn run_until_idle(system: &mut System, job: &mut Job) -> (Status, String) {
    let mut output = Vec::new();
    loop {
        let status = system.run(job, 1_000_000);
        output
            .extend(job.take_output().into_iter().filter(|chunk| chunk.0 == Stream::Stdout).flat_map(|chunk| chunk.1));
        if status != Status::Yielded {
            return (status, String::from_utf8(output).unwrap());
        }
    }
}

#[test]
fn random_system_calls_never_upset_the_emulator() {
    for target in Target::ALL {
        let mut system = System::new(Box::new(StoppedClock));
        system.files("/").unwrap().write("program", compile(target, "random_calls"), true).unwrap();
        let command = Command::new(vec!["/program".into()]);
        let mut job =
            system.spawn(Command { seed: Some(1), strace: true, directory: "/tmp".into(), ..command }).unwrap();
        let ended = (Status::Ended(Ending::Exited(0)), "survived 400\n".into());
        assert_eq!(run_until_idle(&mut system, &mut job), ended);
    }
}

/// Holds one file, which is ready the second time that it is asked for.
struct SlowFolder(Bytes, bool);

impl Folder for SlowFolder {
    fn entry(&mut self, _path: &str) -> io::Result<Entry> {
        Ok(Entry { kind: EntryKind::File, mode: 0o755, size: self.0.len() as u64, modified: 0, identity: 0 })
    }

    fn list(&mut self, _path: &str) -> io::Result<Vec<String>> {
        Ok(vec!["ask".into()])
    }

    fn read(&mut self, _path: &str) -> io::Result<Bytes> {
        if std::mem::replace(&mut self.1, true) { Ok(self.0.clone()) } else { Err(ErrorKind::WouldBlock.into()) }
    }
}

#[test]
fn jobs_wait_for_files_and_input_without_disturbing_each_other() {
    let mut system = System::new(Box::new(StoppedClock));
    system.mount("/bin", Box::new(SlowFolder(compile(Target::Aarch64, "ask"), false)), false).unwrap();
    let mut jobs = [(); 2].map(|()| system.spawn(Command::new(vec!["ask".into()])).unwrap());
    for answers in [["1\n", "20\n"], ["2\n", "30\n"]] {
        for (job, answer) in jobs.iter_mut().zip(answers) {
            assert_eq!(run_until_idle(&mut system, job), (Status::WaitingForInput { timeout: None }, "? ".into()));
            job.write_input(answer.as_bytes());
        }
    }
    for (job, sum) in jobs.iter_mut().zip([3, 50]) {
        job.close_input();
        assert_eq!(run_until_idle(&mut system, job).0, Status::Ended(Ending::Exited(sum)));
    }
}

//! A command that JavaScript drives to its end, a slice at a time.

use js_sys::{Array, Uint8Array};
use std::cell::RefCell;
use std::rc::Rc;
use tabcc_toolbox::linux::{Ending, Job, Report, Status, Stream, System};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Ended,
    /// Run it again.
    Yielded,
    /// Run it again once there is input, or after `delay` if that is set.
    WaitingForInput,
    Sleeping,
    /// Run it again once the packs that are being fetched have come.
    Loading,
}

#[wasm_bindgen(getter_with_clone)]
#[derive(Default)]
pub struct Process {
    running: Option<(Rc<RefCell<System>>, Job)>,
    output: Vec<(Stream, Vec<u8>)>,
    /// Milliseconds.
    #[wasm_bindgen(readonly)]
    pub delay: Option<f64>,
    #[wasm_bindgen(readonly, js_name = exitCode)]
    pub exit_code: u8,
    /// The signal that killed it.
    #[wasm_bindgen(readonly)]
    pub signal: Option<u8>,
    /// What the emulator has to say about how it ended.
    #[wasm_bindgen(readonly)]
    pub report: Option<String>,
    /// Crashes and the checker's findings, as JSON.
    #[wasm_bindgen(readonly)]
    pub reports: Option<String>,
    #[wasm_bindgen(readonly)]
    pub instructions: f64,
}

/// With the delay in milliseconds.
pub(crate) fn progress(status: &Status) -> (State, Option<f64>) {
    let (state, delay) = match *status {
        Status::Yielded => (State::Yielded, None),
        Status::WaitingForInput { timeout } => (State::WaitingForInput, timeout),
        Status::Sleeping(time) => (State::Sleeping, Some(time)),
        Status::Loading => (State::Loading, None),
        Status::Ended(_) => (State::Ended, None),
    };
    (state, delay.map(|nanoseconds| nanoseconds as f64 / 1e6))
}

pub(crate) fn chunks_of(output: Vec<(Stream, Vec<u8>)>) -> Array {
    let name = |stream| JsValue::from_str(if stream == Stream::Stdout { "stdout" } else { "stderr" });
    let chunks = output.into_iter().filter(|(_, bytes)| !bytes.is_empty());
    chunks.map(|(stream, bytes)| Array::of2(&name(stream), &Uint8Array::from(&bytes[..]))).collect()
}

impl Process {
    pub(crate) fn running(system: Rc<RefCell<System>>, job: Job) -> Process {
        Process { running: Some((system, job)), ..Process::default() }
    }

    pub(crate) fn finished(exit_code: u8, stdout: Vec<u8>, stderr: Vec<u8>) -> Process {
        Process { output: vec![(Stream::Stderr, stderr), (Stream::Stdout, stdout)], exit_code, ..Process::default() }
    }

    fn job(&mut self) -> Option<&mut Job> {
        self.running.as_mut().map(|(_, job)| job)
    }
}

#[wasm_bindgen]
impl Process {
    /// Runs at most `fuel` instructions.
    pub fn run(&mut self, fuel: u32) -> State {
        let Some((system, job)) = &mut self.running else { return State::Ended };
        let status = system.borrow_mut().run(job, fuel.into());
        self.output.extend(job.take_output());
        self.instructions = job.instructions() as f64;
        if let Status::Ended(ending) = &status {
            self.reports = (!job.reports().is_empty()).then(|| Report::to_json(job.reports()));
            (self.exit_code, self.report, self.running) = (ending.exit_code(), ending.message(), None);
            if let Ending::Signalled { signal, .. } = ending {
                self.signal = Some(*signal);
            }
        }
        let state;
        (state, self.delay) = progress(&status);
        state
    }

    #[wasm_bindgen(js_name = takeOutput, unchecked_return_type = "['stdout' | 'stderr', Uint8Array][]")]
    pub fn take_output(&mut self) -> Array {
        chunks_of(std::mem::take(&mut self.output))
    }

    #[wasm_bindgen(js_name = wantsInput)]
    pub fn wants_input(&mut self) -> bool {
        self.job().is_some_and(|job| job.wants_input())
    }

    #[wasm_bindgen(js_name = writeInput)]
    pub fn write_input(&mut self, bytes: &[u8]) {
        self.job().into_iter().for_each(|job| job.write_input(bytes));
    }

    #[wasm_bindgen(js_name = closeInput)]
    pub fn close_input(&mut self) {
        self.job().into_iter().for_each(Job::close_input);
    }

    #[wasm_bindgen(js_name = isRaw)]
    pub fn is_raw(&mut self) -> bool {
        self.job().is_some_and(|job| job.terminal_is_raw())
    }

    #[wasm_bindgen(js_name = wouldSuspend)]
    pub fn would_suspend(&mut self) -> bool {
        self.job().is_some_and(|job| job.would_suspend())
    }

    pub fn resize(&mut self, columns: u16, rows: u16) {
        self.job().into_iter().for_each(|job| job.resize_terminal(columns, rows));
    }

    pub fn kill(&mut self, signal: u8) {
        self.job().into_iter().for_each(|job| job.signal(signal));
    }
}

//! Grading: one submission for the API, and a batch for `npx tabcc grade`.

use crate::computer::JsComputer;
use crate::host::{self, JsAssets};
use crate::process::State;
use crate::workspace::Workspace;
use js_sys::Uint8Array;
use tabcc_toolbox::grade::{self, Assignment, Grader, Progress, Tree};
use tabcc_toolbox::{HOME, open_batch, systems_like};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
pub struct Grading(Grader);

#[wasm_bindgen]
impl Workspace {
    /// The files that the checks name are this workspace's.
    pub fn grade(&self, paths: Vec<String>, contents: Vec<Uint8Array>, checks: &[u8]) -> Result<Grading, JsError> {
        let (system, mut submission) = (&mut *self.system.borrow_mut(), Tree::default());
        let failed = |problem: String| JsError::new(&format!("tabcc: {problem}"));
        let assignment = Assignment::parse(checks, &mut system.files(HOME)?, "").map_err(failed)?;
        paths
            .iter()
            .zip(contents)
            .try_for_each(|(path, bytes)| submission.insert(path, bytes.to_vec().into()))
            .map_err(failed)?;
        Ok(Grading(Grader::new(
            assignment,
            submission,
            systems_like(system, self.bundle.clone(), self.toolbox.clone()),
        )))
    }
}

#[wasm_bindgen]
impl Grading {
    pub fn run(&mut self, fuel: u32) -> State {
        match self.0.run(fuel.into()) {
            Progress::Working => State::Yielded,
            Progress::Loading => State::Loading,
            Progress::Done => State::Ended,
        }
    }

    #[wasm_bindgen(js_name = takeJson)]
    pub fn take_json(&mut self) -> String {
        self.0.take_json()
    }
}

#[wasm_bindgen]
pub struct Batch(grade::Batch);

#[wasm_bindgen]
impl Batch {
    #[wasm_bindgen(constructor)]
    pub fn new(
        arguments: Vec<String>,
        computer: &JsComputer,
        index: &[u8],
        assets: JsAssets,
    ) -> Result<Batch, JsError> {
        open_batch(&arguments, computer, host::bundle(index, assets)?)
            .map(Batch)
            .map_err(|problem| JsError::new(&problem))
    }

    pub fn count(&self) -> usize {
        self.0.count()
    }

    #[wasm_bindgen(js_name = workerCount)]
    pub fn worker_count(&self, cores: usize) -> usize {
        self.0.worker_count(cores)
    }

    pub fn grade(&mut self, index: usize) -> String {
        self.0.grade(index)
    }

    pub fn record(&mut self, index: usize, answer: &str, is_terminal: bool) -> String {
        self.0.record(index, answer, is_terminal)
    }

    /// Gives standard output and standard error.
    pub fn finish(&mut self) -> Vec<String> {
        <[String; 2]>::from(self.0.finish()).into()
    }
}

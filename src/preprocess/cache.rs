//! Keeps the tokens of system headers and predefined macros, and the state after each `Prelude`, between compilations.

use crate::Token;
use crate::lex::Mode;
use crate::prelude::Prelude;
use rustc_hash::FxHashMap;
use std::rc::Rc;
use tabcc_platform::Bytes;
use tabcc_source::Names;

/// Every compilation copies the names, so a large one must not leave its own behind.
const MAX_NAMES: usize = 30_000;
const MAX_NAME_BYTES: usize = 1 << 20;

struct Entry {
    text: Bytes,
    mode: Mode,
    tokens: Rc<Vec<Token>>,
}

/// A host keeps one of these for all its compilations. It changes their speed and never their results.
#[derive(Default)]
pub struct Cache {
    /// The names that the entries' tokens refer to.
    names: Names,
    entries: FxHashMap<Rc<str>, Entry>,
    pub(crate) preludes: Vec<Prelude>,
    /// Something here refers to the names of the compilation in progress.
    pub(crate) has_new_names: bool,
    pub(crate) read_clock: bool,
}

impl Cache {
    /// Whether `__DATE__`, `__TIME__` or `__TIMESTAMP__` has been expanded since the last call.
    pub fn take_read_clock(&mut self) -> bool {
        std::mem::take(&mut self.read_clock)
    }

    pub(crate) fn names(&self) -> Names {
        self.names.clone()
    }

    /// Whether an earlier compilation has used it, so that a later one is likely to.
    pub(crate) fn is_warm(&self) -> bool {
        self.names.size() > 0
    }

    pub(crate) fn get(&self, path: &str, text: &Bytes, mode: Mode) -> Option<Rc<Vec<Token>>> {
        let entry = self.entries.get(path)?;
        let is_same = entry.mode == mode && (std::ptr::eq(&*entry.text, &**text) || entry.text == text);
        is_same.then(|| entry.tokens.clone())
    }

    pub(crate) fn insert(&mut self, path: Rc<str>, text: Bytes, mode: Mode, tokens: Rc<Vec<Token>>) {
        self.has_new_names = true;
        self.entries.insert(path, Entry { text, mode, tokens });
    }

    pub(crate) fn keep_new_files(&mut self, names: &Names) {
        if !self.has_new_names {
            return;
        }
        if names.count() <= MAX_NAMES && names.size() <= MAX_NAME_BYTES {
            self.names = names.clone();
            self.has_new_names = false;
        } else {
            *self = Cache::default();
        }
    }
}

//! Translation phases 1 to 4: source bytes to a stream of macro-expanded tokens.
//! The parser pulls tokens from `Preprocessor::next_token`; `-E` prints the same stream.

#![allow(unpredictable_function_pointer_comparisons, reason = "unequal `Options` only miss the cache")]

mod cache;
mod condition;
mod define;
mod directive;
mod expand;
mod include;
mod lex;
pub mod literal;
mod phases;
mod pragma;
mod predefined;
mod prelude;
mod print;
mod token;
mod trace;

pub use cache::Cache;
pub use include::Dependency;
pub use phases::{Phase, PhaseText, source_after};
pub use token::{Token, TokenKind};
pub use trace::{MacroStep, MacroUse};

use define::Macros;
use include::{Frame, Headers};
use tabcc_platform::{Bytes, Files, Target};
use tabcc_source::{Dialect, Loc, Problem, Sources};

/// Records a problem with a formatted message.
macro_rules! report {
    ($self:ident, $problem:ident, $loc:expr, $($message:tt)*) => {{
        let message = format!($($message)*);
        $self.sources.report(tabcc_source::Problem::$problem, $loc, message)
    }};
}
pub(crate) use report;

#[derive(Clone, Debug, PartialEq)]
pub enum MacroOption {
    /// The argument of `-D`: `NAME`, `NAME=text` or `NAME(x)=text`.
    Define(String),
    Undefine(String),
}

/// What `__has_builtin`, `__has_attribute` and `__has_c_attribute` ask.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    Builtin,
    Attribute,
    StandardAttribute,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    pub target: Target,
    pub dialect: Dialect,
    /// `-iquote`, `-I`, then `-isystem` followed by the standard folders. They are searched in this order.
    pub quote_folders: Vec<String>,
    pub folders: Vec<String>,
    pub system_folders: Vec<String>,
    /// `-D` and `-U`, in order. Flags such as `-O2`, `-fPIC` and `-pthread` add their macros here.
    pub macros: Vec<MacroOption>,
    /// `-include`.
    pub forced_includes: Vec<String>,
    /// `-trigraphs`. Strict dialects before C23 have them anyway.
    pub trigraphs: bool,
    /// The input is a `.S` file.
    pub assembly: bool,
    /// The input is a `.i` file, so no macro is predefined.
    pub preprocessed: bool,
    /// `-fsigned-char` or `-funsigned-char`.
    pub signed_char: Option<bool>,
    pub freestanding: bool,
    /// `-fgnu89-inline`.
    pub gnu89_inline: bool,
    /// Seconds since 1970, for `__DATE__` and `__TIME__`.
    pub now: u64,
    /// Set this to `tabcc_parse::has_feature`.
    pub has_feature: fn(Feature, &str) -> u32,
}

impl Default for Options {
    fn default() -> Self {
        Options {
            target: Target::default(),
            dialect: Dialect::default(),
            quote_folders: Vec::new(),
            folders: Vec::new(),
            system_folders: Vec::new(),
            macros: Vec::new(),
            forced_includes: Vec::new(),
            trigraphs: false,
            assembly: false,
            preprocessed: false,
            signed_char: None,
            freestanding: false,
            gnu89_inline: false,
            now: 0,
            has_feature: |_, _| 0,
        }
    }
}

impl Options {
    pub fn char_is_signed(&self) -> bool {
        self.signed_char.unwrap_or(self.target == Target::X86_64)
    }
}

pub struct Preprocessor<'a> {
    pub sources: &'a mut Sources,
    pub options: &'a Options,
    files: &'a mut dyn Files,
    cache: &'a mut Cache,
    /// The file being read, and those that include it.
    frame: Frame,
    outer_frames: Vec<Frame>,
    headers: Headers,
    conditionals: Vec<directive::Conditional>,
    macros: Macros,
    /// Tokens to read before the file's next one, last first.
    pending: Vec<Token>,
    expansion: expand::State,
    /// Entries to and returns from files, while `-E` wants them.
    file_changes: Option<Vec<print::FileChange>>,
    /// Each replacement of a macro, while `macro_uses` wants them.
    trace: Option<Vec<trace::Replacement>>,
    main_path: String,
}

impl<'a> Preprocessor<'a> {
    /// Starts on the main file. `sources` must be new: it takes its names from the cache.
    pub fn new(
        path: &str,
        text: Bytes,
        options: &'a Options,
        files: &'a mut dyn Files,
        cache: &'a mut Cache,
        sources: &'a mut Sources,
    ) -> Self {
        sources.names = cache.names();
        let macros = Macros::new(&mut sources.names);
        let mut preprocessor = Preprocessor {
            sources,
            options,
            files,
            cache,
            frame: Frame::finished(),
            outer_frames: Vec::new(),
            headers: Headers::default(),
            conditionals: Vec::new(),
            macros,
            pending: Vec::new(),
            expansion: expand::State::default(),
            file_changes: None,
            trace: None,
            main_path: path.into(),
        };
        preprocessor.start(path, text);
        preprocessor
    }

    /// Reports an error that ends the compilation. Only `End` tokens follow.
    pub fn stop(&mut self, problem: Problem, loc: Loc, message: String) -> &mut tabcc_source::Diagnostic {
        self.abandon_input();
        self.sources.fatal(problem, loc, message)
    }

    /// Makes every later token `End`.
    pub fn abandon_input(&mut self) {
        self.frame = Frame::finished();
        self.outer_frames.clear();
        self.conditionals.clear();
        self.pending.clear();
    }
}

impl Drop for Preprocessor<'_> {
    fn drop(&mut self) {
        self.cache.keep_new_files(&self.sources.names);
    }
}

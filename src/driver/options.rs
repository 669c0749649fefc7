//! What a `cc` command line asks for.

use tabcc_source::Warnings;

/// In the order in which they run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Preprocess,
    /// `-fsyntax-only`
    Check,
    Compile,
    Assemble,
    #[default]
    Link,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    C,
    PreprocessedC,
    AssemblyWithMacros,
    Assembly,
}

impl Language {
    pub fn first_stage(self) -> Stage {
        match self {
            Language::C | Language::AssemblyWithMacros => Stage::Preprocess,
            Language::PreprocessedC => Stage::Check,
            Language::Assembly => Stage::Assemble,
        }
    }

    pub fn is_c(self) -> bool {
        matches!(self, Language::C | Language::PreprocessedC)
    }
}

/// Inputs keep their order, which decides how the linker searches libraries.
#[derive(Clone, Debug)]
pub enum Input {
    Source {
        path: String,
        language: Language,
    },
    /// An object, an archive or a shared library.
    Binary(String),
    /// `-lm`, or an argument from `-Wl,`.
    LinkerArgument(String),
}

/// The `-M` family.
#[derive(Clone, Debug, Default)]
pub struct Dependencies {
    /// The rule replaces the preprocessor's output.
    pub only: bool,
    /// The rule goes to a file of its own.
    pub as_well: bool,
    pub with_system_headers: bool,
    pub phony_targets: bool,
    pub file: Option<String>,
    pub targets: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Linking {
    pub shared: bool,
    pub is_static: bool,
    pub pie: bool,
    pub relocatable: bool,
    pub no_start_files: bool,
    pub no_libraries: bool,
    pub folders: Vec<String>,
}

#[derive(Clone, Default)]
pub struct Options {
    pub inputs: Vec<Input>,
    pub output: Option<String>,
    pub last_stage: Stage,
    /// The flags that apply to compiling one file, as typed, for `-v` and `-###`.
    pub compile_flags: Vec<String>,
    pub explain: bool,
    pub dry_run: bool,
    pub save_temps: bool,
    pub warnings: Warnings,
    pub json_diagnostics: bool,
    pub colour: Option<bool>,
    pub no_line_markers: bool,
    pub dump_macros: bool,
    pub dump_ir: bool,
    pub dump_tree: bool,
    pub dump_tokens: bool,
    /// `-fdump-phase=`: print the source as it stands after this phase.
    pub dump_phase: Option<tabcc_preprocess::Phase>,
    pub dependencies: Dependencies,
    pub preprocess: tabcc_preprocess::Options,
    pub parse: tabcc_parse::Options,
    pub lower: tabcc_lower::Options,
    pub optimize: tabcc_optimize::Options,
    pub codegen: tabcc_codegen::Options,
    pub linking: Linking,
}

impl Options {
    /// Where the last stage's product for an input goes. `-` is standard output.
    pub fn output_for(&self, input: &str) -> String {
        self.output.clone().unwrap_or_else(|| match self.last_stage {
            Stage::Preprocess | Stage::Check => "-".into(),
            Stage::Compile => derived_name(input, "s"),
            Stage::Assemble => derived_name(input, "o"),
            Stage::Link => "a.out".into(),
        })
    }
}

/// `dir/name.c` gives `name.EXTENSION`, in the working directory.
pub fn derived_name(path: &str, extension: &str) -> String {
    with_extension(tabcc_platform::base_name(path), extension)
}

pub fn with_extension(path: &str, extension: &str) -> String {
    let stem = path.rsplit_once('.').filter(|(_, old)| !old.contains('/')).map_or(path, |(stem, _)| stem);
    format!("{stem}.{extension}")
}

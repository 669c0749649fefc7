//! What a link is asked to do.

use tabcc_platform::Target;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OutputKind {
    #[default]
    Executable,
    /// `-pie`
    PositionIndependent,
    /// `-shared`
    Shared,
    /// `-r`
    Relocatable,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum InputName {
    Path(String),
    /// What follows `-l`.
    Library(String),
}

#[derive(Clone, Debug)]
pub struct Input {
    pub name: InputName,
    /// Archives that share a group number are searched again until none has more to give.
    pub group: Option<u32>,
    pub whole_archive: bool,
    pub only_static: bool,
    pub as_needed: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Without one, the first input decides.
    pub target: Option<Target>,
    pub kind: OutputKind,
    pub output: String,
    pub inputs: Vec<Input>,
    /// Searched before the bundled libraries.
    pub library_folders: Vec<String>,
    /// `-nostdlib`: the bundled libraries are not searched unless a folder names them.
    pub no_bundled_folder: bool,
    pub entry: Option<String>,
    /// `-u`
    pub wanted: Vec<String>,
    pub wrapped: Vec<String>,
    /// `--defsym`: a name, and a number or another name.
    pub definitions: Vec<(String, String)>,
    pub gc_sections: bool,
    pub strip_all: bool,
    pub strip_debug: bool,
    pub allow_multiple_definitions: bool,
    pub executable_stack: bool,
    pub base_address: Option<u64>,
    /// `-Ttext`
    pub text_address: Option<u64>,

    pub soname: Option<String>,
    pub run_paths: Vec<String>,
    /// Empty for none; by default, musl's loader.
    pub interpreter: Option<String>,
    pub export_all: bool,
    /// `-z defs`: even a shared library may leave nothing undefined.
    pub no_undefined: bool,
    pub warnings_are_fatal: bool,
    /// `-Bsymbolic` and `-Bsymbolic-functions`: a shared library's references go to its own definitions.
    pub binds_data: bool,
    pub binds_functions: bool,
    /// `--dynamic-list`: these are exported and may be replaced, even where others may not.
    pub dynamic_list: Vec<String>,

    pub traced_symbols: Vec<String>,
    pub traces_files: bool,
    pub prints_removed: bool,
    pub wants_report: bool,
    /// Where `-Map` goes, with `-` for standard output.
    pub map: Option<String>,
}

impl Options {
    /// Whether the output may be loaded at any address.
    pub(crate) fn is_movable(&self) -> bool {
        matches!(self.kind, OutputKind::PositionIndependent | OutputKind::Shared)
    }
}

//! Objects and libraries to an executable, a shared library or one larger object: translation phase 8.
//!
//! [`link`] reads as the list of its phases. Each only reads what earlier ones wrote into the `Link`.
//! Equal inputs give equal bytes.

mod command;
mod dynamic;
mod explain;
mod frames;
mod inputs;
mod layout;
mod liveness;
mod model;
mod options;
mod partial;
mod relocate;
mod report;
mod resolve;
mod rules;
mod scan;
mod write;

pub use command::{parse_arguments, run, run_with};
pub use inputs::{Cache, MemoryInput};
pub use options::{Input, InputName, Options, OutputKind};
pub use report::{AppliedRelocation, Inclusion, PlacedSection, Reference, Report, SectionPart};
pub use tabcc_elf::archive;

use model::Link;
use tabcc_platform::{Files, Target};

#[derive(Default)]
pub struct Linked {
    /// The output file, unless there were errors.
    pub bytes: Option<Vec<u8>>,
    /// Errors, warnings and notes for standard error, as whole lines.
    pub messages: String,
    /// The lines of `--trace` and `--trace-symbol`.
    pub trace: String,
    /// What went where, if `Options::wants_report` is set. After a failure it holds only what was resolved.
    pub report: Option<Report>,
}

/// An input whose path is that of a `MemoryInput` is taken from there and not from `files`.
pub fn link(options: &Options, memory: &[MemoryInput], cache: &mut Cache, files: &mut dyn Files) -> Linked {
    attempt(options, memory, cache, files, true)
}

/// How many bytes a relocation of this kind patches, if the linker knows it.
pub fn relocation_size(target: Target, kind: tabcc_elf::abi::RelocationType) -> Option<usize> {
    rules::rule(target, kind).map(|rule| rule.encoding.size())
}

/// With `takes_heads`, it tries first with only the heads of the bundled archives.
fn attempt(
    options: &Options,
    memory: &[MemoryInput],
    cache: &mut Cache,
    files: &mut dyn Files,
    takes_heads: bool,
) -> Linked {
    let inputs = match inputs::load(options, memory, cache, files, takes_heads) {
        Ok(inputs) => inputs,
        Err(messages) => return Linked { messages, ..Linked::default() },
    };
    let mut link = Link::new(options, &inputs);
    link.resolve();
    if takes_heads && link.lacks_members {
        return attempt(options, memory, cache, files, false);
    }
    let mut bytes = None;
    if options.kind == OutputKind::Relocatable {
        bytes = link.is_sound().then(|| link.write_partial());
    } else {
        for phase in [Link::mark_live, Link::trim_frames, Link::reverse_old_lists, Link::define_markers, Link::scan] {
            if link.errors.is_empty() {
                phase(&mut link);
            }
        }
        if link.is_sound() {
            link.lay_out();
            bytes = link.is_sound().then(|| link.write());
        }
    }
    let is_warned = link.warnings.iter().any(|line| line.starts_with("warning"));
    let bytes = bytes.filter(|_| link.is_sound() && !(is_warned && options.warnings_are_fatal));
    let report = options.wants_report.then(|| link.report(bytes.as_deref()));
    // A quiet link then does not fetch the code that explains.
    let is_quiet = link.is_sound() && link.warnings.is_empty();
    Linked { bytes, messages: if is_quiet { String::new() } else { link.explain(files) }, trace: link.trace, report }
}

//! The last stage: an `ld` command line with the start files and libraries that a C program needs.

use crate::options::{Input, Options};
use crate::{Driver, Failed, Outcome};
use tabcc_link::MemoryInput;
use tabcc_lower::Sanitizers;
use tabcc_platform::Bytes;

/// `object_of` names the object that was made from a source file.
pub fn arguments(options: &Options, mut object_of: impl FnMut(&str) -> String) -> Vec<String> {
    let (linking, target) = (&options.linking, options.codegen.target);
    let lib = format!("{}/lib", target.sysroot());
    let is_whole = !linking.relocatable;
    let start_files = |names: &[&str]| -> Vec<String> {
        names.iter().filter(|_| is_whole && !linking.no_start_files).map(|name| format!("{lib}/{name}")).collect()
    };

    let mut arguments = vec![format!("--target={}", target.triple()), "-o".into(), options.output_for("")];
    let modes = [
        (linking.relocatable, "-r"),
        (linking.shared, "-shared"),
        (linking.is_static, "-static"),
        (linking.pie && !linking.is_static && !linking.shared, "-pie"),
    ];
    arguments.extend(modes.iter().filter(|mode| mode.0).map(|mode| mode.1.into()));
    arguments.extend(start_files(if linking.shared { &["crti.o"] } else { &["crt1.o", "crti.o"] }));
    arguments.extend(linking.folders.iter().chain([&lib]).map(|folder| format!("-L{folder}")));
    arguments.extend(options.inputs.iter().map(|input| match input {
        Input::Source { path, .. } => object_of(path),
        Input::Binary(argument) | Input::LinkerArgument(argument) => argument.clone(),
    }));
    if is_whole && !linking.no_libraries {
        let sanitizers = options.lower.sanitizers;
        arguments.extend(
            (sanitizers.has(Sanitizers::HEAP) && !linking.shared).then(|| "--undefined=__sanitize_address".into()),
        );
        arguments.extend((sanitizers != Sanitizers::NONE).then(|| "-lsanitize".into()));
        arguments.extend(["-lgcc", "-lc", "-lgcc"].map(Into::into));
    }
    arguments.extend(start_files(&["crtn.o"]));
    arguments
}

impl Driver<'_, '_> {
    /// The linker's arguments, and the objects that they name. `objects` has an entry for each input, filled for
    /// those that were compiled.
    pub fn linker_command(&self, objects: Vec<Option<Bytes>>) -> (Vec<String>, Vec<MemoryInput>) {
        let (mut objects, mut memory) = (objects.into_iter().flatten(), Vec::new());
        // Messages then name the source file, which the user knows, and not a temporary object.
        let arguments = arguments(&self.options, |source| {
            let path = if source == "-" { "<stdin>" } else { source }.to_owned();
            memory.extend(objects.next().map(|contents| MemoryInput {
                path: path.clone(),
                display: path.clone(),
                bytes: contents,
            }));
            path
        });
        (arguments, memory)
    }

    pub(crate) fn link(&mut self, objects: Vec<Option<Bytes>>) -> Outcome<()> {
        let (arguments, memory) = self.linker_command(objects);
        match tabcc_link::run_with(&arguments, &memory, &mut self.cache.libraries, self.invocation) {
            0 => Ok(()),
            _ => Err(Failed),
        }
    }
}

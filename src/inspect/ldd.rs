//! `ldd`: the shared libraries that a program needs. It searches as the loader would, and runs nothing.

use crate::command::{Command, Outcome, Tool, text};
use tabcc_elf::{ElfFile, abi};
use tabcc_platform::Files;

pub const TOOL: Tool = Tool { name: "ldd", failure: 1, operands: "file...", options: "", main };

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dependency {
    pub name: String,
    pub path: Option<String>,
}

/// The libraries that a file needs, and those that they need, in the order of loading.
pub fn dependencies(elf: &ElfFile, path: &str, files: &mut dyn Files) -> Vec<Dependency> {
    let architecture = elf.target.architecture();
    let standard = format!("{}/lib:/lib:/usr/local/lib:/usr/lib:/lib/{architecture}-linux-gnu", elf.target.sysroot());
    let mut found: Vec<Dependency> = Vec::new();
    // Each file comes with the folders that it inherits from the one that needs it.
    let mut pending = std::collections::VecDeque::from([(elf.clone(), path.to_string(), standard)]);
    while let Some((needer, path, inherited)) = pending.pop_front() {
        let path = files.canonical(&path).unwrap_or(path);
        let origin = path.rsplit_once('/').map_or(".", |(folder, _)| folder);
        let own = needer.dynamic_strings(abi::DT_RUNPATH).chain(needer.dynamic_strings(abi::DT_RPATH));
        let folders = own.fold(inherited, |rest, own| {
            format!("{}:{rest}", text(own).replace("${ORIGIN}", origin).replace("$ORIGIN", origin))
        });
        for name in needer.dynamic_strings(abi::DT_NEEDED).map(|name| text(name).into_owned()) {
            if found.iter().any(|known| known.name == name) {
                continue;
            }
            let mut paths = folders
                .split(':')
                .map(|folder| if name.contains('/') { name.clone() } else { format!("{folder}/{name}") });
            let library = paths.find_map(|path| {
                Some((
                    ElfFile::parse(files.read(&path).ok()?).ok().filter(|library| library.target == elf.target)?,
                    path,
                ))
            });
            found.push(Dependency { name, path: library.as_ref().map(|(_, path)| path.clone()) });
            pending.extend(library.map(|(library, path)| (library, path, folders.clone())));
        }
    }
    found
}

fn main(command: &mut Command) -> Outcome {
    if command.operands.is_empty() {
        return Err("missing file arguments".into());
    }
    command.each_path(&mut |command, path| {
        let bytes = command.read(path)?;
        if command.operands.len() > 1 {
            put!(command.out(), "{path}:\n");
        }
        let Some(elf) = ElfFile::parse(bytes).ok().filter(|elf| elf.dynamic().next().is_some()) else {
            put!(&mut command.invocation.stderr, "\tnot a dynamic executable\n");
            command.status = 1;
            return Ok(());
        };
        let needed = dependencies(&elf, path, command.invocation.files);
        let out = command.out();
        for Dependency { name, path } in &needed {
            put!(out, "\t{name} => {}\n", path.as_deref().unwrap_or("not found"));
        }
        match elf.interpreter() {
            Some(loader) => put!(out, "\t{}\n", text(loader)),
            None if needed.is_empty() => put!(out, "\tstatically linked\n"),
            None => {}
        }
        Ok(())
    })
}

//! Builds what tabcc bundles, with tabcc itself: musl and our overlay on it, the compiler's runtime and headers,
//! and the shell and utilities.
//! Input: the native command and pinned sources. Output: packs and their index, as `tabcc_toolbox::Bundle` reads them.

mod common;
mod compiler;
mod fetch;
mod locale;
mod musl;
mod packs;
mod shell;

use anyhow::{Context, Result, ensure};
use compiler::Compiler;
use packs::Packs;
use sha2::{Digest, Sha256};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use tabcc_platform::{LOCAL, SYSROOT, Target};

/// Does nothing if the compiler and our own sources are as they were last time.
pub fn build(tabcc: &Path, output: &Path, cache: &Path) -> Result<()> {
    let work = output.with_extension("build");
    let mut inputs = fs::read(tabcc).with_context(|| format!("{} has not been built", tabcc.display()))?;
    for file in files_in(&own(""))? {
        inputs.extend(fs::read(own(&file))?);
    }
    let (stamp, stamp_file) = (sha256(&inputs), work.join("stamp"));
    if output.exists() && fs::read_to_string(&stamp_file).is_ok_and(|old| old == stamp) {
        return Ok(());
    }

    eprintln!("Compiling the C library for both targets");
    fresh_folder(&work)?;
    let musl = musl::Source::prepare(cache, &work)?;
    let mut packs = Packs::default();
    for target in Target::ALL {
        let compiler = Compiler::new(tabcc, target, &work)?;
        packs.start(target.triple());
        let runtime = own_library("runtime", &compiler, &musl)?;
        packs.file(&format!("{}/lib/libgcc.a", target.sysroot()), &runtime, false);
        compiler.keep("libgcc.a", &runtime)?;
        musl.build(&compiler, &mut packs)?;
        packs.file(
            &format!("{}/lib/libsanitize.a", target.sysroot()),
            &own_library("sanitize", &compiler, &musl)?,
            false,
        );
        packs.start(&format!("{}-shared", target.triple()));
        musl.build_shared(&compiler, &mut packs)?;
        if target == Target::default() {
            shell::build(&shell::Library { compiler: &compiler, headers: musl.headers(target) }, cache, &mut packs)?;
        }
    }
    packs.start("locale");
    packs.file(locale::PATH, &locale::character_types(), false);
    packs.start("include");
    packs.folder(&format!("{SYSROOT}/include"), &own("include"))?;
    packs.link(LOCAL, "/usr/local");
    packs.write(output)?;
    Ok(fs::write(stamp_file, stamp)?)
}

/// An archive of routines that compiled code calls: `runtime` for what a processor lacks, or `sanitize`.
fn own_library(name: &str, compiler: &Compiler, musl: &musl::Source) -> Result<Vec<u8>> {
    let folders = [name.into(), format!("{name}/{}", compiler.target.architecture())];
    let sources = folders.iter().map(|folder: &String| sources_in(&own(folder))).collect::<Result<Vec<_>>>()?.concat();
    let headers = format!("-I{}", musl.headers(compiler.target).display());
    let objects = compiler.compile(
        name,
        &sources,
        &["-O2", "-fPIC", "-ffreestanding", "-Wall", "-Werror", &format!("-I{}", own("include").display()), &headers],
    )?;
    Ok(tabcc_elf::archive::write(&objects))
}

/// A path in this crate.
fn own(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn fresh_folder(folder: &Path) -> Result<()> {
    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    Ok(fs::create_dir_all(folder)?)
}

/// What is directly in a folder, sorted. A missing folder is empty.
fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths =
        fs::read_dir(folder).into_iter().flatten().map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

/// The C and assembly files directly in a folder.
fn sources_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let is_source = |path: &PathBuf| {
        path.extension().is_some_and(|extension| ["c", "s", "S"].iter().any(|known| extension == *known))
    };
    Ok(entries(folder)?.into_iter().filter(is_source).collect())
}

/// Every file under a folder, relative to it and sorted.
pub fn files_in(folder: &Path) -> Result<Vec<String>> {
    let mut files = Vec::new();
    for path in entries(folder)? {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        match path.is_dir() {
            true => files.extend(files_in(&path)?.into_iter().map(|inner| format!("{name}/{inner}"))),
            false => files.push(name.into_owned()),
        }
    }
    Ok(files)
}

pub fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Runs a command that must succeed.
pub fn run(command: &mut Command) -> Result<()> {
    let name = command.get_program().to_string_lossy().into_owned();
    let status = command.status().with_context(|| format!("cannot run {name}"))?;
    ensure!(status.success(), "{name} failed with {status}");
    Ok(())
}

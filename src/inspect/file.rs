//! `file`: says what kind of file something is, for the kinds that a build makes or reads.

use crate::command::{Command, Outcome, Tool, name_in, text};
use crate::readelf::notes;
use crate::symbol_table::number_at;
use tabcc_elf::{ElfFile, ReadError, abi, archive};
use tabcc_isa::Text;
use tabcc_platform::{Bytes, Target, describe_error};

pub const TOOL: Tool = Tool {
    name: "file",
    failure: 1,
    operands: "file...",
    options: "b brief leave out the names
        L dereference follow symbolic links (always so)",
    main,
};

fn main(command: &mut Command) -> Outcome {
    let width = command.operands.iter().map(|path| path.chars().count() + 1).max().ok_or("no input files")?.min(1000);
    command.each_path(&mut |command, path| {
        let description = match command.invocation.files.read(path) {
            _ if path == "-" => describe(std::mem::take(&mut command.invocation.stdin).into()),
            Ok(bytes) => describe(bytes),
            Err(_) if command.invocation.files.list(path).is_ok() => "directory".into(),
            Err(error) => format!("cannot open `{path}' ({})", describe_error(&error)),
        };
        let name = if command.has("b") { String::new() } else { format!("{:width$} ", format!("{path}:")) };
        put!(command.out(), "{name}{description}\n");
        Ok(())
    })
}

/// What `file` says after the name.
pub fn describe(bytes: Bytes) -> String {
    match ElfFile::parse(bytes.clone()) {
        Ok(elf) => describe_elf(&elf),
        Err(ReadError::OtherMachine) => {
            let machine = name_in(
                "3=Intel 80386,8=MIPS,15=64-bit PowerPC,28=ARM,f3=UCB RISC-V",
                number_at::<2>(&bytes, 18) as u64,
            );
            let (bits, order) = (
                if bytes[4] == abi::ELFCLASS32.0 { 32 } else { 64 },
                if bytes[5] == abi::ELFDATA2LSB.0 { "LSB" } else { "MSB" },
            );
            format!("ELF {bits}-bit {order}, {}", machine.unwrap_or("for another processor"))
        }
        Err(ReadError::Damaged(what)) => format!("ELF, damaged: {what}"),
        Err(ReadError::NotElf) => match &bytes[..] {
            [] => "empty".into(),
            _ if archive::is_archive(&bytes) => "current ar archive".into(),
            [0xff, 0xfe, ..] => "Unicode text, UTF-16, little-endian text".into(),
            [0x1f, 0x8b, ..] => "gzip compressed data".into(),
            [b'P', b'K', 3, 4, ..] => "Zip archive data".into(),
            [0x89, b'P', b'N', b'G', ..] => "PNG image data".into(),
            [0xff, 0xd8, 0xff, ..] => "JPEG image data".into(),
            [0, b'a', b's', b'm', ..] => "WebAssembly (wasm) binary module".into(),
            _ if bytes.iter().any(|byte| matches!(byte, 0..=6 | 14..=26 | 28..=31 | 127)) => "data".into(),
            _ => describe_text(&bytes),
        },
    }
}

fn describe_elf(elf: &ElfFile) -> String {
    let is_pie = elf.is_pie();
    let kind =
        name_in("1=relocatable,2=executable,3=shared object,4=core file", elf.header.kind.0.into()).unwrap_or("file");
    let mut parts = vec![
        format!("ELF 64-bit LSB {}", if is_pie { "pie executable" } else { kind }),
        if elf.target == Target::X86_64 { "x86-64" } else { "ARM aarch64" }.into(),
        format!("version 1 ({})", if elf.bytes[7] == abi::ELFOSABI_GNU.0 { "GNU/Linux" } else { "SYSV" }),
    ];
    if !elf.is_relocatable() {
        let linkage = match elf.segments.iter().any(|segment| segment.kind == abi::PT_DYNAMIC) {
            true if is_pie && elf.dynamic_strings(abi::DT_NEEDED).next().is_none() => "static-pie",
            true => "dynamically",
            false => "statically",
        };
        parts.push(format!("{linkage} linked"));
    }
    parts.extend(elf.interpreter().map(|path| format!("interpreter {}", text(path))));
    for note in (0..elf.sections.len()).flat_map(|section| notes(elf, section)).filter(|note| note.owner == b"GNU") {
        if note.kind == abi::NT_GNU_BUILD_ID {
            let mut digits = Vec::new();
            note.data.iter().for_each(|&byte| digits.hex_digits(byte.into(), 2));
            parts.push(format!(
                "BuildID[{}]={}",
                if note.data.len() == 20 { "sha1" } else { "md5/uuid" },
                text(&digits)
            ));
        } else if note.kind == abi::NT_GNU_ABI_TAG {
            parts.push(format!("for GNU/Linux {}", note.kernel_version()));
        }
    }
    parts.extend(elf.section_named(b".debug_info").map(|_| "with debug_info".into()));
    parts.push(if elf.section_of_kind(abi::SHT_SYMTAB).is_some() { "not stripped" } else { "stripped" }.into());
    parts.join(", ")
}

fn describe_text(bytes: &[u8]) -> String {
    let content = text(bytes);
    let starts = |prefixes: &[&str]| {
        content.lines().any(|line| prefixes.iter().any(|prefix| line.trim_start().starts_with(prefix)))
    };
    let (language, suffix) = match content.lines().next().and_then(|line| line.strip_prefix("#!")) {
        Some(program) if program.contains("bash") => ("Bourne-Again shell script, ", " executable"),
        Some(program) if program.trim().ends_with("/sh") => ("POSIX shell script, ", " executable"),
        Some(_) => ("a script, ", " executable"),
        None if starts(&[".text", ".file", ".section", ".globl", ".global", ".asciz", ".byte"]) => {
            ("assembler source, ", "")
        }
        None if starts(&["#include", "#ifdef", "#ifndef", "#pragma", "extern ", "struct ", "typedef ", "int main"]) => {
            ("C source, ", "")
        }
        None if starts(&["CFLAGS", "LDFLAGS", "all:", ".PHONY"]) => ("makefile script, ", ""),
        None => ("", ""),
    };
    let encoding = match str::from_utf8(bytes) {
        _ if bytes.is_ascii() => "ASCII",
        Ok(text) if text.starts_with('\u{feff}') => "Unicode text, UTF-8 (with BOM)",
        Ok(_) => "Unicode text, UTF-8",
        Err(_) => "ISO-8859",
    };
    let endings = match (content.contains("\r\n"), content.contains('\n')) {
        (true, _) => ", with CRLF line terminators",
        (_, true) => "",
        _ => ", with no line terminators",
    };
    format!("{language}{encoding} text{suffix}{endings}")
}

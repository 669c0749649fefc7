//! The `ld` command line.

use crate::{Cache, Input, InputName, MemoryInput, Options, OutputKind, link};
use tabcc_platform::{Files, Invocation, Target, VERSION, describe_error};

const USAGE: &str = "Usage: ld [options] file...
  -o FILE, -e SYMBOL, -L FOLDER, -l NAME, -u SYMBOL, -s, -S
  -static, -pie, -shared, -r           the kind of output
  --start-group, --end-group           search the archives between them repeatedly
  --whole-archive, --as-needed         and their --no- forms
  --gc-sections, --print-gc-sections   remove sections that nothing uses
  --wrap SYMBOL, --defsym NAME=VALUE
  -soname NAME, -rpath FOLDER, -dynamic-linker FILE, -E, -Bsymbolic, --dynamic-list FILE, -z defs
  -Map FILE, -M, --trace, --trace-symbol SYMBOL
";

/// Runs `ld`. The arguments do not include the program's name.
pub fn run(args: &[String], invocation: &mut Invocation) -> u8 {
    run_with(args, &[], &mut Cache::default(), invocation)
}

/// Runs `ld` with some inputs already in memory, and with what earlier links learnt about their libraries.
pub fn run_with(args: &[String], memory: &[MemoryInput], cache: &mut Cache, invocation: &mut Invocation) -> u8 {
    if let Some(arg) =
        args.iter().find(|arg| matches!(arg.as_str(), "--help" | "--version") || args.len() == 1 && *arg == "-v")
    {
        let text = if arg == "--help" { USAGE.into() } else { format!("ld (tabcc) {VERSION}\n") };
        invocation.stdout.extend(text.bytes());
        return 0;
    }
    let options = match parse_arguments(args, invocation.files) {
        Ok(options) => options,
        Err(message) => return invocation.fail("ld", message),
    };
    let linked = link(&options, memory, cache, invocation.files);
    invocation.stdout.extend(linked.trace.bytes());
    invocation.stderr.extend(linked.messages.bytes());
    let Some(bytes) = linked.bytes else { return 1 };
    let mut outputs = vec![(&options.output, bytes, options.kind != OutputKind::Relocatable)];
    match (&options.map, linked.report) {
        (Some(path), Some(report)) if path == "-" => invocation.stdout.extend(report.map().bytes()),
        (Some(path), Some(report)) => outputs.push((path, report.map().into(), false)),
        _ => {}
    }
    for (path, bytes, executable) in outputs {
        if let Err(error) = invocation.files.write(path, bytes.into(), executable) {
            return invocation.fail("ld", format!("cannot open output file {path}: {}", describe_error(&error)));
        }
    }
    0
}

/// Options that take a value. A long one has it after `=` or next, and a short one joined on or next.
const WITH_VALUE: [&str; 29] = [
    "output",
    "entry",
    "library-path",
    "library",
    "undefined",
    "wrap",
    "defsym",
    "soname",
    "rpath-link",
    "rpath",
    "dynamic-linker",
    "dynamic-list",
    "Map",
    "trace-symbol",
    "Ttext-segment",
    "Ttext",
    "image-base",
    "target",
    "script",
    "o",
    "e",
    "L",
    "l",
    "u",
    "y",
    "m",
    "z",
    "h",
    "T",
];

/// Options that tune GNU ld, or choose among outputs that behave alike.
const WITHOUT_EFFECT: [&str; 16] = [
    "eh-frame-hdr",
    "build-id",
    "hash-style",
    "sort-section",
    "sort-common",
    "EL",
    "X",
    "O1",
    "O2",
    "v",
    "g",
    "relax",
    "warn-common",
    "enable-new-dtags",
    "allow-shlib-undefined",
    "no-warn-execstack",
];

pub fn parse_arguments(args: &[String], files: &mut dyn Files) -> Result<Options, String> {
    let mut options = Options { output: "a.out".into(), ..Options::default() };
    let mut next = Input {
        name: InputName::Path(String::new()),
        group: None,
        whole_archive: false,
        only_static: false,
        as_needed: false,
    };
    let mut args = args.iter().map(String::as_str);
    while let Some(arg) = args.next() {
        let Some(name) = arg.strip_prefix("--").or(arg.strip_prefix('-')) else {
            options.inputs.push(Input { name: InputName::Path(arg.into()), ..next });
            continue;
        };
        if flag(name, &mut options, &mut next) || WITHOUT_EFFECT.contains(&name.split('=').next().unwrap_or(name)) {
            continue;
        }
        let found = WITH_VALUE.iter().find_map(|&key| match name.strip_prefix(key)? {
            "" => Some((key, None)),
            joined if key.len() == 1 => (!arg.starts_with("--")).then_some((key, Some(joined))),
            joined => Some((key, Some(joined.strip_prefix('=')?))),
        });
        let (key, joined) = found.ok_or_else(|| format!("unrecognized option '{arg}'"))?;
        let value = joined.or_else(|| args.next()).ok_or_else(|| format!("missing argument to '{arg}'"))?;
        match key {
            "l" | "library" => options.inputs.push(Input { name: InputName::Library(value.into()), ..next }),
            _ => setting(key, value, &mut options, files)?,
        }
    }
    if options.inputs.is_empty() {
        return Err("no input files".into());
    } else if options.inputs.iter().any(|input| input.name == InputName::Path(options.output.clone())) {
        return Err(format!("input file '{}' is the same as output file", options.output));
    }
    if options.kind == OutputKind::PositionIndependent && options.inputs.iter().all(|input| input.only_static) {
        return Err("a static position-independent program is not supported: leave out -static or -pie".into());
    }
    options.wants_report = options.map.is_some();
    Ok(options)
}

fn flag(name: &str, options: &mut Options, next: &mut Input) -> bool {
    match name {
        "static" | "Bstatic" | "Bdynamic" => next.only_static = name != "Bdynamic",
        "whole-archive" | "no-whole-archive" => next.whole_archive = name == "whole-archive",
        "as-needed" | "no-as-needed" => next.as_needed = name == "as-needed",
        "start-group" | "(" => next.group = Some(options.inputs.len() as u32),
        "end-group" | ")" => next.group = None,
        "pie" | "pic-executable" => options.kind = OutputKind::PositionIndependent,
        "no-pie" if options.kind == OutputKind::PositionIndependent => options.kind = OutputKind::Executable,
        "no-pie" => {}
        "shared" | "Bshareable" => options.kind = OutputKind::Shared,
        "r" | "i" | "relocatable" => options.kind = OutputKind::Relocatable,
        "gc-sections" | "no-gc-sections" => options.gc_sections = name == "gc-sections",
        "print-gc-sections" => options.prints_removed = true,
        "s" | "strip-all" => options.strip_all = true,
        "S" | "strip-debug" => options.strip_debug = true,
        "E" | "export-dynamic" => options.export_all = true,
        "Bsymbolic" => (options.binds_data, options.binds_functions) = (true, true),
        "Bsymbolic-functions" => options.binds_functions = true,
        "fatal-warnings" | "no-fatal-warnings" => options.warnings_are_fatal = name == "fatal-warnings",
        "no-undefined" => options.no_undefined = true,
        "no-dynamic-linker" => options.interpreter = Some(String::new()),
        "allow-multiple-definition" => options.allow_multiple_definitions = true,
        "nostdlib" => options.no_bundled_folder = true,
        "M" | "print-map" => options.map = Some("-".into()),
        "t" | "trace" => options.traces_files = true,
        _ => return false,
    }
    true
}

fn setting(key: &str, value: &str, options: &mut Options, files: &mut dyn Files) -> Result<(), String> {
    let address = || {
        u64::from_str_radix(value.trim_start_matches("0x"), 16)
            .ok()
            .filter(|&address| address < 1 << 47)
            .ok_or_else(|| format!("invalid address '{value}'"))
    };
    match (key, value) {
        ("o" | "output", _) => options.output = value.into(),
        ("e" | "entry", _) => options.entry = Some(value.into()),
        ("L" | "library-path", _) => options.library_folders.push(value.into()),
        ("u" | "undefined", _) => options.wanted.push(value.into()),
        ("y" | "trace-symbol", _) => options.traced_symbols.push(value.into()),
        ("h" | "soname", _) => options.soname = Some(value.into()),
        ("wrap", _) => options.wrapped.push(value.into()),
        ("rpath", _) => options.run_paths.push(value.into()),
        ("dynamic-linker", _) => options.interpreter = Some(value.into()),
        ("Map", _) => options.map = Some(value.into()),
        ("Ttext", _) => options.text_address = Some(address()?),
        ("Ttext-segment" | "image-base", _) => options.base_address = Some(address()? & !0xffff),
        ("defsym", _) => {
            let (name, meaning) = value.split_once('=').ok_or("'--defsym' takes NAME=VALUE")?;
            options.definitions.push((name.into(), meaning.into()));
        }
        ("dynamic-list", _) => {
            let text = files.read(value).map_err(|error| format!("cannot open {value}: {}", describe_error(&error)))?;
            options.dynamic_list.extend(listed_names(&String::from_utf8_lossy(&text))?);
            (options.binds_data, options.binds_functions) = (true, true);
        }
        ("m", "elf_x86_64") => options.target = Some(Target::X86_64),
        ("m", "aarch64linux" | "aarch64elf") => options.target = Some(Target::Aarch64),
        ("m" | "target", _) => {
            options.target =
                Some(Target::from_triple(value).ok_or_else(|| format!("unrecognised emulation mode: {value}"))?)
        }
        ("z", "execstack" | "noexecstack") => options.executable_stack = value == "execstack",
        ("z", "defs") => options.no_undefined = true,
        ("z", "muldefs") => options.allow_multiple_definitions = true,
        ("z", "now" | "lazy" | "relro" | "norelro" | "text" | "origin" | "separate-code" | "noseparate-code")
        | ("rpath-link", _) => {}
        ("z", _) => return Err(format!("unrecognized option '-z {value}'")),
        _ => return Err("linker scripts are not supported".into()),
    }
    Ok(())
}

/// The names in `{ a; b; };`.
fn listed_names(text: &str) -> Result<Vec<String>, String> {
    let uncommented: String =
        text.split("/*").map(|part| part.split_once("*/").map_or(part, |(_, after)| after)).collect();
    if uncommented.contains(['*', '?', '"']) {
        return Err("a dynamic list may hold only plain names".into());
    }
    let words = uncommented.split(|character: char| character.is_whitespace() || "{};".contains(character));
    Ok(words.filter(|word| !word.is_empty()).map(String::from).collect())
}

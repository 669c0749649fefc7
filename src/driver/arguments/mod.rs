//! Reads gcc's and clang's command line. A flag is obeyed, or known to change nothing here, or refused.

mod features;

use crate::options::{Input, Language, Options, Stage};
use tabcc_optimize::Level;
use tabcc_platform::{Invocation, LOCAL, SYSROOT, Target, VERSION, describe_error};
use tabcc_preprocess::MacroOption;
use tabcc_source::Dialect;

const USAGE: &str = "Usage: cc [options] file...
  -E, -S, -c            stop after preprocessing, compiling or assembling
  -o FILE               write the result to FILE
  --target=TRIPLE       x86_64-linux (the default) or aarch64-linux
  -std=STANDARD         c89, c99, c11, c17 or c23, or its gnu form (default gnu17)
  -O0 -O1 -O2 -O3 -Os   optimise
  -g                    write debug information
  -Wall -Wextra -Werror turn warnings on, or into errors
  -I DIR, -D NAME[=X], -U NAME, -include FILE
  -L DIR, -l NAME, -Wl,ARGUMENT, -static, -shared, -nostdlib
  -masm=intel, -fverbose-asm, -save-temps, -v, -###
  -Xclang -dump-tokens, -Xclang -ast-dump, -fdump-phase=1|2|3
Inputs: .c, .i, .s, .S, .o, .a and .so files, - for standard input, and @FILE for more arguments.
";

/// Flags that take a value, joined or as the next argument. A longer name comes before its prefix.
const WITH_VALUE: &str = "-o -x -I -D -U -L -l -include -isystem -iquote -idirafter -MF -MT -MQ -Xlinker -Xclang --target -target \
                          --param -u -e -z";
const DEEPEST_RESPONSE_FILE: u32 = 16;

type Parsed<T = ()> = Result<T, String>;

#[derive(Default)]
struct Reader {
    options: Options,
    /// From `-x`.
    language: Option<Language>,
    no_standard_includes: bool,
    late_folders: Vec<String>,
    keeps_frame_pointer: Option<bool>,
    /// `-Og`.
    optimizes_for_debugging: bool,
    /// Something to print in place of building.
    query: Option<String>,
}

/// Gives `None` for a command such as `--version`, which is complete once it has been read.
pub fn parse(args: &[String], invocation: &mut Invocation) -> Parsed<Option<Options>> {
    let mut reader = Reader::default();
    let mut args = expand_response_files(args, invocation, 0)?.into_iter();
    while let Some(arg) = args.next() {
        let is_lookalike = matches!(arg.as_str(), "-undef" | "-export-dynamic" | "-emit-llvm");
        match WITH_VALUE.split_whitespace().find(|name| arg.starts_with(name) && !is_lookalike) {
            Some(name) => {
                let joined = &arg[name.len()..];
                let value = match joined.strip_prefix('=').filter(|_| name.starts_with("--")).unwrap_or(joined) {
                    "" => args.next().ok_or_else(|| format!("missing argument to '{name}'"))?,
                    joined => joined.into(),
                };
                reader.flag_with_value(name, value)?;
            }
            None if arg.starts_with('-') && arg != "-" => reader.flag(&arg)?,
            None => reader.input(arg)?,
        }
    }
    let target = reader.options.codegen.target;
    let answer = match reader.query.as_deref() {
        None if reader.options.explain && reader.options.inputs.is_empty() => crate::explain::commands(&reader.options),
        None => return reader.finish(invocation).map(Some),
        Some("--help") => USAGE.into(),
        Some("-dumpmachine") => format!("{}-musl\n", target.triple()),
        Some("-dumpversion") => format!("{VERSION}\n"),
        Some(_) => format!("cc (tabcc) {VERSION}\n"),
    };
    invocation.stdout.extend(answer.bytes());
    Ok(None)
}

fn expand_response_files(args: &[String], invocation: &mut Invocation, depth: u32) -> Parsed<Vec<String>> {
    let mut expanded = Vec::new();
    for arg in args {
        let Some(path) = arg.strip_prefix('@') else {
            expanded.push(arg.clone());
            continue;
        };
        if depth == DEEPEST_RESPONSE_FILE {
            return Err(format!("{path}: response files nest more than {DEEPEST_RESPONSE_FILE} deep"));
        }
        let text = invocation.files.read(path).map_err(|error| format!("{path}: {}", describe_error(&error)))?;
        let text = String::from_utf8_lossy(&text).trim_start_matches('\u{feff}').replace('\r', "");
        let words = shlex::split(&text).ok_or_else(|| format!("{path}: a quotation is not closed"))?;
        expanded.extend(expand_response_files(&words, invocation, depth + 1)?);
    }
    Ok(expanded)
}

impl Reader {
    fn input(&mut self, path: String) -> Parsed {
        let language = match (self.language, path.rsplit_once('.').map_or("", |(_, extension)| extension)) {
            (Some(language), _) => Some(language),
            (_, "c") => Some(Language::C),
            (_, "i") => Some(Language::PreprocessedC),
            (_, "s") => Some(Language::Assembly),
            (_, "S" | "sx") => Some(Language::AssemblyWithMacros),
            (_, "C") => return Err(format!("{path}: a capital .C means C++, which is not supported; rename it to .c")),
            (_, "cc" | "cp" | "cxx" | "cpp" | "CPP" | "c++" | "hpp") => {
                return Err(format!("{path}: this is a C compiler, and C++ is not supported"));
            }
            _ => None,
        };
        self.options.inputs.push(match language {
            Some(language) => Input::Source { path, language },
            None => Input::Binary(path),
        });
        Ok(())
    }

    fn pass_to_linker(&mut self, arguments: impl IntoIterator<Item = impl Into<String>>) {
        self.options.inputs.extend(arguments.into_iter().map(|argument| Input::LinkerArgument(argument.into())));
    }

    fn define(&mut self, definition: &str) {
        self.options.preprocess.macros.insert(0, MacroOption::Define(definition.into()));
    }

    fn flag_with_value(&mut self, name: &str, value: String) -> Parsed {
        let options = &mut self.options;
        if matches!(name, "-I" | "-D" | "-U" | "-include" | "-isystem" | "-iquote" | "-idirafter") {
            options.compile_flags.extend([name.into(), value.clone()]);
        }
        match name {
            "-o" => options.output = Some(value),
            "-I" => options.preprocess.folders.push(value),
            "-iquote" => options.preprocess.quote_folders.push(value),
            "-isystem" => options.preprocess.system_folders.push(value),
            "-idirafter" => self.late_folders.push(value),
            "-D" => options.preprocess.macros.push(MacroOption::Define(value)),
            "-U" => options.preprocess.macros.push(MacroOption::Undefine(value)),
            "-include" => options.preprocess.forced_includes.push(value),
            "-MF" => options.dependencies.file = Some(value),
            "-MT" => options.dependencies.targets.push(value),
            "-MQ" => options.dependencies.targets.push(crate::dependencies::quote(&value)),
            "-L" => options.linking.folders.push(value),
            "-l" => self.pass_to_linker([format!("-l{value}")]),
            "-u" | "-e" | "-z" => self.pass_to_linker([name, &value]),
            "-Xlinker" => self.pass_to_linker([value]),
            "-Xclang" => return self.flag(&value),
            "--param" => {}
            "-x" => {
                self.language = match value.as_str() {
                    "c" | "c-header" => Some(Language::C),
                    "cpp-output" => Some(Language::PreprocessedC),
                    "assembler" => Some(Language::Assembly),
                    "assembler-with-cpp" => Some(Language::AssemblyWithMacros),
                    "none" => None,
                    _ => return Err(format!("this is a C compiler, and the language '{value}' is not supported")),
                }
            }
            _ => {
                let unknown = || format!("unknown target '{value}': the targets are x86_64-linux and aarch64-linux");
                options.codegen.target = Target::from_triple(&value).ok_or_else(unknown)?;
            }
        }
        Ok(())
    }

    fn flag(&mut self, flag: &str) -> Parsed {
        let options = &mut self.options;
        let mut stop_after = |stage: Stage| options.last_stage = options.last_stage.min(stage);
        match flag {
            "--help" | "--version" | "-dumpmachine" | "-dumpversion" => self.query = Some(flag.into()),
            "-E" => stop_after(Stage::Preprocess),
            "-fsyntax-only" => stop_after(Stage::Check),
            "-S" => stop_after(Stage::Compile),
            "-c" => stop_after(Stage::Assemble),
            "-M" | "-MM" => {
                stop_after(Stage::Preprocess);
                (options.dependencies.only, options.dependencies.with_system_headers) = (true, flag == "-M");
            }
            "-MD" | "-MMD" => {
                (options.dependencies.as_well, options.dependencies.with_system_headers) = (true, flag == "-MD")
            }
            "-MP" => options.dependencies.phony_targets = true,
            "-P" => options.no_line_markers = true,
            "-dM" => options.dump_macros = true,
            "-ast-dump" => {
                stop_after(Stage::Check);
                options.dump_tree = true;
            }
            "-dump-tokens" => {
                stop_after(Stage::Preprocess);
                options.dump_tokens = true;
            }
            "-v" | "--verbose" => options.explain = true,
            "-###" => (options.explain, options.dry_run) = (true, true),
            "-save-temps" | "--save-temps" | "-save-temps=cwd" => options.save_temps = true,
            "-shared" => options.linking.shared = true,
            "-static" => options.linking.is_static = true,
            "-pie" | "-no-pie" => options.linking.pie = flag == "-pie",
            "-r" => options.linking.relocatable = true,
            "-nostartfiles" => options.linking.no_start_files = true,
            "-nodefaultlibs" => options.linking.no_libraries = true,
            "-nostdlib" => (options.linking.no_start_files, options.linking.no_libraries) = (true, true),
            "-rdynamic" | "-export-dynamic" => self.pass_to_linker(["--export-dynamic"]),
            "-s" => self.pass_to_linker(["-s"]),
            "-pipe" | "-static-libgcc" | "-static-libasan" | "-static-libubsan" | "-Qunused-arguments" => {}
            _ if flag.starts_with("-Wl,") => self.pass_to_linker(flag.split(',').skip(1)),
            _ => {
                options.compile_flags.push(flag.into());
                return self.compile_flag(flag);
            }
        }
        Ok(())
    }

    fn compile_flag(&mut self, flag: &str) -> Parsed {
        let options = &mut self.options;
        let is_known = match flag {
            "-nostdinc" => {
                self.no_standard_includes = true;
                true
            }
            "-ansi" => return self.compile_flag("-std=c89"),
            "-trigraphs" => {
                options.preprocess.trigraphs = true;
                true
            }
            "-pthread" => {
                self.define("_REENTRANT");
                true
            }
            "-Wa,--noexecstack" => true,
            _ if flag.starts_with("-std=") || flag.starts_with("--std=") => {
                let name = flag.split_once('=').map_or("", |(_, name)| name);
                let reason = if name.contains("++") {
                    "C++ is not supported"
                } else {
                    "use c89, c99, c11, c17 or c23, or a gnu form"
                };
                options.preprocess.dialect = Dialect::from_name(name).ok_or_else(|| format!("'{flag}': {reason}"))?;
                true
            }
            _ if flag.starts_with("-O") => {
                self.optimizes_for_debugging = flag == "-Og";
                options.optimize.level = match &flag[2..] {
                    "0" => Level::None,
                    "" | "1" | "g" => Level::Basic,
                    "s" | "z" => Level::Size,
                    "2" => Level::Speed,
                    level if level == "fast" || level.parse::<u8>().is_ok() => Level::MostSpeed,
                    _ => return Err(format!("'{flag}': the levels are -O0, -O1, -O2, -O3, -Os and -Og")),
                };
                true
            }
            _ if flag.starts_with("-g") => {
                options.codegen.debug = !matches!(flag, "-g0" | "-ggdb0");
                matches!(
                    flag.trim_end_matches(|letter: char| letter.is_ascii_digit()),
                    "-g" | "-ggdb" | "-gdwarf" | "-gdwarf-"
                )
            }
            _ if flag.starts_with("-f") => self.feature(flag)?,
            _ if flag.starts_with("-m") => self.machine(flag)?,
            _ => options.warnings.apply(flag),
        };
        if is_known { Ok(()) } else { Err(format!("unrecognized command-line option '{flag}'")) }
    }

    /// Settles what depends on several flags, and checks that the command makes sense.
    fn finish(mut self, invocation: &mut Invocation) -> Parsed<Options> {
        // The optimiser gives no location to a variable that it keeps in a register.
        if self.optimizes_for_debugging && self.options.codegen.debug {
            self.options.optimize.level = Level::None;
        }
        let (level, target) = (self.options.optimize.level, self.options.codegen.target);
        self.define(if level == Level::None { "__NO_INLINE__" } else { "__OPTIMIZE__" });
        if level == Level::Size {
            self.define("__OPTIMIZE_SIZE__");
        }
        if self.options.codegen.pic {
            ["__PIC__=2", "__pic__=2"].into_iter().for_each(|definition| self.define(definition));
        }
        let mut options = self.options;
        (options.preprocess.target, options.preprocess.now) = (target, invocation.now);
        options.preprocess.has_feature = tabcc_parse::has_feature;
        if !self.no_standard_includes {
            options
                .preprocess
                .system_folders
                .extend([SYSROOT, LOCAL, &target.sysroot()].map(|folder| format!("{folder}/include")));
        }
        options.preprocess.system_folders.extend(self.late_folders);
        (options.parse.optimize, options.lower.optimize) = (level != Level::None, level != Level::None);
        options.lower.narrow_calls =
            level != Level::None && !options.parse.no_builtins && !options.preprocess.freestanding;
        options.lower.debug = options.codegen.debug;
        (options.optimize.target, options.optimize.pic) = (target, options.codegen.pic);
        options.optimize.no_builtins = options.parse.no_builtins;
        (options.codegen.optimize, options.codegen.for_size) = (level != Level::None, level == Level::Size);
        // A report needs every caller on the stack.
        options.codegen.no_tail_calls |=
            level == Level::Basic || options.lower.sanitizers != tabcc_lower::Sanitizers::NONE;
        options.codegen.omit_frame_pointer = !self.keeps_frame_pointer.unwrap_or(level == Level::None);
        check_inputs(&mut options, invocation)?;
        Ok(options)
    }
}

fn check_inputs(options: &mut Options, invocation: &mut Invocation) -> Parsed {
    let output = options.output.as_ref().and_then(|output| invocation.files.canonical(output).ok());
    let (mut files, mut sources) = (0, 0);
    for input in &mut options.inputs {
        if let Input::Binary(path) = input {
            if path == "-" && options.last_stage != Stage::Preprocess {
                return Err("-E or -x is needed when the input is standard input".into());
            }
            if path == "-" || path.ends_with(".h") {
                // A header among the files to link is only checked by gcc, and adds nothing to the program.
                let is_read = options.last_stage <= Stage::Check;
                *input = if is_read {
                    Input::Source { path: path.clone(), language: Language::C }
                } else {
                    Input::LinkerArgument(String::new())
                };
            }
        }
        let (Input::Source { path, .. } | Input::Binary(path)) = &*input else { continue };
        if output.is_some() && invocation.files.canonical(path).ok() == output {
            return Err(format!("input file '{path}' is the same as the output file"));
        }
        let is_source = matches!(input, Input::Source { .. });
        if !is_source && options.last_stage != Stage::Link {
            invocation
                .stderr
                .extend(format!("cc: warning: {path}: linker input file unused because linking not done\n").bytes());
        }
        (files, sources) = (files + 1, sources + usize::from(is_source));
    }
    options.inputs.retain(|input| !matches!(input, Input::LinkerArgument(argument) if argument.is_empty()));
    match &options.output {
        _ if files == 0 => Err("no input files".into()),
        Some(_) if sources > 1 && !matches!(options.last_stage, Stage::Link | Stage::Check) => {
            Err("cannot specify '-o' with '-c', '-S' or '-E' with multiple files".into())
        }
        Some(path) if path.ends_with(".c") && output.is_some() && options.last_stage >= Stage::Assemble => {
            Err(format!("'-o {path}' would overwrite a C source file; put the program's name after -o"))
        }
        _ => Ok(()),
    }
}

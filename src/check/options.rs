//! What to check, and how to say it: from the sanitizers' environment variables, or from `valgrind`'s arguments.

use crate::leaks::Reach;

const USAGE: &str = "Usage: valgrind [options] PROGRAM [ARGUMENT...]
Runs a program that tabcc has linked, and reports bad uses of the heap, uninitialised values and leaks.

  --leak-check=no|summary|full     how much to say about leaks (summary)
  --show-leak-kinds=KINDS          which to list (definite,possible); also indirect, reachable, all, none
  --errors-for-leak-kinds=KINDS    which count as errors with --leak-check=full (definite,possible)
  --show-reachable=yes             the same as --show-leak-kinds=all
  --error-exitcode=N               exit with N if there were errors
  --undef-value-errors=no          say nothing about uninitialised values
  --log-file=FILE                  write to a file, and not to standard error
  -q, --quiet                      print only errors
";

/// These ask for what is done anyway.
const IMPLIED: &str = "--tool=memcheck --track-origins=yes --track-origins=no --trace-children=no --track-fds=no \
    --error-limit=yes --read-var-info=yes --show-error-list=yes -s -v --verbose";

#[derive(Clone, Debug)]
pub struct Options {
    /// Without this, only the reports of `-fsanitize=undefined` are taken.
    pub checks_memory: bool,
    pub finds_undefined: bool,
    pub finds_leaks: bool,
    /// The exit status of a process that had errors.
    pub error_code: Option<u8>,
    /// With this the program goes on after every error, and the text is in valgrind's form.
    pub valgrind: Option<Valgrind>,
}

#[derive(Clone, Debug)]
pub struct Valgrind {
    pub command: Vec<String>,
    pub log_file: Option<String>,
    /// Reports are then only data.
    pub is_silent: bool,
    pub(crate) is_quiet: bool,
    pub(crate) lists_leaks: bool,
    pub(crate) shown: Vec<Reach>,
    pub(crate) counted: Vec<Reach>,
}

impl Default for Valgrind {
    fn default() -> Valgrind {
        let lost = vec![Reach::Lost, Reach::PossiblyLost];
        let (command, shown, counted) = (Vec::new(), lost.clone(), lost);
        Valgrind { command, log_file: None, is_silent: false, is_quiet: false, lists_leaks: false, shown, counted }
    }
}

/// valgrind's checks, with nothing printed and the exit status left alone.
impl Default for Options {
    fn default() -> Options {
        let valgrind = Some(Valgrind { is_silent: true, ..Valgrind::default() });
        Options { checks_memory: true, finds_undefined: true, finds_leaks: true, error_code: None, valgrind }
    }
}

impl Options {
    /// For a program that was built with `-fsanitize`.
    #[inline(never)]
    pub fn of_sanitizers(checks_memory: bool, environment: &[Vec<u8>]) -> Options {
        let mut options = Options { checks_memory, error_code: Some(1), valgrind: None, ..Options::default() };
        let lists = environment.iter().filter_map(|entry| str::from_utf8(entry).ok()?.split_once("SAN_OPTIONS="));
        let lists = lists.filter(|(sanitizer, _)| matches!(*sanitizer, "A" | "L"));
        for setting in lists.flat_map(|(_, list)| list.split([':', ',', ' '])) {
            match setting.split_once('=') {
                Some(("detect_leaks", value)) => options.finds_leaks = !matches!(value, "0" | "false" | "no"),
                Some(("exitcode", value)) => options.error_code = value.parse().ok().or(options.error_code),
                _ => {}
            }
        }
        options
    }
}

fn leak_kinds(list: &str) -> Option<Vec<Reach>> {
    let kind = |name| Reach::ALL.into_iter().find(|reach| reach.option_name() == name);
    match list {
        "all" => Some(Reach::ALL.into()),
        "none" => Some(Vec::new()),
        _ => list.split(',').map(kind).collect(),
    }
}

fn apply(argument: &str, options: &mut Options, valgrind: &mut Valgrind) -> Option<()> {
    match argument.split_once('=').unwrap_or((argument, "")) {
        ("-q" | "--quiet", "") => valgrind.is_quiet = true,
        ("--leak-check", level @ ("no" | "summary" | "yes" | "full")) => {
            (options.finds_leaks, valgrind.lists_leaks) = (level != "no", matches!(level, "yes" | "full"))
        }
        ("--show-leak-kinds", list) => valgrind.shown = leak_kinds(list)?,
        ("--errors-for-leak-kinds", list) => valgrind.counted = leak_kinds(list)?,
        ("--show-reachable", "yes") => valgrind.shown = Reach::ALL.into(),
        ("--show-reachable", "no") => valgrind.shown = Valgrind::default().shown,
        ("--error-exitcode", code) => options.error_code = Some(code.parse().ok()?).filter(|&code| code != 0),
        ("--undef-value-errors", answer @ ("yes" | "no")) => options.finds_undefined = answer == "yes",
        ("--log-file", path) if !path.is_empty() => valgrind.log_file = Some(path.into()),
        ("--num-callers", count) => drop(count.parse::<u16>().ok()?),
        _ => IMPLIED.split_whitespace().find(|&implied| implied == argument).map(drop)?,
    }
    Some(())
}

/// Gives the options, or else the exit status and what to print.
#[inline(never)]
pub fn parse_valgrind(arguments: &[String]) -> Result<Options, (u8, String)> {
    let (mut options, mut valgrind) = (Options::default(), Valgrind::default());
    let mut arguments = arguments.iter().peekable();
    while let Some(argument) = arguments.next_if(|argument| argument.starts_with('-')) {
        match argument.as_str() {
            "--" => break,
            "-h" | "--help" => return Err((0, USAGE.into())),
            "--version" => return Err((0, format!("valgrind (tabcc) {}\n", tabcc_platform::VERSION))),
            _ => apply(argument, &mut options, &mut valgrind)
                .ok_or_else(|| (1, format!("valgrind: '{argument}' is not supported; --help lists what is\n")))?,
        }
    }
    valgrind.command = arguments.cloned().collect();
    if valgrind.command.is_empty() {
        return Err((1, format!("valgrind: no program was named\n{USAGE}")));
    }
    Ok(Options { valgrind: Some(valgrind), ..options })
}

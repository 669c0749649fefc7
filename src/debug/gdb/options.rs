//! gdb's own command line.

use crate::Result;

pub const USAGE: &str = "Usage: gdb [options] PROGRAM
       gdb [options] --args PROGRAM [ARGUMENT...]

  -ex COMMAND   run a command at the start
  -x FILE       run the commands in a file
  -batch        exit after those, with status 1 if the last one failed
  -q            print no greeting

Type 'help' at the prompt for the commands. `tabcc gdb` also takes the options of `tabcc run`, before these.
";

#[derive(Default)]
pub struct Options {
    pub program: Option<String>,
    pub(super) arguments: Vec<String>,
    pub(super) commands: Vec<String>,
    pub(super) is_batch: bool,
    pub(super) is_quiet: bool,
    /// What to print instead of starting.
    pub(super) answer: Option<String>,
}

impl Options {
    #[inline(never)]
    pub fn parse(args: &[String]) -> Result<Options> {
        let (mut options, mut args) = (Options::default(), args.iter());
        while let Some(arg) = args.next() {
            let Some(option) = arg.strip_prefix("--").or(arg.strip_prefix('-')) else {
                if options.program.replace(arg.clone()).is_some() {
                    return Err("core files and attaching are not supported. To pass arguments, use --args".into());
                }
                continue;
            };
            let (name, attached) = option.split_once('=').map_or((option, None), |(name, value)| (name, Some(value)));
            let mut value =
                || attached.or_else(|| args.next().map(String::as_str)).ok_or_else(|| format!("'{arg}' needs a value"));
            match name {
                "ex" | "eval-command" | "iex" => options.commands.push(value()?.into()),
                "x" | "command" => options.commands.push(format!("source {}", value()?)),
                "batch" => (options.is_batch, options.is_quiet) = (true, true),
                "q" | "quiet" | "silent" => options.is_quiet = true,
                // There is no start-up file to skip, and no window.
                "n" | "nx" | "nh" | "nw" => {}
                "help" => options.answer = Some(USAGE.into()),
                "version" => options.answer = Some(format!("gdb (tabcc) {}\n", tabcc_platform::VERSION)),
                "args" => {
                    options.program = args.next().cloned();
                    options.arguments.extend(args.by_ref().cloned());
                }
                _ => return Err(format!("unrecognized option '{arg}'")),
            }
        }
        Ok(options)
    }
}

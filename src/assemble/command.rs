//! The `as` command line.

use crate::{Assembled, Options, Syntax, assemble};
use tabcc_platform::{Invocation, Target, VERSION, describe_error};

const USAGE: &str = "Usage: as [options] [file...]
  -o FILE               write the object to FILE (default a.out)
  --target=TRIPLE       x86_64-linux (the default) or aarch64-linux
  -g                    record source lines for a debugger
  -I FOLDER             search FOLDER for .include and .incbin
  --defsym NAME=NUMBER  define a constant
  -msyntax=intel        start in Intel syntax
";

/// Runs `as`. The arguments do not include the program's name.
pub fn run(args: &[String], invocation: &mut Invocation) -> u8 {
    execute(args, invocation).unwrap_or_else(|message| invocation.fail("as", message))
}

fn execute(args: &[String], invocation: &mut Invocation) -> Result<u8, String> {
    let (mut options, mut target, mut output, mut inputs) =
        (Options::default(), Target::default(), "a.out", Vec::new());
    let warnings_are_fatal = args.iter().any(|arg| arg == "--fatal-warnings");
    let mut args = args.iter().map(String::as_str);
    while let Some(arg) = args.next() {
        let mut value = |name: &str| match arg[name.len()..].trim_start_matches('=') {
            "" => args.next().ok_or_else(|| format!("missing argument to '{name}'")),
            joined => Ok(joined),
        };
        match arg {
            "--help" | "--version" => {
                let text = if arg == "--help" { USAGE.into() } else { format!("as (tabcc) {VERSION}\n") };
                invocation.stdout.extend(text.bytes());
                return Ok(0);
            }
            "-g" | "--gen-debug" | "--gstabs" | "--gstabs+" => options.debug = true,
            "-msyntax=intel" => options.syntax = Syntax::Intel,
            "-msyntax=att" => options.syntax = Syntax::Att,
            "--64" | "-EL" | "-mabi=lp64" | "-mnaked-reg" | "-W" | "--no-warn" | "--warn" | "--fatal-warnings"
            | "--noexecstack" | "-v" => {}
            _ if arg.starts_with("-march=") || arg.starts_with("-mcpu=") || arg.starts_with("-mtune=") => {}
            _ if arg.starts_with("--gdwarf") || arg.starts_with("-gdwarf") => options.debug = true,
            _ if arg.starts_with("-o") => output = value("-o")?,
            _ if arg.starts_with("-I") => options.include_folders.push(value("-I")?.into()),
            _ if arg.starts_with("--target") => {
                let triple = value("--target")?;
                target = Target::from_triple(triple).ok_or_else(|| format!("unknown target '{triple}'"))?;
            }
            _ if arg.starts_with("--defsym") => {
                let constant = value("--defsym")?.split_once('=').and_then(|(name, number)| {
                    let hex = number.strip_prefix("0x").map(|digits| i64::from_str_radix(digits, 16));
                    Some((name.into(), hex.unwrap_or_else(|| number.parse()).ok()?))
                });
                options.constants.push(constant.ok_or("'--defsym' takes NAME=NUMBER")?);
            }
            _ if arg.starts_with('-') && arg != "-" => return Err(format!("unrecognized option '{arg}'")),
            _ => inputs.push(arg),
        }
    }
    if inputs.is_empty() {
        inputs.push("-");
    } else if inputs.contains(&output) {
        return Err(format!("the input and output files must differ, and both are '{output}'"));
    }
    let mut texts = Vec::new();
    for &input in &inputs {
        texts.push(match input {
            "-" => std::mem::take(&mut invocation.stdin).into(),
            _ => invocation.files.read(input).map_err(|error| format!("{input}: {}", describe_error(&error)))?,
        });
    }
    let name = if inputs[0] == "-" { "{standard input}" } else { inputs[0] };
    if texts.len() > 1 {
        let marked =
            inputs.iter().zip(&texts).map(|(input, text)| [b"\n# 1 \"", input.as_bytes(), b"\"\n", text].concat());
        texts = vec![marked.collect::<Vec<_>>().concat().into()];
    }
    let Assembled { object, messages, .. } = assemble(target, name, &texts[0], &options, invocation.files);
    invocation.stderr.extend(messages.iter().flat_map(|message| format!("{message}\n").into_bytes()));
    let Some(object) = object.filter(|_| messages.is_empty() || !warnings_are_fatal) else { return Ok(1) };
    let written = invocation.files.write(output, object.into(), false);
    written.map(|()| 0).map_err(|error| format!("{output}: {}", describe_error(&error)))
}

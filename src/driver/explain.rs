//! What `-v` and `-###` print: commands that, typed one by one, make the same files.

use crate::options::{Input, Language, Options, Stage, derived_name};
use tabcc_platform::VERSION;

pub fn commands(options: &Options) -> String {
    let triple = options.codegen.target.triple();
    let target = format!("--target={triple}");
    let mut text = format!("tabcc version {VERSION}\nTarget: {triple}\n");
    let mut say = |words: Vec<&str>| text += &format!(" {}\n", shlex::try_join(words).unwrap_or_default());
    for input in &options.inputs {
        let Input::Source { path, language } = input else { continue };
        let steps: &[_] = match language {
            Language::C => &[(Stage::Preprocess, "-E", "i"), (Stage::Compile, "-S", "s"), (Stage::Assemble, "", "o")],
            Language::PreprocessedC => &[(Stage::Compile, "-S", "s"), (Stage::Assemble, "", "o")],
            Language::AssemblyWithMacros => &[(Stage::Preprocess, "-E", "s"), (Stage::Assemble, "", "o")],
            Language::Assembly => &[(Stage::Assemble, "", "o")],
        };
        let mut from = path.clone();
        for &(stage, flag, extension) in steps.iter().filter(|step| step.0 <= options.last_stage) {
            let to = if stage == options.last_stage { options.output_for(path) } else { derived_name(path, extension) };
            let mut words = if stage == Stage::Assemble { vec!["as", &target] } else { vec!["cc", &target, flag] };
            words.extend(options.compile_flags.iter().map(String::as_str).filter(|_| stage != Stage::Assemble));
            say([words, vec![&from, "-o", &to]].concat());
            from = to;
        }
    }
    if options.last_stage == Stage::Link && !options.inputs.is_empty() {
        let arguments = crate::link::arguments(options, |path| derived_name(path, "o"));
        say(std::iter::once("ld").chain(arguments.iter().map(String::as_str)).collect());
    }
    text
}

//! The `cc` command: reads gcc's command line, and takes each input through the stages that it asks for.
//! An output file is written only once its contents are complete.

mod arguments;
mod compile;
mod dependencies;
mod explain;
mod link;
mod options;
mod reuse;

pub use compile::Progress;
pub use options::{Input, Language, Options, Stage, derived_name};

use tabcc_platform::{Bytes, Invocation, describe_error};

/// Work on system headers, libraries and unchanged files, which a host keeps from one command to the next.
#[derive(Default)]
pub struct Cache {
    headers: tabcc_preprocess::Cache,
    objects: reuse::Objects,
    pub libraries: tabcc_link::Cache,
}

/// The failure has been reported.
pub struct Failed;
pub type Outcome<T> = Result<T, Failed>;

/// One command. [`run`] takes it to its end, and `tabcc-stages` takes it a stage at a time.
pub struct Driver<'a, 'b> {
    pub options: Options,
    /// What identifies a compilation besides its source file, if its object may be kept.
    flags: Option<Vec<String>>,
    pub invocation: &'a mut Invocation<'b>,
    pub cache: &'a mut Cache,
    /// If set, the compiler's diagnostics are added here as well as printed.
    pub reports: Option<Vec<tabcc_source::Report>>,
}

/// Runs `cc`. The arguments do not include the program's name.
pub fn run(args: &[String], invocation: &mut Invocation, cache: &mut Cache) -> u8 {
    Driver::new(args, invocation, cache).map_or_else(|status| status, |mut driver| u8::from(driver.build().is_err()))
}

/// Runs `cpp`, which is `cc -E` on a file of any name.
pub fn run_preprocessor(args: &[String], invocation: &mut Invocation, cache: &mut Cache) -> u8 {
    let args: Vec<String> = ["-E", "-xc"].into_iter().map(String::from).chain(args.iter().cloned()).collect();
    run(&args, invocation, cache)
}

impl<'a, 'b> Driver<'a, 'b> {
    /// Gives the exit status instead if the command line is wrong, or leaves nothing to build.
    pub fn new(args: &[String], invocation: &'a mut Invocation<'b>, cache: &'a mut Cache) -> Result<Self, u8> {
        let options = arguments::parse(args, invocation).map_err(|message| invocation.fail("cc", message))?.ok_or(0)?;
        let flags = reuse::flags(args, &options.inputs);
        Ok(Driver { options, flags, invocation, cache, reports: None })
    }

    fn build(&mut self) -> Outcome<()> {
        if self.options.explain {
            self.invocation.stderr.extend(explain::commands(&self.options).bytes());
        }
        if self.options.dry_run {
            return Ok(());
        }
        let inputs = self.options.inputs.clone();
        // Like gcc, carry on to the other files after an error, so that one run shows every problem.
        let objects: Vec<_> = inputs.iter().map(|input| self.translate(input)).collect();
        let objects = objects.into_iter().collect::<Outcome<Vec<_>>>()?;
        if self.options.last_stage == Stage::Link { self.link(objects) } else { Ok(()) }
    }

    /// Takes one input as far as was asked. Gives its object if that is to be linked.
    pub fn translate(&mut self, input: &Input) -> Outcome<Option<Bytes>> {
        let Input::Source { path, language } = input else { return Ok(None) };
        let (stage, language) = (self.options.last_stage, *language);
        if stage < language.first_stage() {
            return Ok(None);
        }
        let text = self.read(path)?;
        if self.options.save_temps && stage > Stage::Preprocess && language.first_stage() == Stage::Preprocess {
            let expanded = self.quietly(|this| this.preprocess(path, text.clone(), language))?;
            self.write(&options::derived_name(path, if language == Language::C { "i" } else { "s" }), expanded)?;
        }
        if self.options.save_temps && stage > Stage::Compile && language.is_c() {
            let assembly = self.quietly(|this| this.compile_to_text(path, text.clone(), language))?;
            self.write(&options::derived_name(path, "s"), assembly)?;
        }
        let product = match (stage, language) {
            (Stage::Preprocess, _) | (Stage::Compile, Language::AssemblyWithMacros) => {
                self.preprocess(path, text, language)?
            }
            (Stage::Check, _) if language.is_c() => return self.check(path, text, language).map(|_| None),
            (Stage::Check, _) => return Ok(None),
            (Stage::Compile, _) => self.compile_to_text(path, text, language)?,
            (_, Language::Assembly) => self.assemble(path, &text)?,
            (_, Language::AssemblyWithMacros) => {
                let expanded = self.preprocess(path, text, language)?;
                self.assemble(path, &expanded)?
            }
            _ => self.compile_or_reuse(path, text, language)?,
        };
        if stage == Stage::Link && self.options.save_temps {
            self.write(&options::derived_name(path, "o"), product.clone())?;
        }
        match stage {
            Stage::Link => Ok(Some(product.into())),
            _ => self.write(&self.options.output_for(path), product).map(|()| None),
        }
    }

    /// Runs a stage that will be run again, keeping its messages only if it fails.
    fn quietly<T>(&mut self, stage: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        let length = self.invocation.stderr.len();
        stage(self).inspect(|_| self.invocation.stderr.truncate(length))
    }

    fn fail(&mut self, message: impl std::fmt::Display) -> Failed {
        self.invocation.fail("cc", message);
        Failed
    }

    pub fn read(&mut self, path: &str) -> Outcome<Bytes> {
        if path == "-" {
            return Ok(std::mem::take(&mut self.invocation.stdin).into());
        }
        self.invocation.files.read(path).map_err(|error| self.fail(format!("{path}: {}", describe_error(&error))))
    }

    fn write(&mut self, path: &str, contents: Vec<u8>) -> Outcome<()> {
        if path == "-" {
            self.invocation.stdout.extend(contents);
            return Ok(());
        }
        let written = self.invocation.files.write(path, contents.into(), false);
        written.map_err(|error| self.fail(format!("cannot write {path}: {}", describe_error(&error))))
    }
}

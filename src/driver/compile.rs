//! The stages for one source file: preprocess, parse, lower, optimise, generate code, assemble.

use crate::options::Language;
use crate::{Driver, Failed, Outcome};
use tabcc_assemble::{Assembler, Listing, ObjectBuilder};
use tabcc_codegen::Generator;
use tabcc_ir::{Function, Module};
use tabcc_parse::Tree;
use tabcc_platform::Bytes;
use tabcc_preprocess::Preprocessor;
use tabcc_source::Sources;

/// What a compilation shows to a caller that watches it.
pub enum Progress<'a> {
    Parsed(&'a Tree, &'a Sources),
    /// A function as the named pass left it.
    Pass(&'a Module, &'a Function, &'a str),
    /// Every function has had its last pass.
    Generated(&'a Sources),
}

impl Driver<'_, '_> {
    /// Gives a preprocessor on the file to `read`.
    pub fn with_tokens<T>(
        &mut self,
        path: &str,
        text: Bytes,
        language: Language,
        read: impl for<'a> FnOnce(Preprocessor<'a>, &'a crate::Options) -> T,
    ) -> (T, Sources) {
        self.options.preprocess.assembly = language == Language::AssemblyWithMacros;
        self.options.preprocess.preprocessed = language == Language::PreprocessedC;
        let mut sources = Sources::new(self.options.warnings.clone());
        let name = if path == "-" { "<stdin>" } else { path };
        let tokens = Preprocessor::new(
            name,
            text,
            &self.options.preprocess,
            self.invocation.files,
            &mut self.cache.headers,
            &mut sources,
        );
        (read(tokens, &self.options), sources)
    }

    /// Prints the diagnostics, and fails if any is an error.
    pub fn report(&mut self, sources: &Sources) -> Outcome<()> {
        self.reports.iter_mut().for_each(|reports| reports.extend(sources.reports()));
        let text = match self.options.json_diagnostics {
            true => sources.render_json(),
            false => sources.render(self.options.colour.unwrap_or(self.invocation.colour)),
        };
        self.invocation.stderr.extend(text.bytes());
        if sources.has_errors() { Err(Failed) } else { Ok(()) }
    }

    pub(crate) fn preprocess(&mut self, path: &str, text: Bytes, language: Language) -> Outcome<Vec<u8>> {
        if let Some(phase) = self.options.dump_phase {
            return Ok(tabcc_preprocess::source_after(phase, text, &self.options.preprocess).text);
        }
        let ((mut expanded, dependencies), sources) = self.with_tokens(path, text, language, |mut tokens, options| {
            let text =
                if options.dump_tokens { tokens.token_dump().into() } else { tokens.text(!options.no_line_markers) };
            (if options.dump_macros { tokens.definitions() } else { text }, tokens.dependencies().to_vec())
        });
        self.report(&sources)?;
        if self.options.dependencies.only {
            expanded.clear();
        }
        self.write_dependencies(path, &dependencies, &mut expanded)?;
        Ok(expanded)
    }

    fn parse(&mut self, path: &str, text: Bytes, language: Language) -> Outcome<(Tree, Sources)> {
        let ((tree, dependencies), sources) =
            self.with_tokens(path, text, language, |tokens, options| tabcc_parse::parse(tokens, &options.parse));
        if sources.has_errors() {
            self.report(&sources)?;
        }
        self.write_dependencies(path, &dependencies, &mut Vec::new())?;
        Ok((tree, sources))
    }

    pub(crate) fn check(&mut self, path: &str, text: Bytes, language: Language) -> Outcome<()> {
        let (tree, mut sources) = self.parse(path, text, language)?;
        if self.options.dump_tree {
            self.invocation.stdout.extend(tree.dump(&sources).bytes());
        }
        tabcc_lower::lower(&tree, &self.options.lower, &mut sources, &mut |_, _, _| {});
        self.report(&sources)
    }

    pub fn compile(
        &mut self,
        path: &str,
        text: Bytes,
        language: Language,
        assembler: &mut dyn Assembler,
        watch: &mut dyn FnMut(Progress),
    ) -> Outcome<()> {
        let (tree, mut sources) = self.parse(path, text, language)?;
        watch(Progress::Parsed(&tree, &sources));
        let options = &self.options;
        assembler.source_name(tabcc_platform::base_name(path));
        let mut generator = Generator::new(assembler, &options.codegen);
        let mut observe = |module: &Module, function: &Function, pass: &str| {
            watch(Progress::Pass(module, function, pass));
            if options.dump_ir {
                self.invocation
                    .stderr
                    .extend(format!("; after {pass}\n{}", tabcc_ir::print_function(module, function)).bytes());
            }
        };

        // Unoptimised code is generated as each function is lowered. The optimiser needs them all first.
        let mut functions = Vec::new();
        let mut module = tabcc_lower::lower(&tree, &options.lower, &mut sources, &mut |module, function, sources| {
            debug_assert!(tabcc_optimize::check(module, function, "lower"));
            observe(module, function, "lower");
            if options.lower.optimize {
                functions.push(function.clone())
            } else {
                generator.function(module, function, sources)
            }
        });
        if options.lower.optimize && !sources.has_errors() {
            let mut settings = options.optimize.clone();
            settings.float_environment = tree.uses_float_environment;
            for mut function in tabcc_optimize::optimize(&mut module, functions, &settings, &mut observe) {
                generator.function(&module, &mut function, &mut sources);
            }
        }
        watch(Progress::Generated(&sources));
        let layouts = generator.finish(&module);
        if options.codegen.debug && !sources.has_errors() {
            let folder = self.invocation.files.canonical(".").unwrap_or_default();
            tabcc_dwarf::describe(
                &tabcc_dwarf::Unit {
                    tree: &tree,
                    sources: &sources,
                    module: &module,
                    layouts: &layouts,
                    path,
                    folder: &folder,
                },
                &mut generator,
            );
        }
        self.report(&sources)
    }

    pub(crate) fn compile_to_text(&mut self, path: &str, text: Bytes, language: Language) -> Outcome<Vec<u8>> {
        let mut listing = Listing::new(self.options.codegen.target, self.options.codegen.syntax);
        self.compile(path, text, language, &mut listing, &mut |_| {})?;
        Ok(listing.finish())
    }

    pub(crate) fn compile_to_object(&mut self, path: &str, text: Bytes, language: Language) -> Outcome<Vec<u8>> {
        let mut object = ObjectBuilder::new(self.options.codegen.target, self.options.codegen.syntax);
        self.compile(path, text, language, &mut object, &mut |_| {})?;
        object.finish().map_err(|errors| self.report_assembly(&errors))
    }

    pub fn assembler_options(&self) -> tabcc_assemble::Options {
        tabcc_assemble::Options {
            include_folders: self.options.preprocess.folders.clone(),
            debug: self.options.codegen.debug,
            ..Default::default()
        }
    }

    pub(crate) fn assemble(&mut self, path: &str, text: &[u8]) -> Outcome<Vec<u8>> {
        let options = self.assembler_options();
        let assembled =
            tabcc_assemble::assemble(self.options.codegen.target, path, text, &options, self.invocation.files);
        let failure = self.report_assembly(&assembled.messages);
        assembled.object.ok_or(failure)
    }

    pub fn report_assembly(&mut self, errors: &[tabcc_assemble::Error]) -> Failed {
        errors.iter().for_each(|error| self.invocation.stderr.extend(format!("{error}\n").bytes()));
        Failed
    }
}

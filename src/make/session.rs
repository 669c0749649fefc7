//! One run of make: reads the makefiles, remakes them if they need it and starts again, then makes the goals.

use crate::host::Host;
use crate::options::{Options, USAGE};
use crate::rules::Rules;
use crate::variables::{Origin, Variables};
use crate::{builtin, update, words};
use std::rc::Rc;
use tabcc_platform::VERSION;

const MAX_RESTARTS: u32 = 20;
const MAX_DEPTH: u32 = 400;

/// Work that cannot go on. The reason has been printed.
pub struct Stop;

pub type Outcome<T = ()> = Result<T, Stop>;

/// A future that may contain itself.
pub type Recursive<'a, T = ()> = std::pin::Pin<Box<dyn Future<Output = Outcome<T>> + 'a>>;

/// A file and a line, or nowhere.
#[derive(Clone, Default)]
pub struct Place(pub Option<(Rc<str>, u32)>);

impl Place {
    pub fn text(&self, otherwise: &str) -> String {
        self.0.as_ref().map_or_else(|| otherwise.into(), |(file, line)| format!("{file}:{line}"))
    }
}

pub struct Makefile {
    pub name: String,
    pub is_optional: bool,
    /// Where it was included, and why it could not be read.
    pub failure: Option<(Place, String)>,
}

#[derive(Default)]
pub struct Session {
    pub host: Host,
    pub options: Options,
    /// `make`, or `make[1]` when nested.
    pub name: String,
    pub level: u32,
    pub directory: String,
    pub environment: Vec<String>,
    pub variables: Variables,
    pub rules: Rules,
    pub progress: update::Progress,
    pub makefiles: Vec<Makefile>,
    /// The line being read or run.
    pub place: Place,
    depth: u32,
    /// The bytes of text expanded so far.
    pub expanded: usize,
}

pub async fn main(host: Host, arguments: Vec<String>, environment: Vec<String>) -> u8 {
    let inherited = |name: &str| environment.iter().find_map(|entry| entry.strip_prefix(name)).unwrap_or("");
    let level: u32 = inherited("MAKELEVEL=").parse().unwrap_or(0);
    let name = if level == 0 { "make".into() } else { format!("make[{level}]") };
    let mut options = Options::default();
    options.inherit(inherited("MAKEFLAGS="));
    if let Err(message) = options.parse(&arguments) {
        host.complain(&format!("{name}: {message}"));
        return 2;
    } else if options.has('h') || options.has('v') {
        host.print(&if options.has('h') {
            USAGE.into()
        } else {
            format!("make (tabcc) {VERSION}, compatible with GNU Make 4.3")
        });
        return 0;
    }
    for directory in &options.directories {
        let Some(directory) = host.canonical(directory).await else {
            host.complain(&format!("{name}: *** {directory}: No such file or directory.  Stop."));
            return 2;
        };
        host.enter(directory);
    }
    let directory = host.canonical(".").await.unwrap_or_default();
    let announces =
        !options.has('W') && (options.has('w') || !options.has('s') && (level > 0 || !options.directories.is_empty()));
    let announce = |verb: &str| announces.then(|| host.print(&format!("{name}: {verb} directory '{directory}'")));
    announce("Entering");
    let mut restarts = 0;
    let status = loop {
        let (host, name, directory, environment) = (host.clone(), name.clone(), directory.clone(), environment.clone());
        let mut session = Session { host, options, name, level, directory, environment, ..Session::default() };
        let status = session.run(restarts).await;
        session.remove_intermediates().await;
        match status {
            Ok(Some(status)) => break status,
            Ok(None) => (options, restarts) = (session.options, restarts + 1),
            Err(Stop) => break 2,
        }
    };
    announce("Leaving");
    status
}

impl Session {
    pub fn warn(&self, message: &str) {
        self.host.complain(&format!("{}: {message}", self.place.text(&self.name)));
    }

    pub fn stop<T>(&self, message: &str) -> Outcome<T> {
        self.warn(&format!("*** {message}.  Stop."));
        Err(Stop)
    }

    /// Counts a level of recursion, which `ascend` ends.
    pub fn descend(&mut self) -> Outcome {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            self.stop(&format!("references, includes or prerequisites are nested more than {MAX_DEPTH} deep"))
        } else {
            Ok(())
        }
    }

    pub fn ascend(&mut self) {
        self.depth -= 1;
    }

    fn define_variables(&mut self) {
        let (variables, options) = (&mut self.variables, &self.options);
        for (name, value) in builtin::VARIABLES.into_iter().filter(|_| !options.has('R')) {
            variables.define(name, value, true, Origin::Default);
        }
        let origin = if options.has('e') { Origin::EnvironmentOverride } else { Origin::Environment };
        for (name, value) in self.environment.iter().filter_map(|entry| entry.split_once('=')) {
            if !matches!(name, "SHELL" | "MAKEFLAGS" | "MAKELEVEL") {
                variables.define(name, value, true, origin);
                variables.exports.insert(name.into(), true);
            }
        }
        for (name, value) in [("MAKE", "make"), ("MAKE_VERSION", "4.3"), ("SHELL", "/bin/sh"), (".SHELLFLAGS", "-c")] {
            variables.define(name, value, false, Origin::Default);
        }
        variables.define("CURDIR", &self.directory, false, Origin::File);
        variables.define("MAKEFLAGS", &options.to_inherit(), false, Origin::File);
        variables.define("MAKELEVEL", &self.level.to_string(), false, Origin::Environment);
        if !options.goals.is_empty() {
            variables.define("MAKECMDGOALS", &options.goals.join(" "), false, Origin::Default);
        }
    }

    /// Gives the exit status, or nothing if the makefiles changed and must be read again.
    async fn run(&mut self, restarts: u32) -> Outcome<Option<u8>> {
        self.define_variables();
        self.rules.suffixes = words::file_names(builtin::SUFFIXES);
        for assignment in self.options.assignments.clone() {
            self.command_line_assignment(&assignment).await?;
        }
        let mut names = self.options.makefiles.clone();
        for name in ["GNUmakefile", "makefile", "Makefile"] {
            if names.is_empty() && self.host.modified(name).await.is_some() {
                names.push(name.into());
            }
        }
        for name in &names {
            self.include(name, false).await?;
        }
        self.place = Place::default();
        let flags = self.expand("$(MAKEFLAGS)").await?;
        self.options.inherit(flags.split(" -- ").next().unwrap_or(""));
        self.options.inherit(&words::join(flags.split(' ').filter(|word| word.starts_with('-'))));
        self.rules.convert_suffix_rules(!self.options.has('r') && !self.options.has('R'));
        if self.remake_makefiles().await? {
            return if restarts < MAX_RESTARTS {
                Ok(None)
            } else {
                self.stop("the makefiles are remade every time that they are read")
            };
        }
        let mut goals: Vec<String> =
            self.options.goals.iter().flat_map(|goal| words::file_names(&goal.replace(' ', "\\ "))).collect();
        if goals.is_empty() {
            goals = words::file_names(&self.expand("$(.DEFAULT_GOAL)").await?);
        }
        match (goals.is_empty(), names.is_empty()) {
            (true, true) => self.stop("No targets specified and no makefile found"),
            (true, false) => self.stop("No targets"),
            _ => self.make_goals(&goals).await.map(Some),
        }
    }
}

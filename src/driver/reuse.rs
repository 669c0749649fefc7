//! Keeps the object that each source file gave, so that rebuilding a project compiles only what changed.
//!
//! A compilation is a function of its flags, its text and the answers that the file system gave it. Those answers are
//! recorded, missing files included, and the object is used again only if every one is still the same.

use crate::options::{Input, Language};
use crate::{Driver, Outcome};
use std::io::{self, ErrorKind};
use tabcc_platform::{Bytes, Files, Invocation};

/// The most bytes of source and object to keep.
const CAPACITY: usize = 48 << 20;

#[derive(Clone, Copy)]
enum Question {
    Contents,
    CanonicalName,
}

type Answer = Result<Bytes, ErrorKind>;

impl Question {
    fn ask(self, files: &mut dyn Files, path: &str) -> Answer {
        let answer = match self {
            Question::Contents => files.read(path),
            Question::CanonicalName => files.canonical(path).map(Bytes::from),
        };
        answer.map_err(|error| error.kind())
    }
}

fn is_same(a: &Bytes, b: &Bytes) -> bool {
    a.len() == b.len() && (a.as_ptr() == b.as_ptr() || a == b)
}

struct Recorder<'a> {
    files: &'a mut dyn Files,
    answers: Vec<(Question, String, Answer)>,
    /// Whether it did something that using an old object would not do again.
    has_other_effects: bool,
}

impl Files for Recorder<'_> {
    fn read(&mut self, path: &str) -> io::Result<Bytes> {
        let result = self.files.read(path);
        self.answers.push((Question::Contents, path.into(), result.as_ref().cloned().map_err(io::Error::kind)));
        result
    }

    fn canonical(&mut self, path: &str) -> io::Result<String> {
        let result = self.files.canonical(path);
        let answer = result.as_ref().cloned().map(Bytes::from).map_err(io::Error::kind);
        self.answers.push((Question::CanonicalName, path.into(), answer));
        result
    }

    fn write(&mut self, path: &str, contents: Bytes, executable: bool) -> io::Result<()> {
        self.has_other_effects = true;
        self.files.write(path, contents, executable)
    }

    fn remove(&mut self, path: &str) -> io::Result<()> {
        self.has_other_effects = true;
        self.files.remove(path)
    }

    fn list(&mut self, folder: &str) -> io::Result<Vec<String>> {
        self.has_other_effects = true;
        self.files.list(folder)
    }

    fn modified(&mut self, path: &str) -> io::Result<u64> {
        self.has_other_effects = true;
        self.files.modified(path)
    }
}

/// The flags, the path, the language, and whether messages have colour.
type Key = (Vec<String>, String, Language, bool);

struct Entry {
    key: Key,
    text: Bytes,
    answers: Vec<(Question, String, Answer)>,
    object: Vec<u8>,
    warnings: Vec<u8>,
}

impl Entry {
    fn holds(&self, text: &Bytes, files: &mut dyn Files) -> bool {
        is_same(&self.text, text)
            && self.answers.iter().all(|(question, path, old)| match (old, &question.ask(files, path)) {
                (Ok(old), Ok(new)) => is_same(old, new),
                (old, new) => old == new,
            })
    }
}

/// The most recently used comes last.
#[derive(Default)]
pub(crate) struct Objects(Vec<Entry>);

impl Objects {
    fn keep(&mut self, entry: Entry) {
        self.0.push(entry);
        let mut total = 0;
        let oldest = self.0.iter().rposition(|entry| {
            total += entry.text.len() + entry.object.len() + 4096;
            total > CAPACITY
        });
        self.0.drain(..oldest.map_or(0, |oldest| oldest + 1));
    }
}

/// The command line without its source files. It is unknown if some of it comes from a file.
pub(crate) fn flags(args: &[String], inputs: &[Input]) -> Option<Vec<String>> {
    let is_source = |arg: &String| {
        inputs.iter().any(|input| matches!(input, Input::Source { path, .. } if path == arg))
            && args.iter().filter(|other| *other == arg).count() == 1
    };
    args.iter().filter(|arg| !is_source(arg)).map(|arg| (!arg.starts_with('@')).then(|| arg.clone())).collect()
}

impl Driver<'_, '_> {
    pub(crate) fn compile_or_reuse(&mut self, path: &str, text: Bytes, language: Language) -> Outcome<Vec<u8>> {
        let Some(flags) = self.flags.clone() else { return self.compile_to_object(path, text, language) };
        let Invocation { files, stdout, stderr, colour, now, .. } = &mut *self.invocation;
        let (key, objects) = ((flags, path.to_owned(), language, *colour), &mut self.cache.objects);
        let known = objects.0.iter().position(|entry| entry.key == key).map(|position| objects.0.remove(position));
        if let Some(entry) = known.filter(|entry| entry.holds(&text, *files)) {
            let object = entry.object.clone();
            stderr.extend_from_slice(&entry.warnings);
            objects.keep(entry);
            return Ok(object);
        }

        let mut recorder = Recorder { files: *files, answers: Vec::new(), has_other_effects: false };
        let mut inner = Invocation { colour: *colour, now: *now, ..Invocation::new(&mut recorder) };
        let options = std::mem::take(&mut self.options);
        let mut driver = Driver { options, flags: None, invocation: &mut inner, cache: self.cache, reports: None };
        let result = driver.compile_to_object(path, text.clone(), language);
        self.options = driver.options;
        let Invocation { stdout: printed, stderr: warnings, .. } = inner;
        stdout.extend_from_slice(&printed);
        stderr.extend_from_slice(&warnings);
        let read_clock = self.cache.headers.take_read_clock();
        if let (Ok(object), false) = (&result, read_clock || recorder.has_other_effects || !printed.is_empty()) {
            self.cache.objects.keep(Entry { key, text, answers: recorder.answers, object: object.clone(), warnings });
        }
        result
    }
}

#[cfg(test)]
mod tests {
    use crate::Cache;
    use tabcc_platform::{Bytes, Files, Invocation, MemoryFiles};

    /// Gives the object, and the messages.
    fn compile(files: &mut MemoryFiles, cache: &mut Cache, flags: &str, now: u64) -> (Bytes, Vec<u8>) {
        let args: Vec<String> =
            format!("-c a.c -Ifirst -Isecond {flags}").split_whitespace().map(String::from).collect();
        let mut invocation = Invocation { now, ..Invocation::new(files) };
        assert_eq!(crate::run(&args, &mut invocation, cache), 0);
        let messages = invocation.stderr;
        (files.read("a.o").unwrap(), messages)
    }

    #[test]
    fn an_unchanged_file_is_not_compiled_again() {
        let (mut files, mut cache) = (MemoryFiles::default(), Cache::default());
        files.insert("a.c", "#warning again\nint n;");
        let (_, warning) = compile(&mut files, &mut cache, "", 0);
        cache.objects.0[0].object = b"kept".into();
        assert_eq!(compile(&mut files, &mut cache, "", 1), (Bytes::from("kept"), warning));
    }

    #[test]
    fn every_change_gives_what_a_fresh_compiler_would() {
        let (mut files, mut cache) = (MemoryFiles::default(), Cache::default());
        files.insert("a.c", "#include <n.h>\nint n = N;");
        let steps = [
            ("second/n.h", "#define N 1", ""),
            ("second/n.h", "#define N 2", ""),
            ("first/n.h", "#define N __OPTIMIZE__", "-O2"),
            ("first/n.h", "#define N M", "-DM=4"),
            ("first/n.h", "#define N M", "-DM=5"),
            ("first/n.h", "#define N 6", ""),
            ("a.c", "char time[] = __TIME__;", ""),
            ("other", "", ""),
        ];
        for (now, (path, text, flags)) in (0..).zip(steps) {
            files.insert(path, text);
            assert_eq!(
                compile(&mut files, &mut cache, flags, now),
                compile(&mut files, &mut Cache::default(), flags, now)
            );
        }
        for _ in 0..2 {
            files.insert("a.c", "int n;");
            compile(&mut files, &mut cache, "-MD", 0);
            files.remove("a.d").unwrap();
        }
    }
}

//! Finds, enters and leaves files, and hands out their tokens.

use crate::lex::{Lexer, Mode, Notice, first_trigraph};
use crate::print::FileChange;
use crate::token::join;
use crate::{Preprocessor, Token, TokenKind, predefined, report};
use rustc_hash::FxHashMap;
use std::io::ErrorKind;
use std::rc::Rc;
use tabcc_platform::{Bytes, Files, describe_error};
use tabcc_source::{FileId, Loc, Name, Problem, most_similar};

const MAX_INCLUDE_DEPTH: usize = 200;
const MAX_INCLUSIONS: usize = 200_000;
/// A file that is not cached is read this many tokens at a time, which stay in the processor's cache.
const BATCH: usize = 2048;
const LARGEST_CACHED_FILE: usize = 1 << 18;

/// A file that the compilation read, for `-M`.
#[derive(Clone, Debug)]
pub struct Dependency {
    pub path: Rc<str>,
    pub is_system: bool,
}

#[derive(Clone)]
pub(crate) struct Header {
    pub path: Rc<str>,
    pub text: Bytes,
    /// While this macro is defined, including the file has no effect.
    guard: Option<Name>,
}

#[derive(Clone, Default)]
pub(crate) struct Headers {
    /// An index in `list`, or `None` for a path that does not exist.
    by_path: FxHashMap<Rc<str>, Option<usize>>,
    pub list: Vec<Header>,
    dependencies: Vec<Dependency>,
    /// The canonical names of the files that said `#pragma once`.
    once: Vec<String>,
}

impl Headers {
    /// Whether every search would find the same again.
    pub fn are_unchanged(&self, files: &mut dyn Files) -> bool {
        self.by_path.iter().all(|(path, known)| match (files.read(path), known.map(|index| &self.list[index].text)) {
            (Ok(now), Some(before)) => std::ptr::eq(&*now, &**before) || now == before,
            (now, before) => now.is_err() && before.is_none(),
        })
    }
}

/// What a search found.
#[derive(Clone, Copy)]
pub(crate) struct Found {
    pub header: usize,
    /// Where `#include_next` goes on from.
    next_folder: usize,
    is_system: bool,
}

/// The operand of `#include`.
pub(crate) struct HeaderName {
    pub name: String,
    pub is_angled: bool,
    pub loc: Loc,
}

/// One file being read.
pub(crate) struct Frame {
    /// Whole lines, then an `End`. Locations are offsets from `base`.
    pub tokens: Rc<Vec<Token>>,
    pub index: usize,
    pub base: u32,
    /// The text that has no tokens yet starts here.
    pub unread: Option<usize>,
    /// The file seems to end here, for now.
    pub pause: Option<usize>,
    mode: Option<Mode>,
    pub file: FileId,
    found: Option<Found>,
    pub is_system: bool,
    /// How many conditionals were open at the start.
    pub conditional_depth: usize,
    /// The macro that the opening `#ifndef` tests, while that may cover the whole file.
    pub guard: Option<Name>,
    pub is_first_batch: bool,
}

impl Frame {
    pub fn finished() -> Frame {
        Frame {
            tokens: Rc::new(vec![Token::end(Loc::NONE)]),
            index: 0,
            base: 0,
            unread: None,
            pause: None,
            mode: None,
            file: FileId(0),
            found: None,
            is_system: false,
            conditional_depth: 0,
            guard: None,
            is_first_batch: true,
        }
    }

    #[inline]
    pub fn peek(&self) -> Token {
        let mut token = self.tokens[self.index];
        token.loc.0 += self.base;
        token
    }
}

impl Preprocessor<'_> {
    /// Stacks the predefined macros and the command line's on top of the main file.
    pub(crate) fn start(&mut self, path: &str, text: Bytes) {
        self.headers.dependencies.push(Dependency { path: path.into(), is_system: false });
        let mut inputs = vec![(path, text, false)];
        if !self.options.preprocessed {
            inputs.insert(0, ("<command-line>", predefined::command_line(self.options).into(), false));
            inputs.insert(0, ("<built-in>", predefined::built_in(self.options).into(), true));
        }
        let open = |(path, text, is_system): (&str, Bytes, bool)| self.open(path.into(), text, Loc::NONE, is_system);
        if let Some(mut frames) = inputs.into_iter().map(open).collect::<Option<Vec<Frame>>>() {
            self.frame = frames.remove(0);
            self.outer_frames = frames.into_iter().rev().collect();
        }
    }

    /// The main file and every file that it included, each once, in order.
    pub fn dependencies(&self) -> &[Dependency] {
        &self.headers.dependencies
    }

    fn open(&mut self, path: Rc<str>, text: Bytes, included_at: Loc, is_system: bool) -> Option<Frame> {
        let text = tabcc_platform::source_text(text)
            .map_err(|why| _ = self.stop(Problem::Encoding, included_at, format!("{path} {why}")))
            .ok()?;
        let has_room = self.sources.map.files().len() < MAX_INCLUSIONS;
        let file = has_room.then(|| self.sources.map.add_file(path.clone(), text.clone(), included_at, is_system));
        let Some(file) = file.flatten() else {
            let message = format!("the included files pass the limit of {MAX_INCLUSIONS} inclusions or 2 GiB");
            self.stop(Problem::Limit, included_at, message);
            return None;
        };
        let base = self.sources.map.file(file).start.0;
        let mut frame =
            Frame { file, base, is_system, conditional_depth: self.conditionals.len(), ..Frame::finished() };
        let wanted = Mode::new(self.options);
        if let Some(tokens) = self.cache.get(&path, &text, wanted) {
            return Some(Frame { tokens, ..frame });
        }
        let mut mode = wanted;
        mode.trigraphs = mode.trigraphs && first_trigraph(&text).is_some();
        (frame.mode, frame.unread) = (Some(mode), Some(0));
        if is_system && text.len() <= LARGEST_CACHED_FILE {
            self.read_batch(&mut frame, usize::MAX);
            if !self.sources.has_errors() {
                self.cache.insert(path, text, wanted, frame.tokens.clone());
            }
        }
        Some(frame)
    }

    fn read_batch(&mut self, frame: &mut Frame, wanted: usize) {
        let (Some(position), Some(mode)) = (frame.unread, frame.mode) else { return };
        let text = self.sources.map.file(frame.file).text.clone();
        let mut lexer = Lexer {
            text: &text[..frame.pause.unwrap_or(text.len())],
            position,
            mode,
            names: &mut self.sources.names,
            notices: Vec::new(),
        };
        let tokens = Rc::make_mut(&mut frame.tokens);
        tokens.clear();
        lexer.read_lines(tokens, wanted);
        (frame.index, frame.is_first_batch) = (0, position == 0);
        frame.unread = Some(lexer.position).filter(|&position| position < text.len());
        for (offset, notice) in lexer.notices {
            let loc = Loc(frame.base + offset as u32);
            match notice {
                Notice::UnterminatedComment => {
                    self.sources.fatal(Problem::Unterminated, loc, "unterminated comment".into())
                }
                Notice::Trigraph => {
                    report!(self, Trigraphs, loc, "trigraph converted to the character that it stands for")
                }
                Notice::NestedComment => report!(self, Comment, loc, "\"/*\" within comment"),
                Notice::ContinuedComment => report!(self, Comment, loc, "multi-line comment"),
            };
        }
    }

    /// The current file's next token, which is `End` only at the end of that file.
    #[inline]
    pub(crate) fn peek_in_file(&mut self) -> Token {
        if self.frame.tokens[self.frame.index].kind == TokenKind::End
            && self.frame.unread.is_some()
            && self.frame.unread != self.frame.pause
        {
            self.refill();
        }
        self.frame.peek()
    }

    #[cold]
    fn refill(&mut self) {
        let mut frame = std::mem::replace(&mut self.frame, Frame::finished());
        if !self.sources.is_stopped() {
            self.read_batch(&mut frame, BATCH);
            self.frame = frame;
        }
    }

    /// Returns to the including file. False at the end of the main one.
    pub(crate) fn leave_file(&mut self) -> bool {
        for conditional in self.conditionals.split_off(self.frame.conditional_depth.min(self.conditionals.len())) {
            report!(self, Unterminated, conditional.loc, "unterminated conditional: no #endif closes it");
            self.frame.guard = None;
        }
        if let Some(found) = self.frame.found {
            self.headers.list[found.header].guard = self.frame.guard;
        }
        let Some(outer) = self.outer_frames.pop() else { return false };
        let left = std::mem::replace(&mut self.frame, outer);
        if let Some(changes) = &mut self.file_changes
            && left.found.is_some()
        {
            changes.push(FileChange::Return(self.sources.map.file(left.file).included_at));
        }
        true
    }

    /// Reads `"name"` or `<name>` from the start of macro-expanded tokens, and gives the rest.
    pub(crate) fn header_name<'t>(
        &mut self,
        tokens: &'t [Token],
        directive: Token,
    ) -> Option<(HeaderName, &'t [Token])> {
        let first = tokens.first().copied().unwrap_or(directive);
        let spelling = first.spelling(&self.sources.names);
        let close = tokens.iter().position(|token| token.kind == TokenKind::Greater);
        let (name, used) = match (first.kind, close) {
            (TokenKind::HeaderName | TokenKind::String, _) if matches!(spelling[0], b'<' | b'"') => {
                (spelling[1..spelling.len() - 1].to_vec(), 1)
            }
            (TokenKind::Less, Some(close)) => (join(&tokens[1..close], &self.sources.names), close + 1),
            (TokenKind::Less, None) => {
                report!(self, Directive, first.loc, "missing terminating > character");
                return None;
            }
            _ => {
                let written = String::from_utf8_lossy(&join(tokens, &self.sources.names)).into_owned();
                let bare = written.trim_matches(['“', '”', '\'', '‘', '’', '"', '(', ')', ';', '>']);
                let fixed =
                    if written.starts_with(['“', '”', '"']) { format!("\"{bare}\"") } else { format!("<{bare}>") };
                let directive = directive.text(&self.sources.names);
                let message = format!("#{directive} expects \"FILENAME\" or <FILENAME>");
                let diagnostic = self.stop(Problem::Directive, first.loc, message);
                if !bare.is_empty() {
                    diagnostic.replace(first.loc, written.len(), &fixed);
                }
                if written.starts_with(['“', '”']) {
                    diagnostic.advise("these are curly quotes; C needs straight ones (\")");
                }
                return None;
            }
        };
        let is_angled = first.kind != TokenKind::String;
        Some((HeaderName { name: String::from_utf8_lossy(&name).into(), is_angled, loc: first.loc }, &tokens[used..]))
    }

    /// The folders to try, as prefixes, each with the index of the next and whether it holds system headers.
    fn search_path(&self, header: &HeaderName, is_next: bool) -> Vec<(String, usize, bool)> {
        if header.name.starts_with('/') {
            return vec![(String::new(), 0, false)];
        }
        let options = self.options;
        let mut path = Vec::new();
        let mut first = if header.is_angled { options.quote_folders.len() } else { 0 };
        match self.frame.found {
            Some(found) if is_next => first = found.next_folder,
            _ if header.is_angled => {}
            _ => {
                let includer = &self.sources.map.file(self.frame.file).path;
                path.push((
                    includer[..includer.rfind('/').map_or(0, |slash| slash + 1)].into(),
                    0,
                    self.frame.is_system,
                ));
            }
        }
        let user_folders = options.quote_folders.len() + options.folders.len();
        let folders = options.quote_folders.iter().chain(&options.folders).chain(&options.system_folders);
        for (index, folder) in folders.enumerate().skip(first) {
            path.push(([folder.trim_end_matches('/'), "/"].concat(), index + 1, index >= user_folders));
        }
        path
    }

    pub(crate) fn find(&mut self, name: &HeaderName, is_next: bool) -> Option<Found> {
        for (folder, next_folder, is_system) in self.search_path(name, is_next) {
            let path: Rc<str> = (folder + &name.name).into();
            if !self.headers.by_path.contains_key(&path) {
                let index = match self.files.read(&path) {
                    Ok(text) => {
                        self.headers.list.push(Header { path: path.clone(), text, guard: None });
                        self.headers.dependencies.push(Dependency { path: path.clone(), is_system });
                        Some(self.headers.list.len() - 1)
                    }
                    Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                        self.stop(Problem::MissingFile, name.loc, format!("{path}: {}", describe_error(&error)));
                        return None;
                    }
                    Err(_) => None,
                };
                self.headers.by_path.insert(path.clone(), index);
            }
            if let Some(header) = self.headers.by_path[&path] {
                return Some(Found { header, next_folder, is_system });
            }
        }
        None
    }

    #[cold]
    pub(crate) fn report_missing(&mut self, header: &HeaderName) {
        let name = &header.name;
        let quoted = HeaderName { name: name.clone(), is_angled: false, loc: header.loc };
        let (subfolder, file) = name.split_at(name.rfind('/').map_or(0, |slash| slash + 1));
        let mut candidates = Vec::new();
        for (folder, ..) in self.search_path(header, false) {
            let folder = folder + subfolder;
            candidates.extend(self.files.list(if folder.is_empty() { "." } else { &folder }).unwrap_or_default());
        }
        let is_local = header.is_angled && self.find(&quoted, false).is_some();
        let similar =
            most_similar(file, &mut candidates.iter().map(String::as_str).filter(|other| !other.ends_with(".c")));
        let diagnostic = self.stop(Problem::MissingFile, header.loc, format!("{name}: No such file or directory"));
        match (name.as_str(), similar) {
            _ if is_local => {
                diagnostic.advise("your own headers go in quotes; <> looks only in the library's folders");
                diagnostic.replace(header.loc, name.len() + 2, &format!("\"{name}\""))
            }
            ("iostream" | "vector" | "string" | "cstdio" | "cstdlib" | "bits/stdc++.h" | "iostream.h", _) => {
                diagnostic.advise("that header belongs to C++, and this compiler is for C")
            }
            ("conio.h" | "windows.h" | "dos.h" | "graphics.h" | "process.h" | "io.h", _) => {
                diagnostic.advise("that header belongs to DOS or Windows, and this compiler builds for Linux")
            }
            (_, Some(similar)) => {
                diagnostic.advise(&format!("did you mean '{subfolder}{similar}'?"));
                diagnostic.replace(Loc(header.loc.0 + 1 + subfolder.len() as u32), file.len(), similar)
            }
            _ => diagnostic,
        };
    }

    pub(crate) fn include(&mut self, directive: Token, line: &[Token], is_next: bool) {
        let tokens = self.expand_line(line);
        let Some((name, rest)) = self.header_name(&tokens, directive) else { return };
        self.expect_end(rest, directive);
        let Some(found) = self.find(&name, is_next) else { return self.report_missing(&name) };
        let Header { path, text, guard } = &self.headers.list[found.header];
        let once = &self.headers.once;
        if guard.is_some_and(|guard| self.macros.is_defined(guard))
            || (!once.is_empty() && self.files.canonical(path).is_ok_and(|path| once.contains(&path)))
        {
            return;
        }
        if self.outer_frames.len() >= MAX_INCLUDE_DEPTH {
            let message = format!("#include is nested deeper than the limit of {MAX_INCLUDE_DEPTH}");
            self.stop(Problem::Limit, name.loc, message).advise("a file that includes itself needs an include guard");
            return;
        }
        let Some(mut frame) = self.open(path.clone(), text.clone(), directive.loc, found.is_system) else { return };
        frame.found = Some(found);
        if let Some(changes) = &mut self.file_changes {
            changes.push(FileChange::Enter(frame.file));
        }
        self.outer_frames.push(std::mem::replace(&mut self.frame, frame));
    }

    /// The text of a system header, for suggestions.
    pub fn system_header(&mut self, name: &str) -> Option<Bytes> {
        self.options.system_folders.iter().rev().find_map(|folder| self.files.read(&format!("{folder}/{name}")).ok())
    }

    pub(crate) fn include_only_once(&mut self) {
        self.headers.once.extend(self.files.canonical(&self.sources.map.file(self.frame.file).path));
    }
}

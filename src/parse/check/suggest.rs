//! Errors about names that mean nothing here, with a guess at what was meant.

use crate::syntax::keyword::Keyword;
use crate::{Expr, ExprId, ExprKind, Kind, List, Parser, Signature, SymbolKind, Type, report};
use tabcc_preprocess::TokenKind;
use tabcc_source::{Diagnostic, Loc, Name, most_similar};

/// The headers that are searched for an undeclared name. The first that declares it is suggested.
const HEADERS: &str = "stddef.h stdbool.h stdarg.h stdint.h stdio.h stdlib.h string.h ctype.h math.h limits.h float.h assert.h \
    errno.h time.h inttypes.h strings.h unistd.h sys/types.h fcntl.h signal.h sys/wait.h sys/stat.h pthread.h semaphore.h \
    setjmp.h locale.h dirent.h sys/time.h sys/mman.h sys/resource.h sys/socket.h netinet/in.h arpa/inet.h netdb.h poll.h \
    sys/select.h sys/ioctl.h termios.h getopt.h wchar.h wctype.h complex.h fenv.h threads.h stdatomic.h stdalign.h \
    stdnoreturn.h stdckdint.h stdbit.h uchar.h dlfcn.h libgen.h pwd.h grp.h regex.h sched.h glob.h fnmatch.h err.h error.h \
    search.h syslog.h spawn.h crypt.h iconv.h alloca.h malloc.h sys/utsname.h sys/uio.h sys/shm.h sys/msg.h sys/sem.h";

/// Names that headers get from a file under `bits/`, by prefix.
const INDIRECT: &[(&str, &str)] =
    &[("O_", "fcntl.h"), ("SIG", "signal.h"), ("FE_", "fenv.h"), ("SYS_", "sys/syscall.h")];

/// Advice and an edit, worked out before the diagnostic exists.
#[derive(Default)]
pub(crate) struct Fix {
    /// Text to end the message with.
    question: String,
    note: Option<(Loc, String)>,
    edits: Vec<(Loc, usize, String)>,
}

impl Fix {
    fn advice(text: &str) -> Fix {
        Fix { note: Some((Loc::NONE, text.into())), ..Fix::default() }
    }

    fn edit(mut self, loc: Loc, length: usize, text: &str) -> Fix {
        self.edits.push((loc, length, text.into()));
        self
    }

    fn respell(loc: Loc, wrong: &str, right: &str) -> Fix {
        Fix { question: format!("; did you mean '{right}'?"), ..Fix::default() }.edit(loc, wrong.len(), right)
    }

    pub fn apply(self, diagnostic: &mut Diagnostic) -> &mut Diagnostic {
        diagnostic.message += &self.question;
        self.note.into_iter().for_each(|(loc, text)| _ = diagnostic.note(loc, text));
        self.edits.iter().for_each(|(loc, length, text)| _ = diagnostic.replace(*loc, *length, text));
        diagnostic
    }
}

/// Whether a header's text declares a name. The library's headers have a regular form, with unnamed parameters.
fn declares(header: &[u8], name: &str) -> bool {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    memchr::memmem::find_iter(header, name).any(|start| {
        let before = &header[memchr::memrchr(b'\n', &header[..start]).map_or(0, |newline| newline + 1)..start];
        let after = &header[start + name.len()..];
        let is_at_top = before.first().is_some_and(|first| first.is_ascii_alphabetic() || b"_}".contains(first))
            && !before.contains(&b'(');
        !after.first().is_some_and(is_word)
            && (before == b"#define __NEED_"
                || before.trim_ascii_end() == b"#define"
                || (is_at_top
                    && !before.last().is_some_and(is_word)
                    && after.trim_ascii_start().first().is_some_and(|next| b"(;,".contains(next))))
    })
}

impl Parser<'_> {
    /// An expression's text in quotes, if it is short, for a message.
    pub(crate) fn quote(&self, id: ExprId) -> String {
        let (map, span) = (&self.input.sources.map, self.tree[id].span);
        let length = map.after(span.last).0.wrapping_sub(map.expansion_site(span.first).0) as usize;
        match (self.tree.callee(id), map.text_from(span.first).get(..length)) {
            (Some(function), _) => format!("'{}'", self.text(self.tree[function].name)),
            (_, Some(text)) if length <= 40 && !text.contains(&b'\n') => format!("'{}'", String::from_utf8_lossy(text)),
            _ => "the expression".into(),
        }
    }

    fn suggest_header(&mut self, name: &str, loc: Loc) -> Option<Fix> {
        if self.scopes.headers.is_empty() {
            self.scopes.headers =
                HEADERS.split(' ').filter_map(|header| Some((header, self.input.system_header(header)?))).collect();
        }
        let direct =
            self.scopes.headers.iter().find(|(_, text)| name.len() > 2 && declares(text, name)).map(|found| found.0);
        let is_errno =
            name.starts_with('E') && self.input.system_header("bits/errno.h").is_some_and(|text| declares(&text, name));
        let header = direct
            .or(is_errno.then_some("errno.h"))
            .or(INDIRECT.iter().find(|entry| name.starts_with(entry.0)).map(|entry| entry.1))?;
        let is_included =
            |path: &str| self.input.options.system_folders.iter().any(|folder| path == format!("{folder}/{header}"));
        if self.input.dependencies().iter().any(|dependency| is_included(&dependency.path)) {
            let advice = format!(
                "<{header}> declares '{name}' only as an extension; put '#define _GNU_SOURCE' before the first #include"
            );
            return Some(Fix::advice(&advice));
        }
        let (file, _) = self.input.sources.map.locate(loc)?;
        let first_include =
            memchr::memmem::find_iter(&file.text, "#include").find(|&at| at == 0 || file.text[at - 1] == b'\n');
        let place =
            Loc(file.start.0 + first_include.filter(|&at| file.start.0 + (at as u32) < loc.0).unwrap_or(0) as u32);
        Some(Fix::advice(&format!("'{name}' is declared in <{header}>; add '#include <{header}>'")).edit(
            place,
            0,
            &format!("#include <{header}>\n"),
        ))
    }

    /// The visible name, keyword or macro that a word is closest to.
    fn suggest_spelling(
        &self,
        word: &str,
        loc: Loc,
        is_wanted: fn(Keyword, Option<SymbolKind>) -> bool,
    ) -> Option<Fix> {
        let is_sound = |symbol: crate::SymbolId| !self.tree[symbol].ty.is_error();
        let visible = self.scopes.visible().filter(|&(_, keyword, symbol)| {
            symbol.is_none_or(is_sound) && is_wanted(keyword, symbol.map(|symbol| self.tree[symbol].kind))
        });
        let names = visible.map(|(name, ..)| name).chain(self.input.macro_names());
        most_similar(word, &mut names.map(|name| self.text(name))).map(|right| Fix::respell(loc, word, right))
    }

    /// Gives an identifier that has no declaration a meaning, so that it is reported once.
    #[cold]
    pub(crate) fn undeclared(&mut self, name: Name, loc: Loc) -> ExprId {
        let word = self.text(name).to_owned();
        if self.at(TokenKind::LeftParen) {
            return self.undeclared_function(name, &word, loc);
        }
        let function_start = self.function.symbol.map(|function| self.tree[function].loc);
        let expired =
            self.scopes.entry(name).expired.map(|symbol| self.tree[symbol]).filter(|symbol| !symbol.ty.is_error());
        let fix = match (
            expired.filter(|symbol| function_start.is_some_and(|start| start < symbol.loc)),
            self.scopes.tag(name),
        ) {
            (Some(symbol), _) => Some(Fix {
                note: Some((symbol.loc, format!("'{word}' is declared here, but its scope has ended"))),
                ..Fix::default()
            }),
            (_, Some((ty, _))) => Some(self.suggest_tag_keyword(ty, loc)),
            _ if matches!(word.as_str(), "cout" | "cin" | "std" | "new" | "endl") => {
                Some(Fix::advice("this is C++, and this compiler is for C"))
            }
            _ if word == "nullptr" => Some(Fix::advice("'nullptr' needs -std=c23; before that it is NULL")),
            _ => None,
        };
        let is_value =
            |keyword, kind| keyword >= Keyword::If || matches!(kind, Some(kind) if kind != SymbolKind::Typedef);
        let fix =
            fix.or_else(|| self.suggest_header(&word, loc)).or_else(|| self.suggest_spelling(&word, loc, is_value));
        let fix = fix.or_else(|| {
            self.at(TokenKind::Equal).then(|| {
                Fix::advice(&format!("a variable is declared with its type before it is used, as in 'int {word}'"))
            })
        });
        let place =
            if self.function.symbol.is_some() { "(first use in this function)" } else { "here (not in a function)" };
        fix.unwrap_or_default().apply(report!(self, Undeclared, loc, "'{word}' undeclared {place}"));
        if !self.at(TokenKind::Semicolon) {
            self.last_error = self.token.loc;
        }
        let symbol = self.add_symbol(SymbolKind::Local, name, Type::ERROR, loc);
        self.scopes.bind_everywhere(name, symbol, false);
        self.error_expr(loc)
    }

    fn undeclared_function(&mut self, name: Name, word: &str, loc: Loc) -> ExprId {
        if self.wants(tabcc_source::Problem::ImplicitFunctionDeclaration, loc) {
            let is_callable = |keyword, kind| {
                matches!(
                    keyword,
                    Keyword::If | Keyword::While | Keyword::For | Keyword::Switch | Keyword::Return | Keyword::Sizeof
                ) || kind == Some(SymbolKind::Function)
            };
            let known = match word {
                "gets" => Some(Fix::advice("C11 removed 'gets', which cannot limit what it reads; use 'fgets'")),
                "elif" | "elseif" => Some(Fix::respell(loc, word, "else if")),
                "getch" | "clrscr" | "scanf_s" | "strrev" | "itoa" => {
                    Some(Fix::advice("this function belongs to DOS or Windows, and this compiler builds for Linux"))
                }
                _ => None,
            };
            let fix = self
                .suggest_prototype(word, loc)
                .or(known)
                .or_else(|| self.suggest_header(word, loc))
                .or_else(|| self.suggest_spelling(word, loc, is_callable));
            fix.unwrap_or_default().apply(report!(
                self,
                ImplicitFunctionDeclaration,
                loc,
                "implicit declaration of function '{word}'"
            ));
        }
        let symbol =
            self.scopes.linked(name).filter(|&symbol| self.tree[symbol].kind == SymbolKind::Function).unwrap_or_else(
                || {
                    let unknown = Signature {
                        result: Type::INT,
                        parameters: List::default(),
                        is_variadic: false,
                        has_prototype: false,
                    };
                    let known = if self.options.no_builtins { None } else { self.library_type(word) };
                    let ty = if self.input.sources.has_errors() {
                        Type::ERROR
                    } else {
                        known.unwrap_or_else(|| self.tree.types.function(unknown))
                    };
                    let symbol = self.implicit_function(name, ty, loc);
                    *self.scopes.entry(name).linked.insert(symbol)
                },
            );
        self.scopes.bind_everywhere(name, symbol, false);
        self.reference(symbol, loc)
    }

    /// Looks for the function's definition further down the file.
    fn suggest_prototype(&self, word: &str, loc: Loc) -> Option<Fix> {
        let (map, site) = (&self.input.sources.map, self.input.sources.map.expansion_site(loc));
        let text = map.text_from(loc);
        let is_definition = |&at: &usize| {
            let line = memchr::memrchr(b'\n', &text[..at]).map(|newline| &text[newline + 1..at]);
            let is_head = line.is_some_and(|line| {
                line.first().is_some_and(u8::is_ascii_alphabetic)
                    && matches!(line.last(), Some(b' ' | b'*'))
                    && !line.contains(&b'(')
            });
            is_head && text[at + word.len()..].trim_ascii_start().starts_with(b"(")
        };
        let at = memchr::memmem::find_iter(text, word).find(is_definition)?;
        Some(Fix {
            note: Some((
                Loc(site.0 + at as u32),
                format!("'{word}' comes later; move it up, or put its prototype above this call"),
            )),
            ..Fix::default()
        })
    }

    fn suggest_tag_keyword(&self, ty: Type, loc: Loc) -> Fix {
        let keyword =
            self.tree.types.record(ty).map_or("enum", |record| if record.is_union { "union" } else { "struct" });
        Fix { question: format!("; use '{keyword}' keyword to refer to the type"), ..Fix::default() }.edit(
            loc,
            0,
            &format!("{keyword} "),
        )
    }

    /// Reports a name that is used as a type, and gives the type to go on with.
    #[cold]
    pub(crate) fn unknown_type(&mut self, name: Name, loc: Loc) -> Type {
        let word = self.text(name).to_owned();
        let tag = self.scopes.tag(name).map(|(ty, _)| ty);
        let fix = match (tag, word.as_str()) {
            _ if self.scopes.symbol(name).is_some_and(|symbol| self.tree[symbol].ty.is_error()) => return Type::ERROR,
            (Some(ty), _) => Some(self.suggest_tag_keyword(ty, loc)),
            (_, "string" | "String") => Some(Fix::advice("C has no string type; use 'char *' or an array of char")),
            (_, "class" | "using" | "namespace" | "template") => {
                Some(Fix::advice("this is C++, and this compiler is for C"))
            }
            (_, "include" | "define") => Some(Fix::advice("a directive starts with '#'").edit(loc, 0, "#")),
            _ => None,
        };
        let is_type = |keyword, kind| {
            (Keyword::Void..=Keyword::Noreturn).contains(&keyword)
                || keyword == Keyword::Return
                || kind == Some(SymbolKind::Typedef)
        };
        let fix =
            fix.or_else(|| self.suggest_header(&word, loc)).or_else(|| self.suggest_spelling(&word, loc, is_type));
        fix.unwrap_or_default().apply(report!(self, UnknownType, loc, "unknown type name '{word}'"));
        if tag.is_none() && self.scopes.symbol(name).is_none() {
            let symbol = self.add_symbol(SymbolKind::Local, name, Type::ERROR, loc);
            self.scopes.bind_everywhere(name, symbol, false);
        }
        tag.unwrap_or(Type::ERROR)
    }

    #[cold]
    pub(crate) fn no_such_member(&mut self, ty: Type, name: Name, loc: Loc) {
        let Some(record) = self.tree.types.record(ty).copied() else { return };
        let shown = self.show(ty.unqualified());
        if !record.is_complete {
            report!(self, IncompleteType, loc, "invalid use of undefined type {shown}")
                .note(record.loc, "it is declared here, but never defined".into());
            return;
        }
        let mut names = Vec::new();
        self.member_names(&record, &mut names);
        let similar = most_similar(self.text(name), &mut names.iter().map(|member| self.text(member.0)));
        let fix = similar.map(|right| Fix::respell(loc, self.text(name), right));
        fix.unwrap_or_default().apply(report!(self, Member, loc, "{shown} has no member named '{}'", self.text(name)));
    }

    /// The small change, if any, that would give an expression the wanted type.
    #[cold]
    pub(crate) fn suggest_conversion(&mut self, id: ExprId, wanted: Type) -> Fix {
        let Expr { ty, span, kind, .. } = self.tree[id];
        let (types, text) = (&self.tree.types, self.input.sources.map.text_from(span.first));
        let is_literal = matches!(kind, ExprKind::Decay(array) if matches!(self.tree[array].kind, ExprKind::String(_)));
        let requote = |advice, quote| {
            let last = Loc(self.input.sources.map.after(span.last).0 - 1);
            if span.first.is_in_macro() {
                Fix::advice(advice)
            } else {
                Fix::advice(advice).edit(span.first, 1, quote).edit(last, 1, quote)
            }
        };
        let matches = |a: Option<Type>, b: Type| a.is_some_and(|a| self.compatible(a.unqualified(), b.unqualified()));
        match (types.kind(wanted), text) {
            (Kind::Integer(_), [b'"', _, b'"', ..] | [b'"', b'\\', _, b'"', ..]) if is_literal => {
                requote("double quotes make a string; a single character goes in single quotes", "'")
            }
            (Kind::Integer(integer), _) if is_literal && integer.bits == 8 => {
                Fix::advice("a char holds one character; a string needs 'char *' or an array of char")
            }
            (Kind::Pointer(target), [b'\'', ..]) if types.size(target) == 1 => {
                requote("single quotes make a character; a string goes in double quotes", "\"")
            }
            _ if self.is_lvalue(id) && matches(types.pointee(wanted), ty) => {
                Fix::advice("take its address with '&'").edit(span.first, 0, "&")
            }
            _ if let ExprKind::AddressOf(object) = kind
                && (matches(Some(self.tree[object].ty), wanted) || types.is_array(self.tree[object].ty)) =>
            {
                Fix::advice("remove the '&'").edit(span.first, 1, "")
            }
            _ if self.is_lvalue(id) && matches(types.pointee(ty), wanted) => {
                Fix::advice("dereference it with '*'").edit(span.first, 0, "*")
            }
            _ if self.tree.callee(id).is_some() && !types.is_pointer(wanted) => {
                Fix::advice("to call the function, add its arguments in '()'")
            }
            _ => Fix::default(),
        }
    }
}

//! Saves the state after the `#include <…>` lines that open a file, so that the next edit of it starts from there.
//! Those headers are most of the work on a small program. The parser's own state is saved too, unseen.

use crate::define::Macros;
use crate::include::Headers;
use crate::{Options, Preprocessor};
use std::any::Any;
use std::rc::Rc;
use tabcc_platform::Bytes;
use tabcc_source::{SourceMap, Warnings};

/// Enough for the files of a small project.
const MOST_KEPT: usize = 8;
const LONGEST: usize = 1 << 14;

pub(crate) struct Prelude {
    path: String,
    text: Vec<u8>,
    options: Options,
    warnings: Warnings,
    map: SourceMap,
    macros: Macros,
    headers: Headers,
    counter: u32,
    parser: Rc<dyn Any>,
}

/// The length up to the last of the `#include <…>` lines that have only plain comments and `#define`s before them.
fn prelude_length(text: &[u8]) -> usize {
    let (text, mut position, mut length) = (&text[..text.len().min(LONGEST)], 0, 0);
    loop {
        let rest = text[position..].trim_ascii_start();
        let is_comment = rest.starts_with(b"/*");
        let end = if is_comment {
            memchr::memmem::find(&rest[2..], b"*/").map(|at| at + 4)
        } else {
            memchr::memchr(b'\n', rest).map(|at| at + 1)
        };
        let Some(item) = end.map(|end| &rest[..end]) else { return length };
        let is_include = item.strip_prefix(b"#include").is_some_and(|name| name.trim_ascii_start().starts_with(b"<"));
        let is_plain = !item.contains(&b'\\') && !item.windows(2).skip(1).any(|pair| pair == b"??" || pair == b"/*");
        if !is_plain || !(is_comment || is_include || item.starts_with(b"//") || item.starts_with(b"#define")) {
            return length;
        }
        position = text.len() - rest.len() + item.len();
        if is_include {
            length = position;
        }
    }
}

impl Preprocessor<'_> {
    /// The main file's text, and the length of its prelude if it can have one.
    fn prelude_text(&self) -> Option<(Bytes, usize)> {
        // A user's header need not end between declarations.
        let has_only_system_headers = self.options.folders.is_empty() && self.options.forced_includes.is_empty();
        let main = self.outer_frames.first().filter(|_| has_only_system_headers)?;
        let text = self.sources.map.file(main.file).text.clone();
        let length = prelude_length(&text);
        (length > 0).then_some((text, length))
    }

    /// Call this before the first token. It skips the prelude and gives the parser's state after it, if that is
    /// saved and `accepts` it. Otherwise the tokens may end early, at the prelude's end: see `is_after_prelude`.
    pub fn skip_prelude(&mut self, accepts: &dyn Fn(&dyn Any) -> bool) -> Option<Rc<dyn Any>> {
        let (text, length) = self.prelude_text().filter(|_| self.cache.is_warm())?;
        let (file, options) = (self.outer_frames[0].file, Options { now: 0, ..self.options.clone() });
        let is_same = |prelude: &Prelude| {
            (&prelude.path, &prelude.text[..], &prelude.options) == (&self.main_path, &text[..length], &options)
                && prelude.warnings == self.sources.warnings
                && prelude.map.file(file).has_room_for(&text)
                && accepts(&*prelude.parser)
        };
        let saved = self.cache.preludes.iter().rfind(|prelude| is_same(prelude));
        let Some(prelude) = saved.filter(|prelude| prelude.headers.are_unchanged(self.files)) else {
            self.outer_frames[0].pause = Some(length);
            return None;
        };
        (self.sources.map, self.macros, self.headers) =
            (prelude.map.clone(), prelude.macros.clone(), prelude.headers.clone());
        self.sources.map.replace_text(file, text);
        self.expansion.counter = prelude.counter;
        self.frame = self.outer_frames.swap_remove(0);
        self.frame.unread = Some(length);
        self.outer_frames.clear();
        Some(prelude.parser.clone())
    }

    /// Whether the `End` just given was only the prelude's. If so, `continue_after_prelude` must follow.
    pub fn is_after_prelude(&self) -> bool {
        self.frame.pause.is_some()
    }

    pub fn continue_after_prelude(&mut self, parser: Rc<dyn Any>) {
        let Some(length) = self.frame.pause.take().filter(|_| self.sources.diagnostics.is_empty()) else { return };
        let preludes = &mut self.cache.preludes;
        preludes.drain(..preludes.len().saturating_sub(MOST_KEPT - 1));
        preludes.push(Prelude {
            path: self.main_path.clone(),
            text: self.sources.map.file(self.frame.file).text[..length].into(),
            options: Options { now: 0, ..self.options.clone() },
            warnings: self.sources.warnings.clone(),
            map: self.sources.map.clone(),
            macros: self.macros.clone(),
            headers: self.headers.clone(),
            counter: self.expansion.counter,
            parser,
        });
        self.cache.has_new_names = true;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ends_after_the_last_plain_include() {
        let start = "/* a */ // b\n#define X 1\n#include <a.h>\r\n\n#include<b.h> // c\n";
        for rest in [
            "",
            "int x;\n#include <c.h>\n",
            "#if 0\n#include <c.h>\n",
            "#include <c.h> /* \n */",
            "// \\\n#include <c.h>\n",
        ] {
            assert_eq!(prelude_length(format!("{start}{rest}").as_bytes()), start.len(), "{rest}");
        }
    }
}

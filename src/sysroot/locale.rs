//! The character classes of glibc's `C.UTF-8` locale. A program linked against glibc reads them from a file, even
//! if it is static, and `setlocale` fails without it. They are made from Rust's Unicode tables.

use std::collections::HashMap;
use unicode_width::UnicodeWidthChar;

pub const PATH: &str = "/usr/lib/locale/C.utf8/LC_CTYPE";

const MAGIC: u32 = 0x2009_0720;

/// The item that the table of the first class is.
const FIRST_CLASS: u32 = 72;

fn is_space(c: char) -> bool {
    c.is_whitespace() && !matches!(c, '\u{85}' | '\u{a0}' | '\u{2007}' | '\u{202f}')
}

fn is_control(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}' | '\u{2029}')
}

fn is_letter(c: char) -> bool {
    c.is_alphabetic()
}

type Class = (&'static str, fn(char) -> bool);

/// In the order of glibc's bits.
const CLASSES: [Class; 12] = [
    ("upper", char::is_uppercase),
    ("lower", char::is_lowercase),
    ("alpha", is_letter),
    ("digit", |c| c.is_ascii_digit()),
    ("xdigit", |c| c.is_ascii_hexdigit()),
    ("space", is_space),
    ("print", |c| !is_control(c)),
    ("graph", |c| !is_control(c) && !is_space(c)),
    ("blank", |c| c == '\t' || (is_space(c) && !is_control(c))),
    ("cntrl", is_control),
    ("punct", |c| !is_control(c) && !is_space(c) && !is_letter(c) && !c.is_ascii_digit()),
    ("alnum", |c| is_letter(c) || c.is_ascii_digit()),
];

fn words(values: impl IntoIterator<Item = u32>) -> Vec<u8> {
    values.into_iter().flat_map(u32::to_le_bytes).collect()
}

fn class_bits(code: u32) -> u32 {
    (0..).zip(CLASSES).map(|(bit, (_, test))| u32::from(char::from_u32(code).is_some_and(test)) << bit).sum()
}

/// A character whose other case is several characters keeps its own.
fn change_case(code: u32, upper: bool) -> u32 {
    let changed = |c: char| if upper { c.to_uppercase().collect::<Vec<_>>() } else { c.to_lowercase().collect() };
    if let Some(&[single]) = char::from_u32(code).map(changed).as_deref() { single.into() } else { code }
}

/// glibc's three-level table: planes, then runs of `2^shift` characters, then a leaf of `elements` for each run.
fn table(shift: u32, elements: u32, leaf: impl Fn(std::ops::Range<u32>) -> Vec<u8>) -> Vec<u8> {
    const PLANES: u32 = 17;
    let runs = 1 << (16 - shift);
    let (head, mut body, mut known) = (4 * (5 + PLANES), Vec::new(), HashMap::new());
    let mut place = |bytes: Vec<u8>| {
        *known.entry(bytes).or_insert_with_key(|bytes| {
            body.extend(bytes);
            head + (body.len() - bytes.len()) as u32
        })
    };
    let planes = (0..PLANES).map(|plane| {
        let leaves = words((plane * runs..(plane + 1) * runs).map(|run| place(leaf(run << shift..(run + 1) << shift))));
        place(leaves)
    });
    [words([16, PLANES, shift, runs - 1, elements - 1].into_iter().chain(planes)), body].concat()
}

fn bitmap(test: fn(char) -> bool, codes: std::ops::Range<u32>) -> Vec<u8> {
    let member = |code: u32| u32::from(char::from_u32(code).is_some_and(test)) << (code % 32);
    words(codes.step_by(32).map(|first| (first..first + 32).map(member).sum()))
}

/// The items that open the file, each at the index that glibc's `<langinfo.h>` gives it. The empty ones are gaps.
fn first_items() -> Vec<Vec<u8>> {
    // The tables for `char` run from -128 to 255, and only ASCII is in any class.
    let bytes = || (-128..256).map(|value: i32| if value == -1 { u32::MAX } else { value as u32 & 255 });
    let byte_case = |upper: bool| words(bytes().map(|code| if code < 128 { change_case(code, upper) } else { code }));
    let width = |code: u32| {
        char::from_u32(code).and_then(|c| if c == '\0' { Some(0) } else { c.width() }).map_or(0xff, |n| n as u8)
    };
    let wide_case = |upper: bool| words((0..256).map(|code| change_case(code, upper)));
    let byte_classes = bytes().flat_map(|code| if code < 128 { class_bits(code) as u16 } else { 0 }.to_be_bytes());
    let wide_classes = words((0..256).map(|code| class_bits(code).swap_bytes()));
    let class_names = CLASSES.map(|class| class.0).join("\0") + "\0\0";
    let (longest_character, first_case_table) = (6, FIRST_CLASS + CLASSES.len() as u32);
    let mut items =
        vec![byte_classes.collect(), byte_case(true), Vec::new(), byte_case(false), Vec::new(), wide_classes];
    items.resize(10, Vec::new());
    items.extend([
        class_names.into(),
        b"toupper\0tolower\0\0".into(),
        table(7, 128, |codes| codes.map(width).collect()),
    ]);
    items.extend([words([longest_character]), b"UTF-8\0".into(), wide_case(true), wide_case(false)]);
    items.extend([words([FIRST_CLASS]), words([first_case_table])]);
    items
}

/// The whole file: a magic number, a count, the offset of each item, and the items.
pub fn character_types() -> Vec<u8> {
    let mut items = first_items();
    // The digits that are read, as bytes and as wide characters, and then those that are written.
    let digits = || (b'0'..=b'9').map(|digit| words([digit.into()]));
    items.extend([words([1])].into_iter().chain(digits()).chain([words([1])]).chain(digits()));
    items.extend(digits().chain(digits()));
    // No transliterations, with `?` for what is missing.
    items.extend([0, 0, 0, 0, 0, 1, b'?'.into(), 0, 0, 0, 0].map(|value| words([value])));
    for (_, test) in CLASSES {
        // Each table is preceded by a bitmap of the first characters.
        items.last_mut().into_iter().for_each(|before| before.extend(bitmap(test, 0..256)));
        items.push(table(9, 16, |codes| bitmap(test, codes)));
    }
    items.extend(
        [true, false]
            .map(|upper| table(7, 128, |codes| words(codes.map(|code| change_case(code, upper).wrapping_sub(code))))),
    );
    items.iter_mut().for_each(|item| item.resize(item.len().next_multiple_of(4), 0));
    let offsets =
        items.iter().scan(4 * (2 + items.len()), |next, item| Some(std::mem::replace(next, *next + item.len()) as u32));
    [words([MAGIC, items.len() as u32].into_iter().chain(offsets)), items.concat()].concat()
}

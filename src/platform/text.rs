//! Source text as editors save it, for the preprocessor, the assembler and make alike.

use bytes::Bytes;

/// Drops a byte order mark, and turns the lone carriage returns of old Macs into newlines.
/// A refusal is worded to follow the file's name.
pub fn source_text(text: Bytes) -> Result<Bytes, &'static str> {
    if matches!(
        text[..],
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [1..0x80, 0, 1..0x80, 0, ..] | [0, 1..0x80, 0, 1..0x80, ..]
    ) {
        return Err("is encoded in UTF-16; save it as UTF-8");
    }
    if text.starts_with(b"{\\rtf") {
        return Err("is rich text (RTF); save it as plain text");
    }
    if text.starts_with(b"\x7fELF") || text.starts_with(b"PK\x03\x04") || text.starts_with(b"%PDF-") {
        return Err("is a binary file, not source text");
    }
    let text = if text.starts_with("\u{feff}".as_bytes()) { text.slice(3..) } else { text };
    let is_lone = |index: usize| text[index] == b'\r' && text.get(index + 1) != Some(&b'\n');
    if !memchr::memchr_iter(b'\r', &text).any(is_lone) {
        return Ok(text);
    }
    Ok((0..text.len()).map(|index| if is_lone(index) { b'\n' } else { text[index] }).collect())
}

//! A message is a run of fields, each with its length before it. Both ends come from one build, so they agree.

use std::io::ErrorKind;

/// The errors that `describe_error` words, by their numbers in a message. Any other travels as text.
pub const ERRORS: [ErrorKind; 7] = [
    ErrorKind::NotFound,
    ErrorKind::PermissionDenied,
    ErrorKind::IsADirectory,
    ErrorKind::NotADirectory,
    ErrorKind::ReadOnlyFilesystem,
    ErrorKind::StorageFull,
    ErrorKind::WouldBlock,
];

#[derive(Default)]
pub struct Writer(pub Vec<u8>);

impl Writer {
    pub fn number(mut self, number: u64) -> Writer {
        self.0.extend_from_slice(&number.to_le_bytes());
        self
    }

    pub fn bytes(self, bytes: &[u8]) -> Writer {
        let mut writer = self.number(bytes.len() as u64);
        writer.0.extend_from_slice(bytes);
        writer
    }

    pub fn text(self, text: &str) -> Writer {
        self.bytes(text.as_bytes())
    }

    pub fn texts(self, texts: &[String]) -> Writer {
        texts.iter().fold(self.number(texts.len() as u64), |writer, text| writer.text(text))
    }
}

pub struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    pub fn number(&mut self) -> u64 {
        self.0.split_off(..8).and_then(|bytes| bytes.try_into().ok()).map_or(0, u64::from_le_bytes)
    }

    pub fn bytes(&mut self) -> &'a [u8] {
        let length = self.number() as usize;
        self.0.split_off(..length).unwrap_or_default()
    }

    pub fn text(&mut self) -> &'a str {
        str::from_utf8(self.bytes()).unwrap_or_default()
    }

    pub fn texts(&mut self) -> Vec<String> {
        (0..self.number()).map(|_| self.text().into()).collect()
    }
}

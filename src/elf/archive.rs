//! Static libraries, in the format of GNU `ar`.

use crate::{ElfFile, ReadError, abi};
use object::read::archive::ArchiveFile;
use tabcc_platform::Bytes;

const MAGIC: &[u8] = b"!<arch>\n";
const HEADER_SIZE: usize = 60;

#[derive(Clone, Debug)]
pub struct Member {
    pub name: String,
    pub data: Bytes,
}

/// A bundled archive may have a copy of its start beside it, under its name plus this. That holds the whole index
/// and the most used members, so most links need never fetch the rest.
pub const HEAD_SUFFIX: &str = ".head";

pub fn is_archive(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC)
}

const DAMAGED: ReadError = ReadError::Damaged("the archive is malformed");

fn open(bytes: &[u8]) -> Result<ArchiveFile<'_>, ReadError> {
    if is_archive(bytes) { ArchiveFile::parse(bytes).map_err(|_| DAMAGED) } else { Err(ReadError::NotElf) }
}

fn extract(bytes: &Bytes, member: object::Result<object::read::archive::ArchiveMember>) -> Result<Member, ReadError> {
    let member = member.map_err(|_| DAMAGED)?;
    let data = bytes.slice_ref(member.data(&bytes[..]).map_err(|_| DAMAGED)?);
    Ok(Member { name: String::from_utf8_lossy(member.name()).into(), data })
}

pub fn members(bytes: &Bytes) -> Result<Vec<Member>, ReadError> {
    open(bytes)?.members().map(|member| extract(bytes, member)).collect()
}

/// The member at an offset that `index` gave.
pub fn member_at(bytes: &Bytes, offset: u64) -> Result<Member, ReadError> {
    extract(bytes, open(bytes)?.member(object::read::archive::ArchiveOffset(offset)))
}

/// Each global symbol with the offset of the member that defines it. This is empty if there is no index.
pub fn index(bytes: &[u8]) -> Result<Vec<(&[u8], u64)>, ReadError> {
    let symbols = open(bytes)?.symbols().map_err(|_| DAMAGED)?.into_iter().flatten();
    symbols.map(|symbol| symbol.map(|symbol| (symbol.name(), symbol.offset().0)).map_err(|_| DAMAGED)).collect()
}

fn append(out: &mut Vec<u8>, name: &str, mode: &str, data: &[u8]) {
    let zero = if mode.is_empty() { "" } else { "0" };
    let start = out.len();
    out.extend(name.bytes());
    out.resize(start + 16, b' ');
    out.extend(format!("{zero:12}{zero:6}{zero:6}{mode:8}{:<10}`\n", data.len()).bytes());
    out.extend_from_slice(data);
    out.resize(out.len().next_multiple_of(2), b'\n');
}

/// Writes an archive with a symbol index. Like `ar D`, it records no times or owners.
pub fn write(members: &[Member]) -> Vec<u8> {
    let (mut body, mut long_names, mut offsets, mut names) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for member in members {
        if let Ok(file) = ElfFile::parse(member.data.clone()) {
            let symbols = file.section_of_kind(abi::SHT_SYMTAB).into_iter().flat_map(|section| file.symbols(section));
            for (_, name) in symbols.filter(|(symbol, _)| symbol.is_defined() && !symbol.is_local()) {
                offsets.push(body.len());
                names.extend(name.iter().chain(&[0]));
            }
        }
        let mut name = format!("{}/", member.name);
        if name.len() > 16 {
            let offset = long_names.len();
            long_names.extend(name.bytes().chain(*b"\n"));
            name = format!("/{offset}");
        }
        append(&mut body, &name, "644", &member.data);
    }
    names.resize(names.len().next_multiple_of(2), 0);
    long_names.resize(long_names.len().next_multiple_of(2), b'\n');

    let mut out = MAGIC.to_vec();
    if !members.is_empty() {
        let long_names_size = if long_names.is_empty() { 0 } else { HEADER_SIZE + long_names.len() };
        let body_start = MAGIC.len() + HEADER_SIZE + 4 * (offsets.len() + 1) + names.len() + long_names_size;
        let numbers = [offsets.len()].into_iter().chain(offsets.iter().map(|offset| body_start + offset));
        let index: Vec<u8> = numbers.flat_map(|number| (number as u32).to_be_bytes()).chain(names).collect();
        append(&mut out, "/", "0", &index);
    }
    if !long_names.is_empty() {
        append(&mut out, "//", "", &long_names);
    }
    out.extend(body);
    out
}

//! Which parts of the C library ordinary programs use. Those are fetched first, and the rest only on demand.

use crate::compiler::Object;
use anyhow::{Context, Result};
use std::collections::BTreeMap;
use tabcc_elf::{ElfFile, abi, archive};

const HEADERS: &str = "alloca assert ctype errno fcntl features float inttypes limits math setjmp signal stdalign stdarg \
    stdbool stddef stdint stdio stdlib stdnoreturn string strings time unistd sys/types";
const RARE_TARGET_HEADERS: &str = "syscall ioctl termios hwcap user reg ptrace socket io soundcard";

const FUNCTIONS: &str = "__libc_start_main __assert_fail __stack_chk_fail __errno_location abort exit _exit atexit getenv \
    printf fprintf sprintf snprintf vprintf vfprintf vsnprintf scanf fscanf sscanf puts fputs putchar putc fputc getchar \
    getc fgetc ungetc fgets getline fopen fclose fread fwrite fflush fseek ftell rewind feof ferror perror setvbuf setbuf \
    stdin stdout stderr remove malloc calloc realloc free atoi atol atof strtol strtod rand srand random abs labs qsort \
    bsearch memcpy memmove memset memcmp memchr strlen strcpy strncpy strcat strncat strcmp strncmp strcasecmp strchr \
    strrchr strstr strtok strdup strspn strcspn strerror isalnum isalpha isdigit islower isupper isspace ispunct isprint \
    isxdigit tolower toupper time clock clock_gettime sleep usleep read write open close setjmp longjmp \
    sqrt sqrtf fabs floor ceil round fmod pow exp log log10 sin cos tan atan2";

pub fn is_common_header(path: &str) -> bool {
    let is_in = |list: &str, name: &str| list.split(' ').any(|known| Some(known) == name.strip_suffix(".h"));
    path.strip_prefix("bits/").map_or_else(|| is_in(HEADERS, path), |name| !is_in(RARE_TARGET_HEADERS, name))
}

/// Gives an archive whose first members are the common functions and all that they need, and the length of that head.
pub fn archive_with_head(objects: Vec<Object>) -> Result<(Vec<u8>, usize)> {
    let (mut definers, mut needs) = (BTreeMap::new(), Vec::new());
    for (position, object) in objects.iter().enumerate() {
        let file = ElfFile::parse(object.data.clone()).ok().with_context(|| format!("{} is damaged", object.name))?;
        let mut needed = Vec::new();
        for (symbol, name) in file.section_of_kind(abi::SHT_SYMTAB).into_iter().flat_map(|table| file.symbols(table)) {
            match (symbol.is_local(), symbol.is_defined()) {
                (true, _) => {}
                (false, true) => definers.entry(name.to_vec()).or_insert_with(Vec::new).push(position),
                (false, false) => needed.push(name.to_vec()),
            }
        }
        needs.push(needed);
    }
    // A linker takes the first member that defines a name, so all of a name's definers move together.
    let mut is_common = vec![false; objects.len()];
    let mut pending: Vec<&[u8]> = FUNCTIONS.split(' ').map(str::as_bytes).collect();
    while let Some(name) = pending.pop() {
        for &position in definers.get(name).into_iter().flatten() {
            if !std::mem::replace(&mut is_common[position], true) {
                pending.extend(needs[position].iter().map(Vec::as_slice));
            }
        }
    }
    let (head, rest): (Vec<_>, Vec<_>) = objects.into_iter().zip(is_common).partition(|(_, is_common)| *is_common);
    let count = head.len();
    let whole = tabcc_platform::Bytes::from(archive::write(
        &head.into_iter().chain(rest).map(|(object, _)| object).collect::<Vec<_>>(),
    ));
    let last = &archive::members(&whole).ok().context("the archive is damaged")?[count - 1].data;
    let length = (last.as_ptr_range().end.addr() - whole.as_ptr().addr()).next_multiple_of(2);
    Ok((whole.into(), length))
}

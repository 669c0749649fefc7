//! The flags of `open` and its relatives, as x86-64 numbers them, and the events of `poll`.

use tabcc_platform::Target;

pub const ACCESS_MODE: u32 = 3;
pub const READ_ONLY: u32 = 0;
pub const WRITE_ONLY: u32 = 1;
pub const READ_WRITE: u32 = 2;
pub const CREATE: u32 = 0o100;
pub const EXCLUSIVE: u32 = 0o200;
pub const NO_TERMINAL: u32 = 0o400;
pub const TRUNCATE: u32 = 0o1000;
pub const APPEND: u32 = 0o2000;
pub const NON_BLOCKING: u32 = 0o4000;
pub const LARGE_FILE: u32 = 0o100000;
pub const DIRECTORY: u32 = 0o200000;
pub const NO_FOLLOW: u32 = 0o400000;
pub const CLOSE_ON_EXEC: u32 = 0o2000000;
pub const PATH_ONLY: u32 = 0o10000000;
pub const TEMPORARY: u32 = 0o20000000;

pub const AT_CWD: u64 = -100i64 as u64;
pub const AT_NO_FOLLOW: u64 = 0x100;
pub const AT_REMOVE_DIRECTORY: u64 = 0x200;
pub const AT_FOLLOW: u64 = 0x400;
pub const AT_EMPTY_PATH: u64 = 0x1000;

pub const POLL_IN: u16 = 0x41;
pub const POLL_OUT: u16 = 0x104;
pub const POLL_ERROR: u16 = 8;
pub const POLL_HANG_UP: u16 = 0x10;
pub const POLL_INVALID: u16 = 0x20;
pub const POLL_READ_HANG_UP: u16 = 0x2000;

/// Converts either way between a target's numbering and ours. AArch64 swaps two pairs of bits.
pub fn renumber(target: Target, flags: u32) -> u32 {
    match target {
        Target::X86_64 => flags,
        Target::Aarch64 => flags & !0o740000 | (flags & 0o140000) << 2 | (flags & 0o600000) >> 2,
    }
}

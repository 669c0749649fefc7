//! The guest functions whose work the checker does, found by their symbols.

use crate::Checker;
use crate::explain::Use;
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::rc::Rc;
use tabcc_cpu::memory::{Memory, MemoryFault};
use tabcc_cpu::{Machine, argument_slots};
use tabcc_symbols::Symbols;

/// That of every function in `src/sysroot/sanitize`.
pub const RUNTIME_PREFIX: &str = "__sanitize_";

pub type Served = Result<u64, MemoryFault>;

struct Service {
    name: &'static str,
    /// How many bytes of each argument must be defined.
    sizes: &'static [u8],
    run: fn(&mut Checker, &mut Machine, [u64; 3]) -> Served,
}

macro_rules! services {
    ($checker:ident, $machine:ident; $($name:literal $sizes:tt ($($argument:pat),*) => $body:expr;)*) => {
        &[$(Service {
            name: $name,
            sizes: &$sizes,
            run: |#[allow(unused_variables)] $checker, #[allow(unused_variables)] $machine, [$($argument,)* ..]| $body,
        }),*]
    };
}

/// A program may define a public name itself, so these are names that only our C library has, where it has one.
const SERVICES: &[Service] = services! { checker, machine;
    "__sanitize_report" [] (kind, place, message) => checker.report_undefined_behaviour(machine, [kind, place, message]);
    "__sanitize_are_defined" [] () => Ok(argument_slots(machine.registers.target)[..2].iter().all(|&slot| machine.undefined_in(slot, 8).is_none()).into());

    "__sanitize_start" [] (start, end) => checker.variables.add_globals(&mut machine.memory, start..end).map(|()| 1);
    "__sanitize_exit" [] () => { checker.is_exiting = true; Ok(0) };
    "__sanitize_enter" [0, 0, 8] (layout, anchor, size) => checker.enter(&mut machine.memory, layout, anchor, size);
    "__sanitize_leave" [] (frame) => { checker.leave(&mut machine.memory, frame); Ok(0) };
    "__sanitize_scope" [] (address, size, change) => checker.change_scope(&mut machine.memory, address, size, change);

    "__libc_malloc" [8] (size) => checker.allocate(machine, size, 16);
    "__libc_calloc" [8, 8] (count, size) => checker.allocate_zeros(machine, count.saturating_mul(size));
    "__libc_realloc" [8, 8] (block, size) => checker.reallocate(machine, block, size);
    "__libc_free" [8] (block) => { checker.free(machine, block); Ok(0) };
    "calloc" [8, 8] (count, size) => checker.allocate_zeros(machine, count.saturating_mul(size));
    "aligned_alloc" [8, 8] (alignment, size) => checker.allocate(machine, size, alignment);
    "malloc_usable_size" [8] (block) => Ok(checker.arena.block_at(block).map_or(0, |block| block.size));

    "__libc_memcpy" [8, 8, 8] (to, from, length) => checker.copy(machine, to, from, length, false);
    "__libc_memmove" [8, 8, 8] (to, from, length) => checker.copy(machine, to, from, length, true);
    "__libc_memset" [8, 0, 8] (to, byte, length) => checker.fill(machine, to, byte as u8, length);
    "__libc_strlen" [8] (text) => checker.scan(machine, text, u64::MAX, [0; 2]);
    "__libc_memchr" [8, 1, 8] (start, byte, length) => checker.scan(machine, start, length, [byte as u8; 2]).map(|at| if at < length { start + at } else { 0 });
    "__libc_strcmp" [8, 8] (left, right) => checker.compare(machine, [left, right], None);
    "__libc_memcmp" [8, 8, 8] (left, right, length) => checker.compare(machine, [left, right], Some(length));
    "__strchrnul" [8, 1] (text, byte) => checker.scan(machine, text, u64::MAX, [byte as u8, 0]).map(|at| text + at);
    "__find_pair" [8, 1] (text, byte) => checker.scan(machine, text, u64::MAX, [byte as u8, 0]).map(|at| text + at);
    "__stpcpy" [8, 8] (to, from) => checker.copy_string(machine, to, from, None);
    "__stpncpy" [8, 8, 8] (to, from, room) => checker.copy_string(machine, to, from, Some(room));
};

/// The first so many need no shadows.
const WITHOUT_SHADOWS: usize = 2;

/// These read an aligned word that may reach past the end of a string, and ignore the excess.
const WORD_READERS: [&str; 3] = ["memccpy", "strlcpy", "mbsrtowcs"];

#[derive(Clone, Default)]
pub struct Services {
    by_address: Rc<FxHashMap<u64, u8>>,
    word_readers: Vec<Range<u64>>,
    /// The starts of the mappings whose symbols have been looked at.
    seen: Vec<u64>,
    pub undefined_handler: Option<u64>,
    pub errno_location: Option<u64>,
}

pub fn has_own_malloc(symbols: &Symbols) -> bool {
    symbols.address_of("malloc") != symbols.address_of("__libc_malloc")
}

/// Why a run under `valgrind` would find nothing whatever the program did.
pub fn obstacle(symbols: &Symbols) -> Option<&'static str> {
    match symbols.modules() {
        [program, ..] if program.binary.elf.section_named(b".note.ABI-tag").is_some() => {
            Some("it uses glibc, and only programs that tabcc has linked can be checked")
        }
        [only] if only.binary.symbols().is_empty() => Some("it is stripped; link it again without -s"),
        _ => None,
    }
}

impl Services {
    pub fn at(&mut self, symbols: &mut Symbols, memory: &Memory, pc: u64) -> Option<u8> {
        let (start, _) = memory.space().region_at(pc)?;
        if !self.seen.contains(&start) {
            self.seen.push(start);
            symbols.update(memory.space());
            self.find(symbols, memory.is_shadowed());
        }
        self.by_address.get(&pc).copied()
    }

    fn find(&mut self, symbols: &Symbols, has_shadows: bool) {
        let is_ours = |name: &str| name.starts_with("__") || !has_own_malloc(symbols);
        let offered = (0..).zip(if has_shadows { SERVICES } else { &SERVICES[..WITHOUT_SHADOWS] });
        let places = |(number, service): (u8, &'static Service)| {
            symbols.symbols_named(service.name).map(move |(range, _)| (range.start, number))
        };
        self.by_address = Rc::new(offered.filter(|(_, service)| is_ours(service.name)).flat_map(places).collect());
        self.word_readers = WORD_READERS.iter().flat_map(|name| symbols.symbols_named(name)).map(|row| row.0).collect();
        self.undefined_handler = symbols.address_of("__sanitize_undefined");
        self.errno_location = symbols.address_of("__errno_location");
    }

    pub fn reads_whole_words(&self, pc: u64) -> bool {
        self.word_readers.iter().any(|range| range.contains(&pc))
    }
}

impl Checker {
    pub(crate) fn run_service(&mut self, machine: &mut Machine, number: u8, arguments: [u64; 3]) -> Served {
        let service = &SERVICES[usize::from(number)];
        let mut needed =
            argument_slots(machine.registers.target).into_iter().zip(service.sizes).filter(|(_, size)| **size > 0);
        if let Some(origin) = needed.find_map(|(slot, &size)| machine.undefined_in(slot, size)) {
            self.report_undefined(machine, Use::Argument, origin);
        }
        (service.run)(self, machine, arguments)
    }

    /// Whether the process is about to end, so that a service should change nothing more.
    pub(crate) fn is_doomed(&self) -> bool {
        self.findings.last().is_some_and(|finding| finding.is_fatal)
    }
}

//! Finds the heap blocks that nothing points to any more. Any defined, aligned word may be a pointer.

use crate::arena::{Block, Purpose};
use crate::text::{bytes, plural};
use crate::traces::TraceId;
use crate::variables::is_running;
use crate::{Checker, Finding, MOST_FINDINGS};
use std::collections::BTreeMap;
use std::ops::Range;
use tabcc_cpu::memory::{Access, Memory, PAGE};
use tabcc_cpu::{Machine, Registers, Slot};
use tabcc_platform::Target;
use tabcc_symbols::{Address, Object, Report};

/// From the worst to the best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    Lost,
    /// Only lost blocks point to it.
    IndirectlyLost,
    /// It can be reached only through a pointer to the inside of a block.
    PossiblyLost,
    Reachable,
}

impl Reach {
    pub const ALL: [Reach; 4] = [Reach::Lost, Reach::IndirectlyLost, Reach::PossiblyLost, Reach::Reachable];

    pub fn option_name(self) -> &'static str {
        ["definite", "indirect", "possible", "reachable"][self as usize]
    }

    pub fn words(self) -> &'static str {
        ["definitely lost", "indirectly lost", "possibly lost", "still reachable"][self as usize]
    }
}

/// The blocks that were allocated at one place and are reached alike.
#[derive(Clone, Copy, Default)]
pub struct Group {
    pub bytes: u64,
    pub blocks: u64,
    /// The address and size of one of them.
    example: (u64, u64),
}

pub type Survey = BTreeMap<(Reach, TraceId), Group>;

struct Marker<'a> {
    memory: &'a mut Memory,
    /// The live heap blocks, by address.
    blocks: Vec<(Range<u64>, TraceId, Reach)>,
    pending: Vec<usize>,
}

impl Marker<'_> {
    /// `leader` is the lost block that the search began at, which a cycle must not make indirectly lost.
    fn follow(&mut self, pointer: u64, from: Reach, leader: Option<usize>) {
        let Some(index) = self.blocks.partition_point(|block| block.0.start <= pointer).checked_sub(1) else { return };
        let (range, _, reach) = &mut self.blocks[index];
        let new = if pointer == range.start { from } else { from.min(Reach::PossiblyLost) };
        if (pointer == range.start || range.contains(&pointer)) && new > *reach && leader != Some(index) {
            *reach = new;
            self.pending.push(index);
        }
    }

    fn scan(&mut self, range: Range<u64>, from: Reach, leader: Option<usize>) {
        let pages: Vec<u64> = self.memory.space().touched_pages(range.start / PAGE * PAGE..range.end).collect();
        let lowest = self.blocks.first().map_or(u64::MAX, |block| block.0.start);
        for start in pages.into_iter().map(|page| page.max(range.start.next_multiple_of(8))) {
            let Ok(piece) = self.memory.piece(start, range.end.saturating_sub(start), Access::Read) else { continue };
            let words = piece.bytes.as_chunks().0.iter().zip(piece.shadows.as_chunks().0);
            let defined = words.filter(|(_, shadows)| **shadows == [0; 8]).map(|(word, _)| u64::from_le_bytes(*word));
            for pointer in defined.filter(|&word| word >= lowest).collect::<Vec<_>>() {
                self.follow(pointer, from, leader);
            }
        }
    }

    fn finish(&mut self, leader: Option<usize>) {
        while let Some(index) = self.pending.pop() {
            let (range, _, reach) = self.blocks[index].clone();
            self.scan(range, reach.max(Reach::IndirectlyLost), leader);
        }
    }
}

/// In a thread that is calling `exit`, the other registers hold only leftovers.
fn is_kept_across_calls(target: Target, number: u8) -> bool {
    if target == Target::X86_64 { matches!(number, 3 | 5 | 12..=15) } else { matches!(number, 19..=29) }
}

impl Checker {
    fn roots(&self, memory: &mut Memory, threads: &[&Registers]) -> Vec<Range<u64>> {
        let red_zone = if threads[0].target == Target::X86_64 { 128 } else { 0 };
        let writable = memory
            .space()
            .regions()
            .filter(|(start, region)| region.protection.writable() && !self.arena.contains(*start));
        let in_use = writable.map(|(start, region)| {
            let tops = threads.iter().map(|registers| registers.sp().saturating_sub(red_zone));
            let top =
                tops.filter(|top| region.name.as_deref() == Some("[stack]") && (start..region.end).contains(top)).min();
            top.unwrap_or(start)..region.end
        });
        let mut roots: Vec<_> = in_use.collect();
        roots.extend(
            self.arena.blocks().filter(|block| is_running(memory, block)).map(|frame| frame.address..frame.end()),
        );
        roots
    }

    pub(crate) fn survey(&self, machine: &mut Machine, others: &[Registers], is_killed: bool) -> Survey {
        let Machine { registers, memory, .. } = machine;
        let threads: Vec<&Registers> = others.iter().chain([&*registers]).collect();
        let live = |block: &Block| match block.purpose {
            Purpose::Heap { allocated, .. } if block.is_live => {
                Some((block.address..block.end(), allocated.trace, Reach::Lost))
            }
            _ => None,
        };
        let roots = self.roots(memory, &threads);
        let mut marker = Marker { memory, blocks: self.arena.blocks().filter_map(live).collect(), pending: Vec::new() };
        for (index, thread) in threads.iter().enumerate() {
            let is_exiting = index == others.len() && !is_killed;
            let numbers = (0..32).filter(|&number| !is_exiting || is_kept_across_calls(thread.target, number));
            numbers.for_each(|number| marker.follow(thread[Slot(number)], Reach::Reachable, None));
        }
        roots.into_iter().for_each(|root| marker.scan(root, Reach::Reachable, None));
        marker.finish(None);
        for index in 0..marker.blocks.len() {
            if marker.blocks[index].2 == Reach::Lost {
                marker.pending.push(index);
                marker.finish(Some(index));
            }
        }
        let mut survey = Survey::new();
        for (range, trace, reach) in marker.blocks {
            let (group, size) = (survey.entry((reach, trace)).or_default(), range.end - range.start);
            *group = Group { bytes: group.bytes + size, blocks: group.blocks + 1, example: (range.start, size) };
        }
        survey
    }

    /// The worst and the largest first. Those that nobody asked to see are left out, unless they are surely leaks.
    pub(crate) fn report_leaks(&mut self, survey: &Survey) -> Vec<Finding> {
        let mut groups: Vec<_> = survey.iter().collect();
        tabcc_platform::sort_by_key(&mut groups, |((reach, _), group)| (*reach, !group.bytes));
        let mut findings = Vec::new();
        for (index, (&(reach, trace), group)) in groups.into_iter().enumerate() {
            let is_leak = reach <= Reach::IndirectlyLost;
            let (is_shown, is_counted) = self.options.valgrind.as_ref().map_or((is_leak, is_leak), |valgrind| {
                [&valgrind.shown, &valgrind.counted].map(|kinds| valgrind.lists_leaks && kinds.contains(&reach)).into()
            });
            if is_counted {
                self.errors += 1;
                self.contexts.insert((reach.words(), trace.into()));
            }
            if (is_shown || is_leak) && findings.len() < MOST_FINDINGS {
                let title = match self.options.valgrind {
                    Some(_) => {
                        format!("{} in loss record {} of {}", crate::text::loss(reach, group), index + 1, survey.len())
                    }
                    None => "LeakSanitizer: memory-leak".into(),
                };
                let report = self.describe_leak(title, reach, trace, group);
                findings.push(Finding { report, is_fatal: false, is_shown });
            }
        }
        findings
    }

    fn describe_leak(&self, title: String, reach: Reach, trace: TraceId, group: &Group) -> Report {
        let (were, them) = if group.blocks == 1 { ("was", "it") } else { ("were", "them") };
        let fate = match reach {
            Reach::Lost => format!("nothing points to {them} any more"),
            Reach::IndirectlyLost => format!("only other leaked blocks point to {them}"),
            Reach::PossiblyLost => format!("only pointers to the inside of a block lead to {them}"),
            Reach::Reachable => format!("the program can still reach {them}"),
        };
        let amount = format!(
            "{} of {}{}",
            plural(group.blocks, "block"),
            bytes(group.bytes),
            if group.blocks == 1 { "" } else { " in all" }
        );
        let message = format!("{amount} {were} allocated here and never freed, and {fate}");
        let kind = if reach == Reach::Reachable { "still-reachable" } else { "memory-leak" };
        let object = Some(Object { address: Address(group.example.0), size: group.example.1, name: None });
        Report { object, ..Report::new(kind, title, message, self.traces.describe(&self.symbols, trace)) }
    }
}

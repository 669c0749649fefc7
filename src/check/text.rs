//! What is printed. The sanitizers' reports print as any other, and valgrind's take the form that its users know.

use crate::arena::Purpose;
use crate::leaks::{Group, Reach, Survey};
use crate::services::has_own_malloc;
use crate::{Checker, Options};
use std::fmt::Write;
use tabcc_symbols::{Call, Report};

const OWN_MALLOC: &str = "the program has a malloc of its own, whose blocks are not checked";

/// With a comma between thousands.
fn number(value: u64) -> String {
    if value < 1000 { value.to_string() } else { format!("{},{:03}", number(value / 1000), value % 1000) }
}

pub fn plural(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn bytes(count: u64) -> String {
    plural(count, "byte")
}

fn amount(bytes: u64, blocks: u64) -> String {
    format!("{} bytes in {} blocks", number(bytes), number(blocks))
}

pub fn loss(reach: Reach, group: &Group) -> String {
    format!("{} are {}", amount(group.bytes, group.blocks), reach.words())
}

pub fn opening(options: &Options, has_own_malloc: bool) -> String {
    let Some(valgrind) = &options.valgrind else { return String::new() };
    let mut text = String::new();
    if !valgrind.is_quiet {
        text =
            format!("tabcc's memory checker, in the manner of Memcheck\nCommand: {}\n\n", valgrind.command.join(" "));
    }
    text.extend(has_own_malloc.then(|| format!("Warning: {OWN_MALLOC}\n\n")));
    text
}

fn write_stack(text: &mut String, stack: &[Call]) {
    for (depth, call) in stack.iter().enumerate() {
        if call.is_gap {
            _ = writeln!(text, "   ... {} more calls", call.count);
            continue;
        }
        let (word, function) = (if depth == 0 { "at" } else { "by" }, call.function.as_deref().unwrap_or("???"));
        _ = write!(text, "   {word} 0x{:X}: {function}", call.pc.0);
        text.extend(call.position.as_ref().map(|position| format!(" ({position})")));
        text.extend((call.count > 1).then(|| format!(", {} times", call.count)));
        text.push('\n');
    }
}

pub fn report(options: &Options, report: &Report) -> String {
    if options.valgrind.is_none() {
        return format!("{report}\n");
    }
    let mut text = format!("{}\n", report.title);
    write_stack(&mut text, &report.stack);
    _ = writeln!(text, " {}: {}", report.kind, report.message);
    for note in &report.notes {
        match note.position.as_ref().filter(|_| note.stack.is_empty()) {
            Some(position) => _ = writeln!(text, " {} ({position})", note.message),
            None => _ = writeln!(text, " {}", note.message),
        }
        write_stack(&mut text, &note.stack);
    }
    text + "\n"
}

fn total(survey: &Survey, wanted: impl Fn(Reach) -> bool) -> (u64, u64) {
    let groups = survey.iter().filter(|((reach, _), _)| wanted(*reach));
    groups.fold((0, 0), |(bytes, blocks), (_, group)| (bytes + group.bytes, blocks + group.blocks))
}

/// What comes before the reports of leaks, and what comes after.
pub fn summary(checker: &Checker, survey: Option<&Survey>) -> [String; 2] {
    let Some(valgrind) = &checker.options.valgrind else {
        let leaked = survey.map(|survey| total(survey, |reach| reach <= Reach::IndirectlyLost));
        let line = |(size, count)| {
            format!("SUMMARY: LeakSanitizer: {} leaked in {}\n", bytes(size), plural(count, "allocation"))
        };
        return [String::new(), leaked.filter(|leaked| leaked.1 > 0).map(line).unwrap_or_default()];
    };
    if valgrind.is_quiet {
        return Default::default();
    }
    let live = checker.arena.blocks().filter(|block| block.is_live && matches!(block.purpose, Purpose::Heap { .. }));
    let (size, count) = live.fold((0, 0), |(size, count), block| (size + block.size, count + 1));
    let [allocations, frees, allocated] =
        [checker.usage.allocations, checker.usage.frees, checker.usage.bytes].map(number);
    let heap = format!(
        "\nHEAP SUMMARY:\n    in use at exit: {}\n  total heap usage: {allocations} allocs, {frees} frees, {allocated} bytes allocated\n\n",
        amount(size, count)
    );
    let mut text = String::new();
    match survey {
        _ if has_own_malloc(&checker.symbols) => _ = writeln!(text, "Leaks are unknown: {OWN_MALLOC}\n"),
        _ if count == 0 => text += "All heap blocks were freed -- no leaks are possible\n\n",
        None => text += "For a detailed leak analysis, rerun with: --leak-check=full\n\n",
        Some(survey) => {
            text += "LEAK SUMMARY:\n";
            for reach in Reach::ALL {
                let (size, count) = total(survey, |other| other == reach);
                _ = writeln!(text, "{:>18}: {}", reach.words(), amount(size, count));
            }
            text += "        suppressed: 0 bytes in 0 blocks\n";
            text += if valgrind.lists_leaks {
                "\n"
            } else {
                "Rerun with --leak-check=full to see details of leaked memory\n\n"
            };
        }
    }
    let (errors, contexts) = (checker.errors, checker.contexts.len());
    [heap, text + &format!("ERROR SUMMARY: {errors} errors from {contexts} contexts (suppressed: 0 from 0)\n")]
}

//! Frames and threads.

use super::Console;
use super::commands::first_word;
use crate::Result;
use crate::code::symbol_at;
use crate::expression::Scope;
use crate::format::Style;
use tabcc_symbols::Frame;

/// A runaway recursion has hundreds of thousands, and `backtrace N` shows more.
const MOST_FRAMES_SHOWN: usize = 2000;

impl Console<'_> {
    pub(super) fn selected(&mut self) -> Result<Frame> {
        let depth = self.settings.depth;
        self.debugger()?.frame(depth)
    }

    pub(super) fn scope(&mut self) -> Result<Scope<'_>> {
        let frame = self.selected()?;
        Ok(Scope::new(self.debugger()?, frame))
    }

    /// The names and values of a frame's parameters or else its locals. `is_brief` leaves out structs and arrays.
    pub(super) fn variables(
        &mut self,
        frame: &Frame,
        wants_parameters: bool,
        is_brief: bool,
    ) -> Result<Vec<(String, String)>> {
        let style = Style { is_pretty: self.settings.style.is_pretty, ..Style::default() };
        let mut scope = Scope::new(self.debugger()?, frame.clone());
        let Some(function) = scope.symbols().function_at(frame.site()) else { return Ok(Vec::new()) };
        let variables =
            scope.locals().into_iter().filter(|variable| function.has_parameter(variable) == wants_parameters);
        let row = |variable: tabcc_symbols::Variable| {
            let value = scope.value_in(&variable, frame);
            let text = match scope.fetch(value) {
                Ok(value) if is_brief && value.ty.encoding().is_none() => "...".into(),
                Ok(value) => scope.debugger.show(&value, style),
                Err(error) => format!("<error reading variable {} ({error})>", variable.name()),
            };
            (variable.name().to_string(), text)
        };
        Ok(variables.map(row).collect())
    }

    fn is_mid_line(&mut self, frame: &Frame) -> Result<bool> {
        Ok(frame.is_calling
            || self.debugger()?.state.symbols.row_at(frame.pc).is_none_or(|(start, _)| start != frame.pc))
    }

    /// Such as `0x0000000000401136 in f (n=1) at a.c:5`.
    pub(super) fn frame_header(&mut self, frame: &Frame) -> Result<String> {
        if self.debugger()?.with_memory(|_, memory| frame.is_signal_return(memory)) {
            return Ok("<signal handler called>".into());
        }
        let address = if self.is_mid_line(frame)? { format!("{:#018x} in ", frame.pc) } else { String::new() };
        let arguments: Vec<String> =
            self.variables(frame, true, true)?.into_iter().map(|(name, text)| format!("{name}={text}")).collect();
        let symbols = &self.debugger()?.state.symbols;
        let function = symbols.function_at(frame.site()).map(|function| function.name().to_string());
        let function = function.or_else(|| Some(symbol_at(symbols, frame.site())?.0)).unwrap_or("??".into());
        let library = symbols.modules().iter().skip(1).find(|module| module.extent.contains(&frame.pc));
        let place = symbols.position(frame.site()).map(|position| format!(" at {position}"));
        let place = place.or(library.map(|module| format!(" from {}", module.path))).unwrap_or_default();
        Ok(format!("{address}{function} ({}){place}", arguments.join(", ")))
    }

    fn show_line_of(&mut self, frame: &Frame) -> Result<()> {
        self.debugger()?.state.symbols.position(frame.site()).into_iter().for_each(|position| self.show_line(position));
        Ok(())
    }

    pub(super) fn show_stop(&mut self, wants_header: bool) -> Result<()> {
        let frame = self.selected()?;
        if wants_header || self.debugger()?.state.symbols.row_at(frame.pc).is_none() {
            say!(self, "{}", self.frame_header(&frame)?);
        } else if self.is_mid_line(&frame)? {
            self.print(&format!("{:#018x}\t", frame.pc));
        }
        self.show_line_of(&frame)
    }

    fn show_frame(&mut self, depth: usize) -> Result<()> {
        let frame = self.running("No stack.")?.frame(depth)?;
        self.settings.depth = depth;
        say!(self, "#{depth:<2} {}", self.frame_header(&frame)?);
        self.show_line_of(&frame)
    }

    pub(super) fn select_frame(&mut self, level: &str) -> Result<()> {
        let depth = if level.is_empty() { self.settings.depth } else { self.integer(level)? as usize };
        self.show_frame(depth)
    }

    pub(super) fn move_frame(&mut self, count: &str, direction: i64) -> Result<()> {
        let count = if count.is_empty() { 1 } else { self.integer(count)? };
        let wanted = (self.settings.depth as i64)
            .saturating_add(count.saturating_mul(direction))
            .clamp(0, i32::MAX.into()) as usize;
        let depth = self.running("No stack.")?.frames(wanted + 1).len() - 1;
        match (depth == self.settings.depth, direction) {
            (true, 1) => Err("Initial frame selected; you can't go up.".into()),
            (true, _) => Err("Bottom (innermost) frame selected; you can't go down.".into()),
            _ => self.show_frame(depth),
        }
    }

    pub(super) fn backtrace(&mut self, rest: &str) -> Result<()> {
        let (full, count): (Vec<&str>, Vec<&str>) =
            rest.split_whitespace().partition(|word| word.trim_start_matches('-') == "full");
        let count = if count.is_empty() { MOST_FRAMES_SHOWN as i64 } else { self.integer(&count.concat())? };
        let shown = count.unsigned_abs().min(i32::MAX as u64) as usize;
        let frames = self.running("No stack.")?.frames(if count < 0 { usize::MAX } else { shown + 1 });
        let skipped = if count < 0 { frames.len().saturating_sub(shown) } else { 0 };
        for (depth, frame) in frames.iter().enumerate().skip(skipped).take(shown) {
            say!(self, "#{depth:<2} {}", self.frame_header(frame)?);
            if !full.is_empty() {
                self.show_variables(frame, false, "        ")?;
            }
        }
        if frames.len() > skipped + shown && (rest.is_empty() || !self.settings.is_batch) {
            say!(self, "(More stack frames follow...)");
        }
        Ok(())
    }

    pub(super) fn show_variables(&mut self, frame: &Frame, wants_parameters: bool, indent: &str) -> Result<()> {
        let rows = self.variables(frame, wants_parameters, false)?;
        if self.debugger()?.state.symbols.function_at(frame.site()).is_none() {
            say!(self, "No symbol table info available.");
        } else if rows.is_empty() {
            say!(self, "No {}.", if wants_parameters { "arguments" } else { "locals" });
        }
        rows.into_iter().for_each(|(name, text)| say!(self, "{indent}{name} = {text}"));
        Ok(())
    }

    pub(super) fn list_threads(&mut self) -> Result<()> {
        let state = self.running("No threads.")?.state;
        let frame_of = |(number, tid)| (number, tid, Frame::innermost(&state.timeline.now().threads[&tid]));
        let (threads, current): (Vec<_>, _) = (state.threads().into_iter().map(frame_of).collect(), state.thread);
        say!(self, "  Id   Target Id         Frame");
        for (number, tid, frame) in threads {
            say!(
                self,
                "{} {number:<4} Thread {tid:<10} {}",
                if tid == current { '*' } else { ' ' },
                self.frame_header(&frame)?
            );
        }
        Ok(())
    }

    pub(super) fn thread(&mut self, rest: &str) -> Result<()> {
        let state = self.running("No thread selected.")?.state;
        let (threads, current) = (state.threads(), state.thread);
        if let ("apply", rest) = first_word(rest) {
            let (which, command) = first_word(rest);
            if first_word(command).0.starts_with('t') {
                return Err("That command cannot be applied to threads.".into());
            }
            for &(number, tid) in threads.iter().rev().filter(|thread| which == "all" || which == thread.0.to_string())
            {
                self.switch_to(tid)?;
                say!(self, "\nThread {number} (Thread {tid}):");
                self.execute(command);
            }
            return self.switch_to(current);
        }
        let wanted =
            |thread: &&(usize, u32)| if rest.is_empty() { thread.1 == current } else { thread.0.to_string() == rest };
        let &(number, tid) = threads.iter().find(wanted).ok_or_else(|| format!("Unknown thread {rest}."))?;
        say!(
            self,
            "[{} {number} (Thread {tid})]",
            if rest.is_empty() { "Current thread is" } else { "Switching to thread" }
        );
        if rest.is_empty() { Ok(()) } else { self.switch_to(tid).and_then(|()| self.show_frame(0)) }
    }

    fn switch_to(&mut self, tid: u32) -> Result<()> {
        self.settings.depth = 0;
        self.debugger().map(|mut debugger| debugger.select_thread(tid))
    }
}

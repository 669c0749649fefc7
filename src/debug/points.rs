//! Breakpoints and watchpoints, and whether an arrival is a hit of one.

use crate::Result;
use crate::debugger::{Debugger, Reason};
use crate::expression::Value;
use crate::locations::Location;
use crate::timeline::{Arrival, Touch};
use std::ops::Range;
use tabcc_cpu::Watch;
use tabcc_cpu::memory::Access;
use tabcc_linux::Pid;
use tabcc_symbols::{Frame, Position, Symbols};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Interest {
    Changes,
    Reads,
    Accesses,
}

#[derive(Clone)]
pub struct Watchpoint {
    pub expression: String,
    pub interest: Interest,
    frame: Frame,
    lifetime: Option<Lifetime>,
    /// Every byte that the expression read, so that it follows a pointer which changes.
    bytes: Vec<Range<u64>>,
    /// `None` while it cannot be read.
    value: Option<Value>,
}

/// Where the frame that holds a watched local begins and ends.
#[derive(Clone, Copy)]
struct Lifetime {
    thread: Pid,
    entry: u64,
    return_address: u64,
    base: u64,
}

/// What a watchpoint saw.
#[derive(Clone)]
pub struct Sighting {
    pub id: u32,
    pub expression: String,
    pub interest: Interest,
    pub has_changed: bool,
    pub old: Option<Value>,
    pub new: Option<Value>,
}

pub enum Target {
    /// There are no addresses while its library has yet to be loaded.
    Code(Location, Vec<u64>),
    Data(Box<Watchpoint>),
}

pub struct Point {
    pub id: u32,
    pub target: Target,
    pub condition: Option<String>,
    pub is_enabled: bool,
    pub is_temporary: bool,
    pub hits: u32,
    pub hits_to_ignore: u32,
}

#[derive(Default)]
pub struct Points {
    pub all: Vec<Point>,
    pub last_id: u32,
}

impl Point {
    pub fn addresses(&self) -> &[u64] {
        if let Target::Code(_, addresses) = &self.target { addresses } else { &[] }
    }

    fn watchpoint(&self) -> Option<&Watchpoint> {
        if let Target::Data(watchpoint) = &self.target { Some(watchpoint) } else { None }
    }
}

impl Points {
    fn add(&mut self, target: Target, condition: Option<String>, is_temporary: bool) -> &Point {
        self.last_id += 1;
        let id = self.last_id;
        self.all.push_mut(Point { id, target, condition, is_enabled: true, is_temporary, hits: 0, hits_to_ignore: 0 })
    }

    pub fn get(&mut self, id: u32) -> Result<&mut Point> {
        self.all.iter_mut().find(|point| point.id == id).ok_or_else(|| format!("No breakpoint number {id}."))
    }

    pub fn remove(&mut self, id: u32) {
        self.all.retain(|point| point.id != id);
    }

    pub fn resolve(&mut self, symbols: &Symbols) {
        for point in &mut self.all {
            if let Target::Code(location, addresses) = &mut point.target {
                *addresses = location.addresses(symbols).unwrap_or_default();
            }
        }
    }

    /// For a new run, in which the old frames do not exist.
    pub fn restart(&mut self) {
        self.all.retain(|point| point.watchpoint().is_none_or(|watchpoint| watchpoint.lifetime.is_none()));
        self.all.iter_mut().for_each(|point| point.hits = 0);
    }

    fn enabled(&self) -> impl Iterator<Item = &Point> {
        self.all.iter().filter(|point| point.is_enabled)
    }

    pub fn addresses(&self, is_backward: bool) -> impl Iterator<Item = u64> {
        let lifetimes = self.enabled().filter_map(|point| point.watchpoint()?.lifetime);
        let ends = lifetimes.map(move |life| if is_backward { life.entry } else { life.return_address });
        self.enabled().flat_map(Point::addresses).copied().chain(ends)
    }

    pub fn watches(&self) -> impl Iterator<Item = Watch> {
        self.enabled().filter_map(Point::watchpoint).flat_map(|watchpoint| {
            let includes_reads = watchpoint.interest != Interest::Changes;
            watchpoint.bytes.iter().map(move |bytes| Watch { bytes: bytes.clone(), includes_reads })
        })
    }

    /// Counts a stop, and removes what it has used up.
    pub fn note(&mut self, reason: &Reason) {
        if let Reason::OutOfScope(id) = reason {
            return self.remove(*id);
        }
        let hit = reason.points_hit();
        self.all.retain(|point| !(point.is_temporary && hit.contains(&point.id)));
        self.all.iter_mut().filter(|point| hit.contains(&point.id)).for_each(|point| point.hits += 1);
    }
}

impl Reason {
    pub fn points_hit(&self) -> Vec<u32> {
        match self {
            Reason::Breakpoint { id, others, .. } => [*id].into_iter().chain(others.iter().copied()).collect(),
            Reason::Watchpoint(sighting) => vec![sighting.id],
            _ => Vec::new(),
        }
    }
}

impl Debugger<'_> {
    /// `here` is the file that a bare line number is in.
    pub fn location(&mut self, text: &str, frame: Frame, here: Option<&Position>) -> Result<Location> {
        match text.strip_prefix('*') {
            Some(expression) => self.scope(frame).address(expression).map(Location::Address),
            None => Location::parse(text, here),
        }
    }

    pub fn add_breakpoint(
        &mut self,
        location: Location,
        condition: Option<&str>,
        is_temporary: bool,
    ) -> Result<&Point> {
        let symbols = &self.state.symbols;
        let may_load_later = symbols.modules().first().is_some_and(|first| first.binary.elf.interpreter().is_some());
        let addresses = match location.addresses(symbols) {
            Err(_) if may_load_later && self.state.timeline.now().time == 0 => Vec::new(),
            addresses => addresses?,
        };
        self.check_condition(condition, &addresses)?;
        Ok(self.state.points.add(Target::Code(location, addresses), condition.map(String::from), is_temporary))
    }

    pub fn check_condition(&mut self, condition: Option<&str>, addresses: &[u64]) -> Result<()> {
        let Some((condition, &pc)) = condition.zip(addresses.first()) else { return Ok(()) };
        let frame = Frame { pc, ..self.state.innermost() };
        self.scope(frame).type_of(condition).map(drop)
    }

    pub fn add_watchpoint(
        &mut self,
        expression: &str,
        condition: Option<&str>,
        interest: Interest,
        frame: Frame,
    ) -> Result<&Point> {
        if interest != Interest::Changes && self.with_memory(|_, memory| memory.is_shadowed()) {
            return Err("Reads cannot be watched in a program that runs under the checker.".into());
        }
        self.check_condition(condition, &[frame.site()])?;
        let mut scope = self.scope(frame.clone());
        scope.type_of(expression)?;
        let lifetime = scope.uses_locals.then(|| self.lifetime_of(&frame));
        let mut watchpoint =
            Watchpoint { expression: expression.into(), interest, frame, lifetime, bytes: Vec::new(), value: None };
        self.look_at(&mut watchpoint);
        if watchpoint.bytes.is_empty() {
            return Err(format!("Cannot watch `{expression}', which is not in memory."));
        }
        Ok(self.state.points.add(Target::Data(Box::new(watchpoint)), condition.map(String::from), false))
    }

    fn lifetime_of(&mut self, frame: &Frame) -> Lifetime {
        Lifetime {
            thread: self.state.thread,
            entry: self.state.symbols.symbol_at(frame.site()).map_or(0, |(_, code)| code.start),
            return_address: self.caller(frame).map_or(0, |caller| caller.pc),
            base: self.base_of(frame),
        }
    }

    /// Reads a watchpoint's value again, and gives the old one.
    fn look_at(&mut self, watchpoint: &mut Watchpoint) -> Option<Value> {
        let mut scope = self.scope(watchpoint.frame.clone());
        scope.may_change = false;
        let value = scope.evaluate(&watchpoint.expression).and_then(|value| scope.fetch(value));
        watchpoint.bytes = scope.reads;
        std::mem::replace(&mut watchpoint.value, value.ok())
    }

    /// Looks at the watchpoint with this index, if it is one, and says what it saw.
    fn sight(&mut self, index: usize, touch: Touch) -> Option<Sighting> {
        let point = &self.state.points.all[index];
        let (id, mut watchpoint) = (point.id, Box::new(point.watchpoint()?.clone()));
        let is_own = |address: u64| {
            watchpoint.bytes.iter().any(|bytes| bytes.start < address.saturating_add(8) && address < bytes.end)
        };
        let is_wanted = match (watchpoint.interest, touch) {
            (Interest::Reads, Touch::Access(address, Access::Read))
            | (Interest::Accesses, Touch::Access(address, _)) => is_own(address),
            _ => false,
        };
        let old = self.look_at(&mut watchpoint);
        let Watchpoint { expression, interest, value: new, .. } = (*watchpoint).clone();
        self.state.points.all[index].target = Target::Data(watchpoint);
        let has_changed = old.as_ref().map(|old| &old.contents) != new.as_ref().map(|new| &new.contents);
        (is_wanted || has_changed && interest != Interest::Reads).then_some(Sighting {
            id,
            expression,
            interest,
            has_changed,
            old,
            new,
        })
    }

    /// After a jump in time or a change by the user.
    pub fn refresh_watchpoints(&mut self) {
        (0..self.state.points.all.len()).for_each(|index| drop(self.sight(index, Touch::Change)));
    }

    fn has_left(&mut self, life: Lifetime, frame: &Frame, is_backward: bool) -> bool {
        life.thread == self.state.thread
            && match is_backward {
                true => frame.pc == life.entry && self.base_of(frame) == life.base,
                false => frame.pc == life.return_address && frame.sp() >= life.base,
            }
    }

    /// The first point that the selected thread has hit by arriving.
    pub fn hit(&mut self, arrival: Arrival, is_backward: bool) -> Option<Reason> {
        let (frame, mut first) = (self.state.innermost(), None);
        for index in 0..self.state.points.all.len() {
            let point = &self.state.points.all[index];
            let (id, lifetime) = (point.id, point.watchpoint().and_then(|watchpoint| watchpoint.lifetime));
            let reason = if !point.is_enabled {
                None
            } else if arrival.is_at_breakpoint && point.addresses().contains(&frame.pc) {
                Some(Reason::Breakpoint { id, is_temporary: point.is_temporary, others: Vec::new() })
            } else if arrival.is_at_breakpoint && lifetime.is_some_and(|life| self.has_left(life, &frame, is_backward))
            {
                return Some(Reason::OutOfScope(id));
            } else {
                arrival
                    .touch
                    .and_then(|touch| self.sight(index, touch))
                    .map(|sighting| Reason::Watchpoint(Box::new(sighting)))
            };
            match (&mut first, reason.and_then(|reason| self.filter(index, reason, &frame, is_backward))) {
                (None, reason) => first = reason,
                (Some(Reason::Breakpoint { others, .. }), Some(Reason::Breakpoint { .. })) => others.push(id),
                _ => {}
            }
        }
        first
    }

    /// Applies a point's condition, and its count of hits to ignore.
    fn filter(&mut self, index: usize, reason: Reason, frame: &Frame, is_backward: bool) -> Option<Reason> {
        let point = &self.state.points.all[index];
        if let Some(condition) = point.condition.clone() {
            let (id, frame) = (point.id, point.watchpoint().map_or(frame, |watchpoint| &watchpoint.frame).clone());
            match self.scope(frame).holds(&condition) {
                Ok(true) => {}
                Ok(false) => return None,
                Err(error) => {
                    return Some(Reason::Failure(format!(
                        "Error in testing the condition of breakpoint {id}:\n{error}"
                    )));
                }
            }
        }
        let point = &mut self.state.points.all[index];
        if point.hits_to_ignore == 0 || is_backward {
            return Some(reason);
        }
        (point.hits, point.hits_to_ignore) = (point.hits + 1, point.hits_to_ignore - 1);
        None
    }
}

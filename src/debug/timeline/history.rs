//! What is kept of a process's past: snapshots, and everything that the kernel did to it in between.
//!
//! Between two events a process only runs its own instructions, which give the same result every time. So any
//! moment is the snapshot before it, run forwards with the events applied. The kernel is not run again.

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;
use tabcc_cpu::memory::{Edit, Memory};
use tabcc_cpu::{Machine, Registers, Slot};
use tabcc_linux::{Image, Pid};

const MOST_SNAPSHOTS: usize = 48;
const MOST_EVENT_BYTES: usize = 32 << 20;

/// The whole state of the process, just before the `running` thread's next instruction.
#[derive(Clone)]
pub struct Moment {
    /// How many instructions its threads have run.
    pub time: u64,
    pub image: Rc<Image>,
    pub threads: BTreeMap<Pid, Registers>,
    pub running: Pid,
    /// How many events have been applied.
    pub events: usize,
}

pub enum Change {
    Slots(Vec<(Slot, u64)>),
    Whole(Box<Registers>),
    Exited,
}

pub struct Event {
    pub time: u64,
    pub edits: Vec<Edit>,
    pub changes: Vec<(Pid, Change)>,
    /// The thread that runs next.
    pub running: Pid,
}

#[derive(Default)]
pub struct History {
    /// By time. Nothing before the first can be reached.
    snapshots: Vec<Moment>,
    events: VecDeque<Event>,
    forgotten_events: usize,
    pub event_bytes: usize,
}

impl Moment {
    /// The machine must have this moment's image loaded. The two share their pages until either writes one.
    pub fn copy(&self, machine: &mut Machine) -> Moment {
        Moment { image: Image::detached(machine.fork()), ..self.clone() }
    }

    pub fn apply(&mut self, event: &Event, memory: &mut Memory) {
        event.edits.iter().for_each(|edit| memory.redo(edit));
        for (tid, change) in &event.changes {
            match (change, self.threads.get_mut(tid)) {
                (Change::Slots(slots), Some(registers)) => {
                    slots.iter().for_each(|&(slot, value)| registers[slot] = value)
                }
                (Change::Whole(registers), _) => drop(self.threads.insert(*tid, (**registers).clone())),
                _ => drop(self.threads.remove(tid)),
            }
        }
        (self.running, self.events) = (event.running, self.events + 1);
    }
}

impl Change {
    /// The kernel changes the floating-point state only for a signal, which also moves the program counter.
    pub fn between(old: Option<&Registers>, new: &Registers) -> Option<Change> {
        let Some(old) = old.filter(|old| old.pc == new.pc) else { return Some(Change::Whole(Box::new(new.clone()))) };
        let changed = (0..=Slot::MONITOR.0).map(Slot).filter(|&slot| old[slot] != new[slot]);
        let slots: Vec<_> = changed.map(|slot| (slot, new[slot])).collect();
        (!slots.is_empty()).then_some(Change::Slots(slots))
    }
}

impl Event {
    fn size(&self) -> usize {
        let edit = |edit: &Edit| size_of::<Edit>() + if let Edit::Write(_, bytes) = edit { bytes.len() } else { 0 };
        let change = |(_, change): &(Pid, Change)| match change {
            Change::Slots(slots) => size_of::<Change>() + size_of_val(&slots[..]),
            _ => size_of::<Registers>(),
        };
        size_of::<Event>() + self.edits.iter().map(edit).chain(self.changes.iter().map(change)).sum::<usize>()
    }
}

impl History {
    /// A history whose next event will have this number.
    pub fn starting_at(event: usize) -> History {
        History { forgotten_events: event, ..History::default() }
    }

    pub fn start(&self) -> Option<u64> {
        self.snapshots.first().map(|first| first.time)
    }

    pub fn event(&self, number: usize) -> Option<&Event> {
        self.events.get(number.checked_sub(self.forgotten_events)?)
    }

    pub fn add_event(&mut self, event: Event) {
        self.event_bytes += event.size();
        self.events.push_back(event);
    }

    pub fn snapshot_before(&self, time: u64) -> Option<&Moment> {
        self.snapshots.iter().rfind(|snapshot| snapshot.time <= time)
    }

    /// Snapshots are then thinned, so that they stay dense around this one and grow sparse away from it.
    pub fn add_snapshot(&mut self, snapshot: Moment, is_too_large: &dyn Fn() -> bool) {
        let focus = snapshot.time;
        self.snapshots.insert(self.snapshots.partition_point(|other| other.time <= focus), snapshot);
        while self.snapshots.len() > MOST_SNAPSHOTS || is_too_large() {
            let loss = |index: &usize| {
                let [before, this, after] = [index - 1, *index, index + 1].map(|index| self.snapshots[index].time);
                (u128::from(after - before) << 32) / u128::from(this.abs_diff(focus) + 1)
            };
            let Some(least_missed) = (1..self.snapshots.len() - 1).min_by_key(loss) else { return };
            self.snapshots.remove(least_missed);
        }
    }

    /// Gives up the oldest stretches for as long as the history takes too much memory.
    pub fn forget_oldest(&mut self, is_too_large: &dyn Fn() -> bool) {
        while self.snapshots.len() > 1 && (self.event_bytes > MOST_EVENT_BYTES || is_too_large()) {
            self.snapshots.remove(0);
            let count = self.snapshots[0].events - self.forgotten_events;
            self.event_bytes -= self.events.drain(..count).map(|event| event.size()).sum::<usize>();
            self.forgotten_events += count;
        }
    }

    /// When a thread began the last instruction that it ran before `time`.
    pub fn last_instruction(&self, tid: Pid, mut time: u64) -> Option<u64> {
        let first = self.snapshots.first()?;
        let earlier = self.events.range(..self.events.partition_point(|event| event.time < time));
        for (start, running) in
            earlier.rev().map(|event| (event.time, event.running)).chain([(first.time, first.running)])
        {
            if running == tid && start < time {
                return Some(time - 1);
            }
            time = time.min(start);
        }
        None
    }
}

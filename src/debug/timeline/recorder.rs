//! Follows one process of a running job, and writes its history.

use super::Halt;
use super::history::{Change, Event, History, Moment};
use super::probe::Probe;
use tabcc_cpu::memory::{Edit, PAGE};
use tabcc_cpu::{Machine, Registers, Stop};
use tabcc_linux::{Job, Pid, Tracer, signal};

/// Instructions between snapshots when interpreting and when translating: about 15 ms of replay.
const SNAPSHOT_INTERVALS: [u64; 2] = [2_000_000, 8_000_000];

/// Copying a page after a snapshot takes as long as some of these, so snapshots of a busy heap come less often.
const INSTRUCTIONS_PER_COPIED_PAGE: u64 = 4000;

const EVENT_BYTES_BETWEEN_SNAPSHOTS: usize = 2 << 20;

/// Snapshots may hold this much, or as much as the process itself if that is more.
const SNAPSHOT_BYTES: u64 = 128 << 20;

/// The signals that are part of normal life. The two after the named ones are the C library's own.
const QUIET_SIGNALS: [u8; 9] =
    [signal::ALRM, signal::CHLD, signal::URG, signal::VTALRM, signal::PROF, signal::WINCH, signal::KILL, 32, 33];

pub struct Recorder {
    pub pid: Pid,
    pub present: Moment,
    pub history: History,
    pub probe: Probe,
    pub halt: Option<Halt>,
    /// Every thread that the process has had, oldest first.
    pub threads_seen: Vec<Pid>,
    /// How it ended, as `waitpid` gives it.
    pub wait_status: Option<u32>,
    /// Another process could write to such memory unseen, so there is no history while it has any.
    pub shares_memory: bool,
    /// The time, the event bytes and the job's memory at the last snapshot.
    last_snapshot: (u64, usize, u64),
    own_bytes: u64,
    was_checked: bool,
    ran_last: bool,
    pub announced_signals: u64,
    reports_seen: usize,
    newest_child: Option<Pid>,
}

impl Recorder {
    pub fn new(job: &Job, pid: Pid) -> Recorder {
        let image = job.image(pid).cloned().unwrap_or_default();
        Recorder {
            pid,
            present: Moment { time: 0, image, threads: Default::default(), running: pid, events: 0 },
            history: History::default(),
            probe: Probe::default(),
            halt: None,
            threads_seen: Vec::new(),
            wait_status: None,
            shares_memory: false,
            last_snapshot: (0, 0, 0),
            own_bytes: 0,
            was_checked: false,
            ran_last: false,
            announced_signals: 0,
            reports_seen: job.report_count(),
            newest_child: job.newest_child(pid),
        }
    }

    pub fn is_too_large<'a>(&self, job: &'a Job) -> impl Fn() -> bool + use<'a> {
        let limit = self.own_bytes + self.own_bytes.max(SNAPSHOT_BYTES);
        move || job.memory_in_use() > limit
    }

    /// Records what the kernel has done since the process last ran. `tid` runs next, with `registers`.
    pub fn catch_up(&mut self, job: &Job, tid: Pid, registers: &Registers, machine: &mut Machine) {
        let (edits, present) = (machine.memory.stop_journal(), &mut self.present);
        machine.memory.start_journal();
        let (mut changes, image) = (Vec::new(), present.image.clone());
        for (other, saved) in job.threads_in(&image) {
            // A waiting thread's registers are compared when its turn comes.
            if other == tid || !present.threads.contains_key(&other) {
                let now = if other == tid { registers } else { saved };
                let Some(change) = Change::between(present.threads.get(&other), now) else { continue };
                if present.threads.insert(other, now.clone()).is_none() {
                    let is_own = job.process_of(other) == Some(self.pid);
                    if is_own { &mut self.threads_seen } else { &mut self.probe.strangers }.push(other);
                }
                changes.push((other, change));
            }
        }
        if job.threads_in(&image).count() < present.threads.len() {
            let exited =
                present.threads.extract_if(.., |&other, _| job.threads_in(&image).all(|alive| alive.0 != other));
            changes.extend(exited.map(|(other, _)| (other, Change::Exited)));
        }
        if !edits.is_empty() || !changes.is_empty() || present.running != tid {
            (present.running, present.events) = (tid, present.events + 1);
            let event = Event { time: present.time, edits, changes, running: tid };
            self.add_event(event, machine);
        }
        if std::mem::replace(&mut self.was_checked, machine.is_checked()) != self.was_checked || self.shares_memory {
            self.history = History::starting_at(self.present.events);
        }
        if !self.shares_memory && self.is_snapshot_due(job, machine) {
            self.take_snapshot(job, machine);
        }
    }

    fn add_event(&mut self, event: Event, machine: &Machine) {
        self.probe.notice(&event.edits);
        if self.present.events == 1 || event.edits.iter().any(|edit| !matches!(edit, Edit::Write(..))) {
            let mut regions = machine.memory.space().regions();
            self.shares_memory = regions.any(|(_, region)| region.is_shared() && region.protection.writable());
        }
        if event.edits.iter().any(|edit| matches!(edit, Edit::Map(_, region) if region.protection.executable())) {
            self.halt = Some(Halt::MappedCode);
        }
        self.history.add_event(event);
    }

    fn is_snapshot_due(&self, job: &Job, machine: &Machine) -> bool {
        let (time, event_bytes, memory) = self.last_snapshot;
        let copied_pages = job.memory_in_use().saturating_sub(memory) / PAGE;
        let interval =
            SNAPSHOT_INTERVALS[usize::from(machine.jit.is_some())] + copied_pages * INSTRUCTIONS_PER_COPIED_PAGE;
        self.history.start().is_none()
            || self.present.time - time >= interval
            || self.history.event_bytes > event_bytes + EVENT_BYTES_BETWEEN_SNAPSHOTS
    }

    fn take_snapshot(&mut self, job: &Job, machine: &mut Machine) {
        self.own_bytes = machine.memory.space().touched();
        let is_too_large = self.is_too_large(job);
        self.history.add_snapshot(self.present.copy(machine), &is_too_large);
        self.history.forget_oldest(&is_too_large);
        self.last_snapshot = (self.present.time, self.history.event_bytes, job.memory_in_use());
    }

    fn news(&mut self, job: &Job) -> Option<Halt> {
        let image = job.image(self.pid);
        // The report of a crash follows its signal, which has had its stop.
        let has_crashed = image.is_none() && self.announced_signals != 0;
        if std::mem::replace(&mut self.reports_seen, job.report_count()) < self.reports_seen
            && self.ran_last
            && !has_crashed
        {
            return Some(Halt::Report);
        }
        self.wait_status = self.wait_status.or(job.wait_status(self.pid));
        if !std::rc::Rc::ptr_eq(image?, &self.present.image) {
            return Some(Halt::Executed);
        }
        if let Some(child) = job.newest_child(self.pid).filter(|&child| Some(child) > self.newest_child) {
            self.newest_child = Some(child);
            return Some(Halt::Forked(child));
        }
        let quiet = QUIET_SIGNALS.into_iter().fold(0, |set, number| set | signal::bit(number));
        let threads = || self.present.threads.keys().filter(|tid| !self.probe.strangers.contains(tid));
        let due = threads().fold(0, |set, &tid| set | job.signals_due(tid)) & !quiet;
        let fresh = due & !self.announced_signals;
        self.announced_signals &= due;
        let number = (fresh != 0).then(|| fresh.trailing_zeros() as u8 + 1)?;
        let &tid = threads().find(|&&tid| job.signals_due(tid) & signal::bit(number) != 0)?;
        self.announced_signals |= signal::bit(number);
        Some(Halt::Signal(tid, number))
    }
}

impl Tracer for Recorder {
    fn halts(&mut self, job: &Job) -> bool {
        self.halt = self.halt.take().or_else(|| self.news(job));
        self.halt.is_some()
    }

    fn run(&mut self, job: &Job, tid: Pid, machine: &mut Machine, fuel: u32) -> (u32, Stop) {
        self.ran_last = job.threads_in(&self.present.image).any(|thread| thread.0 == tid);
        if !self.ran_last {
            return machine.run(fuel);
        }
        let registers = machine.registers.clone();
        self.catch_up(job, tid, &registers, machine);
        self.halt = self.halt.take().or_else(|| self.probe.arrive(tid, registers.pc).map(Halt::Arrival));
        if self.halt.is_some() {
            return (0, Stop::OutOfFuel);
        }
        machine.memory.stop_journal();
        let (count, stop, arrival) = self.probe.run(tid, machine, fuel);
        machine.memory.start_journal();
        self.present.time += u64::from(count);
        self.present.threads.entry(tid).and_modify(|registers| registers.clone_from(&machine.registers));
        self.halt = arrival.map(Halt::Arrival);
        (count, stop)
    }
}

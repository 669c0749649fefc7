//! A one-way stream of bytes: a pipe, a FIFO, or one direction of a connected socket.

use crate::abi::errno::*;
use crate::abi::open::{POLL_ERROR, POLL_HANG_UP, POLL_IN, POLL_OUT};
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;

pub const CAPACITY: usize = 1 << 16;

/// Writes up to this size are never split.
const ATOMIC: usize = 4096;

#[derive(Default)]
pub struct Channel {
    bytes: RefCell<VecDeque<u8>>,
    /// The ends that are open now, and how many have ever been: readers first.
    open: [Cell<u32>; 2],
    opened: [Cell<u32>; 2],
    pub fed_by_host: Cell<bool>,
}

pub struct End<const WRITES: usize> {
    pub channel: Rc<Channel>,
    /// How many far ends had come and gone before this one was opened.
    far_ends_before: u32,
}

pub type Reader = End<0>;
pub type Writer = End<1>;

impl Channel {
    pub fn new() -> Rc<Channel> {
        Rc::default()
    }

    fn end<const WRITES: usize>(self: &Rc<Channel>) -> End<WRITES> {
        [&self.open[WRITES], &self.opened[WRITES]].into_iter().for_each(|count| count.set(count.get() + 1));
        End { channel: self.clone(), far_ends_before: self.opened[1 - WRITES].get() - self.open[1 - WRITES].get() }
    }

    pub fn reader(self: &Rc<Channel>) -> Reader {
        self.end()
    }

    pub fn writer(self: &Rc<Channel>) -> Writer {
        self.end()
    }

    pub fn host_writer(self: &Rc<Channel>) -> Writer {
        self.fed_by_host.set(true);
        self.end()
    }

    pub fn buffered(&self) -> usize {
        self.bytes.borrow().len()
    }
}

impl<const WRITES: usize> End<WRITES> {
    pub fn far_end_is_open(&self) -> bool {
        self.channel.open[1 - WRITES].get() > 0
    }

    /// Whether a far end has been open at any time since this one was, which opening a FIFO waits for.
    pub fn has_met_far_end(&self) -> bool {
        self.channel.opened[1 - WRITES].get() > self.far_ends_before
    }
}

impl<const WRITES: usize> Drop for End<WRITES> {
    fn drop(&mut self) {
        self.channel.open[WRITES].update(|count| count - 1);
    }
}

impl Reader {
    pub fn read(&self, length: usize, peek: bool) -> Result<Vec<u8>, Errno> {
        let mut bytes = self.channel.bytes.borrow_mut();
        if bytes.is_empty() && self.far_end_is_open() {
            return Err(EAGAIN);
        }
        let (front, back) = bytes.as_slices();
        let from_front = length.min(front.len());
        let taken = [&front[..from_front], &back[..back.len().min(length - from_front)]].concat();
        if !peek {
            bytes.drain(..taken.len());
        }
        Ok(taken)
    }

    pub fn poll(&self) -> u16 {
        let hung_up = !self.far_end_is_open() && self.has_met_far_end();
        (if self.channel.buffered() > 0 { POLL_IN } else { 0 }) | if hung_up { POLL_HANG_UP } else { 0 }
    }
}

impl Writer {
    /// Ignores the capacity.
    pub fn append(&self, bytes: &[u8]) {
        self.channel.bytes.borrow_mut().extend(bytes);
    }

    pub fn write(&self, bytes: &[u8], capacity: usize) -> Result<usize, Errno> {
        let count = capacity.saturating_sub(self.channel.buffered()).min(bytes.len());
        match () {
            _ if !self.far_end_is_open() => return Err(EPIPE),
            _ if count < bytes.len().min(ATOMIC) => return Err(EAGAIN),
            _ => self.append(&bytes[..count]),
        }
        Ok(count)
    }

    pub fn poll(&self, capacity: usize) -> u16 {
        let room = if self.channel.buffered() + ATOMIC <= capacity { POLL_OUT } else { 0 };
        room | if self.far_end_is_open() { 0 } else { POLL_ERROR }
    }
}

//! Unix, TCP and UDP sockets. They reach only the job's own processes: there is no network behind them.

use super::pipe::{Channel, Reader, Writer};
use crate::abi::errno::*;
use crate::abi::open::{POLL_HANG_UP, POLL_IN, POLL_OUT, POLL_READ_HANG_UP};
use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::{Rc, Weak};

pub const UNIX: u16 = 1;
pub const INTERNET: u16 = 2;
pub const LOOPBACK: [u8; 4] = [127, 0, 0, 1];
pub const BUFFER_SIZE: usize = 212_992;
const LARGEST_DATAGRAM: usize = 65_507;

#[derive(Clone, PartialEq, Eq)]
pub enum Address {
    Internet([u8; 4], u16),
    /// A path, an abstract name that starts with a zero, or nothing.
    Unix(Vec<u8>),
}

/// What two sockets may not both be bound to.
#[derive(PartialEq, Eq)]
pub enum Binding {
    Port { number: u16, stream: bool },
    Inode(u64),
    Abstract(Vec<u8>),
}

#[derive(Default)]
pub struct Network {
    bound: Vec<(Binding, Weak<Socket>)>,
    ports_given: u16,
    /// The channels of the FIFOs that are open, by inode.
    pub fifos: Vec<(u64, Weak<Channel>)>,
}

impl Network {
    pub fn find(&self, binding: &Binding) -> Option<Rc<Socket>> {
        self.bound.iter().filter(|entry| entry.0 == *binding).find_map(|entry| entry.1.upgrade())
    }

    pub fn bind(&mut self, binding: Binding, socket: &Rc<Socket>) -> Result<(), Errno> {
        crate::kernel::require(self.find(&binding).is_none(), EADDRINUSE)?;
        self.bound.retain(|entry| entry.1.strong_count() > 0);
        self.bound.push((binding, Rc::downgrade(socket)));
        Ok(())
    }

    pub fn free_port(&mut self, stream: bool) -> Result<u16, Errno> {
        const EPHEMERAL: std::ops::Range<u16> = 40_000..61_000;
        for _ in EPHEMERAL {
            self.ports_given = (self.ports_given + 1) % EPHEMERAL.len() as u16;
            let number = EPHEMERAL.start + self.ports_given;
            if self.find(&Binding::Port { number, stream }).is_none() {
                return Ok(number);
            }
        }
        Err(EADDRNOTAVAIL)
    }
}

#[derive(Default)]
pub struct State {
    pub local: Option<Address>,
    pub remote: Option<Address>,
    /// A stream's two directions. Shutting one down drops it.
    pub reader: Option<Reader>,
    pub writer: Option<Writer>,
    /// The connections that a listening socket has not accepted yet.
    pub backlog: Option<VecDeque<Rc<Socket>>>,
    datagrams: VecDeque<(Address, Vec<u8>)>,
    /// Where a connected Unix datagram socket sends.
    pub partner: Weak<Socket>,
    /// TCP learns that its peer has gone only by writing to it once.
    was_reset: bool,
    /// By level and name.
    pub options: Vec<([u32; 2], Vec<u8>)>,
}

/// The bytes and, for a datagram, its sender and its full length.
pub type Received = (Vec<u8>, Option<(Address, usize)>);

pub struct Socket {
    pub domain: u16,
    pub stream: bool,
    pub state: RefCell<State>,
}

impl Socket {
    pub fn new(domain: u16, stream: bool) -> Rc<Socket> {
        Rc::new(Socket { domain, stream, state: RefCell::default() })
    }

    pub fn local_address(&self) -> Address {
        let unnamed = || if self.domain == UNIX { Address::Unix(Vec::new()) } else { Address::Internet([0; 4], 0) };
        self.state.borrow().local.clone().unwrap_or_else(unnamed)
    }

    pub fn join(a: &Rc<Socket>, b: &Rc<Socket>) {
        for (from, to) in [(a, b), (b, a)] {
            let (channel, remote) = (Channel::new(), to.local_address());
            to.state.borrow_mut().reader = a.stream.then(|| channel.reader());
            let mut state = from.state.borrow_mut();
            (state.writer, state.partner, state.remote) =
                (a.stream.then(|| channel.writer()), Rc::downgrade(to), Some(remote));
        }
    }

    pub fn receive(&self, length: usize, peek: bool) -> Result<Received, Errno> {
        let mut state = self.state.borrow_mut();
        if self.stream {
            crate::kernel::require(state.remote.is_some(), ENOTCONN)?;
            return Ok((state.reader.as_ref().map_or(Ok(Vec::new()), |reader| reader.read(length, peek))?, None));
        }
        let (sender, mut bytes) =
            if peek { state.datagrams.front().cloned() } else { state.datagrams.pop_front() }.ok_or(EAGAIN)?;
        let whole = bytes.len();
        bytes.truncate(length);
        Ok((bytes, Some((sender, whole))))
    }

    pub fn send_stream(&self, bytes: &[u8]) -> Result<usize, Errno> {
        let mut state = self.state.borrow_mut();
        crate::kernel::require(state.remote.is_some() || self.domain == INTERNET, ENOTCONN)?;
        match state.writer.as_ref().ok_or(EPIPE)?.write(bytes, BUFFER_SIZE) {
            Err(EPIPE) if self.domain == INTERNET && !std::mem::replace(&mut state.was_reset, true) => Ok(bytes.len()),
            result => result,
        }
    }

    fn is_full(&self) -> bool {
        self.state.borrow().datagrams.iter().map(|datagram| datagram.1.len() + 256).sum::<usize>() >= BUFFER_SIZE
    }

    /// UDP drops what there is no room for.
    pub fn deliver(&self, sender: Address, bytes: &[u8]) -> Result<(), Errno> {
        crate::kernel::require(
            bytes.len() <= if self.domain == UNIX { BUFFER_SIZE } else { LARGEST_DATAGRAM },
            EMSGSIZE,
        )?;
        if self.is_full() {
            return crate::kernel::require(self.domain == INTERNET, EAGAIN);
        }
        self.state.borrow_mut().datagrams.push_back((sender, bytes.to_vec()));
        Ok(())
    }

    pub fn buffered(&self) -> usize {
        let state = self.state.borrow();
        state
            .reader
            .as_ref()
            .map_or(state.datagrams.front().map_or(0, |datagram| datagram.1.len()), |reader| reader.channel.buffered())
    }

    pub fn poll(&self) -> u16 {
        let state = self.state.borrow();
        let when = |happened: bool, events: u16| if happened { events } else { 0 };
        if let Some(backlog) = &state.backlog {
            return when(!backlog.is_empty(), POLL_IN);
        }
        if !self.stream {
            return when(!state.datagrams.is_empty(), POLL_IN)
                | when(state.partner.upgrade().is_none_or(|to| !to.is_full()), POLL_OUT);
        }
        let input_ended = state.reader.as_ref().is_none_or(|reader| !reader.far_end_is_open());
        let output_ended = state.writer.as_ref().is_none_or(|writer| !writer.far_end_is_open());
        let knows_it = state.writer.is_none() || self.domain == UNIX || state.was_reset;
        when(self.buffered() > 0, POLL_IN)
            | when(input_ended, POLL_IN | POLL_READ_HANG_UP)
            | when(
                output_ended || state.writer.as_ref().is_some_and(|writer| writer.poll(BUFFER_SIZE) & POLL_OUT != 0),
                POLL_OUT,
            )
            | when(input_ended && output_ended && knows_it, POLL_HANG_UP)
    }
}

//! Open files of every kind, and the table of descriptors that a process reaches them through.

mod console;
mod locks;
pub mod pipe;
pub mod socket;

pub use console::{Console, SETTINGS_SIZE};
pub use locks::{Holder, Lock, Locks};
pub use pipe::{Channel, Reader, Writer};
pub use socket::{Network, Socket};

use crate::Stream;
use crate::abi::errno::*;
use crate::abi::open::*;
use crate::fs::Node;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

pub enum Object {
    /// A regular file, a directory, or a device other than the terminal.
    Node(Node),
    Pipe {
        reader: Option<Reader>,
        writer: Option<Writer>,
        node: Option<Node>,
    },
    Socket(Rc<Socket>),
    Terminal(Rc<RefCell<Console>>),
    /// A pipe to the host, which never fills.
    Output(Rc<RefCell<Console>>, Stream),
}

/// What `dup` and `fork` share.
pub struct OpenFile {
    pub object: Object,
    pub flags: Cell<u32>,
    pub offset: Cell<u64>,
    /// A directory's entries as they were when reading began: the name, the inode and the mode.
    pub listing: RefCell<Vec<(String, u64, u32)>>,
}

impl OpenFile {
    pub fn new(object: Object, flags: u32) -> Rc<OpenFile> {
        Rc::new(OpenFile { object, flags: Cell::new(flags), offset: Cell::new(0), listing: RefCell::default() })
    }

    pub fn has(&self, flag: u32) -> bool {
        self.flags.get() & flag != 0
    }

    pub fn is_readable(&self) -> bool {
        self.flags.get() & ACCESS_MODE != WRITE_ONLY && !self.has(PATH_ONLY)
    }

    pub fn is_writable(&self) -> bool {
        self.flags.get() & ACCESS_MODE != READ_ONLY && !self.has(PATH_ONLY)
    }

    pub fn node(&self) -> Option<&Node> {
        match &self.object {
            Object::Node(node) | Object::Pipe { node: Some(node), .. } => Some(node),
            _ => None,
        }
    }

    pub fn reaches_host(&self) -> bool {
        matches!(self.object, Object::Terminal(_) | Object::Output(..))
    }

    pub fn is_fed_by_host(&self) -> bool {
        match &self.object {
            Object::Pipe { reader: Some(reader), .. } => reader.channel.fed_by_host.get() && reader.far_end_is_open(),
            object => matches!(object, Object::Terminal(_)),
        }
    }

    /// Whether this is what could let a read of `other`, or else a write, go on.
    pub fn is_far_end_of(&self, other: &OpenFile, reading: bool) -> bool {
        let (from, to) = if reading { (self, other) } else { (other, self) };
        match (&from.object, &to.object) {
            (Object::Pipe { writer: Some(writer), .. }, Object::Pipe { reader: Some(reader), .. }) => {
                Rc::ptr_eq(&writer.channel, &reader.channel)
            }
            (Object::Socket(from), Object::Socket(to)) => from.state.borrow().partner.as_ptr() == Rc::as_ptr(to),
            _ => false,
        }
    }

    /// The events that have happened, with `FAR_END_MET` for a pipe.
    pub fn poll(&self) -> u16 {
        match &self.object {
            Object::Node(_) => POLL_IN | POLL_OUT,
            Object::Pipe { reader, writer, .. } => {
                let met = reader.as_ref().is_none_or(Reader::has_met_far_end)
                    && writer.as_ref().is_none_or(Writer::has_met_far_end);
                let writable = writer.as_ref().map_or(0, |writer| writer.poll(pipe::CAPACITY));
                reader.as_ref().map_or(0, Reader::poll) | writable | if met { FAR_END_MET } else { 0 }
            }
            Object::Socket(socket) => socket.poll(),
            Object::Terminal(console) if console.borrow().is_readable() => POLL_IN | POLL_OUT,
            Object::Terminal(_) | Object::Output(..) => POLL_OUT,
        }
    }
}

/// An event of our own, which opening a FIFO waits for.
pub const FAR_END_MET: u16 = 0x8000;

#[derive(Clone, Default)]
pub struct Descriptors(Vec<Option<(Rc<OpenFile>, bool)>>);

impl Descriptors {
    /// The file, and whether it closes on `execve`.
    pub fn entry(&mut self, number: u64) -> Result<&mut (Rc<OpenFile>, bool), Errno> {
        self.0.get_mut(number as u32 as usize).and_then(Option::as_mut).ok_or(EBADF)
    }

    pub fn get(&mut self, number: u64) -> Result<Rc<OpenFile>, Errno> {
        Ok(self.entry(number)?.0.clone())
    }

    pub fn lowest_free(&self, from: usize, limit: u64) -> Result<usize, Errno> {
        (from..limit as usize).find(|&number| self.0.get(number).is_none_or(Option::is_none)).ok_or(EMFILE)
    }

    pub fn set(&mut self, number: usize, file: Rc<OpenFile>, close_on_exec: bool) {
        self.0.resize(self.0.len().max(number + 1), None);
        self.0[number] = Some((file, close_on_exec));
    }

    pub fn take(&mut self, number: u64) -> Result<Rc<OpenFile>, Errno> {
        Ok(self.0.get_mut(number as u32 as usize).and_then(Option::take).ok_or(EBADF)?.0)
    }

    pub fn closed_on_exec(&self) -> Vec<u64> {
        (0..).zip(&self.0).filter(|(_, entry)| matches!(entry, Some((_, true)))).map(|(number, _)| number).collect()
    }

    pub fn iter(&self) -> impl Iterator<Item = (usize, &Rc<OpenFile>)> {
        self.0.iter().enumerate().filter_map(|(number, entry)| Some((number, &entry.as_ref()?.0)))
    }
}

//! Reading and writing, whatever is behind the descriptor.

use super::*;
use crate::fs::{Device, Kind, Node};
use crate::io::pipe;

/// The most that is held outside the guest's memory at a time.
const CHUNK: usize = 1 << 20;
const MOST_BUFFERS: u64 = 1024;

/// Addresses and lengths.
pub type Buffers = [[u64; 2]];

pub fn total_length(buffers: &Buffers) -> usize {
    buffers.iter().fold(0, |total: u64, buffer| total.saturating_add(buffer[1])).min(0x7fff_f000) as usize
}

/// The parts of the buffers that hold `length` bytes from `skip` on.
fn pieces(buffers: &Buffers, mut skip: u64, mut length: usize) -> impl Iterator<Item = (u64, usize)> {
    buffers.iter().map(move |&[address, size]| {
        let skipped = skip.min(size);
        let taken = (size - skipped).min(length as u64) as usize;
        (skip, length) = (skip - skipped, length - taken);
        (address.wrapping_add(skipped), taken)
    })
}

impl Kernel<'_> {
    pub(super) fn buffers(&mut self, list: u64, count: u64) -> Outcome<Vec<[u64; 2]>> {
        require(count <= MOST_BUFFERS, EINVAL)?;
        (0..count).map(|index| Ok(self.read_words(list.wrapping_add(16 * index))?)).collect()
    }

    pub(super) fn gather(&mut self, buffers: &Buffers, skip: u64) -> Result<Vec<u8>, Errno> {
        let mut bytes = Vec::new();
        for (address, length) in pieces(buffers, skip, CHUNK) {
            let start = bytes.len();
            bytes.resize(start + length, 0);
            if let Err(fault) = self.machine.memory.read(address, &mut bytes[start..]) {
                bytes.truncate(start + fault.address.wrapping_sub(address) as usize);
                require(!bytes.is_empty(), EFAULT)?;
                break;
            }
        }
        Ok(bytes)
    }

    pub(super) fn scatter(&mut self, buffers: &Buffers, skip: u64, mut bytes: &[u8]) -> Result<(), Errno> {
        pieces(buffers, skip, bytes.len())
            .try_for_each(|(address, length)| self.write_bytes(address, bytes.split_off(..length).unwrap_or(&[])))
    }

    /// Turns "try again" into a wait, unless the caller would rather not.
    pub(super) fn or_wait<T>(
        &mut self,
        result: Result<T, Errno>,
        fd: u64,
        file: &Rc<OpenFile>,
        events: u16,
    ) -> Outcome<T> {
        match result {
            Err(EAGAIN) if !file.has(NON_BLOCKING) => {
                let wait = Wait::Files(vec![(fd as u32, file.clone(), events | POLL_ERROR | POLL_HANG_UP)]);
                self.block_for(sockets::timeout_of(file, events == POLL_IN), wait)?;
                fail(EAGAIN)
            }
            result => Ok(result?),
        }
    }

    pub fn read_file(&mut self, fd: u64, file: &Rc<OpenFile>, length: usize, at: Option<u64>) -> Outcome<Vec<u8>> {
        require(file.is_readable(), EBADF)?;
        require(at.is_none() || matches!(file.object, Object::Node(_)), ESPIPE)?;
        let result = match &file.object {
            Object::Node(node) => match node.kind {
                Kind::Device(Device::Null) | Kind::Tool(_) => Ok(Vec::new()),
                Kind::Device(Device::Random) => Ok(self.job.clock.random_bytes(length, &mut *self.system.host)),
                Kind::Device(_) => Ok(vec![0; length]),
                _ => {
                    let offset = at.unwrap_or(file.offset.get());
                    if offset == 0 || offset >= node.size() {
                        // Another program may have rewritten it or added to it.
                        node.refresh();
                    }
                    let bytes = node.contents()?.read(offset, length).to_vec();
                    file.offset.update(|offset| offset + if at.is_none() { bytes.len() as u64 } else { 0 });
                    Ok(bytes)
                }
            },
            _ if length == 0 => Ok(Vec::new()),
            Object::Pipe { reader, .. } => reader.as_ref().ok_or(EBADF)?.read(length, false),
            Object::Socket(socket) => socket.receive(length, false).map(|received| received.0),
            Object::Terminal(_) => self.read_terminal(fd, file, length)?.ok_or(EAGAIN),
            Object::Output(..) => Err(EBADF),
        };
        self.or_wait(result, fd, file, POLL_IN)
    }

    pub(super) fn read(&mut self, fd: u64, buffers: &Buffers, at: Option<u64>) -> Outcome {
        let (file, wanted) = (self.file(fd)?, total_length(buffers));
        require(at.is_none_or(|at| at as i64 >= 0), EINVAL)?;
        let mut count = 0;
        loop {
            let before = file.offset.get();
            let bytes = self.read_file(fd, &file, (wanted - count).min(CHUNK), at.map(|at| at + count as u64))?;
            self.scatter(buffers, count as u64, &bytes).inspect_err(|_| file.offset.set(before))?;
            count += bytes.len();
            if bytes.len() < CHUNK || !matches!(file.object, Object::Node(_)) {
                return Ok(count as u64);
            }
        }
    }

    /// Checks a file's new size against the limits.
    pub(super) fn reserve(&mut self, node: &Node, size: u64) -> Result<(), Errno> {
        if size > self.limit(resource::FILE_SIZE).min(1 << 30) {
            self.raise(signal::XFSZ);
            return Err(EFBIG);
        }
        node.charge(&self.job.storage, size, self.job.limits.storage)?;
        self.now();
        self.system.tree.touch(node);
        Ok(())
    }

    fn write_node(&mut self, file: &OpenFile, node: &Node, bytes: &[u8], at: Option<u64>) -> Result<usize, Errno> {
        if let Kind::Device(device) = node.kind {
            return if device == Device::Full { Err(ENOSPC) } else { Ok(bytes.len()) };
        }
        node.refresh();
        let size = node.contents()?.size();
        let offset = if file.has(APPEND) { size } else { at.unwrap_or(file.offset.get()) };
        let room = self.limit(resource::FILE_SIZE).saturating_sub(offset).max(1);
        let bytes = &bytes[..room.min(bytes.len() as u64) as usize];
        let end = offset + bytes.len() as u64;
        self.reserve(node, end.max(size))?;
        node.contents()?.write(offset as usize, bytes);
        if at.is_none() {
            file.offset.set(end);
        }
        Ok(bytes.len())
    }

    pub fn write_file(&mut self, fd: u64, file: &Rc<OpenFile>, bytes: &[u8], at: Option<u64>) -> Outcome<usize> {
        require(file.is_writable(), EBADF)?;
        require(at.is_none() || matches!(file.object, Object::Node(_)), ESPIPE)?;
        let result = match &file.object {
            Object::Socket(socket) => self.send_on(socket, bytes, None),
            _ if bytes.is_empty() => Ok(0),
            Object::Node(node) => self.write_node(file, node, bytes, at),
            Object::Pipe { writer, .. } => writer.as_ref().ok_or(EBADF)?.write(bytes, pipe::CAPACITY),
            Object::Terminal(console) => {
                if console.borrow().stops_background_output() {
                    self.require_foreground(signal::TTOU)?;
                }
                console.borrow_mut().show(bytes);
                Ok(bytes.len())
            }
            Object::Output(console, stream) => {
                console.borrow_mut().emit(*stream, bytes);
                Ok(bytes.len())
            }
        };
        if result == Err(EPIPE) {
            self.raise(signal::PIPE);
        }
        self.or_wait(result, fd, file, POLL_OUT)
    }

    /// Writes piece after piece until all is written. An error after some progress is left for the next call.
    pub(super) fn write_with(
        &mut self,
        buffers: &Buffers,
        mut write: impl FnMut(&mut Self, &[u8], u64) -> Outcome<usize>,
    ) -> Outcome {
        loop {
            let moved = self.call().progress;
            let written = self.gather(buffers, moved).map_err(Halt::from).and_then(|bytes| write(self, &bytes, moved));
            match written {
                Ok(count) => self.call().progress += count as u64,
                Err(Halt::Error(_)) if moved > 0 => return Ok(moved),
                Err(halt) => return Err(halt),
            }
            let at_limit = self.job.limits.output.is_some_and(|limit| self.job.console.borrow().written > limit);
            if self.call().progress >= total_length(buffers) as u64 || at_limit {
                return Ok(self.call().progress);
            }
        }
    }

    pub(super) fn write(&mut self, fd: u64, buffers: &Buffers, at: Option<u64>) -> Outcome {
        let (file, limit) = (self.file(fd)?, self.limit(resource::FILE_SIZE));
        require(at.is_none_or(|at| at as i64 >= 0), EINVAL)?;
        self.write_with(buffers, |kernel, bytes, moved| {
            // A write that the size limit cuts short raises no signal.
            require(moved == 0 || file.node().is_none_or(|node| node.size() != limit), EFBIG)?;
            kernel.write_file(fd, &file, bytes, at.map(|at| at + moved))
        })
    }

    pub(super) fn send_file(&mut self, to: u64, from: u64, offset: u64, length: u64) -> Outcome {
        let (source, destination) = (self.file(from)?, self.file(to)?);
        require(matches!(source.object, Object::Node(_)), EINVAL)?;
        let [start] = if offset == 0 { [source.offset.get()] } else { self.read_words(offset)? };
        let bytes = self.read_file(from, &source, length.min(CHUNK as u64) as usize, Some(start))?;
        let count = self.write_file(to, &destination, &bytes, None)? as u64;
        match offset {
            0 => source.offset.set(start + count),
            _ => self.write_words(offset, &[start.wrapping_add(count)])?,
        }
        Ok(count)
    }

    pub(super) fn random_bytes(&mut self, buffer: u64, length: u64) -> Outcome {
        let bytes = self.job.clock.random_bytes(length.min(CHUNK as u64) as usize, &mut *self.system.host);
        self.write_bytes(buffer, &bytes)?;
        Ok(bytes.len() as u64)
    }
}

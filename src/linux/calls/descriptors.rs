//! Calls on a descriptor that move no data.

use super::*;
use crate::fs::{Kind, Node};
use crate::io::{Channel, Holder, Lock, pipe};

impl Kernel<'_> {
    pub fn close(&mut self, fd: u64) -> Outcome {
        let file = self.process().descriptors.take(fd)?;
        let Some(node) = file.node() else { return Ok(0) };
        self.job.locks.release_process(self.pid, Some(node.number));
        self.job.wake(|_, wait| matches!(wait, Wait::Lock));
        done(if file.is_writable() { node.save() } else { Ok(()) })
    }

    /// `dup3` has flags, and `dup2` has none.
    pub(super) fn duplicate(&mut self, from: u64, to: u64, flags: Option<u32>) -> Outcome {
        let (file, to) = (self.file(from)?, u64::from(to as u32));
        require(to < self.limit(resource::OPEN_FILES), EBADF)?;
        require(flags.is_none_or(|flags| from as u32 != to as u32 && flags & !CLOSE_ON_EXEC == 0), EINVAL)?;
        if from as u32 != to as u32 {
            self.close(to).ok();
            self.install_from(to as usize, file, flags.unwrap_or(0))?;
        }
        Ok(to)
    }

    pub(super) fn make_pipe(&mut self, ends: u64, flags: u32) -> Outcome {
        require(flags & !(CLOSE_ON_EXEC | NON_BLOCKING) == 0, EINVAL)?;
        let channel = Channel::new();
        // Programs tell two pipes apart by their inodes.
        let node = self.system.tree.anonymous(Kind::Fifo, 0o600);
        let end = |reader, writer, mode| {
            OpenFile::new(Object::Pipe { reader, writer, node: Some(node.clone()) }, mode | flags & NON_BLOCKING)
        };
        let files = [end(Some(channel.reader()), None, READ_ONLY), end(None, Some(channel.writer()), WRITE_ONLY)];
        self.install_pair(ends, files, flags)
    }

    pub(super) fn seek(&mut self, fd: u64, offset: u64, whence: u64) -> Outcome {
        let file = self.file(fd)?;
        let Object::Node(node) = &file.object else { return fail(ESPIPE) };
        let position = match whence as u32 {
            _ if matches!(node.kind, Kind::Device(_)) => 0,
            0 => offset,
            1 => file.offset.get().wrapping_add(offset),
            2 => {
                node.refresh();
                node.size().wrapping_add(offset)
            }
            // SEEK_DATA and SEEK_HOLE: a file has no holes.
            3 | 4 if offset >= node.size() => return fail(ENXIO),
            3 => offset,
            4 => node.size(),
            _ => return fail(EINVAL),
        };
        require(position as i64 >= 0, EINVAL)?;
        file.offset.set(position);
        Ok(position)
    }

    /// `fcntl`
    pub(super) fn control(&mut self, fd: u64, command: u32, argument: u64) -> Outcome {
        let file = self.file(fd)?;
        match command {
            0 | 1030 => {
                require(u64::from(argument as u32) < self.limit(resource::OPEN_FILES), EINVAL)?;
                return self.install_from(argument as u32 as usize, file, if command == 0 { 0 } else { CLOSE_ON_EXEC });
            }
            1 => return Ok(self.process().descriptors.entry(fd)?.1.into()),
            2 => self.process().descriptors.entry(fd)?.1 = argument & 1 != 0,
            3 => return Ok(renumber(self.target(), file.flags.get()).into()),
            4 => {
                file.flags.update(|flags| flags & !(APPEND | NON_BLOCKING) | argument as u32 & (APPEND | NON_BLOCKING))
            }
            5..=7 => return self.lock_range(&file, command, argument),
            1032 if matches!(file.object, Object::Pipe { .. }) => return Ok(pipe::CAPACITY as u64),
            _ => return fail(EINVAL),
        }
        Ok(0)
    }

    fn take_lock(&mut self, lock: Lock, keep: bool, waits: bool) -> Outcome {
        if keep && self.job.locks.obstacle(&lock).is_some() {
            return if waits { Err(Halt::Block(Wait::Lock)) } else { fail(EAGAIN) };
        }
        self.job.locks.replace(lock, keep);
        self.job.wake(|_, wait| matches!(wait, Wait::Lock));
        Ok(0)
    }

    /// `F_GETLK`, `F_SETLK` and `F_SETLKW`
    fn lock_range(&mut self, file: &OpenFile, command: u32, address: u64) -> Outcome {
        const UNLOCKED: u64 = 2;
        let (node, [head, start, length]) = (file.node().ok_or(EINVAL)?, self.read_words(address)?);
        let origin = *[0, file.offset.get(), node.size()].get(usize::from((head >> 16) as u16)).ok_or(EINVAL)?;
        let (kind, start) = (head & 0xffff, origin.wrapping_add(start));
        let end = if length == 0 { u64::MAX } else { start.wrapping_add(length) };
        require(kind <= UNLOCKED && start.min(end) as i64 >= 0, EINVAL)?;
        let lock = Lock {
            inode: node.number,
            holder: Holder::Process(self.pid),
            bytes: start.min(end)..start.max(end),
            exclusive: kind == 1,
        };
        if command != 5 {
            require([file.is_readable(), file.is_writable(), true][kind as usize], EBADF)?;
            return self.take_lock(lock, kind != UNLOCKED, command == 7);
        }
        done(match self.job.locks.obstacle(&lock).cloned() {
            Some(Lock { holder: Holder::Process(pid), bytes, exclusive, .. }) => {
                let length = if bytes.end == u64::MAX { 0 } else { bytes.end - bytes.start };
                self.write_words(address, &[exclusive.into(), bytes.start, length, pid.into()])
            }
            _ => self.write_words(address, &[head & !0xffff | UNLOCKED]),
        })
    }

    pub(super) fn lock_whole_file(&mut self, fd: u64, operation: u64) -> Outcome {
        let (file, kind) = (self.file(fd)?, operation as u32 & !4);
        require(matches!(kind, 1 | 2 | 8), EINVAL)?;
        let (inode, holder) = (file.node().ok_or(EINVAL)?.number, Holder::File(Rc::downgrade(&file)));
        self.take_lock(Lock { inode, holder, bytes: 0..u64::MAX, exclusive: kind == 2 }, kind != 8, operation & 4 == 0)
    }

    pub(super) fn writable_node(&mut self, fd: u64) -> Outcome<Node> {
        let file = self.file(fd)?;
        Ok(file.node().filter(|_| file.is_writable()).cloned().ok_or(EINVAL)?)
    }

    pub(super) fn truncate(&mut self, node: &Node, size: u64) -> Outcome {
        require(size as i64 >= 0, EINVAL)?;
        node.refresh();
        if size == 0 {
            node.skip_reading();
        }
        drop(node.contents()?);
        self.reserve(node, size)?;
        node.contents()?.resize(size as usize);
        Ok(0)
    }

    pub(super) fn truncate_path(&mut self, path: u64, size: u64) -> Outcome {
        let node = self.node_at(AT_CWD, path, 0)?;
        node.permit(2)?;
        self.truncate(&node, size)
    }

    pub(super) fn synchronize(&mut self, fd: u64) -> Outcome {
        let Object::Node(node) = &self.file(fd)?.object else { return fail(EINVAL) };
        done(node.save())
    }

    pub(super) fn allocate(&mut self, fd: u64, mode: u64, offset: u64, length: u64) -> Outcome {
        require(mode as u32 == 0, EOPNOTSUPP)?;
        let node = self.writable_node(fd)?;
        node.refresh();
        self.truncate(&node, node.size().max(offset.saturating_add(length)))
    }

    pub(super) fn read_directory(&mut self, fd: u64, buffer: u64, length: u64) -> Outcome {
        let file = self.file(fd)?;
        let directory = file.node().ok_or(ENOTDIR)?;
        if file.offset.get() == 0 {
            let dots =
                [(".".into(), directory.clone()), ("..".into(), directory.parent().unwrap_or(directory.clone()))];
            let entries = dots.into_iter().chain(self.system.tree.list(directory)?);
            file.listing.replace(entries.map(|(name, node)| (name, node.number, node.mode())).collect());
        }
        let (mut records, mut position) = (Vec::new(), file.offset.get());
        for (name, inode, mode) in file.listing.borrow().iter().skip(position.try_into().unwrap_or(usize::MAX)) {
            let size = (20 + name.len()).next_multiple_of(8);
            let end = records.len() + size;
            if end as u64 > length {
                require(!records.is_empty(), EINVAL)?;
                break;
            }
            position += 1;
            records.extend([*inode, position].into_iter().flat_map(u64::to_le_bytes));
            records.extend((size as u16).to_le_bytes().into_iter().chain([(mode >> 12) as u8]).chain(name.bytes()));
            records.resize(end, 0);
        }
        self.write_bytes(buffer, &records)?;
        file.offset.set(position);
        Ok(records.len() as u64)
    }
}

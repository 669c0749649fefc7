//! Calls that name a file.

use super::*;
use crate::fs::{Device, Kind, Node, Place};
use crate::io::{Channel, FAR_END_MET};
use crate::process::USER;

impl Kernel<'_> {
    fn start_of(&mut self, at: u64, path: &str) -> Result<Node, Errno> {
        if at as u32 == AT_CWD as u32 || path.starts_with('/') {
            return Ok(self.process().directory.clone());
        }
        self.file(at)?.node().cloned().ok_or(ENOTDIR)
    }

    pub fn find(&mut self, at: u64, path: &str, follow: bool) -> Result<Node, Errno> {
        if let Some(node) = self.process_file(path, follow)? {
            return Ok(node);
        }
        let start = self.start_of(at, path)?;
        self.system.tree.find(&start, path, follow)
    }

    pub(super) fn locate(&mut self, at: u64, path: &str, follow: bool) -> Result<Place, Errno> {
        self.now();
        let start = self.start_of(at, path)?;
        self.system.tree.locate(&start, path, follow)
    }

    fn place_at(&mut self, [at, path]: [u64; 2]) -> Result<Place, Errno> {
        let path = self.read_path(path)?;
        self.locate(at, &path, false)
    }

    pub(super) fn node_at(&mut self, at: u64, path: u64, flags: u64) -> Outcome<Node> {
        let path = self.read_path(path)?;
        Ok(if path.is_empty() && flags & AT_EMPTY_PATH != 0 {
            self.start_of(at, "")
        } else {
            self.find(at, &path, flags & AT_NO_FOLLOW == 0)
        }?)
    }

    pub(super) fn create(&mut self, place: &Place, kind: Kind, mode: u64) -> Result<Node, Errno> {
        require(self.job.storage.get() < self.job.limits.storage, ENOSPC)?;
        let umask = if matches!(kind, Kind::Link(_)) { 0 } else { self.process().umask };
        let node = self.system.tree.create(place, kind, mode as u32 & 0o7777 & !umask)?;
        node.charge(&self.job.storage, 0, u64::MAX)?;
        Ok(node)
    }

    pub(super) fn open_anonymous(&mut self, flags: u32, mode: u64) -> Outcome {
        let node = self.system.tree.anonymous(Kind::file(Default::default()), mode as u32 & 0o777);
        self.install(OpenFile::new(Object::Node(node), flags & ACCESS_MODE), flags)
    }

    pub(super) fn open(&mut self, at: u64, path: u64, flags: u32, mode: u64) -> Outcome {
        let path = self.read_path(path)?;
        if let Some(file) = self.call().opening.take() {
            return self.finish_opening_fifo(file, flags);
        }
        if let Some(fd) = self.descriptor_named(&path) {
            let file = self.file(fd).map_err(|_| ENOENT)?;
            return self.install(file, flags);
        }
        let limit = self.limit(resource::OPEN_FILES);
        self.process().descriptors.lowest_free(0, limit)?;
        let must_create = flags & (CREATE | EXCLUSIVE) == CREATE | EXCLUSIVE;
        let follow = flags & NO_FOLLOW == 0 && !must_create;
        // The name is looked up once, since another program may make it between two looks.
        let found = match self.process_file(&path, follow)? {
            Some(node) => Ok(node),
            None => {
                let place = self.locate(at, &path, follow)?;
                place.node.clone().ok_or(place)
            }
        };
        let node = match found {
            Ok(_) if must_create => return fail(EEXIST),
            Ok(_) if flags & TEMPORARY != 0 => return self.open_anonymous(flags, mode),
            Ok(node) => self.check_opening(node, flags)?,
            Err(vacancy) => {
                require(flags & CREATE != 0, ENOENT)?;
                require(!path.ends_with('/'), EISDIR)?;
                self.create(&vacancy, Kind::file(Default::default()), mode)?
            }
        };
        let kept = flags & !(CREATE | EXCLUSIVE | NO_TERMINAL | TRUNCATE | CLOSE_ON_EXEC) | LARGE_FILE;
        let object = match node.kind {
            _ if flags & PATH_ONLY != 0 => Object::Node(node),
            Kind::Device(Device::Terminal) => {
                require(
                    self.job.console.borrow().options.is_some() && self.process().session == crate::process::INIT,
                    ENXIO,
                )?;
                Object::Terminal(self.job.console.clone())
            }
            Kind::Fifo => return self.open_fifo(node, kept).and_then(|file| self.finish_opening_fifo(file, flags)),
            Kind::Socket => return fail(ENXIO),
            Kind::Link(_) => return fail(ELOOP),
            _ => Object::Node(node),
        };
        self.install(OpenFile::new(object, kept), flags)
    }

    fn check_opening(&mut self, node: Node, flags: u32) -> Outcome<Node> {
        require(node.is_directory() || flags & DIRECTORY == 0, ENOTDIR)?;
        if flags & PATH_ONLY == 0 {
            require(!node.is_directory() || flags & (ACCESS_MODE | CREATE) == 0, EISDIR)?;
            node.permit([4, 2, 6, 6][(flags & ACCESS_MODE) as usize] | if flags & TRUNCATE != 0 { 2 } else { 0 })?;
            if flags & TRUNCATE != 0 && matches!(node.kind, Kind::File(_)) {
                self.truncate(&node, 0)?;
            }
        }
        Ok(node)
    }

    fn open_fifo(&mut self, node: Node, flags: u32) -> Outcome<Rc<OpenFile>> {
        let fifos = &mut self.job.network.fifos;
        fifos.retain(|fifo| fifo.1.strong_count() > 0);
        let channel =
            fifos.iter().find(|fifo| fifo.0 == node.number).and_then(|fifo| fifo.1.upgrade()).unwrap_or_else(|| {
                let channel = Channel::new();
                fifos.push((node.number, Rc::downgrade(&channel)));
                channel
            });
        let reader = (flags & ACCESS_MODE != WRITE_ONLY).then(|| channel.reader());
        let writer = (flags & ACCESS_MODE != READ_ONLY).then(|| channel.writer());
        require(flags & NON_BLOCKING == 0 || writer.as_ref().is_none_or(|writer| writer.far_end_is_open()), ENXIO)?;
        Ok(OpenFile::new(Object::Pipe { reader, writer, node: Some(node) }, flags))
    }

    fn finish_opening_fifo(&mut self, file: Rc<OpenFile>, flags: u32) -> Outcome {
        if flags & NON_BLOCKING != 0 || file.poll() & FAR_END_MET != 0 {
            return self.install(file, flags);
        }
        self.call().opening = Some(file.clone());
        Err(Halt::Block(Wait::Files(vec![(0, file, FAR_END_MET)])))
    }

    fn write_status(&mut self, address: u64, node: &Node) -> Outcome {
        let (mode, links, size) = (u64::from(node.mode()), node.link_count(), node.size());
        let device =
            if let Kind::Device(device) = node.kind { [0x103, 0x105, 0x107, 0x109, 0x500][device as usize] } else { 0 };
        let block = if matches!(node.kind, Kind::Device(Device::Terminal)) { 1024 } else { 4096 };
        let mut words = match self.target() {
            Target::X86_64 => vec![1, node.number, links, mode | USER << 32, USER, device, size, block],
            Target::Aarch64 => vec![1, node.number, mode | links << 32, USER | USER << 32, device, 0, size, block],
        };
        words.push(size.div_ceil(4096) * 8);
        words.extend(
            [&node.accessed, &node.modified, &node.modified].into_iter().flat_map(|time| time::split(time.get(), 1)),
        );
        words.resize(if self.target() == Target::X86_64 { 18 } else { 16 }, 0);
        done(self.write_words(address, &words))
    }

    pub(super) fn node_of(&mut self, file: &OpenFile) -> Node {
        file.node().cloned().unwrap_or_else(|| {
            let (number, kind) = match &file.object {
                Object::Terminal(_) => (1, Kind::Device(Device::Terminal)),
                Object::Socket(_) => (2, Kind::Socket),
                Object::Output(_, stream) => (3 + *stream as u64, Kind::Fifo),
                _ => (5, Kind::Fifo),
            };
            self.system.tree.stand_in(number, kind)
        })
    }

    pub(super) fn status_of_descriptor(&mut self, fd: u64, status: u64) -> Outcome {
        let file = self.file(fd)?;
        let node = self.node_of(&file);
        node.refresh();
        self.write_status(status, &node)
    }

    pub(super) fn status_at(&mut self, at: u64, path: u64, status: u64, flags: u64) -> Outcome {
        if flags & AT_EMPTY_PATH != 0 && at as i32 >= 0 && self.read_path(path)?.is_empty() {
            return self.status_of_descriptor(at, status);
        }
        let node = self.node_at(at, path, flags)?;
        self.write_status(status, &node)
    }

    pub(super) fn file_system_status(&mut self, status: u64) -> Outcome {
        const TMPFS: u64 = 0x0102_1994;
        let blocks = self.job.limits.storage / 4096;
        let free = blocks.saturating_sub(self.job.storage.get() / 4096);
        done(self.write_words(status, &[TMPFS, 4096, blocks, free, free, blocks, free, 0, 255, 4096, 0, 0, 0, 0, 0]))
    }

    pub(super) fn make_node(&mut self, at: u64, path: u64, mode: u64) -> Outcome {
        let kind = match mode >> 12 & 15 {
            0 | 0o10 => Kind::file(Default::default()),
            0o04 => Kind::directory(),
            0o01 => Kind::Fifo,
            _ => return fail(EPERM),
        };
        let place = self.place_at([at, path])?;
        done(self.create(&place, kind, mode).map(drop))
    }

    pub(super) fn make_link(&mut self, text: u64, at: u64, path: u64) -> Outcome {
        let (text, place) = (self.read_path(text)?, self.place_at([at, path])?);
        require(!text.is_empty(), ENOENT)?;
        done(self.create(&place, Kind::Link(text), 0o777).map(drop))
    }

    pub(super) fn read_link(&mut self, at: u64, path: u64, buffer: u64, length: u64) -> Outcome {
        require(length as i32 > 0, EINVAL)?;
        let node = self.node_at(at, path, AT_NO_FOLLOW)?;
        let Kind::Link(text) = &node.kind else { return fail(EINVAL) };
        let text = &text.as_bytes()[..text.len().min(length as u32 as usize)];
        self.write_bytes(buffer, text)?;
        Ok(text.len() as u64)
    }

    pub(super) fn unlink(&mut self, at: u64, path: u64, flags: u64) -> Outcome {
        let place = self.place_at([at, path])?;
        let (is_directory, wanted) =
            (place.node.as_ref().ok_or(ENOENT)?.is_directory(), flags & AT_REMOVE_DIRECTORY != 0);
        require(is_directory == wanted, if wanted { ENOTDIR } else { EISDIR })?;
        require(place.name != ".", EINVAL)?;
        done(self.system.tree.remove(&place))
    }

    pub(super) fn rename(&mut self, from: [u64; 2], to: [u64; 2], flags: u32) -> Outcome {
        const NO_REPLACE: u32 = 1;
        let (from, to) = (self.place_at(from)?, self.place_at(to)?);
        require(flags <= NO_REPLACE, EINVAL)?;
        require(flags != NO_REPLACE || to.node.is_none(), EEXIST)?;
        done(self.system.tree.rename(&from, &to))
    }

    pub(super) fn link(&mut self, [at, from]: [u64; 2], to: [u64; 2], flags: u64) -> Outcome {
        const MOST_LINKS: u64 = 1000;
        let node = self.node_at(at, from, if flags & AT_FOLLOW != 0 { 0 } else { AT_NO_FOLLOW })?;
        require((1..MOST_LINKS).contains(&node.link_count()), EPERM)?;
        let place = self.place_at(to)?;
        done(self.system.tree.link(&node, &place))
    }

    pub(super) fn set_times(&mut self, at: u64, path: u64, times: u64, flags: u64) -> Outcome {
        const NOW: u64 = (1 << 30) - 1;
        const OMIT: u64 = (1 << 30) - 2;
        let node = if path == 0 { self.start_of(at, "")? } else { self.node_at(at, path, flags)? };
        let given = if times == 0 { [0, NOW, 0, NOW] } else { self.read_words(times)? };
        self.now();
        let now = self.system.tree.stamp();
        let choose = |[seconds, nanoseconds]: [u64; 2], old: u64| match nanoseconds {
            NOW => Ok(now),
            OMIT => Ok(old),
            _ => time::join([seconds, nanoseconds], 1),
        };
        node.accessed.set(choose([given[0], given[1]], node.accessed.get())?);
        done(node.set_modified(choose([given[2], given[3]], node.modified.get())?))
    }

    pub(super) fn change_directory(&mut self, node: Node) -> Outcome {
        require(node.is_directory(), ENOTDIR)?;
        node.permit(1)?;
        self.process().directory = node;
        Ok(0)
    }

    pub(super) fn current_directory(&mut self, buffer: u64, length: u64) -> Outcome {
        let path = self.process().directory.path().ok_or(ENOENT)? + "\0";
        require(path.len() as u64 <= length, ERANGE)?;
        self.write_bytes(buffer, path.as_bytes())?;
        Ok(path.len() as u64)
    }
}

//! The files of `/proc` and `/dev/fd`, which are made up when they are asked for by their absolute names.

use super::*;
use crate::fs::{Kind, Node};
use crate::process::{Life, USER};
use std::fmt::Write;
use tabcc_cpu::memory::Space;

fn describe_mappings(space: &Space) -> String {
    let mut text = String::new();
    for (start, region) in space.regions() {
        let flag = |bit: u8, letter: char| if region.protection.0 & bit != 0 { letter } else { '-' };
        let name = region.name.as_deref().unwrap_or("");
        let (sharing, offset) =
            (if region.is_shared() { 's' } else { 'p' }, if name.starts_with('/') { region.offset } else { 0 });
        let (read, write, execute) = (flag(1, 'r'), flag(2, 'w'), flag(4, 'x'));
        let head = format!("{start:08x}-{:08x} {read}{write}{execute}{sharing} {offset:08x} 00:00 0 ", region.end);
        _ = if name.is_empty() { writeln!(text, "{head}") } else { writeln!(text, "{head:73}{name}") };
    }
    text
}

impl Kernel<'_> {
    /// Splits `/proc/PID/rest`.
    fn process_path<'a>(&self, path: &'a str) -> Option<(Pid, &'a str)> {
        let (who, rest) = path.strip_prefix("/proc/")?.split_once('/')?;
        Some((if who == "self" { self.pid } else { who.parse().ok()? }, rest))
    }

    pub(super) fn descriptor_named(&self, path: &str) -> Option<u64> {
        let standard = ["/dev/stdin", "/dev/stdout", "/dev/stderr"].iter().position(|&name| name == path);
        let own = || self.process_path(path).filter(|(pid, _)| *pid == self.pid)?.1.strip_prefix("fd/");
        standard.map(|number| number as u64).or_else(|| path.strip_prefix("/dev/fd/").or_else(own)?.parse().ok())
    }

    pub(super) fn process_file(&mut self, path: &str, follow: bool) -> Result<Option<Node>, Errno> {
        if let Some(fd) = self.descriptor_named(path) {
            let file = self.file(fd).map_err(|_| ENOENT)?;
            let node = self.node_of(&file);
            let name = if matches!(file.object, Object::Terminal(_)) { Some("/dev/tty".into()) } else { node.path() };
            let link = Kind::Link(name.unwrap_or_else(|| format!("pipe:[{}]", node.number)));
            return Ok(Some(if follow { node } else { self.system.tree.stand_in(0, link) }));
        }
        let Some((pid, name)) = self.process_path(path) else { return Ok(None) };
        let process = self.job.processes.get(&pid).ok_or(ENOENT)?;
        let image = process.image.clone();
        let parked = image.space.borrow();
        let is_loaded = self.system.processor.loaded.borrow().as_ref().is_some_and(|loaded| Rc::ptr_eq(loaded, &image));
        let space = if is_loaded { self.machine.memory.space() } else { parked.space() };
        let kind = match name {
            "maps" => Kind::file(describe_mappings(space).into()),
            "cmdline" => Kind::file(image.command_line.clone().into()),
            "status" => {
                let state = match process.life {
                    Life::Running => "R (running)",
                    Life::Stopped => "T (stopped)",
                    Life::Zombie(_) => "Z (zombie)",
                };
                let size = space.regions().map(|(start, region)| region.end - start).sum::<u64>();
                let (name, threads) = (
                    tabcc_platform::base_name(&image.executable),
                    self.job.threads.values().filter(|thread| thread.process == pid).count(),
                );
                let text = format!(
                    "Name:\t{name}\nState:\t{state}\nTgid:\t{pid}\nPid:\t{pid}\nPPid:\t{}\nUid:\t{USER}\n\
                     VmSize:\t{:8} kB\nVmRSS:\t{:8} kB\nThreads:\t{threads}\n",
                    process.parent,
                    size / 1024,
                    self.job.resident_bytes(space) / 1024,
                );
                Kind::file(text.into())
            }
            "exe" => Kind::Link(image.executable.clone()),
            "cwd" => Kind::Link(process.directory.path().ok_or(ENOENT)?),
            _ => return Err(ENOENT),
        };
        match &kind {
            Kind::Link(text) if follow => self.system.tree.find(&self.system.tree.root.clone(), text, true).map(Some),
            _ => Ok(Some(self.system.tree.anonymous(kind, 0o444))),
        }
    }
}

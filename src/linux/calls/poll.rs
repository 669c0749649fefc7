//! `poll` and `select`.

use super::*;
use crate::io::FAR_END_MET;

impl Kernel<'_> {
    /// Gives what has happened of what each descriptor is watched for, waiting until something has.
    fn watch(&mut self, watched: &[(i32, u16)], timeout: Option<u64>) -> Outcome<Vec<u16>> {
        let mut files = Vec::new();
        let happened = watched.iter().map(|&(fd, events)| match self.file(fd as u64) {
            _ if fd < 0 => 0,
            Ok(file) => {
                files.push((fd as u32, file.clone(), events & !FAR_END_MET));
                file.poll() & events & !FAR_END_MET
            }
            Err(_) => POLL_INVALID,
        });
        let happened: Vec<u16> = happened.collect();
        if happened.iter().all(|&events| events == 0) {
            self.block_for(timeout, if files.is_empty() { Wait::Signals(0) } else { Wait::Files(files) })?;
        }
        Ok(happened)
    }

    pub(super) fn poll(&mut self, list: u64, count: u64, timeout: Option<u64>) -> Outcome {
        require(count <= self.limit(resource::OPEN_FILES), EINVAL)?;
        let mut records = self.read_bytes(list, 8 * count as usize)?;
        let words = records.as_chunks().0.iter().map(|&record| u64::from_le_bytes(record));
        let watched: Vec<_> =
            words.map(|word| (word as i32, (word >> 32) as u16 | POLL_ERROR | POLL_HANG_UP)).collect();
        let happened = self.watch(&watched, timeout)?;
        records
            .chunks_mut(8)
            .zip(&happened)
            .for_each(|(record, events)| record[6..].copy_from_slice(&events.to_le_bytes()));
        self.write_bytes(list, &records)?;
        Ok(happened.iter().filter(|&&events| events != 0).count() as u64)
    }

    pub(super) fn poll_masked(&mut self, list: u64, count: u64, timeout: u64, mask: u64) -> Outcome {
        let timeout = self.read_timeout(timeout, 1)?;
        self.mask_during_call(mask)?;
        self.poll(list, count, timeout)
    }

    pub(super) fn select(&mut self, count: u64, sets: [u64; 3], timeout_address: u64, unit: u64, mask: u64) -> Outcome {
        const EVENTS: [u16; 3] = [POLL_IN | POLL_HANG_UP | POLL_ERROR, POLL_OUT | POLL_ERROR, 0];
        require(count as i32 >= 0, EINVAL)?;
        let (count, timeout) = (
            u64::from(count as u32).min(self.limit(resource::OPEN_FILES)) as usize,
            self.read_timeout(timeout_address, unit)?,
        );
        if mask != 0 {
            let [address] = self.read_words(mask)?;
            self.mask_during_call(address)?;
        }
        let (size, mut watched, mut members) = (count.div_ceil(64) * 8, Vec::new(), Vec::new());
        for (which, address) in sets.into_iter().enumerate().filter(|set| set.1 != 0) {
            let bits = self.read_bytes(address, size)?;
            for fd in (0..count).filter(|fd| bits[fd / 8] >> (fd % 8) & 1 != 0) {
                self.file(fd as u64)?;
                watched.push((fd as i32, EVENTS[which]));
                members.push((which, fd));
            }
        }
        let happened = self.watch(&watched, timeout);
        if let Some(left) = self.time_left().filter(|_| happened.is_ok() || self.is_interrupted()) {
            self.write_words(timeout_address, &time::split(left, unit))?;
        }
        let happened = happened?;
        let ready: Vec<_> =
            members.into_iter().zip(happened).filter(|(_, events)| *events != 0).map(|(member, _)| member).collect();
        for (which, address) in sets.into_iter().enumerate().filter(|set| set.1 != 0) {
            let mut bits = vec![0; size];
            ready.iter().filter(|member| member.0 == which).for_each(|(_, fd)| bits[fd / 8] |= 1 << (fd % 8));
            self.write_bytes(address, &bits)?;
        }
        Ok(ready.len() as u64)
    }
}

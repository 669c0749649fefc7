//! Which physical registers are taken at each position, with a summary that makes long ranges quick to ask about.

use super::liveness::Segment;
use crate::lir::RegSet;

const GROUP: usize = 32;

#[derive(Default)]
pub struct Occupancy {
    at: Vec<RegSet>,
    /// Taken anywhere in each group of positions.
    somewhere: Vec<RegSet>,
    /// Taken throughout each group, and not recorded in `at`.
    throughout: Vec<RegSet>,
}

impl Occupancy {
    pub fn reset(&mut self, positions: usize) {
        for (table, length) in [
            (&mut self.at, positions),
            (&mut self.somewhere, positions / GROUP + 1),
            (&mut self.throughout, positions / GROUP + 1),
        ] {
            table.clear();
            table.resize(length, 0);
        }
    }

    #[inline]
    pub fn take_at(&mut self, position: usize, registers: RegSet) {
        self.at[position] |= registers;
        self.somewhere[position / GROUP] |= registers;
    }

    #[inline]
    pub fn take(&mut self, segment: Segment, registers: RegSet) {
        let (mut position, end) = (segment.start as usize, segment.end as usize);
        while position < end {
            if position % GROUP == 0 && end - position >= GROUP {
                self.somewhere[position / GROUP] |= registers;
                self.throughout[position / GROUP] |= registers;
                position += GROUP;
            } else {
                self.take_at(position, registers);
                position += 1;
            }
        }
    }

    #[inline]
    pub fn taken(&self, segment: Segment) -> RegSet {
        let (mut position, end, mut taken) = (segment.start as usize, segment.end as usize, 0);
        while position < end {
            let group = position / GROUP;
            let stop = end.min((group + 1) * GROUP);
            taken |= match stop - position {
                GROUP => self.somewhere[group],
                _ => self.at[position..stop].iter().fold(self.throughout[group], |taken, here| taken | here),
            };
            position = stop;
        }
        taken
    }
}

//! Objects and bytes by the name of their klass.

use super::walk::{census, klass_label};
use crate::mutator::Pause;
use hashbrown::HashMap;
use std::cmp::Reverse;
use std::fmt;

#[derive(Default)]
pub struct Histogram(HashMap<String, (u64, u64)>);

impl Histogram {
    pub fn add_heap(&mut self, pause: &Pause) {
        for tally in census(pause) {
            let row = self.0.entry(klass_label(tally.klass)).or_default();
            *row = (row.0 + tally.objects, row.1 + tally.bytes);
        }
    }

    /// Each name with its objects and bytes, the most bytes first.
    pub fn rows(&self) -> Vec<(&str, u64, u64)> {
        let mut rows: Vec<_> = self.0.iter().map(|(name, row)| (&**name, row.0, row.1)).collect();
        rows.sort_unstable_by_key(|&(name, _, bytes)| (Reverse(bytes), name));
        rows
    }
}

/// As `jmap -histo` prints it.
impl fmt::Display for Histogram {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, " num     #instances         #bytes  class name (module)\n{:-<55}", "")?;
        let mut total = (0, 0);
        for (rank, (name, objects, bytes)) in (1..).zip(self.rows()) {
            writeln!(out, "{rank:4}: {objects:13} {bytes:14}  {name}")?;
            total = (total.0 + objects, total.1 + bytes);
        }
        writeln!(out, "Total {:13} {:14}", total.0, total.1)
    }
}

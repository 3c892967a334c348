//! The walks and dumps that the host asks for, and what observers need of the heap.

use super::Heap;
use crate::collector::{Cause, Depth, Request};
use crate::error::{Result, warn};
use crate::mutator::{Pause, World};
use crate::observe::{self, DumpFile, Inspection, Observed, Observers, Stats};
use std::sync::atomic::Ordering::Relaxed;

impl Observed for Heap {
    fn observers(&self) -> &Observers {
        &self.observers
    }

    fn world(&self) -> &World {
        &self.world
    }

    fn stats(&self) -> Stats {
        self.stats()
    }

    fn collect_fully(&self, pause: &Pause) {
        self.collect(pause, Request::new(Depth::Compacting, Cause::Explicit, 0));
    }
}

impl Heap {
    pub(crate) fn inspect<R>(
        &self,
        inspection: Inspection,
        live: bool,
        mut look: impl FnMut(&Pause) -> R,
    ) -> R {
        self.world.own_pause(|pause| inspection.run(self, pause, live, &mut look))
    }

    pub(crate) fn dump(&self, live: bool, path: Option<String>) -> Result<()> {
        let path = path.unwrap_or_else(|| observe::default_dump_path(&self.given));
        let mut file = DumpFile::create(&path)?;
        self.inspect(Inspection::DUMP, live, |pause| file.write(pause)).map(drop)
    }

    fn owes_oom_dump(&self) -> bool {
        self.given.dump_on_oom == Some(true) && !self.has_dumped.load(Relaxed)
    }

    /// For the pause in which the last resort has failed.
    pub(super) fn dump_for_oom(&self, pause: &Pause) {
        if !self.owes_oom_dump() {
            return;
        }
        self.has_dumped.store(true, Relaxed);
        let path = observe::default_dump_path(&self.given);
        let write = |pause: &Pause| DumpFile::create(&path)?.write(pause);
        match Inspection::DUMP.run(self, pause, false, write) {
            Ok(_) => warn(format!("out of memory; the heap is dumped to {path:?}")),
            Err(why) => warn(format!("out of memory, and the heap was not dumped: {why}")),
        }
    }

    /// For a call that was refused without collecting. A host with a due hook cannot stop there,
    /// and has yet to try collecting.
    pub(crate) fn dump_for_refusal(&self) {
        if self.owes_oom_dump() && !self.registry().due_hook.is_set() {
            self.world.own_pause(|pause| self.dump_for_oom(pause));
        }
    }
}

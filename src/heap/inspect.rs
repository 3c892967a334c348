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

    /// Gives the path, which is `HeapDumpPath`'s by default.
    pub(crate) fn dump(&self, live: bool, path: Option<String>) -> Result<String> {
        let path = path.unwrap_or_else(|| observe::default_dump_path(&self.given));
        let mut file = DumpFile::create(&path)?;
        self.inspect(Inspection::DUMP, live, |pause| file.write(pause))?;
        Ok(path.clone())
    }

    /// True once, for the first thread to run out of memory, if that is to be dumped.
    pub(crate) fn claims_oom_dump(&self) -> bool {
        self.given.dump_on_oom == Some(true) && !self.has_dumped.swap(true, Relaxed)
    }

    /// It does not collect, since the failed call just has.
    pub(crate) fn dump_for_oom(&self) {
        match self.dump(false, None) {
            Ok(path) => warn(format!("out of memory; the heap is dumped to {path:?}")),
            Err(why) => warn(format!("out of memory, and the heap was not dumped: {why}")),
        }
    }
}

//! What a thread has run out of.

use super::Mutator;
use std::fmt::Display;

/// What ran out.
#[repr(C)]
#[derive(Clone, Copy, Default, PartialEq, Eq)]
#[allow(non_camel_case_types)]
pub enum Shortage {
    #[default]
    TN_OOM_NONE,
    /// `-Xmx`, or the system's memory.
    TN_OOM_HEAP_SPACE,
    /// `UseGCOverheadLimit`.
    TN_OOM_OVERHEAD_LIMIT,
    /// `MaxMetaspaceSize`, or the limit on the number of klasses.
    TN_OOM_METASPACE,
    /// `MaxDirectMemorySize`.
    TN_OOM_DIRECT_MEMORY,
}

impl Shortage {
    pub fn message(self, why: impl Display) -> String {
        let name = match self {
            Self::TN_OOM_NONE | Self::TN_OOM_HEAP_SPACE => "heap space",
            Self::TN_OOM_OVERHEAD_LIMIT => "GC overhead limit exceeded",
            Self::TN_OOM_METASPACE => "metaspace",
            Self::TN_OOM_DIRECT_MEMORY => "direct memory",
        };
        format!("out of memory ({name}): {why}")
    }
}

impl Mutator {
    /// Records that `bytes` could not be had, and returns the error.
    #[cold]
    pub fn run_out(&self, cause: Shortage, bytes: usize, why: impl Display) -> String {
        self.shortage.set((cause, Some(bytes)));
        cause.message(why)
    }

    pub fn last_shortage(&self) -> Shortage {
        self.shortage.get().0
    }

    /// The last shortage and its bytes, once.
    pub fn take_new_shortage(&self) -> Option<(Shortage, usize)> {
        let (cause, bytes) = self.shortage.replace((self.last_shortage(), None));
        Some((cause, bytes?))
    }
}

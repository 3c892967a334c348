//! The one walk of the heap, and the pause around it.

use super::Observed;
use super::text::printable;
use crate::mutator::Pause;
use crate::object::{Klass, ObjectRef, WORD};
use crate::space::Space;
use std::ffi::CStr;
use std::ops::ControlFlow;

/// A reason to stop the world and look.
#[derive(Clone, Copy)]
pub struct Inspection {
    /// For the log: the pause's name, and the cause of its collection.
    name: &'static CStr,
    cause: &'static CStr,
}

impl Inspection {
    pub const WALK: Self = Self { name: c"HeapInspection", cause: c"Heap Inspection Initiated GC" };
    pub const DUMP: Self = Self { name: c"HeapDumper", cause: c"Heap Dump Initiated GC" };
    pub const COMMAND: Self = Self { name: c"DiagnosticCommand", cause: c"Diagnostic Command" };

    /// Runs `look` on a heap that can be walked, after a full collection if it is to be `live`.
    pub fn run<R>(
        self,
        heap: &dyn Observed,
        pause: &Pause,
        live: bool,
        look: impl FnOnce(&Pause) -> R,
    ) -> R {
        if live {
            pause.occasion.set(Some(self.cause));
            heap.collect_fully(pause);
        }
        pause.retire_buffers();
        let result = look(pause);
        heap.observers().end_inspection(pause, self.name);
        result
    }
}

/// Visits, with its size and in address order, each object that no collection has found dead.
pub fn walk<'a>(
    pause: &Pause<'a>,
    mut visit: impl FnMut(ObjectRef, &'a Klass, usize) -> ControlFlow<()>,
) {
    let space = pause.space();
    let mut step = |object: ObjectRef| {
        let klass = space.klasses().of(object.header());
        let size = object.size(object.header(), klass);
        let goes_on =
            klass.is_block() && Space::is_freed(object) || visit(object, klass, size).is_continue();
        if goes_on { Ok(size) } else { Err(()) }
    };
    let _ = space.used_regions().try_for_each(|region| space.walk(region, &mut step));
}

/// A klass's objects.
#[derive(Clone, Copy)]
pub(super) struct Tally<'a> {
    pub klass: &'a Klass,
    pub first: ObjectRef,
    pub objects: u64,
    pub bytes: u64,
}

/// A klass's place in its table.
pub(super) fn klass_index(klass: &Klass) -> usize {
    (klass.prefix.header >> 32) as usize / size_of::<Klass>()
}

pub(super) fn census<'a>(pause: &Pause<'a>) -> impl Iterator<Item = Tally<'a>> {
    let mut tallies = Vec::new();
    walk(pause, |first, klass, size| {
        let index = klass_index(klass);
        if index >= tallies.len() {
            tallies.resize(index + 1, None);
        }
        let tally = tallies[index].get_or_insert(Tally { klass, first, objects: 0, bytes: 0 });
        tally.objects += 1;
        tally.bytes += size as u64;
        ControlFlow::Continue(())
    });
    tallies.into_iter().flatten()
}

/// Blocks are told apart by size, since that is all that is known of them.
pub(super) fn klass_label(klass: &Klass) -> String {
    let name = printable(&klass.layout.name.to_string_lossy());
    match (klass.is_block(), klass.is_array()) {
        (true, true) => format!("large {name}"),
        (true, false) => format!("{}-byte {name}", klass.size(0) - WORD),
        _ if name.is_empty() => "unnamed".into(),
        _ => name,
    }
}

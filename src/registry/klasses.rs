//! The klasses that hold references: to an owner, or in static slots.

use crate::object::Klass;
use crate::space::Space;

/// Their addresses.
#[derive(Default)]
pub struct KlassRoots(Vec<usize>);

impl KlassRoots {
    pub fn add(&mut self, klass: &Klass) {
        if klass.owned || klass.layout.statics().1 != 0 {
            self.0.push(std::ptr::from_ref(klass) as usize);
        }
    }

    /// The results are good until `unload`.
    pub fn iter<'a>(&self) -> impl Iterator<Item = &'a Klass> {
        // SAFETY: a klass is unloaded only by `unload`, which drops it from the list.
        self.0.iter().map(|&address| unsafe { &*(address as *const Klass) })
    }

    /// # Safety
    /// Nothing may use a klass that `is_dead` again.
    pub unsafe fn unload(&mut self, space: &Space, mut is_dead: impl FnMut(&Klass) -> bool) {
        // SAFETY: as in `iter`, and the caller's promise.
        self.0
            .extract_if(.., |&mut address| is_dead(unsafe { &*(address as *const Klass) }))
            .for_each(|address| {
                // SAFETY: the caller's promise.
                unsafe { space.klass_table.unload(address as *mut Klass) }
            });
    }
}

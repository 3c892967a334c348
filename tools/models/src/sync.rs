//! loom's primitives, with what they lack of the standard library's.

use loom::sync::atomic::fence;
pub use loom::sync::{Mutex, MutexGuard};
use std::cell::Cell;
use std::sync::LockResult;
use std::sync::atomic::Ordering::{self, SeqCst};

loom::thread_local!(static HAS_STORED: Cell<bool> = Cell::new(false));

/// loom takes `SeqCst` for acquire and release. What that leaves out is the order of such a store
/// and a later such load, so a fence goes between those two and nowhere else.
fn order_access(order: Ordering, loads: bool, stores: bool) {
    if order == SeqCst && HAS_STORED.with(|has_stored| has_stored.replace(stores)) && loads {
        fence(SeqCst);
    }
}

macro_rules! atomic {
    ($name:ident, $type:ty, $($update:ident)*) => {
        #[derive(Default)]
        pub struct $name(loom::sync::atomic::$name);

        impl $name {
            pub fn new(value: $type) -> Self {
                Self(loom::sync::atomic::$name::new(value))
            }

            pub fn into_inner(self) -> $type {
                self.0.into_inner()
            }

            pub fn load(&self, order: Ordering) -> $type {
                order_access(order, true, false);
                self.0.load(order)
            }

            pub fn store(&self, value: $type, order: Ordering) {
                order_access(order, false, true);
                self.0.store(value, order)
            }

            pub fn compare_exchange(
                &self,
                old: $type,
                new: $type,
                order: Ordering,
                failure: Ordering,
            ) -> Result<$type, $type> {
                order_access(order, true, true);
                self.0.compare_exchange(old, new, order, failure)
            }

            $(pub fn $update(&self, value: $type, order: Ordering) -> $type {
                order_access(order, true, true);
                self.0.$update(value, order)
            })*
        }
    };
}
atomic!(AtomicBool, bool, swap);
atomic!(AtomicUsize, usize, swap fetch_add fetch_sub fetch_and fetch_or);

/// No wait times out, so a lost notification shows as a deadlock.
#[derive(Default)]
pub struct Condvar(loom::sync::Condvar);

impl std::ops::Deref for Condvar {
    type Target = loom::sync::Condvar;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl Condvar {
    pub fn wait_while<'a, T>(
        &self,
        mut guard: MutexGuard<'a, T>,
        condition: impl Fn(&mut T) -> bool,
    ) -> LockResult<MutexGuard<'a, T>> {
        while condition(&mut guard) {
            guard = self.wait(guard)?;
        }
        Ok(guard)
    }
}

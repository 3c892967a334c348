//! What a collection notes for its observers, if it has any: its phases, and its survivors' ages.

use super::Pause;
use crate::object::MAX_AGE;
use std::ffi::CStr;
use std::time::{Duration, Instant};

#[derive(Default)]
pub struct Notes {
    /// In the order in which they first began.
    pub phases: Vec<(&'static CStr, Duration)>,
    /// The bytes that stayed young, by their age before the collection.
    pub survivors: Option<[usize; MAX_AGE + 1]>,
    running: Option<(&'static CStr, Instant)>,
}

impl Notes {
    #[cold]
    fn switch_to(&mut self, next: Option<&'static CStr>, now: Instant) {
        let ended = std::mem::replace(&mut self.running, next.map(|name| (name, now)));
        let Some((name, start)) = ended else { return };
        match self.phases.iter_mut().find(|phase| phase.0 == name) {
            Some(phase) => phase.1 += now - start,
            None => self.phases.push((name, now - start)),
        }
    }
}

impl Pause<'_> {
    /// Ends the phase under way and begins this one. Phases of one name add up.
    #[inline]
    pub fn phase(&self, name: &'static CStr) {
        if let Some(notes) = &mut *self.notes.borrow_mut() {
            notes.switch_to(Some(name), Instant::now());
        }
    }

    pub fn note_survivors(&self, bytes_by_age: &[usize; MAX_AGE + 1]) {
        if let Some(notes) = &mut *self.notes.borrow_mut() {
            notes.survivors = Some(*bytes_by_age);
        }
    }

    pub fn start_notes(&self) {
        self.notes.replace(Some(Notes::default()));
    }

    /// The last phase ends with the lap that has just ended.
    pub fn take_notes(&self) -> Option<Notes> {
        let mut notes = self.notes.take()?;
        notes.switch_to(None, self.lap_start());
        Some(notes)
    }
}

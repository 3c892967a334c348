//! The collector that never collects: the whole heap is eden.

use super::{Collector, Outcome, Request, Sizes};
use crate::mutator::Pause;
use crate::space::Space;

pub struct Epsilon(Sizes);

impl Epsilon {
    pub fn new(space: &Space) -> Self {
        let sizes = Sizes {
            capacity: space.max_bytes,
            eden: space.max_bytes,
            flexible: true,
            ..Sizes::default()
        };
        sizes.apply(space);
        Self(sizes)
    }
}

impl Collector for Epsilon {
    fn choose(&mut self, _: &Space, _: Request) -> Option<Request> {
        None
    }

    fn collect(&mut self, _: &Pause, _: Request) -> Outcome {
        unreachable!("Epsilon chooses no collection")
    }

    fn sizes(&self) -> Sizes {
        self.0
    }
}

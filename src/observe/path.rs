//! What is reachable, and why: a breadth-first search from the roots.

use super::resolve::Resolver;
use crate::error::Result;
use crate::mutator::{Pause, RootVisitor, Source};
use crate::object::{Klass, ObjectRef, Reference, Shape, Slot, SlotVisitor, Strength};
use crate::registry::Scope;
use crate::space::Space;
use hashbrown::HashMap;
use std::collections::VecDeque;
use std::fmt::Write;
use std::ops::Range;

/// A longer path is shown by its two ends.
const MOST_STEPS: usize = 40;

/// How an object was first reached.
#[derive(Clone, Copy)]
enum Step<'a> {
    /// By the root with this index.
    Root(usize),
    Field(ObjectRef, usize),
    Callback(ObjectRef),
    /// As the owner of this object's klass.
    Owner(ObjectRef),
    /// By a static slot of a klass that this object owns.
    Static(ObjectRef, &'a Klass),
}

struct Search<'a> {
    space: &'a Space,
    resolver: Resolver<'a>,
    target: Option<ObjectRef>,
    reached: HashMap<ObjectRef, Step<'a>>,
    queue: VecDeque<ObjectRef>,
    /// The name of each source of roots so far.
    roots: Vec<String>,
    on_stack: bool,
    /// A root on a stack that points straight at the target.
    last_resort: Option<usize>,
    owned: HashMap<ObjectRef, Vec<&'a Klass>>,
    /// The ephemerons that have been reached and whose keys have not.
    ephemerons: HashMap<ObjectRef, Vec<Reference>>,
}

/// Searches from the precise roots and then from the others, until it reaches `target`.
fn search<'a>(pause: &Pause<'a>, target: Option<ObjectRef>) -> Search<'a> {
    let space = pause.space();
    let mut search = Search {
        space,
        resolver: Resolver::new(space),
        target,
        reached: HashMap::new(),
        queue: VecDeque::new(),
        roots: Vec::new(),
        on_stack: false,
        last_resort: None,
        owned: HashMap::new(),
        ephemerons: HashMap::new(),
    };
    for klass in pause.klasses.borrow().iter() {
        let owner = klass.owner().and_then(|owner| search.resolver.precise(owner));
        owner.inspect(|&owner| search.owned.entry(owner).or_default().push(klass));
    }
    pause.scan_roots(Scope::All, &mut search);
    if !search.finds_target() {
        pause.scan_pinning_roots(Scope::All, &mut search);
        search.finds_target();
    }
    search
}

/// A stop-the-world mark of its own, to check a remark against. It leaves out soft referents.
pub struct Reachable<'a>(Search<'a>);

impl<'a> Reachable<'a> {
    pub fn find(pause: &Pause<'a>) -> Self {
        Self(search(pause, None))
    }

    pub fn contains(&self, object: ObjectRef) -> bool {
        self.0.reached.contains_key(&object)
    }

    pub fn objects(&self) -> impl Iterator<Item = ObjectRef> {
        self.0.reached.keys().copied()
    }

    /// After the remark has finished, every object that was found must still be live.
    pub fn check(&self) -> Result<()> {
        match self.0.reached.keys().filter(|object| !self.0.space.live.get(object.address())).min()
        {
            Some(&lost) => Err(format!(
                "the cycle did not mark a reachable object; a store without a write barrier would \
                 hide it. The path to it:\n{}",
                self.0.describe(lost)
            )),
            None => Ok(()),
        }
    }
}

pub fn why_alive(pause: &Pause, target: ObjectRef) -> String {
    pause.retire_buffers();
    let mut search = search(pause, Some(target));
    if !search.reached.contains_key(&target) {
        let Some(root) = search.last_resort else {
            return "nothing: no root reaches it, unless through the weak hook\n".into();
        };
        search.reached.insert(target, Step::Root(root));
    }
    search.describe(target)
}

impl<'a> Search<'a> {
    fn klass(&self, object: ObjectRef) -> &'a Klass {
        self.space.klasses().of(object.header())
    }

    fn reach(&mut self, object: ObjectRef, step: Step<'a>) {
        if self.reached.try_insert(object, step).is_ok() {
            self.queue.push_back(object);
        }
    }

    fn follow(&mut self, slot: Slot, step: Step<'a>) {
        self.resolver.precise(slot).inspect(|&object| self.reach(object, step));
    }

    fn follow_field(&mut self, holder: ObjectRef, slot: Slot) {
        self.follow(slot, Step::Field(holder, slot.address() - holder.address()));
    }

    fn finds_target(&mut self) -> bool {
        while self.target.is_none_or(|target| !self.reached.contains_key(&target)) {
            let Some(object) = self.queue.pop_front() else { return false };
            self.expand(object);
        }
        true
    }

    fn expand(&mut self, object: ObjectRef) {
        let klass = self.klass(object);
        let strong_bytes = klass
            .strength
            .filter(|&strength| strength != Strength::TN_REF_SOFT || self.target.is_none())
            .map_or(usize::MAX, Strength::strong_bytes);
        klass.each_slot(object, 0..strong_bytes, |slot| self.follow_field(object, slot));
        klass.trace(object, &mut |slot| self.follow(slot, Step::Callback(object)));
        klass.owner().inspect(|&owner| self.follow(owner, Step::Owner(object)));
        if klass.shape == Shape::Ambiguous {
            for slot in Slot::words(self.space.payload(object)) {
                let step = Step::Field(object, slot.address() - object.address());
                self.resolver.ambiguous(slot).for_each(|found| self.reach(found, step));
            }
        }
        if klass.strength == Some(Strength::TN_REF_EPHEMERON) {
            let ephemeron = Reference::new(object, Strength::TN_REF_EPHEMERON);
            match self
                .resolver
                .precise(ephemeron.referent())
                .filter(|key| !self.reached.contains_key(key))
            {
                Some(key) => self.ephemerons.entry(key).or_default().push(ephemeron),
                None => self.follow_field(object, ephemeron.value()),
            }
        }
        for ephemeron in self.ephemerons.remove(&object).unwrap_or_default() {
            self.follow_field(ephemeron.object(), ephemeron.value());
        }
        for owned in self.owned.remove(&object).unwrap_or_default() {
            let (first, count) = owned.layout.statics();
            first.run(count).for_each(|slot| self.follow(slot, Step::Static(object, owned)));
        }
    }

    fn describe(&self, mut object: ObjectRef) -> String {
        let mut lines = Vec::new();
        loop {
            let (holder, how) = match self.reached[&object] {
                Step::Root(index) => (None, self.roots[index].clone()),
                Step::Field(holder, offset) => {
                    (Some(holder), format!("  whose {}", self.klass(holder).place(offset)))
                }
                Step::Callback(holder) => (Some(holder), "  whose trace callback".into()),
                Step::Owner(instance) => (Some(instance), "  whose klass's owner slot".into()),
                Step::Static(owner, klass) => {
                    (Some(owner), format!("  which owns {klass}, whose static slot"))
                }
            };
            let klass = self.klass(object);
            lines.push(format!(
                "{how} holds an object of {klass} at {:#x}",
                object.address() + klass.payload_offset()
            ));
            let Some(holder) = holder else { break };
            object = holder;
        }
        if lines.len() > MOST_STEPS {
            let hidden = lines.len() - MOST_STEPS;
            lines.splice(
                MOST_STEPS / 2..MOST_STEPS / 2 + hidden,
                [format!("  ... {hidden} more steps ...")],
            );
        }
        lines.iter().rev().fold(String::new(), |mut text, line| {
            let _ = writeln!(text, "{line}");
            text
        })
    }

    fn reach_from_root(&mut self, object: ObjectRef) {
        let root = self.roots.len() - 1;
        if self.on_stack && Some(object) == self.target {
            self.last_resort.get_or_insert(root);
        } else {
            self.reach(object, Step::Root(root));
        }
    }
}

impl SlotVisitor for Search<'_> {
    fn slots(&mut self, first: Slot, count: usize) {
        first.run(count).for_each(|slot| self.follow(slot, Step::Root(self.roots.len() - 1)));
    }

    fn ambiguous(&mut self, words: Range<usize>) {
        Slot::words(words).for_each(|slot| {
            self.resolver.ambiguous(slot).for_each(|object| self.reach_from_root(object))
        });
    }
}

impl RootVisitor for Search<'_> {
    fn source(&mut self, source: Source) {
        self.on_stack = matches!(source, Source::Stack(_));
        self.roots.push(source.to_string());
    }

    fn pinned(&mut self, object: ObjectRef) {
        // The call that asks is holding the target, which is no reason.
        if self.roots.last() != Some(&Source::Call.to_string()) {
            self.reach_from_root(object);
        }
    }
}

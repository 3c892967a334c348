//! Heap dumps in HPROF, streamed in memory that grows only with the number of klasses.
//!
//! 1. A census and a pass over the roots find the classes, which must all come first.
//! 2. An object's id is its address. One with nothing but references for elements is an array. Any
//!    other is an instance, so that it keeps its klass's name; its elements are an array of their
//!    own, and so is what its trace callback reports.
//! 3. HPROF's roots have no names, so each batch of roots is an array of a class named for it.

mod classes;
mod roots;
mod writer;

use super::resolve::Resolver;
use super::text::{expand_path, unused_path};
use super::walk::{census, klass_index, walk};
use crate::error::{Result, ensure};
use crate::mutator::Pause;
use crate::object::{Klass, ObjectRef, Shape, Slot, WORD};
use crate::options::Given;
use crate::os;
use crate::space::Space;
use classes::{Classes, Form};
use hashbrown::HashMap;
use std::fs::File;
use std::ops::{ControlFlow, Range};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use writer::{Id, TRACE, Type, Writer};

const GLOBAL_ROOT: u8 = 0x01;
const INSTANCE: u8 = 0x21;
/// The ids of an instance's two arrays are these many bytes into it.
const ELEMENTS: usize = 8;
const OTHERS: usize = 4;
/// The id of a klass's static slots is this far into them, so that it is no other id.
const STATICS: usize = 4;
/// The ids of the batches of roots: above every address, and too far apart to seem to overlap.
const FIRST_BATCH: Id = 1 << 60;
const BATCH_SPACING: usize = 1 << 20;
/// The words of an object that are decoded at a time.
const STRIDE: usize = 4096;

/// Creates a file that only its owner can read. It never replaces one, or follows a link.
pub(super) fn create_private(path: &str) -> Result<File> {
    let file = File::options().write(true).create_new(true).mode(0o600).open(path);
    file.map_err(|error| format!("cannot create {path:?}: {error}"))
}

/// Where `HeapDumpPath` puts the next dump.
pub fn default_dump_path(given: &Given) -> String {
    const NAME: &str = "tenure_pid%p.hprof";
    let expand = |pattern: &str| expand_path(pattern, os::since_epoch());
    let path = match given.heap_dump_path.as_deref().map(expand) {
        Some(directory) if Path::new(&directory).is_dir() => {
            format!("{directory}/{}", expand(NAME))
        }
        path => path.unwrap_or_else(|| expand(NAME)),
    };
    unused_path(&path)
}

/// Refuses at the start a path that would fail only when memory has run out.
pub(super) fn check_dump_path(given: &Given) -> Result<()> {
    let Some(given_path) = &given.heap_dump_path else { return Ok(()) };
    let path = default_dump_path(given);
    let directory = path.rsplit_once('/').map_or(".".into(), |split| format!("{}/", split.0));
    ensure!(
        Path::new(&directory).is_dir(),
        "option HeapDumpPath: {given_path:?} is not in a directory that exists"
    );
    Ok(())
}

/// A dump's file, which is removed unless it is finished.
pub struct DumpFile<'a> {
    path: &'a str,
    file: File,
    is_complete: bool,
}

impl<'a> DumpFile<'a> {
    /// Comes before the pause, so that a bad path stops no one.
    pub fn create(path: &'a str) -> Result<Self> {
        Ok(Self { path, file: create_private(path)?, is_complete: false })
    }

    /// Gives the size of the file.
    pub fn write(&mut self, pause: &Pause) -> Result<usize> {
        let size = dump(pause, Writer::new(&self.file));
        self.is_complete = size.is_ok();
        size.map_err(|error| format!("cannot write {:?}: {error}", self.path))
    }
}

impl Drop for DumpFile<'_> {
    fn drop(&mut self) {
        if !self.is_complete {
            let _ = std::fs::remove_file(self.path);
        }
    }
}

struct Dumper<'a> {
    space: &'a Space,
    out: Writer<'a>,
    resolver: Resolver<'a>,
    object_array: Id,
    /// The classes of the klasses that each owner keeps alive.
    owned: HashMap<ObjectRef, Vec<Id>>,
    ids: Vec<Id>,
}

fn dump(pause: &Pause, out: Writer) -> std::io::Result<usize> {
    let (space, mut classes) = (pause.space(), Classes::new());
    let mut dumper = Dumper {
        space,
        out,
        resolver: Resolver::new(space),
        object_array: classes.object_array,
        owned: HashMap::new(),
        ids: Vec::new(),
    };
    let forms = dumper.describe_klasses(pause, &mut classes);
    let mut root_classes = HashMap::<String, Id>::new();
    roots::each_batch(pause, |name, _| {
        root_classes.entry_ref(name).or_insert_with(|| classes.add_array(name));
    });
    classes.write(&mut dumper.out);

    let mut batches = 0;
    roots::each_batch(pause, |name, ids| {
        let class = root_classes.get(name).copied().unwrap_or(classes.object_array);
        dumper.out.object_array(FIRST_BATCH + batches * BATCH_SPACING, class, ids.len());
        ids.iter().for_each(|&id| _ = dumper.out.word(id));
        batches += 1;
    });
    for id in (FIRST_BATCH..).step_by(BATCH_SPACING).take(batches) {
        dumper.out.item(GLOBAL_ROOT, 16).word(id).word(id);
    }
    pause.klasses.borrow().iter().for_each(|klass| dumper.statics(klass));
    walk(pause, |object, klass, _| {
        let (class, form) = forms[klass_index(klass)].as_ref().expect("the census saw it");
        dumper.object(object, klass, *class, form);
        if dumper.out.has_failed() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    dumper.out.finish()
}

impl Dumper<'_> {
    /// Gives each klass's class and form, by its index.
    fn describe_klasses(
        &mut self,
        pause: &Pause,
        classes: &mut Classes,
    ) -> Vec<Option<(Id, Form)>> {
        let mut klasses: Vec<_> = census(pause).map(|it| (it.klass, Some(it.first))).collect();
        klasses.extend(pause.klasses.borrow().iter().map(|klass| (klass, None)));
        let length = klasses.iter().map(|(klass, _)| klass_index(klass) + 1).max().unwrap_or(0);
        let owner_of = |klass: &Klass| self.resolver.precise(klass.owner()?);
        let mut owns_klasses = vec![false; length];
        for owner in klasses.iter().filter_map(|(klass, _)| owner_of(klass)) {
            owns_klasses[klass_index(self.space.klasses().of(owner.header()))] = true;
        }
        let mut forms: Vec<_> = (0..length).map(|_| None).collect();
        for (klass, sample) in klasses {
            let (index, owner, (slots, count)) =
                (klass_index(klass), owner_of(klass), klass.layout.statics());
            if forms[index].is_some() {
                continue;
            }
            let mut statics = Vec::from_iter(owner.map(|owner| ("<owner>", owner.address())));
            statics.extend((count != 0).then_some(("<statics>", slots.address() + STATICS)));
            let (class, form) = classes.add_klass(klass, sample, owns_klasses[index], &statics);
            owner.inspect(|&owner| self.owned.entry(owner).or_default().push(class));
            forms[index] = Some((class, form));
        }
        forms
    }

    fn statics(&mut self, klass: &Klass) {
        let (first, count) = klass.layout.statics();
        if count != 0 {
            self.out.object_array(first.address() + STATICS, self.object_array, count);
            for slot in first.run(count) {
                self.out.word(self.resolver.precise(slot).map_or(0, ObjectRef::address)).spill();
            }
        }
    }

    fn object(&mut self, object: ObjectRef, klass: &Klass, class: Id, form: &Form) {
        let address = object.address();
        let end = || match klass.is_block() {
            true => self.space.payload(object).end - address,
            false => {
                let length = if klass.is_array() { object.length() } else { 0 };
                klass.prefix.fixed_size as usize + length * klass.prefix.element_size as usize
            }
        };
        let (fields, elements, has_others, length) = match form {
            &Form::Array { start } => {
                return self.words(address, class, object, klass, start..end());
            }
            Form::Instance { fields, elements, has_others, length } => {
                (fields, elements.map(|(start, kind)| (start..end(), kind)), *has_others, *length)
            }
        };
        self.out
            .item(INSTANCE, 24 + length)
            .word(address)
            .u32(TRACE)
            .word(class)
            .u32(length as u32);
        for &(offset, kind) in fields {
            let slot = object.slot(offset / WORD * WORD);
            match kind {
                Type::Long => self.out.word(slot.load()),
                Type::Object => {
                    let is_untagged = klass.shape != Shape::General
                        || klass.has_reference_at(object, slot.address());
                    let target = is_untagged.then(|| self.resolver.precise(slot)).flatten();
                    self.out.word(target.map_or(0, ObjectRef::address))
                }
                _ => self.out.u8(slot.load().to_le_bytes()[offset % WORD]),
            };
        }
        if elements.is_some() {
            self.out.word(address + ELEMENTS);
        }
        if has_others {
            self.out.word(address + OTHERS);
            self.others(object, klass);
        }
        match elements {
            Some((offsets, Type::Object)) => {
                self.words(address + ELEMENTS, self.object_array, object, klass, offsets)
            }
            // SAFETY: the range is inside the object.
            Some((offsets, kind)) => unsafe {
                let memory = address + offsets.start..address + offsets.end;
                self.out.primitive_array(address + ELEMENTS, kind, memory)
            },
            None => {}
        }
    }

    /// Writes an array with an entry for each word at `offsets`: null unless it is a reference.
    fn words(
        &mut self,
        id: Id,
        class: Id,
        object: ObjectRef,
        klass: &Klass,
        offsets: Range<usize>,
    ) {
        let end = offsets.start + WORD * self.out.object_array(id, class, offsets.len() / WORD);
        for start in (offsets.start..end).step_by(STRIDE * WORD) {
            let (first, count) = (object.slot(start), STRIDE.min((end - start) / WORD));
            self.ids.clear();
            if klass.shape == Shape::Ambiguous {
                let resolve = |slot| self.resolver.ambiguous(slot).next();
                self.ids.extend(
                    first.run(count).map(resolve).map(|it| it.map_or(0, ObjectRef::address)),
                );
            } else {
                self.ids.resize(count, 0);
                klass.each_slot(object, start..start + count * WORD, |slot| {
                    self.ids[(slot.address() - first.address()) / WORD] =
                        self.resolver.precise(slot).map_or(0, ObjectRef::address);
                });
            }
            self.ids.iter().for_each(|&id| _ = self.out.word(id));
            self.out.spill();
        }
    }

    /// The callback runs once to count and once to write, so that nothing is kept.
    fn others(&mut self, object: ObjectRef, klass: &Klass) {
        let each = |visit: &mut dyn FnMut(Id)| {
            self.owned.get(&object).into_iter().flatten().for_each(|&class| visit(class));
            klass.trace(object, &mut |slot: Slot| {
                self.resolver.precise(slot).inspect(|target| visit(target.address()));
            });
        };
        let mut count = 0;
        each(&mut |_| count += 1);
        let mut left = self.out.object_array(object.address() + OTHERS, self.object_array, count);
        each(&mut |id| {
            if left != 0 {
                left -= 1;
                self.out.word(id).spill();
            }
        });
        (0..left).for_each(|_| self.out.word(0).spill());
    }
}

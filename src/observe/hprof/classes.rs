//! Java classes for the host's klasses, and those that readers insist on.

use super::writer::{Id, TRACE, Type, Writer};
use crate::object::{ArrayHeader, Header, Klass, ObjectRef, Reference, Shape, Strength, WORD};
use crate::observe::text::printable;
use crate::observe::walk::klass_label;
use hashbrown::HashMap;

const STRING: u8 = 0x01;
const LOAD_CLASS: u8 = 0x02;
const STACK_TRACE: u8 = 0x05;
const STICKY_CLASS: u8 = 0x05;
const CLASS_DUMP: u8 = 0x20;
/// A larger fixed part is written as elements are.
const MOST_FIELDS: usize = 1024;

/// How a klass's objects are written.
pub enum Form {
    /// As an array of references, with an entry for each word from `start`.
    Array { start: usize },
    Instance {
        /// Their offsets.
        fields: Vec<(usize, Type)>,
        /// The offset and the type of what is written as an array of its own.
        elements: Option<(usize, Type)>,
        /// Whether the references that have no slot in the object follow, as another.
        has_others: bool,
        /// The bytes of all those fields.
        length: usize,
    },
}

#[derive(Default)]
struct Class {
    name: Id,
    parent: Id,
    size: usize,
    /// Names, with values and with types.
    statics: Vec<(Id, Id)>,
    fields: Vec<(Id, Type)>,
    /// It lives only while its owner does.
    is_owned: bool,
}

/// A class's id is its place in the list, from 1, times `WORD`.
#[derive(Default)]
pub struct Classes {
    list: Vec<Class>,
    strings: HashMap<String, Id>,
    object: Id,
    pub object_array: Id,
    /// Soft, weak and phantom.
    references: [Id; 3],
}

impl Classes {
    pub fn new() -> Self {
        let mut this = Self::default();
        this.object = this.add("java/lang/Object", Class { size: WORD, ..Class::default() });
        let plain = |parent| Class { parent, size: WORD, ..Class::default() };
        for name in ["java/lang/Class", "java/lang/ClassLoader", "java/lang/String"] {
            this.add(name, plain(this.object));
        }
        for code in "ZCFDBSIJ".chars() {
            this.add(&format!("[{code}"), Class { parent: this.object, ..Class::default() });
        }
        this.object_array = this.add_array("java/lang/Object");
        let fields = vec![(this.string("referent"), Type::Object)];
        let reference = this.add("java/lang/ref/Reference", Class { fields, ..plain(this.object) });
        let [soft, weak, phantom, _] = ["Soft", "Weak", "Phantom", "Final"]
            .map(|kind| this.add(&format!("java/lang/ref/{kind}Reference"), plain(reference)));
        Self { references: [soft, weak, phantom], ..this }
    }

    fn string(&mut self, text: &str) -> Id {
        let next = self.strings.len() + 1;
        *self.strings.entry_ref(text).or_insert(next)
    }

    fn add(&mut self, name: &str, class: Class) -> Id {
        let name = self.string(name);
        self.list.push(Class { name, ..class });
        self.list.len() * WORD
    }

    pub fn add_array(&mut self, element: &str) -> Id {
        self.add(&format!("[L{element};"), Class { parent: self.object, ..Class::default() })
    }

    /// `sample` is one of its objects, if it has any. `statics` are named references.
    pub fn add_klass(
        &mut self,
        klass: &Klass,
        sample: Option<ObjectRef>,
        owns_klasses: bool,
        statics: &[(&str, Id)],
    ) -> (Id, Form) {
        let mut form = form_of(klass, sample, owns_klasses);
        let mut class = Class {
            parent: match klass.strength {
                None => self.object,
                Some(Strength::TN_REF_SOFT) => self.references[0],
                Some(Strength::TN_REF_PHANTOM) => self.references[2],
                Some(_) => self.references[1],
            },
            statics: statics.iter().map(|&(name, value)| (self.string(name), value)).collect(),
            is_owned: klass.owned,
            ..Class::default()
        };
        let mut name = klass_label(klass);
        // Readers would take these for their own classes, or for arrays.
        if name.starts_with('[')
            || name.ends_with("[]")
            || name.replace('/', ".").starts_with("java.")
        {
            name = format!("'{name}'");
        }
        let Form::Instance { fields, elements, has_others, .. } = &mut form else {
            return (self.add(&format!("[L{name};"), class), form);
        };
        // An inherited field comes last.
        let referent = sample.zip(klass.strength).map(|(object, strength)| {
            Reference::new(object, strength).referent().address() - object.address()
        });
        fields.sort_by_key(|field| Some(field.0) == referent);
        for &(offset, kind) in fields.iter().filter(|field| Some(field.0) != referent) {
            let name = klass.field_name(offset).map_or(format!("offset_{offset}"), printable);
            class.fields.push((self.string(&name), kind));
        }
        for (name, is_there) in [("<elements>", elements.is_some()), ("<others>", *has_others)] {
            class.fields.extend(is_there.then(|| (self.string(name), Type::Object)));
        }
        class.size = elements.map_or(klass.size(0), |(start, _)| start);
        (self.add(&name, class), form)
    }

    /// Readers need the records of each kind to be together.
    pub fn write(&self, out: &mut Writer) {
        for (text, &id) in &self.strings {
            out.record(STRING, 8 + text.len()).word(id).bytes(text.as_bytes());
        }
        let classes = (1..).zip(&self.list);
        for (serial, class) in classes.clone() {
            out.record(LOAD_CLASS, 24).u32(serial as u32).word(serial * WORD);
            out.u32(TRACE).word(class.name);
        }
        out.record(STACK_TRACE, 12).u32(TRACE).u32(0).u32(0);
        for (serial, class) in classes.clone() {
            out.item(CLASS_DUMP, 70 + 17 * class.statics.len() + 9 * class.fields.len());
            // No loader, signers, protection domain or constant pool.
            out.word(serial * WORD).u32(TRACE).word(class.parent).bytes(&[0; 40]);
            out.u32(class.size as u32).u16(0).u16(class.statics.len());
            for &(name, value) in &class.statics {
                out.word(name).u8(Type::Object as u8).word(value);
            }
            out.u16(class.fields.len());
            for &(name, kind) in &class.fields {
                out.word(name).u8(kind as u8);
            }
        }
        for (serial, _) in classes.filter(|(_, class)| !class.is_owned) {
            out.item(STICKY_CLASS, 8).word(serial * WORD);
        }
    }
}

fn form_of(klass: &Klass, sample: Option<ObjectRef>, owns_klasses: bool) -> Form {
    let start = if klass.is_array() { size_of::<ArrayHeader>() } else { size_of::<Header>() };
    let fixed = klass.prefix.fixed_size as usize;
    let is_all_references =
        klass.shape == Shape::Ambiguous || klass.shape == Shape::Vector && fixed == start;
    if is_all_references && !owns_klasses {
        return Form::Array { start };
    }
    let mut references = Vec::new();
    let is_bulk = klass.is_block() || fixed > MOST_FIELDS * WORD;
    if let Some(object) = sample {
        klass.each_possible_slot(object, 0..fixed, |slot| {
            if references.len() < MOST_FIELDS {
                references.push(slot.address() - object.address());
            }
        });
    }
    let end = if is_bulk { start } else { fixed };
    let kind = |offset| if references.contains(&offset) { Type::Object } else { Type::Long };
    let words = (start..end / WORD * WORD).step_by(WORD).map(|offset| (offset, kind(offset)));
    let odd_bytes = (end / WORD * WORD..end).map(|offset| (offset, Type::Byte));
    let fields: Vec<_> = words.chain(odd_bytes).collect();

    let has_references = klass.shape == Shape::Ambiguous
        || klass.is_array() && !klass.has_plain_elements()
        || is_bulk && !references.is_empty();
    let element = match klass.prefix.element_size {
        _ if has_references => Type::Object,
        _ if is_bulk => Type::Byte,
        2 => Type::Short,
        4 => Type::Int,
        8 => Type::Long,
        _ => Type::Byte,
    };
    let elements = (is_bulk || klass.is_array()).then_some((end, element));
    let has_others = klass.has_trace_callback || owns_klasses;
    let length = fields.iter().map(|field| field.1.width()).sum::<usize>()
        + size_of::<Id>() * (usize::from(elements.is_some()) + usize::from(has_others));
    Form::Instance { fields, elements, has_others, length }
}

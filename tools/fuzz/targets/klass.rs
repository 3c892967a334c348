//! A klass descriptor. One that is accepted must keep what its reference slots hold through
//! collections, and leave every other word alone.
#![no_main]

use arbitrary::Arbitrary;
use std::ptr::null_mut;
use tenure_fuzz::*;

/// Usually a small multiple of 8, as accepted sizes and offsets are.
#[derive(Arbitrary, Debug, Clone, Copy)]
enum Number {
    Words(u8),
    Bytes(u16),
    Any(usize),
}

impl Number {
    fn get(self) -> usize {
        match self {
            Self::Words(words) => usize::from(words) * 8,
            Self::Bytes(bytes) => bytes.into(),
            Self::Any(number) => number,
        }
    }
}

#[derive(Arbitrary, Debug)]
struct Part {
    size: Number,
    refs: Vec<Number>,
    tagged: Vec<[Number; 2]>,
}

#[derive(Arbitrary, Debug)]
struct Input {
    collector: u8,
    parts: [Part; 2],
    reference_tags: Vec<u8>,
    alignment: Option<Number>,
    host_bits: Option<Number>,
    immovable: bool,
    tag: u8,
    length: u8,
}

libfuzzer_sys::fuzz_target!(|input: Input| {
    let offset = |number: &Number| number.get() as u32;
    let refs = input.parts.each_ref().map(|part| Vec::from_iter(part.refs.iter().map(offset)));
    let pair = |[slot, tag]: &[Number; 2]| TaggedSlot { slot: offset(slot), tag: offset(tag) };
    let tagged = input.parts.each_ref().map(|part| Vec::from_iter(part.tagged.iter().map(pair)));
    let desc = KlassDesc {
        size: input.parts[0].size.get(),
        refs: refs[0].as_ptr(),
        ref_count: refs[0].len(),
        tagged: tagged[0].as_ptr(),
        tagged_count: tagged[0].len(),
        element_size: input.parts[1].size.get(),
        element_refs: refs[1].as_ptr(),
        element_ref_count: refs[1].len(),
        element_tagged: tagged[1].as_ptr(),
        element_tagged_count: tagged[1].len(),
        reference_tags: input.reference_tags.as_ptr(),
        reference_tag_count: input.reference_tags.len(),
        alignment: input.alignment.map_or(0, Number::get),
        host_bits: input.host_bits.map_or(0, Number::get),
        immovable: input.immovable,
        ..blank_desc()
    };
    let (mut roots, host) = ([null_mut(); 2], Host::new(input.collector, ""));
    let (roots, mutator): (*mut [Pointer; 2], _) = (&raw mut roots, host.mutator);
    // SAFETY: the lists match their counts, the roots outlive the heap, and only offsets that the
    // library has accepted are used.
    unsafe {
        let Some(klass) = host.define(&desc) else {
            return assert!(last_error().contains("klass"));
        };
        let length = if desc.element_size == 0 { 0 } else { input.length.into() };
        assert!(tn_root_add(host.heap, roots.cast(), 2, c"roots".as_ptr()));
        (*roots)[0] = match desc.element_size {
            0 => tn_alloc(mutator, klass),
            _ => tn_alloc_array(mutator, klass, length),
        };
        let leaf = host.define(&KlassDesc { size: 16, ..blank_desc() }).unwrap();
        (*roots)[1] = tn_alloc(mutator, leaf);
        let [object, before] = *roots;
        if object.is_null() || before.is_null() {
            return assert!(last_error().contains("out of memory"));
        }

        let elements = (0..length).map(|index| (1, desc.size + index * desc.element_size));
        let mut slots = Vec::new();
        for (part, start) in [(0, 0)].into_iter().chain(elements) {
            slots.extend(refs[part].iter().map(|&slot| (start + slot as usize, true)));
            for &TaggedSlot { slot, tag } in &tagged[part] {
                *object.cast::<u8>().add(start + tag as usize) = input.tag;
                slots.push((start + slot as usize, input.reference_tags.contains(&input.tag)));
            }
        }
        slots
            .iter()
            .for_each(|&(at, _)| tn_store(mutator, object, word_at(object, at).cast(), before));
        for kind in [YOUNG, FULL] {
            tn_collect(mutator, kind);
            let [moved, after] = *roots;
            assert!(moved == object || !desc.immovable);
            assert_eq!(moved as usize % desc.alignment.max(8), 0);
            for &(at, is_reference) in &slots {
                assert_eq!(*word_at(moved, at), if is_reference { after } else { before });
            }
        }
    }
});

//! Bitmaps, holes and ambiguous pointers, each against a list of what was put there.

use super::{Bitmap, CARD, Candidate, Holes, Kind, Locator, Purpose, REGION_SIZE, Region, Space};
use crate::object::{Klass, KlassDesc, Layout, ObjectRef, Span, WORD};
use proptest::collection::vec;
use proptest::prelude::*;
use std::collections::BTreeSet;
use std::ops::Range;

const CARDS: usize = 6;

/// Mostly small, as objects are, with some that span several cards.
fn words(least: usize) -> impl Strategy<Value = usize> {
    prop_oneof![3 => Just(least), 12 => least..8, 4 => least..40, 1 => least..400]
}

/// The words of a gap, and of the object after it.
fn gaps_and_objects() -> impl Strategy<Value = Vec<(usize, usize)>> {
    let pieces = |gap| vec((gap, words(2)), 0..1200);
    prop_oneof![
        pieces(words(0).boxed()),
        pieces(prop_oneof![30 => Just(0), 1 => 28..40usize].boxed())
    ]
}

struct Fixture {
    space: Space,
    region: Region,
    live: Vec<Range<usize>>,
}

/// A record of two words, and an array of words.
fn define_klasses(space: &Space) -> [&Klass; 2] {
    [0, WORD].map(|element_size| {
        // SAFETY: zero is the default of every field, and lists nothing.
        let layout = unsafe {
            let desc = KlassDesc { size: 2 * WORD, element_size, ..std::mem::zeroed() };
            Layout::new(&desc, String::new())
        };
        space.klass_table.define(layout.unwrap(), 0).unwrap()
    })
}

fn make_object([record, array]: [&Klass; 2], span: Span) -> Range<usize> {
    let length = span.len() / WORD - 2;
    span.make_object(if length == 0 { record } else { array }, length, true);
    span.start()..span.end()
}

impl Fixture {
    /// An old region with as many of `pieces` as fit. Dead objects' bytes fill the gaps.
    fn new(pieces: &[(usize, usize)]) -> Self {
        let space = Space::new(16 * REGION_SIZE, false, true).unwrap();
        let region = space.supply().take(&space, Purpose::Old, false, usize::MAX, None).unwrap();
        let (klasses, mut live) = (define_klasses(&space), Vec::new());
        // SAFETY: the region was just taken.
        let mut rest = unsafe { Span::new(region.start(), region.end()) };
        rest.set_bytes(0xDE);
        for &(gap, size) in pieces {
            let Some(span) = rest.take(gap * WORD).and_then(|_| rest.take(size * WORD)) else {
                break;
            };
            live.push(make_object(klasses, span));
            space.live.set::<false>(span.start());
        }
        space.regions.set_kind(region, Kind::Old);
        space.regions.set_live_bytes(region, live.iter().map(Range::len).sum());
        Self { space, region, live }
    }

    fn gaps(&self, least: usize) -> Vec<Range<usize>> {
        let starts = [self.region.start()].into_iter().chain(self.live.iter().map(|at| at.end));
        let ends = self.live.iter().map(|at| at.start).chain([self.region.end()]);
        starts.zip(ends).map(|(start, end)| start..end).filter(|gap| gap.len() >= least).collect()
    }

    /// Sweeps the region, and allocates objects of these sizes in its holes.
    fn allocate_young(&self, sizes: &[usize]) -> Vec<Range<usize>> {
        let (klasses, mut holes) = (define_klasses(&self.space), Holes::default());
        holes.sweep(&self.space, self.region);
        self.space.regions.set_kind(self.region, Kind::Young);
        let allocate = |&size: &usize| {
            let hole = holes.take(size * WORD)?;
            let object = make_object(klasses, holes.split(hole, size * WORD)?);
            if size % 3 == 0 {
                self.space.regions.add_parse_point(object.start);
            }
            Some(object)
        };
        sizes.iter().filter_map(allocate).collect()
    }
}

proptest! {
    #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::with_cases(64) })]

    #[test]
    fn a_bitmap_is_a_set_of_addresses(
        steps in vec((0..8, prop_oneof![0..CARDS * 64, (1..CARDS).prop_map(|card| card * 64 - 1)]), 0..60),
    ) {
        let heap = 1 << 30..(1 << 30) + REGION_SIZE;
        let [memory] = crate::os::Mapping::reserve([Bitmap::bytes_for(heap.len())]).unwrap();
        let (bitmap, mut set) = (Bitmap::new(memory, &heap), BTreeSet::new());
        bitmap.commit(heap.len()).unwrap();
        for (step, word) in steps {
            let address = heap.start + word * WORD;
            let card = address / CARD * CARD;
            match step {
                0 => {
                    bitmap.clear_cards(card..card + CARD);
                    set.retain(|&one| one / CARD * CARD != card);
                }
                1 => {
                    bitmap.clear(address);
                    set.remove(&address);
                }
                2..5 => prop_assert_eq!(bitmap.set::<true>(address), set.insert(address)),
                _ => prop_assert_eq!(bitmap.set::<false>(address), set.insert(address)),
            }
        }
        let (floor, end) = (heap.start + CARD, heap.start + (CARDS - 1) * CARD);
        for address in (floor..end).step_by(WORD) {
            prop_assert_eq!(bitmap.get(address), set.contains(&address));
            prop_assert!(bitmap.ones(address..end).eq(set.range(address..end).copied()));
            let last = set.range(floor..=address).next_back().copied();
            prop_assert_eq!(bitmap.last_one(floor, address), last);
            prop_assert_eq!(bitmap.last_one(floor, address + WORD - 1), last);
        }
    }

    #[test]
    fn holes_are_the_gaps_between_live_objects(pieces in gaps_and_objects()) {
        let fixture = Fixture::new(&pieces);
        for least in [32, 256] {
            let mut found = Vec::new();
            fixture.space.each_hole(fixture.region, least, |hole| found.push(hole.start()..hole.end()));
            found.sort_by_key(|hole| hole.start);
            prop_assert_eq!(found, fixture.gaps(least));
        }
    }

    #[test]
    fn each_swept_hole_is_given_out_once(pieces in gaps_and_objects(), sizes in vec(words(1), 0..200)) {
        let (fixture, mut holes) = (Fixture::new(&pieces), Holes::default());
        let swept = holes.sweep(&fixture.space, fixture.region);
        let mut left = fixture.gaps(fixture.space.regions.least_hole(fixture.region));
        prop_assert_eq!(swept, left.iter().map(Range::len).sum::<usize>());
        for bytes in sizes.iter().map(|size| size * WORD) {
            if let Some(hole) = holes.take(bytes) {
                let index = left.iter().position(|gap| *gap == (hole.start()..hole.end()));
                prop_assert!(hole.len() >= bytes && index.is_some());
                left.swap_remove(index.unwrap());
            } else {
                // Above 256 bytes, a class spans a quarter of a doubling, and only its first is tried.
                let sure_fit = if bytes <= 256 { bytes } else { bytes + bytes / 4 };
                prop_assert!(left.iter().all(|gap| gap.len() < sure_fit));
            }
        }
        prop_assert_eq!(holes.bytes(), left.iter().map(Range::len).sum::<usize>());
    }

    #[test]
    fn an_ambiguous_word_finds_the_object_around_it_and_the_array_that_ends_there(
        pieces in gaps_and_objects(),
        young in prop::option::of(vec(words(2), 0..400)),
        offsets in vec(prop_oneof![0..REGION_SIZE + 64, (0..=REGION_SIZE / WORD).prop_map(|at| at * WORD)], 200),
        rising: bool,
    ) {
        let (fixture, mut offsets) = (Fixture::new(&pieces), offsets);
        let (space, mut objects) = (&fixture.space, fixture.live.clone());
        objects.extend(young.iter().flat_map(|sizes| fixture.allocate_young(sizes)));
        if rising {
            offsets.sort();
        }
        space.index_objects();
        let mut locator = Locator::new(space);
        for word in offsets.iter().map(|offset| fixture.region.start() + offset) {
            let holds = |at: &&Range<usize>| at.contains(&word) || at.end == word && at.len() > 2 * WORD;
            let expected: BTreeSet<_> = objects.iter().filter(holds).map(|at| at.start).collect();
            let (mut located, mut indexed) = (BTreeSet::new(), BTreeSet::new());
            Candidate::each(&space.codec(), &space.reserved(), word, |candidate| {
                located.extend(locator.find(candidate).map(ObjectRef::address));
                indexed.extend(space.find_indexed(candidate).map(ObjectRef::address));
            });
            prop_assert_eq!(&located, &expected);
            prop_assert_eq!(&indexed, &expected);
        }
    }
}

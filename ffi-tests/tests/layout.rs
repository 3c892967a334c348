//! C, as Clang reads the header, and Rust agree on every struct and constant.

use memoffset::span_of;
use tenure::abi;

#[allow(dead_code, non_camel_case_types, clippy::all)]
mod c {
    include!(concat!(env!("OUT_DIR"), "/header.rs"));
}

/// The names that follow `keyword` in the translated header.
fn declared(keyword: &str) -> Vec<&'static str> {
    let header = include_str!(concat!(env!("OUT_DIR"), "/header.rs"));
    let rests = header.split(keyword).skip(1);
    sorted(rests.filter_map(|rest| rest.trim_start().split([' ', ':']).next()).collect())
}

fn sorted(mut names: Vec<&str>) -> Vec<&str> {
    names.sort();
    names
}

/// Compares each pair of structs, and gives the C names.
macro_rules! compare {
    ($($c:ident = $rust:ident { $($field:ident)* })*) => {
        vec![$({
            // These compile only if the list has every field of both.
            let _ = |c::$c { $($field: _),* }, abi::$rust { $($field: _),* }| ();
            let name = stringify!($c);
            assert_eq!(size_of::<c::$c>(), size_of::<abi::$rust>(), "the size of {name}");
            assert_eq!(align_of::<c::$c>(), align_of::<abi::$rust>(), "the alignment of {name}");
            $(assert_eq!(
                span_of!(c::$c, $field),
                span_of!(abi::$rust, $field),
                "the bytes of {name}.{}",
                stringify!($field)
            );)*
            name
        }),*]
    };
}

#[test]
fn every_struct_agrees() {
    let mut compared = compare! {
        tn_header = Header { mark host klass }
        tn_array_header = ArrayHeader { header length }
        tn_frame = Frame { innermost previous slots count }
        tn_mutator = MutatorPrefix { top limit poll heap_base heap_size cards frames free_blocks }
        tn_klass = KlassPrefix { header inline_size inline_length fixed_size element_size }
        tn_encoding = EncodingDesc { box_mask box_value tag_mask reference_tags displacement }
        tn_tagged_slot = TaggedSlot { slot tag }
        tn_klass_desc = KlassDesc {
            name size refs ref_count element_size element_refs element_ref_count
            tagged tagged_count element_tagged element_tagged_count
            reference_tags reference_tag_count trace data alignment host_bits
            ref_names static_count immovable parallel_trace reserved
        }
        tn_event = EventReport {
            size id kind cause start_ns duration_ns phase_names phase_ns phase_count before after
            stats_size
        }
        tn_stats = Stats {
            used committed capacity max_capacity eden_used eden_capacity
            survivor_used survivor_capacity old_used old_capacity tenuring_threshold
            allocated promoted young_collections full_collections compactions promotion_failures
            young_pause_ns full_pause_ns longest_pause_ns
            tlab_refills shared_allocations worker_threads
            pending_finalizers external metaspace_used klasses_loaded klasses_unloaded
            cycle_pauses cycle_pause_ns cycles_started cycles concurrent_mode_failures assists mixed_collections remembered_set_bytes
        }
    };
    let opaque = ["tn_fiber", "tn_handle", "tn_heap", "tn_visitor", "tn_weak"];
    compared.extend(opaque);
    assert_eq!(sorted(compared), declared("pub struct "));
}

/// Compares each pair of enums, and gives the names of their constants.
macro_rules! compare_enums {
    ($($c:ident = $rust:ident { $($constant:ident)* })*) => {{
        $(assert_eq!(size_of::<c::$c>(), size_of::<abi::$rust>(), stringify!($c));)*
        vec![$($({
            assert_eq!(c::$constant, abi::$rust::$constant as u32, stringify!($constant));
            stringify!($constant)
        }),*),*]
    }};
}

#[test]
fn every_constant_agrees() {
    let mut compared = compare_enums! {
        tn_collection = Collection { TN_COLLECT_YOUNG TN_COLLECT_FULL }
        tn_strength = Strength { TN_REF_SOFT TN_REF_WEAK TN_REF_PHANTOM TN_REF_EPHEMERON }
        tn_weak_phase = WeakPhase { TN_WEAK_MARK TN_WEAK_CLEAR TN_WEAK_SWEEP }
        tn_oom_cause = Shortage {
            TN_OOM_NONE TN_OOM_HEAP_SPACE TN_OOM_OVERHEAD_LIMIT TN_OOM_METASPACE
            TN_OOM_DIRECT_MEMORY
        }
    };
    assert_eq!(c::TN_WATCHED, abi::WATCHED.into());
    assert_eq!([c::TN_VERSION_MAJOR, c::TN_VERSION_MINOR, c::TN_VERSION_PATCH], abi::VERSION_PARTS);
    assert_eq!(c::TN_VERSION, abi::VERSION);
    compared.extend(["TN_WATCHED", "TN_VERSION"]);
    compared.extend(["TN_VERSION_MAJOR", "TN_VERSION_MINOR", "TN_VERSION_PATCH"]);
    assert_eq!(sorted(compared), declared("pub const "));
}

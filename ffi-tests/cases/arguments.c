/* Bad klasses and arguments, and structs from older and newer headers. */
#include "harness.h"

TEST(bad_klasses_are_refused_by_name, ANY) {
    struct {
        tn_klass_desc desc;
        const char *message;
    } bad[] = {
        {{.size = 4}, "no room for its 8-byte tn_header"},
        {{.size = 8, .element_size = 1}, "no room for its 16-byte tn_array_header"},
        {{.size = SIZE_MAX}, "over the limit"},
        {{.size = 16, .element_size = SIZE_MAX}, "over the limit"},
        {{.size = 32, REFS(12)}, "offset 12 in the fixed part of 32 bytes is misaligned"},
        {{.size = 32, REFS(32)}, "out of range"},
        {{.size = 28, REFS(24)}, "out of range"},
        {{.size = 32, REFS(0xFFFFFFF8)}, "out of range"},
        {{.size = 32, REFS(0)}, "inside the header"},
        {{.size = 32, .element_size = 8, REFS(8)}, "inside the header"},
        {{.size = 32, REFS(8, 16, 8)}, "listed twice"},
        {{.size = 32, .ref_count = 1}, "refs is NULL"},
        {{.size = 16, .element_size = 8, ELEMENT_REFS(8)}, "in the element of 8 bytes is out of"},
        {{.size = 16, ELEMENT_REFS(0)}, "out of range"},
        {{.size = 16, .element_size = 12, ELEMENT_REFS(0)}, "misaligned"},
        {{.size = 20, .element_size = 8, ELEMENT_REFS(0)}, "misaligned"},
        {{.size = 32, TAGGED({8, 16})}, "given together"},
        {{.size = 32, REFERENCE_TAGS(1)}, "given together"},
        {{.size = 32, TAGGED({8, 32}), REFERENCE_TAGS(1)}, "tag offset that is out of range"},
        {{.size = 32, TAGGED({8, 0}), REFERENCE_TAGS(1)}, "tag offset inside the header"},
        {{.size = 32, TAGGED({8, 9}), REFERENCE_TAGS(1)}, "inside a reference slot"},
        {{.size = 32, .alignment = 32}, "neither 8 nor 16"},
        {{.size = 32, .host_bits = 65536}, "16 bits"},
    };
    FOR(i, COUNT(bad)) {
        bad[i].desc.name = "widget";
        CHECK_REFUSED(tn_klass_new(heap, &bad[i].desc), bad[i].message);
        CHECK_CONTAINS(tn_last_error(), "widget");
    }
}

TEST(an_unknown_kind_of_collection_is_refused, ANY) {
    tn_collect(mutator, TN_COLLECT_FULL + 1);
    CHECK_CONTAINS(tn_last_error(), "2 is not a tn_collection");
    CHECK_REFUSED(tn_collect_due(mutator, UINT32_MAX), "is not a tn_collection");
    CHECK_EQ(collections(), 0);
}

TEST(a_dump_path_that_is_not_utf8_is_refused, ANY) {
    CHECK_REFUSED(tn_heap_dump(mutator, false, "caf\xE9.hprof"), "not UTF-8");
}

TEST(the_library_has_the_headers_version, ONCE) { CHECK_EQ(tn_version(), TN_VERSION); }

TEST(a_klass_must_suit_the_allocation, ANY) {
    new_pair(0); /* The thread has a buffer with room. */
    CHECK_REFUSED(tn_alloc_array(mutator, pair_klass, 0), "\"pair\" is not an array");
    CHECK_REFUSED(TN_NEW(mutator, pair, KLASS(.size = 16)), "32 bytes does not fit");
    CHECK_EQ(tn_array_length(new_object(vector_klass)), 0);
}

TEST(null_arguments_are_named, ANY) {
    CHECK(!*tn_last_error());
    CHECK_REFUSED(tn_attach(NULL), "the heap is NULL");
    CHECK_REFUSED(tn_klass_new(heap, NULL), "the klass description is NULL");
    CHECK_REFUSED(tn_klass_new(NULL, &pair_desc), "the heap is NULL");
    CHECK_REFUSED(tn_klass_of(heap, NULL), "the object is NULL");
    CHECK_REFUSED(tn_klass_name(NULL), "the klass is NULL");
    CHECK_REFUSED(tn_alloc_slow(NULL, pair_klass), "the mutator is NULL");
    CHECK_REFUSED(tn_alloc_slow(mutator, NULL), "the klass is NULL");
    CHECK_REFUSED(tn_handle_new(NULL, NULL), "the mutator is NULL");
    CHECK_REFUSED(tn_call_blocking(mutator, NULL, NULL), "the function is NULL");
    tn_heap_free(NULL);
    new_pair(0);
    CHECK_CONTAINS(tn_last_error(), "the function is NULL");
}

TEST(descriptions_may_be_shorter_or_longer_than_the_librarys, ANY) {
    struct {
        tn_klass_desc known;
        size_t unknown;
    } desc = {.known = {.size = 8, .host_bits = 5}};
    const tn_klass *older = tn_klass_new_sized(heap, &desc.known, offsetof(tn_klass_desc, trace));
    CHECK_EQ(((tn_header *)new_object(older))->host, 0);
    const tn_klass *newer = tn_klass_new_sized(heap, &desc.known, sizeof desc);
    CHECK_EQ(((tn_header *)new_object(newer))->host, 5);
    desc.unknown = 1;
    CHECK_REFUSED(tn_klass_new_sized(heap, &desc.known, sizeof desc), "newer than this library");
}

TEST(statistics_fill_exactly_the_hosts_struct, ANY, .options = "-Xmx8m") {
    struct {
        tn_stats known;
        uint64_t unknown;
    } out;
    memset(&out, 0xDE, sizeof out);
    tn_heap_stats_sized(heap, &out.known, offsetof(tn_stats, eden_used));
    CHECK(out.known.max_capacity == 8 * MIB && out.known.eden_used == POISON);
    tn_heap_stats_sized(heap, &out.known, sizeof out);
    CHECK_EQ(out.unknown, 0);
}

static void *detach(void *unused) {
    tn_detach(mutator);
    return unused;
}

static void *detach_unblocked(void *unused) { return tn_call_unblocked(mutator, detach, unused); }

TEST(calls_out_of_turn_are_refused_and_change_nothing, ANY) {
    tn_handle *handle = tn_handle_new(mutator, NULL);
    FOR(i, 2) tn_handle_free(mutator, handle);
    CHECK_CONTAINS(tn_last_error(), "already free");
    CHECK(tn_handle_new(mutator, NULL) != tn_handle_new(mutator, NULL));
    tn_call_blocking(mutator, detach_unblocked, NULL);
    CHECK_CONTAINS(tn_last_error(), "cannot detach");
    CHECK(is_list(new_list(10), 10));
}

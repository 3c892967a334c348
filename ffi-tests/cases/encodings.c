/* Value encodings: tags stay, addresses change, and all else is left alone. */
#include "harness.h"

static void check_encoding(void) {
    static pair outside;
    static void *global;
    CHECK(tn_root_add(heap, &global, 1, "global"));
    void *holder = encode(new_vector(9), 1), *on_c_heap = malloc(8);
    TN_ROOTS(mutator, &holder);
    FOR(round, 2) { /* Into a young object, then into an old one. */
        pair *target = new_pair(round);
        void *others[] = {NULL,
                          lookalike(target),
                          encode(&outside, 0),
                          encode(on_c_heap, 1),
                          (void *)0x400921FB54442D18, /* pi */
                          (void *)-1,
                          (void *)42};
        vector *slots = decode(holder);
        FOR(i, 2) TN_STORE(mutator, slots, at[i], encode(target, i));
        FOR(i, COUNT(others)) TN_STORE(mutator, slots, at[2 + i], others[i]);
        global = encode(target, 1);
        tn_handle *handle = tn_handle_new(mutator, encode(target, 0));
        collect_young();
        CHECK_EQ(decode(global) != target, moves());
        shake();

        slots = decode(holder);
        target = decode(global);
        CHECK(is_pair(target, round));
        CHECK_EQ(holder, encode(slots, 1));
        CHECK_EQ(global, encode(target, 1));
        CHECK_EQ(tn_handle_get(handle), encode(target, 0));
        FOR(i, 2) CHECK_EQ(slots->at[i], encode(target, i));
        FOR(i, COUNT(others)) CHECK_EQ(slots->at[2 + i], others[i]);
    }
    CHECK(is_zero(&outside, sizeof outside));

    global = lookalike(new_bytes(MIB));
    collect_full();
    CHECK_THAT(stats().used, <, MIB);
}

TEST(raw_pointer_values, STRICT, .encoding = &raw_pointers, .stress = 1) { check_encoding(); }
TEST(low_tag_values, STRICT, .encoding = &low_tags, .stress = 1) { check_encoding(); }
TEST(nan_boxed_values, STRICT, .encoding = &nan_boxes, .stress = 1) { check_encoding(); }
TEST(displaced_values, STRICT, .encoding = &displaced, .stress = 1) { check_encoding(); }

static const value_encoding tagged_and_displaced = {
    .desc = {.tag_mask = 3, .reference_tags = 1 << 0 | 1 << 2, .displacement = 8},
    .reference_bits = {0, 2},
    .other_bits = 1};

TEST(tagged_and_displaced_values, STRICT, .encoding = &tagged_and_displaced, .stress = 1) {
    check_encoding();
}

TEST(a_double_with_the_bits_of_an_address_is_no_reference, STRICT, .encoding = &nan_boxes) {
    pair *target = new_pair(1);
    void *boxed = encode(target, 0), *subnormal = target;
    TN_ROOTS(mutator, &boxed, &subnormal);
    collect_young();
    CHECK_EQ(decode(boxed) != target, moves());
    CHECK_EQ(subnormal, target);
}

TEST(a_displaced_reference_may_point_past_its_object, STRICT, .encoding = &displaced, .stress = 9) {
    enum { OBJECTS = 200 };
    static void *roots[OBJECTS];
    const tn_klass *klass = KLASS(.size = sizeof(tn_header));
    CHECK(tn_root_add(heap, roots, OBJECTS, NULL));
    FOR(i, OBJECTS) {
        tn_header *object = new_object(klass);
        object->host = (uint16_t)i;
        roots[i] = encode(object, 0);
    }
    shake();
    FOR(i, OBJECTS) CHECK_EQ(((tn_header *)decode(roots[i]))->host, i);
}

TEST(bad_encodings_are_refused, ONCE) {
    static const struct {
        tn_encoding desc;
        const char *message;
    } bad[] = {
        {{.box_mask = 0xFF00}, "box_mask 0xff00 overlaps the address bits"},
        {{.tag_mask = 15, .reference_tags = 1}, "tag_mask 0xf overlaps the address bits"},
        {{.box_mask = 1, .box_value = 2}, "has bits outside box_mask"},
        {{.displacement = 1 << 20}, "over the limit"},
        {{.tag_mask = 7, .reference_tags = 1, .displacement = 4}, "overlaps the tag bits"},
        {{.reference_tags = 2}, "needs a tag_mask"},
        {{.tag_mask = 5, .reference_tags = 1}, "adjacent bits"},
        {{.tag_mask = 0x7Ful << 56, .reference_tags = 1}, "adjacent bits"},
        {{.tag_mask = 7}, "a bit for each reference tag"},
        {{.tag_mask = 1, .reference_tags = 4}, "a bit for each reference tag"},
    };
    tn_heap *fresh = new_heap("");
    FOR(i, COUNT(bad)) CHECK_REFUSED(tn_heap_set_encoding(fresh, &bad[i].desc), bad[i].message);
    CHECK_REFUSED(tn_heap_set_encoding(fresh, NULL), "NULL");
    CHECK(tn_heap_set_encoding(fresh, &low_tags.desc));
    CHECK(tn_attach(fresh));
    CHECK_REFUSED(tn_heap_set_encoding(fresh, &nan_boxes.desc), "attach");
}

/* Paths from roots. */
#include "harness.h"

static const char *why_alive(void *object) {
    static char text[8 * KIB];
    size_t length = tn_why_alive(mutator, object, text, sizeof text);
    CHECK(length && length == strlen(text));
    return text;
}

#define FIRST_LINE "^[^\n]*"

static void check_why(void *object, const char *pattern) {
    const char *text = why_alive(object);
    CHECK_MATCHES(text, pattern);
}

static void check_a_path_names_its_root_klasses_and_fields(void) {
    static void *global;
    CHECK(tn_root_add(heap, &global, 1, "the cache"));
    global = encode(new_bytes(8), 0);
    vector *middle = new_vector(5);
    middle->at[3] = global;
    global = encode(middle, 1);
    pair *first = new_pair(0);
    first->tail = global;
    global = encode(first, 0);
    FOR(old, 2) {
        void *target = decode(((vector *)decode(((pair *)decode(global))->tail))->at[3]);
        check_why(target, "^root \"the cache\".*\"pair\".*\"tail\".*\"vector\".*\"bytes\"");
        shake();
    }
}

TEST_ENCODINGS(a_path_names_its_root_klasses_and_fields, PRECISE, .stress = 1)

static size_t count_lines(const char *text) {
    size_t count = 0;
    for (; *text; text++) count += *text == '\n';
    return count;
}

TEST(the_path_is_a_shortest_one_with_a_line_for_each_step, PRECISE, .stress = 1) {
    pair *list = new_list(10), *last = list;
    TN_ROOTS(mutator, &list);
    while (last->tail) last = last->tail;
    TN_STORE(mutator, last, head, list);
    size_t for_none = count_lines(why_alive(list));
    CHECK_EQ(count_lines(why_alive(last)), for_none + 9);
    TN_STORE(mutator, list->tail, head, last);
    CHECK_EQ(count_lines(why_alive(last)), for_none + 2);
}

static void scan_slot(tn_visitor *visitor, void *slot) { tn_visit(visitor, slot); }

TEST(each_kind_of_root_is_named, PRECISE) {
    static void *slot, *word;
    tn_handle *handle = tn_handle_new(mutator, new_pair(0));
    check_why(tn_handle_get(handle), "^a handle");
    pair *object = new_pair(0);
    CHECK(tn_pin(mutator, object));
    check_why(object, FIRST_LINE "pin");
    CHECK(tn_root_add_ambiguous(heap, &word, sizeof word, "the arena"));
    check_why(word = new_pair(0), FIRST_LINE "ambiguous[^\n]*\"the arena\"");
    tn_heap_set_scan_hook(heap, scan_slot, &slot);
    check_why(slot = new_pair(0), FIRST_LINE "hook");
    void **statics = tn_klass_statics(KLASS(.name = "module", .size = 8, .static_count = 1));
    check_why(*statics = new_pair(0), FIRST_LINE "static");
    object = new_pair(0);
    TN_ROOTS(mutator, &object);
    check_why(object, FIRST_LINE "frame");
}

TEST(an_ambiguous_stack_word_is_called_so_unless_a_precise_root_will_do, ANY) {
    static pair *global;
    pair *volatile holder = new_list(2);
    check_why(holder->tail, "^an ambiguous word on a thread's stack.*\"tail\"");
    CHECK(tn_root_add(heap, &global, 1, "precise"));
    global = new_pair(0);
    global->head = holder;
    check_why(holder->tail, "^root \"precise\".*\"head\".*\"tail\"");
}

TEST(a_weak_reference_is_no_reason_and_a_soft_one_is, PRECISE) {
    static void *references[2];
    CHECK(tn_root_add(heap, &references[0], 1, "weakly"));
    CHECK(tn_root_add(heap, &references[1], 1, "softly"));
    pair *object = new_pair(0);
    references[0] = new_ref(TN_REF_WEAK, object, NULL, NULL);
    CHECK(!strstr(why_alive(object), "weakly"));
    references[1] = new_ref(TN_REF_SOFT, object, NULL, NULL);
    check_why(object, "^root \"softly\"");
}

TEST(a_path_leads_through_blocks, BLOCKS | PRECISE) {
    static char **global;
    CHECK(tn_root_add(heap, &global, 1, "table"));
    global = new_block(64, false);
    global[5] = (char *)new_block(64, true) + 10;
    check_why(global[5] - 10, "^root \"table\".*block.*offset 40");
}

TEST(the_text_is_cut_to_the_buffer_and_nothing_changes, PRECISE) {
    static pair outside;
    pair *list = new_list(5), *was = list;
    TN_ROOTS(mutator, &list);
    const char *whole = why_alive(list->tail);
    char cut[12] = "...........";
    CHECK_EQ(tn_why_alive(mutator, list->tail, cut, 10), strlen(whole));
    CHECK(strlen(cut) == 9 && !memcmp(cut, whole, 9) && cut[10] == '.');
    CHECK_EQ(tn_why_alive(mutator, list->tail, NULL, 0), strlen(whole));
    CHECK_REFUSED(tn_why_alive(mutator, &outside, cut, sizeof cut), "heap");
    CHECK(list == was && !collections());
    shake();
    CHECK(is_list(list, 5));
}

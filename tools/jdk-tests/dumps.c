/* Heap dumps, as VisualVM's heap library reads them. */
#include "tools.h"

#include <sys/stat.h>

TEST(visualvm_finds_a_leak_and_its_path, PRECISE, .options = "-XX:+StartAttachListener") {
    enter_scratch_directory();
    plant_leak(5000);
    new_list(100);
    CHECK_CONTAINS(run("jmap -dump:live,file=leak.hprof $HOST"), "Heap dump file created");
    const char *found = run("java ReadDump leak.hprof session");
    CHECK_CONTAINS(found, "\ncount session 5000\n");
    CHECK_CONTAINS(found, "\npath session <- vector[] <- root \"sessions\"[]\n");
    CHECK_CONTAINS(found, "\nvalue session[buffer=bytes[<elements>=byte[]], offset_24=77, owner=null]\n");
    CHECK_CONTAINS(found, collects() ? "\nunrooted []\n" : "\nunrooted [pair]\n");
}

static void *named(const char *name) { return new_object(KLASS(.name = name, .size = 8)); }

static void *outside;

static void trace_outside(tn_visitor *visitor, void *object, void *data) {
    (void)object, (void)data;
    tn_visit(visitor, &outside);
}

static void *roots[12];

/* Points the word at `offset` of a root's object to `value`. */
static void link_to(size_t root, size_t offset, void *value) {
    char *object = decode(roots[root]);
    tn_store(mutator, object, object + offset, value);
}

static void check_shapes(void) {
    enter_scratch_directory();
    CHECK(tn_root_add(heap, roots, COUNT(roots), "shapes"));
    tn_collect_disable(heap);
    uint16_t *text = new_array(KLASS(.name = "text", .size = 18, .element_size = 2), 3);
    memcpy(text + 8, (uint16_t[]){0x0201, 300, 301, 302}, 8);
    uint8_t *tagged = new_object(KLASS(.name = "tagged", .size = 32, TAGGED({8, 24}, {16, 25}),
                                       REFERENCE_TAGS(1)));
    tagged[24] = 1;
    void *owner = named("module");
    const tn_klass *owned = tn_klass_new_owned(
        mutator, owner, &(tn_klass_desc){.name = "owned", .size = 8, .static_count = 2});
    tn_klass_statics(owned)[1] = encode(named("in-static"), 0);
    void *kept = named("java.lang.Object");
    void *objects[] = {
        text,
        tagged,
        new_array(KLASS(.name = "table", .size = 24, REFS(16), .element_size = 16, ELEMENT_REFS(8)), 2),
        new_object(KLASS(.name = "traced", .size = 8, .trace = trace_outside)),
        new_object(KLASS(.name = "wide", .size = 512 * KIB, REFS(16, 512 * KIB - 8))),
        owner,
        new_ref(TN_REF_WEAK, encode(kept, 0), NULL, NULL),
        new_vector(300000),
        new_bytes(3 * MIB),
    };
    FOR(i, COUNT(objects)) roots[i] = encode(objects[i], i);
    link_to(1, 8, encode(named("in-tagged"), 0));
    link_to(1, 16, encode(named("not-a-reference"), 0));
    link_to(2, 48, encode(named("in-table"), 0));
    outside = encode(named("in-callback"), 0);
    link_to(4, 512 * KIB - 8, encode(named("in-wide"), 0));
    link_to(7, 16 + 8 * 299999, encode(kept, 0));
    CHECK(tn_handle_new(mutator, encode(named("in-handle"), 0)));
    CHECK(tn_heap_dump(mutator, false, "shapes.hprof"));

    const char *found = run("java ReadDump shapes.hprof text tagged table in-callback in-wide "
                            "in-static in-handle 'weak reference' \"'java.lang.Object'\"");
    static const char *const facts[] = {
        "\nunrooted [not-a-reference]\n",
        "\nvalue text[<elements>=short[][300, 301, 302], offset_16=1, offset_17=2]\n",
        "\nvalue tagged[offset_16=null, offset_24=1, offset_8=in-tagged[]]\n",
        "\nvalue table[<elements>=java.lang.Object[][null, null, null, in-table], offset_16=null]\n",
        "\npath in-callback <- java.lang.Object[] <- traced <- root \"shapes\"[]\n",
        "\npath in-wide <- java.lang.Object[] <- wide <- root \"shapes\"[]\n",
        "\npath in-static <- java.lang.Object[] <- java.lang.Class <- java.lang.Object[] <- module <- ",
        "\npath in-handle <- a handle[]\n",
        "referent='java.lang.Object'[]",
        "\npath 'java.lang.Object' <- vector[] <- root",
    };
    FOR(i, COUNT(facts)) CHECK_CONTAINS(found, facts[i]);
}

TEST(every_shape_of_object_is_dumped, ONCE | PRECISE, .encoding = &low_tags) {
    open_heap("");
    check_shapes();
}

TEST(blocks_and_ambiguous_roots_are_dumped, ONCE | PRECISE) {
    enter_scratch_directory();
    heap = tn_heap_new("-XX:+UseMarkSweepGC -XX:-ConservativeStacks");
    CHECK(heap && (mutator = tn_attach(heap)));
    static char *inside;
    CHECK(tn_root_add_ambiguous(heap, &inside, sizeof inside, "data"));
    char **block = new_block(40, false);
    inside = (char *)block + 5;
    block[2] = strcpy(new_block(8, true), "abc") + 1;
    block[3] = new_block(MIB, false);
    CHECK(tn_heap_dump(mutator, true, "blocks.hprof"));
    const char *found = run("java ReadDump blocks.hprof '8-byte atomic block'");
    CHECK_CONTAINS(found, "\nunrooted []\n");
    CHECK_CONTAINS(found, "\ncount large block[] 1\n");
    CHECK_CONTAINS(found, "=byte[][97, 98, 99, 0,");
    CHECK_CONTAINS(found, " <- 40-byte block[] <- an ambiguous word in root \"data\"[]\n");
}

TEST(a_gibibyte_is_dumped_in_bounded_memory, ONCE | PRECISE) {
    enter_scratch_directory();
    open_heap("-Xms1200m -Xmx1200m");
    pair *list = NULL;
    vector *big = NULL;
    TN_ROOTS(mutator, &list, &big);
    list = new_list(PAIRS_IN(768 * MIB));
    big = new_vector(256 * MIB / 8);
    FOR(i, 256 * MIB / 8) big->at[i] = list;
    CHECK_THAT(stats().used, >=, 1024 * MIB);

    FILE *peak = fopen("/proc/self/clear_refs", "w");
    CHECK(peak && fputs("5", peak) >= 0 && fclose(peak) == 0);
    size_t before = resident_bytes();
    CHECK(tn_heap_dump(mutator, false, "big.hprof"));
    CHECK_THAT(process_status("VmHWM:") * KIB, <, before + 16 * MIB);
    struct stat file;
    CHECK_EQ(stat("big.hprof", &file), 0);
    size_t objects = PAIRS_IN(768 * MIB) * (25 + 24) + 256 * MIB;
    CHECK_BETWEEN(file.st_size, objects, objects + 64 * KIB);
}

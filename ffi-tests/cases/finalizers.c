/* Finalizers and cleaners: queued by collections, and run only when the host asks. */
#include "harness.h"

#include <setjmp.h>

static atomic_int finalized, cleaned;
/* The letters of the actions that have run. */
static char history[32];

static void note_cleaning(void *letter) { history[strlen(history)] = (char)(uintptr_t)letter; }

static void note_finalizing(tn_mutator *runner, void *object, void *letter) {
    CHECK(runner == mutator && tn_is(object, pair_klass));
    note_cleaning(letter);
}

/* A capital is a finalizer, and a small letter a cleaner. */
static void add_note(void *object, uintptr_t letter) {
    CHECK(letter < 'a' ? tn_finalizer_add(mutator, object, note_finalizing, (void *)letter)
                       : tn_cleaner_add(mutator, object, note_cleaning, (void *)letter));
}

/* Makes an object for each letter. All become garbage together. */
static void abandon_notes(const char *letters) {
    vector *objects = new_vector(strlen(letters));
    TN_ROOTS(mutator, &objects);
    FOR(i, strlen(letters)) {
        TN_STORE(mutator, objects, at[i], new_pair(i));
        add_note(objects->at[i], (uintptr_t)letters[i]);
    }
}

#define CHECK_HISTORY(letters) CHECK_MATCHES(history, "^" letters "$")

static void check_each_runs_once_after_death(void) {
    void *kept = encode(new_pair(1), 0);
    TN_ROOTS(mutator, &kept);
    CHECK(tn_finalizer_add(mutator, decode(kept), count_finalizing, &finalized));
    CHECK(tn_cleaner_add(mutator, new_pair(2), count_cleaning, &cleaned));
    shake();
    CHECK_EQ(stats().pending_finalizers, collects());
    CHECK_EQ(run_finalizers(), collects());
    CHECK(finalized == 0 && cleaned == collects());
    kept = NULL;
    FOR(round, 2) {
        shake();
        CHECK_EQ(run_finalizers(), collects() && round == 0);
    }
    CHECK(finalized == collects() && cleaned == collects() && !stats().pending_finalizers);
}

TEST_ENCODINGS(each_runs_once_after_death, PRECISE, .stress = 1)

TEST(the_order_is_by_collection_then_kind_then_latest_first, FREES, .stress = 1) {
    abandon_notes("aAbBC");
    collect_newborn();
    abandon_notes("DcEd");
    collect_full();
    CHECK_EQ(tn_finalizers_run(mutator, 0), 0);
    CHECK_EQ(tn_finalizers_run(mutator, 2), 2);
    CHECK_EQ(stats().pending_finalizers, 7);
    CHECK_EQ(run_finalizers(), 7);
    CHECK_HISTORY("CBAbaEDdc");
}

TEST(the_order_holds_across_generations_and_within_one_object, FREES, .stress = 1) {
    pair *old = new_pair(0);
    TN_ROOTS(mutator, &old);
    add_note(old, 'A');
    collect_full();
    pair *young = new_pair(1);
    add_note(young, 'B');
    add_note(old, 'C');
    add_note(young, 'D');
    old = NULL;
    collect_full();
    run_finalizers();
    CHECK_HISTORY("DCBA");
}

TEST(a_young_collection_queues_only_young_objects, GENERATIONS | PRECISE) {
    pair *old = new_pair(0);
    TN_ROOTS(mutator, &old);
    collect_full();
    add_note(old, 'A');
    old = NULL;
    abandon_notes("Bb");
    collect_young();
    run_finalizers();
    CHECK_HISTORY("Bb");
    collect_full();
    run_finalizers();
    CHECK_HISTORY("BbA");
}

static void check_ring(tn_mutator *runner, void *object, void *data) {
    pair *start = object;
    TN_ROOTS(runner, &start);
    shake();
    CHECK(start->tail != start && start->tail->tail->tail == start && is_list(start->head, 5));
    count_cleaning(data);
}

TEST(a_cycle_is_finalized_whole_by_one_collection, FREES, .stress = 1) {
    pair *ring = new_list(3), *at = ring;
    TN_ROOTS(mutator, &ring, &at);
    TN_STORE(mutator, ring->tail->tail, tail, ring);
    FOR(i, 3) {
        TN_STORE(mutator, at, head, new_list(5));
        CHECK(tn_finalizer_add(mutator, at, check_ring, &finalized));
        at = at->tail;
    }
    ring = at = NULL;
    collect_newborn();
    CHECK_EQ(stats().pending_finalizers, 3);
    CHECK(run_finalizers() == 3 && finalized == 3);
}

TEST(weak_references_go_before_revival_and_the_rest_only_for_good, FREES, .stress = 1) {
    pair *object = NULL;
    void *queue = new_queue(), *weak = NULL, *phantom = NULL;
    TN_ROOTS(mutator, &object, &queue, &weak, &phantom);
    FOR(old, 2) {
        object = new_list(10);
        tn_weak *handle = watch(object), *handle_of_tail = watch(object->tail);
        weak = new_ref(TN_REF_WEAK, object, NULL, NULL);
        phantom = new_ref(TN_REF_PHANTOM, object, NULL, queue);
        CHECK(tn_cleaner_add(mutator, object, count_cleaning, &cleaned));
        if (old) collect_full();
        FOR(life, 2) { /* Adding the finalizer again gives it another life. */
            CHECK(tn_finalizer_add(mutator, object, revive_into, &object));
            object = NULL;
            (old || life ? collect_full : collect_newborn)();
            CHECK(!watched(handle) && !watched(handle_of_tail) && !tn_ref_get(mutator, weak));
            shake();
            CHECK_EQ(run_finalizers(), 1);
            shake();
            CHECK(is_list(object, 10) && !tn_queue_poll(mutator, queue) && !run_finalizers());
        }
        object = NULL;
        collect_full();
        CHECK_EQ(tn_queue_poll(mutator, queue), phantom);
        CHECK(run_finalizers() == 1 && !object && cleaned == (int)old + 1);
    }
}

TEST(a_cleaner_does_not_keep_its_object, FREES) {
    CHECK(tn_cleaner_add(mutator, new_bytes(MIB), count_cleaning, &cleaned));
    collect_full();
    CHECK_THAT(stats().used, <, MIB);
    CHECK_EQ(run_finalizers(), 1);
}

TEST(cancelling_drops_what_is_not_yet_queued, FREES, .stress = 1) {
    pair *cancelled = NULL, *other = NULL;
    TN_ROOTS(mutator, &cancelled, &other);
    FOR(age, 3) {
        cancelled = new_pair(0);
        other = new_pair(1);
        add_note(cancelled, 'X');
        add_note(other, 'A');
        add_note(cancelled, 'x');
        if (age) tn_collect(mutator, age == 1 ? TN_COLLECT_YOUNG : TN_COLLECT_FULL);
        add_note(cancelled, 'Y');
        tn_finalizers_cancel(mutator, cancelled);
        add_note(cancelled, 'B');
        cancelled = other = NULL;
        shake();
        CHECK_EQ(run_finalizers(), 2);
        shake();
    }
    CHECK_EQ(run_finalizers(), 0);
    CHECK_HISTORY("(AB|BA){3}");
}

TEST(teardown_runs_everything_once, PRECISE, .stress = 1) {
    pair *live = new_pair(0);
    TN_ROOTS(mutator, &live);
    add_note(live, 'a');
    add_note(live, 'A');
    collect_full();
    abandon_notes("bB");
    FOR(round, 2) {
        tn_finalizers_queue_all(mutator);
        shake();
        CHECK_EQ(run_finalizers(), round ? 0 : 4);
    }
    CHECK_HISTORY("BAba");
}

TEST(freeing_the_heap_runs_nothing, ANY) {
    abandon_notes("Aa");
    tn_finalizers_queue_all(mutator);
    abandon_notes("Bb");
    close_heap();
    CHECK_HISTORY("");
}

TEST(nothing_runs_inside_an_allocation_or_a_collection, FREES, .options = "-Xmx4m") {
    pair *list = NULL;
    TN_ROOTS(mutator, &list);
    abandon_notes("Aa");
    churn(8 * MIB);
    fill_heap(&list);
    list = NULL;
    shake();
    CHECK_HISTORY("");
    CHECK_EQ(run_finalizers(), 2);
}

static jmp_buf handler;

static void jump_from_cleaner(void *unused) {
    (void)unused;
    longjmp(handler, 1);
}

static void jump_from_finalizer(tn_mutator *runner, void *object, void *data) {
    count_finalizing(runner, object, data);
    longjmp(handler, 1);
}

TEST(a_longjmp_out_leaves_the_rest_queued, FREES, .stress = 1) {
    static volatile int jumps;
    pair *object = new_pair(0);
    add_note(object, 'A');
    CHECK(tn_finalizer_add(mutator, object, jump_from_finalizer, &finalized));
    CHECK(tn_cleaner_add(mutator, object, jump_from_cleaner, NULL));
    if (setjmp(handler)) jumps++;
    FOR(round, 2) {
        shake();
        run_finalizers();
    }
    CHECK(jumps == 2 && finalized == 1);
    CHECK_HISTORY("A");
}

static void drain_from_inside(tn_mutator *runner, void *object, void *data) {
    note_finalizing(runner, object, data);
    abandon_notes("C");
    collect_full();
    CHECK_EQ(run_finalizers(), 2);
}

TEST(a_finalizer_may_add_collect_and_drain, FREES, .stress = 1) {
    pair *object = new_pair(0);
    add_note(object, 'B');
    CHECK(tn_finalizer_add(mutator, object, drain_from_inside, (void *)'A'));
    collect_full();
    CHECK_EQ(run_finalizers(), 1);
    CHECK_HISTORY("ABC");
}

enum { THREADS = 4, EACH = 3000 };
static atomic_int runs[THREADS * EACH];

static void count_by_value(tn_mutator *runner, void *object, void *counter) {
    CHECK_EQ(counter, &runs[((pair *)object)->value]);
    count_finalizing(runner, object, counter);
}

static void add_and_drain(size_t thread) {
    FOR(i, EACH) {
        size_t number = thread * EACH + i;
        CHECK(i % 2 ? tn_finalizer_add(mutator, new_pair(number), count_by_value, &runs[number])
                    : tn_cleaner_add(mutator, new_pair(number), count_cleaning, &runs[number]));
        if (i % 500 == thread) collect_young();
        tn_finalizers_run(mutator, 2);
    }
}

TEST(threads_add_and_drain_together, FREES, .stress = 300) {
    run_threads(add_and_drain, THREADS);
    collect_full();
    run_finalizers();
    FOR(i, COUNT(runs)) CHECK_EQ(runs[i], 1);
}

TEST(finalizers_need_a_function_and_an_object_of_the_heap, ANY) {
    static pair outside;
    CHECK_REFUSED(tn_finalizer_add(mutator, new_pair(0), NULL, NULL), "the function is NULL");
    CHECK_REFUSED(tn_cleaner_add(mutator, &outside, count_cleaning, &cleaned), "heap");
    CHECK(!tn_finalizer_add(mutator, NULL, count_finalizing, &finalized));
}

/* The event hook, and the percentiles of pauses. */
#include "harness.h"

#include <math.h>

enum { MOST = 4096 };

static struct {
    size_t count;
    uint64_t durations[MOST], end;
    tn_event last;
    tn_stats before, after;
} seen;

static void note_event(const tn_event *event, void *data) {
    CHECK(data == &seen && event->size == sizeof *event && seen.count < MOST);
    CHECK_EQ(event->id, seen.count);
    CHECK_THAT(event->start_ns, >=, seen.end);
    CHECK_EQ(strcmp(event->phase_names[0], "Time To Safepoint"), 0);
    uint64_t sum = 0;
    FOR(i, event->phase_count) sum += event->phase_ns[i];
    CHECK_EQ(event->stats_size, sizeof(tn_stats));
    CHECK_EQ(sum, event->duration_ns);
    CHECK_EQ(stats().full_collections, event->after->full_collections);
    CHECK_THAT(tn_heap_pause_percentile(heap, 100), >=, event->duration_ns);
    seen.durations[seen.count++] = event->duration_ns;
    seen.end = event->start_ns + event->duration_ns;
    seen.last = *event, seen.before = *event->before, seen.after = *event->after;
}

TEST(the_hook_hears_of_each_collection, FREES) {
    tn_heap_set_event_hook(heap, note_event, &seen);
    bytes *live = new_bytes(MIB);
    TN_ROOTS(mutator, &live);
    churn(40 * MIB);
    CHECK_THAT(seen.count, >, 0);
    collect_full();
    new_bytes(MIB);
    collect_full();
    CHECK_EQ(seen.count, collections() + stats().cycle_pauses);
    CHECK(!strcmp(seen.last.kind, "Full") && !strcmp(seen.last.cause, "System.gc()"));
    CHECK_EQ(seen.before.used, 2 * (MIB + REGION));
    CHECK_EQ(seen.after.used, MIB + REGION);

    size_t heard = seen.count;
    tn_heap_set_event_hook(heap, NULL, NULL);
    collect_full();
    CHECK_EQ(seen.count, heard);
}

static int ascending(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

TEST(percentiles_agree_with_the_events, COLLECTS) {
    CHECK_EQ(tn_heap_pause_percentile(heap, 50), 0);
    tn_heap_set_event_hook(heap, note_event, &seen);
    FOR(i, 100) collect_full();
    CHECK_EQ(seen.count, 100);
    qsort(seen.durations, seen.count, sizeof *seen.durations, ascending);
    FOR(i, 100) {
        uint64_t exact = seen.durations[i];
        CHECK_BETWEEN(tn_heap_pause_percentile(heap, i + 1), exact, exact + exact / 32);
    }
    CHECK_EQ(tn_heap_pause_percentile(heap, 100), stats().longest_pause_ns);
    CHECK_REFUSED(tn_heap_pause_percentile(heap, 101), "0 to 100");
    CHECK_REFUSED(tn_heap_pause_percentile(heap, NAN), "0 to 100");
}

/* The library decides which options agree: one that it refuses beside those before is dropped. */
#include "soak.h"

#include <stdarg.h>

static const char *const collectors[] = {"Parallel", "Serial", "ConcMarkSweep", "G1", "MarkSweep"};
static const unsigned shares[COUNT(collectors)] = {4, 2, 5, 8, 2};

static const char *const switches[] = {
    "-MoveObjects", "-UseAdaptiveSizePolicy", "-UseTLAB", "-ResizeTLAB", "-UseGCOverheadLimit",
    "+DisableExplicitGC", "-UseParNewGC", "+UseCMSInitiatingOccupancyOnly",
    "-CMSScavengeBeforeRemark", "-CMSParallelInitialMarkEnabled", "-CMSParallelRemarkEnabled",
    "-UseCMSCompactAtFullCollection", "-G1UseAdaptiveIHOP"};

/* Each is given to one trial in `rarity`. */
static const struct {
    const char *name;
    size_t least, most, rarity;
} numbers[] = {
    {"ParallelGCThreads", 1, 8, 2},
    {"ConcGCThreads", 0, 3, 2},
    {"MinHeapFreeRatio", 0, 50, 8},
    {"MaxHeapFreeRatio", 0, 100, 8},
    {"NewSize", 256 * KIB, 4 * MIB, 8},
    {"MaxNewSize", 256 * KIB, 4 * MIB, 2},
    {"NewRatio", 1, 30, 8},
    {"SurvivorRatio", 1, 100, 5},
    {"MaxTenuringThreshold", 0, 15, 2},
    {"TargetSurvivorRatio", 1, 100, 8},
    {"PretenureSizeThreshold", 0, 64 * KIB, 5},
    {"MaxGCPauseMillis", 1, 1000, 3},
    {"GCTimeRatio", 0, 1000, 8},
    {"CMSInitiatingOccupancyFraction", 0, 100, 2},
    {"CMSFullGCsBeforeCompaction", 0, 4, 5},
    {"InitiatingHeapOccupancyPercent", 0, 100, 2},
    {"G1ReservePercent", 0, 50, 8},
    {"G1NewSizePercent", 0, 90, 8},
    {"G1MaxNewSizePercent", 1, 90, 5},
    {"G1HeapWastePercent", 0, 10, 2},
    {"G1MixedGCCountTarget", 1, 16, 3},
    {"G1OldCSetRegionThresholdPercent", 0, 100, 4},
    {"TLABSize", 256, 256 * KIB, 5},
    {"TLABRefillWasteFraction", 1, 1024, 8},
};

size_t random_magnitude(size_t least, size_t most) {
    size_t doublings = 64 - (size_t)__builtin_clzl(most - least + 1);
    return least + random_below(((most - least) >> random_below(doublings + 1)) + 1);
}

__attribute__((format(printf, 2, 3))) static bool offer(trial_record *record, const char *format,
                                                        ...) {
    char *end = strchr(record->options, 0);
    size_t room = sizeof record->options - (size_t)(end - record->options);
    va_list arguments;
    va_start(arguments, format);
    CHECK_THAT(vsnprintf(end, room, format, arguments), <, room);
    va_end(arguments);
    tn_heap *made = tn_heap_new(record->options);
    if (made) {
        tn_heap_free(made);
        return true;
    }
    CHECK_MATCHES(tn_last_error(), "contradict|would have no effect|needs a collector");
    *end = 0;
    return false;
}

static const char *random_collector(void) {
    unsigned total = 0;
    FOR(i, COUNT(shares)) total += shares[i];
    size_t dice = random_below(total + 1);
    FOR(i, COUNT(shares)) {
        if (dice < shares[i]) return collectors[i];
        dice -= shares[i];
    }
    return "Epsilon";
}

size_t choose_options(trial_record *record, size_t heap_size) {
    CHECK(offer(record, "-XX:+Use%sGC -Xmx%zuk", random_collector(), heap_size / KIB));
    if (one_in(2)) offer(record, " -Xms%zuk", random_magnitude(0, heap_size / KIB));
    FOR(i, COUNT(switches)) if (one_in(6)) offer(record, " -XX:%s", switches[i]);
    FOR(i, COUNT(numbers)) {
        size_t value = random_magnitude(numbers[i].least, numbers[i].most);
        if (one_in(numbers[i].rarity)) offer(record, " -XX:%s=%zu", numbers[i].name, value);
    }
    if (one_in(2)) offer(record, " -XX:G1HeapRegionSize=%dk", 64 << random_below(5));
    if (one_in(2))
        offer(record, " -XX:G1MixedGCLiveThresholdPercent=%zu", 100 - random_magnitude(0, 100));
    if (one_in(10)) CHECK(offer(record, " -Xlog:gc*=debug:file=/dev/null"));
    if (one_in(5)) CHECK(offer(record, " -XX:+VerifyBeforeGC -XX:+VerifyAfterGC"));
    size_t interval = 1 + random_below(3000);
    return one_in(6) && offer(record, " -XX:GCStressInterval=%zu", interval) ? interval : 0;
}

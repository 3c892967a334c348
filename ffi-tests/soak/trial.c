#include "players.h"
#include "soak.h"

#include <unistd.h>

enum { HANG_SECONDS = 120, MEAN_NODE_SIZE = 160, STRESS_COLLECTIONS = 150, MOST_ROUNDS = 40 };

static void open_random_host(trial_record *record, size_t heap_size) {
    static const struct {
        const char *name;
        const value_encoding *encoding;
    } encodings[] = {{"raw pointers", &raw_pointers},
                     {"low tags", &low_tags},
                     {"NaN boxes", &nan_boxes},
                     {"displaced pointers", &displaced}};
    static const char *const tracing_names[] = {"no", "serial", "parallel"};
    static test_case host;
    size_t encoding = random_below(COUNT(encodings));
    /* Only without callbacks does G1 mark snapshots. */
    callbacks tracing = one_in(2) ? NO_CALLBACKS : SERIAL_CALLBACKS + random_below(2);
    host = (test_case){.flags = one_in(2) ? PRECISE : ANY, .encoding = encodings[encoding].encoding};
    snprintf(record->host, sizeof record->host, "%s roots, %s, %s trace callbacks",
             host.flags ? "precise" : "conservative", encodings[encoding].name,
             tracing_names[tracing]);
    current_case = &host;
    configuration = record->options;
    open_heap("");
    start_graph(random_magnitude(64, heap_size / 512), tracing);
}

/* Objects that cannot move may leave no room for a large one, but a small one fits somewhere. */
static void check_refusal(size_t refused, size_t most_live, size_t heap_size) {
    if (refused <= 64 && collects()) CHECK_THAT(most_live, >, heap_size / 2);
}

void run_trial(uint64_t seed, trial_record *record) {
    alarm(HANG_SECONDS);
    seed_random(seed);
    size_t heap_size = MIB * (2 << random_below(5)) + REGION * random_below(32);
    size_t stress_interval = choose_options(record, heap_size);
    open_random_host(record, heap_size);

    size_t left = stress_interval ? stress_interval * STRESS_COLLECTIONS * MEAN_NODE_SIZE : 48 * MIB;
    round_plan plan = {.explicit_interval = one_in(2) ? 0 : 10000 + random_below(200000),
                       .stepping = one_in(2),
                       .kept = heap_size / 100 * (5 + random_below(60))};
    for (size_t round = 0, live = 0; round < MOST_ROUNDS && left >= 4 * KIB; round++) {
        alarm(HANG_SECONDS);
        plan.threads = random_magnitude(1, MOST_PLAYERS);
        plan.hoarding = one_in(8);
        plan.size = heap_size / 100 * (1 + random_below(plan.hoarding ? 50 : 300));
        if (plan.hoarding && plan.size > left / 8) plan.size = left / 8;
        if (plan.size > left / 2) plan.size = left / 2;
        left -= plan.hoarding ? 4 * plan.size : plan.size;

        round_outcome outcome = play_round(plan);
        if (outcome.smallest_refusal) {
            record->refusals++;
            check_refusal(outcome.smallest_refusal, live + plan.size, heap_size);
        }
        live = outcome.live;
        record->mutations = mutations();
    }
    record->stats = stats();
    collect_full();
    trim_graph(SIZE_MAX);
    close_heap();
}

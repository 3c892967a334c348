/* The library as a plugin. This program is linked with it, so it loads a copy. */
#include "harness.h"
#include "scratch.h"

#include <dlfcn.h>
#include <limits.h>
#include <malloc.h>

#define LOADED(name) ((__typeof__(&name))dlsym(library, #name))

static const char *const collectors[] = {
    "-XX:ParallelGCThreads=2", "-XX:+UseSerialGC",     "-XX:+UseConcMarkSweepGC",
    "-XX:+UseG1GC",            "-XX:+UseMarkSweepGC",  "-XX:+UseEpsilonGC"};

/* Leaves a cycle under way, where there are cycles. */
static void use_a_heap(void *library, const char *options, size_t lists) {
    tn_heap *loaded = LOADED(tn_heap_new)(options);
    tn_mutator *self = LOADED(tn_attach)(loaded);
    const tn_klass *klass = LOADED(tn_klass_new_sized)(loaded, &pair_desc, sizeof pair_desc);
    CHECK(self && klass);
    __typeof__(&tn_alloc_slow) allocate = LOADED(tn_alloc_slow);
    pair *volatile firsts[200] = {0};
    FOR(i, lists * 200) {
        pair *first = allocate(self, klass);
        first->tail = firsts[i % lists];
        firsts[i % lists] = first;
    }
    LOADED(tn_collect)(self, TN_COLLECT_FULL);
    LOADED(tn_collect_step)(self, 1);
    LOADED(tn_heap_free)(loaded);
    CHECK_EQ(*LOADED(tn_last_error)(), 0);
}

static void *load_use_and_unload(void *heaps) {
    void *library = dlopen("./copy.so", RTLD_NOW | RTLD_DEEPBIND);
    CHECK(library && LOADED(tn_heap_new) != tn_heap_new);
    FOR(i, heaps) use_a_heap(library, collectors[i % COUNT(collectors)], i < 12 ? 200 : 1);
    CHECK_EQ(dlclose(library), 0);
    return NULL;
}

static void on_a_new_thread(size_t heaps) {
    pthread_t thread;
    CHECK_EQ(pthread_create(&thread, NULL, load_use_and_unload, (void *)heaps), 0);
    CHECK_EQ(pthread_join(thread, NULL), 0);
    /* A library stays until the threads that used it have ended, and something is next closed. */
    dlclose(dlopen("./copy.so", RTLD_NOW));
    CHECK(!dlopen("./copy.so", RTLD_NOW | RTLD_NOLOAD));
    CHECK_EQ(process_status("Threads:"), 1);
}

static pthread_key_t next_free_key(void) {
    pthread_key_t key;
    CHECK(!pthread_key_create(&key, NULL) && !pthread_key_delete(key));
    return key;
}

TEST(a_thousand_heaps_and_dlclose_leave_nothing_behind, ONCE | SLOW) {
    Dl_info original;
    char path[PATH_MAX];
    CHECK(dladdr(dlsym(RTLD_NEXT, "tn_heap_new"), &original));
    setenv("ORIGINAL", realpath(original.dli_fname, path), 1);
    enter_scratch_directory();
    CHECK_EQ(system("cp \"$ORIGINAL\" copy.so"), 0);

    /* libc keeps the stacks and arenas of the first threads for later ones. */
    mallopt(M_ARENA_MAX, 1);
    on_a_new_thread(12);
    size_t addresses = process_status("VmSize:") * KIB;
    pthread_key_t key = next_free_key();
    on_a_new_thread(1000);
    CHECK_THAT(process_status("VmSize:") * KIB, <, addresses + MIB);
    CHECK_EQ(next_free_key(), key);
}

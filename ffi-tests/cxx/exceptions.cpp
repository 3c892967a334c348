// C++ exceptions pass through the library. Lists and runs its cases as harness/harness.c does.
#include <tenure.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : fail(__LINE__, #condition))

namespace {

[[noreturn]] void fail(int line, const char *condition) {
    std::fprintf(stderr, "%s:%d: failed: %s\n%s\n", __FILE__, line, condition, tn_last_error());
    std::_Exit(1);
}

struct link_cell {
    tn_header header;
    link_cell *next;
    char payload[1000];
};

tn_heap *heap;
tn_mutator *mutator;
const tn_klass *klass;

template <typename Thrown, typename Action> Thrown thrown_by(Action action) {
    try {
        action();
    } catch (Thrown thrown) {
        CHECK(!*mutator->frames);
        return thrown;
    }
    fail(__LINE__, "nothing was thrown");
}

void fill_heap() {
    link_cell *list = nullptr;
    TN_ROOTS(mutator, &list);
    for (bool by_macro = false;; by_macro = !by_macro) {
        link_cell *first = by_macro ? TN_NEW(mutator, link_cell, klass)
                                    : static_cast<link_cell *>(tn_alloc(mutator, klass));
        CHECK(first);
        TN_STORE(mutator, first, next, list);
        list = first;
    }
}

void the_oom_hook_throws() {
    tn_heap_set_oom_hook(
        heap, [](tn_mutator *, tn_oom_cause cause, size_t, void *) { throw cause; }, nullptr);
    for (int round = 0; round < 3; round++) {
        CHECK(thrown_by<tn_oom_cause>(fill_heap) == TN_OOM_HEAP_SPACE);
        CHECK(thrown_by<tn_oom_cause>([] { tn_malloc_atomic(mutator, 1 << 30); }) ==
              TN_OOM_HEAP_SPACE);
        CHECK(tn_alloc(mutator, klass));
    }
}

void finalizers_and_cleaners_throw() {
    auto finalizer = [](tn_mutator *, void *, void *) { throw 'f'; };
    auto cleaner = [](void *) { throw 'c'; };
    CHECK(tn_finalizer_add(mutator, tn_alloc(mutator, klass), finalizer, nullptr));
    CHECK(tn_cleaner_add(mutator, tn_alloc(mutator, klass), cleaner, nullptr));
    for (char expected : {'f', 'c'}) {
        tn_collect(mutator, TN_COLLECT_FULL);
        CHECK(thrown_by<char>([] { tn_finalizers_run(mutator, SIZE_MAX); }) == expected);
    }
    CHECK(tn_finalizers_run(mutator, SIZE_MAX) == 0);
}

} // namespace

int main(int argc, char **argv) {
    const std::map<std::string, void (*)()> cases = {
        {"the_oom_hook_throws", the_oom_hook_throws},
        {"finalizers_and_cleaners_throw", finalizers_and_cleaners_throw}};
    if (argc < 3) {
        for (const auto &entry : cases)
            std::printf("%s\t%s\tcollects\t500\t0\t\n", __FILE__, entry.first.c_str());
        return 0;
    }
    alarm(60);
    std::string options = "-Xmx2m -XX:-ConservativeStacks -XX:-UseGCOverheadLimit ";
    CHECK(heap = tn_heap_new((options + argv[2]).c_str()));
    const uint32_t refs[] = {offsetof(link_cell, next)};
    tn_klass_desc desc{};
    desc.size = sizeof(link_cell);
    desc.refs = refs;
    desc.ref_count = 1;
    CHECK(klass = tn_klass_new(heap, &desc));
    CHECK(mutator = tn_attach(heap));
    cases.at(argv[1])();
    tn_heap_free(heap);
}

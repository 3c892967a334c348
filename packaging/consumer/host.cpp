// host.c, through the C++ interface.
#include <cstdio>
#include <tenure.hpp>

struct cell : tn::object {
    TN_FIELD(cell *, next);
    long value;
};

int main() {
    tn::heap heap("-XX:+VerifyBeforeGC");
    tn::attachment attached(heap);
    cell *first = tn::make<cell>(), *last = first;
    for (long i = 1; i <= 1000; i++) {
        last = last->next = tn::make<cell>(nullptr, i);
        if (i % 100 == 0) tn::collect(i % 300 ? TN_COLLECT_YOUNG : TN_COLLECT_FULL);
    }
    long sum = 0;
    for (cell *at = first; at; at = at->next) sum += at->value;
    std::printf("sum %ld\n", sum);
}

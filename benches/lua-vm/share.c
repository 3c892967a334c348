/* Linked into stock Lua with --wrap, to sample how much of its time goes to the collector and the
 * allocator. It prints that share at exit. */
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>

#include "lgc.h"

/* An error would jump out and leave this raised, but the benchmarks raise none. */
static volatile sig_atomic_t depth, samples, samples_inside;

static void sample(int signal) {
    (void)signal;
    samples++;
    samples_inside += depth > 0;
}

__attribute__((constructor)) static void start(void) {
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = sample, .sa_flags = SA_RESTART}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
}

__attribute__((destructor)) static void report(void) {
    printf("%f\n", samples ? (double)samples_inside / samples : 0);
}

static void leave(int *unused) {
    (void)unused;
    depth--;
}

#define WRAP(type, name, parameters, ...)                        \
    type __real_##name parameters;                               \
    type __wrap_##name parameters {                              \
        __attribute__((cleanup(leave))) int entered = depth++;   \
        return __real_##name(__VA_ARGS__);                       \
    }

WRAP(void, luaC_step, (lua_State *L), L)
WRAP(void, luaC_freeallobjects, (lua_State *L), L)
WRAP(void, luaC_barrier_, (lua_State *L, GCObject *o, GCObject *v), L, o, v)
WRAP(void, luaC_barrierback_, (lua_State *L, GCObject *o), L, o)
WRAP(GCObject *, luaC_newobj, (lua_State *L, int tag, size_t size), L, tag, size)
WRAP(GCObject *, luaC_newobjdt, (lua_State *L, int tag, size_t size, size_t at), L, tag, size, at)
WRAP(void *, luaM_malloc_, (lua_State *L, size_t size, int tag), L, size, tag)
WRAP(void *, luaM_realloc_, (lua_State *L, void *block, size_t old, size_t size), L, block, old, size)
WRAP(void, luaM_free_, (lua_State *L, void *block, size_t size), L, block, size)

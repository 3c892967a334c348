/* What harness.c needs of a collector. The programs here look after their own memory. */
typedef void mutator;

static inline void collector_start(void) {}
static inline mutator *mutator_attach(void) { return NULL; }
static inline void mutator_detach(mutator *self) { (void)self; }

static inline void mutator_wait(mutator *self, void *(*wait)(void *), void *argument) {
    (void)self;
    wait(argument);
}

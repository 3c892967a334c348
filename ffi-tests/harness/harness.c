/* With no arguments, lists the cases. With a case's name and heap options, runs it. */
#include "harness.h"

#include <regex.h>
#include <stdarg.h>
#include <sys/resource.h>
#include <unistd.h>

/* Sanitized and emulated builds raise it. */
#ifndef TIME_LIMIT_SECONDS
#define TIME_LIMIT_SECONDS 60
#endif

static test_case *cases;
const test_case *current_case;
const char *configuration;

static const test_case *find_case(const char *name) {
    const test_case *entry = cases;
    while (entry && strcmp(entry->name, name)) entry = entry->next;
    return entry;
}

void register_case(test_case *entry) {
    if (find_case(entry->name)) FAIL("two cases are named %s", entry->name);
    entry->next = cases;
    cases = entry;
}

bool configured(const char *option) { return strstr(configuration, option); }

bool matches(const char *text, const char *pattern) {
    regex_t compiled;
    CHECK_EQ(regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB), 0);
    bool found = regexec(&compiled, text, 0, NULL, 0) == 0;
    regfree(&compiled);
    return found;
}

void fail(const char *file, int line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s:%d: failed: ", file, line);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fprintf(stderr, "\nlast error: \"%s\"\n", tn_last_error());
    _exit(1);
}

static void list_case(const test_case *entry) {
    unsigned flags = entry->flags;
    printf("%s\t%s\t%s%s%s%s%s%s%s%s%s%s\t%u\t%d\t%s\n", entry->file, entry->name,
           flags & ONCE ? "once " : "", flags & COLLECTS ? "collects " : "",
           flags & GENERATIONS ? "generations " : "", flags & MOVES ? "moves " : "",
           flags & BLOCKS ? "blocks " : "", flags & CYCLES ? "cycles " : "",
           flags & NO_CYCLES ? "no-cycles " : "", flags & ON_CMS ? "cms " : "",
           flags & ON_G1 ? "g1 " : "", flags & SLOW ? "slow " : "", entry->stress, !!(flags & LOOKALIKES),
           entry->aborts ? entry->aborts : "");
}

int main(int argc, char **argv) {
    if (argc == 1) {
        for (const test_case *entry = cases; entry; entry = entry->next) list_case(entry);
        return 0;
    }
    current_case = find_case(argv[1]);
    if (!current_case) FAIL("no case is named %s", argv[1]);
    configuration = argc > 2 ? argv[2] : "";
    setvbuf(stdout, NULL, _IONBF, 0);
    if (current_case->aborts) setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    alarm(TIME_LIMIT_SECONDS);

    if (!(current_case->flags & (OWN_HEAP | ONCE))) open_heap("");
    current_case->run();
    if (heap) close_heap();
    return 0;
}

/* Runs a Scheme file. The whole file is compiled before any of it runs. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "compiler.h"
#include "primitives.h"
#include "roots.h"
#include "vm.h"

static int usage(FILE *out, const char *command, int status) {
    fprintf(out, "usage: %s [--stats] FILE\n", command);
    fprintf(out, "Runs a Scheme program. --stats ends with what the collector did.\n");
    return status;
}

static void run(const char *text, bool is_prelude) {
    vm_run(compile_program(expand_program(read_all(text), is_prelude)));
}

int main(int argc, char **argv) {
    const char *path = NULL;
    bool wants_stats = false;
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--help") == 0) return usage(stdout, argv[0], 0);
        if (strcmp(argv[i], "--stats") == 0) wants_stats = true;
        else if (path || argv[i][0] == '-') return usage(stderr, argv[0], 2);
        else path = argv[i];
    }
    if (!path) return usage(stderr, argv[0], 2);

    c_stack_start();
    roots_start();
    memory_start();
    primitives_start();
    expander_start();
    compiler_start();

    source_name = "prelude";
    run(prelude, true);
    source_name = path;
    run(load_source(path), false);

    if (wants_stats) memory_print_stats();
    if (fflush(stdout) != 0 || ferror(stdout)) fail("cannot write the output: %s", strerror(errno));
    return 0;
}

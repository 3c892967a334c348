#include "scratch.h"
#include "harness.h"

#include <ftw.h>
#include <sys/wait.h>
#include <unistd.h>

static char directory[] = "/tmp/tenure-case-XXXXXX";
static pid_t owner;

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void remove_directory(void) {
    if (getpid() == owner) nftw(directory, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

void enter_scratch_directory(void) {
    CHECK(mkdtemp(directory) && chdir(directory) == 0);
    owner = getpid();
    atexit(remove_directory);
}

void return_to_scratch_directory(void) { CHECK_EQ(chdir(directory), 0); }

const char *file_text(const char *path) {
    FILE *file = fopen(path, "r");
    if (!file) FAIL("there is no %s", path);
    const char *text = contents(file);
    fclose(file);
    return text;
}

bool exists(const char *path) { return access(path, F_OK) == 0; }

int run_forked(void (*body)(void)) {
    pid_t child = fork();
    if (child == 0) {
        alarm(30);
        body();
        exit(0);
    }
    int status;
    CHECK_EQ(waitpid(child, &status, 0), child);
    CHECK_EQ(status, 0);
    return child;
}

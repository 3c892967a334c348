#include "tools.h"

#include <unistd.h>

static int status;

const char *run_anyhow(const char *command) {
    static char text[64 * KIB];
    char line[1024];
    snprintf(line, sizeof line, "HOST=%d; exec 2>&1; %s", getpid(), command);
    FILE *pipe = popen(line, "r");
    CHECK(pipe);
    text[fread(text, 1, sizeof text - 1, pipe)] = 0;
    status = pclose(pipe);
    return text;
}

static void *run_blocked(void *command) { return (void *)run_anyhow(command); }

const char *run(const char *command) {
    const char *text = tn_call_blocking(mutator, run_blocked, (void *)command);
    if (status != 0) FAIL("%s: %s", command, text);
    return text;
}

void plant_leak(size_t count) {
    static vector *sessions;
    const tn_klass *klass = KLASS(.name = "session", .size = sizeof(pair), REFS(8, 16),
                                  .ref_names = (const char *[]){"owner", "buffer"});
    CHECK(tn_root_add(heap, &sessions, 1, "sessions"));
    sessions = new_vector(count);
    FOR(i, count) {
        pair *session = new_object(klass);
        session->value = 77;
        TN_STORE(mutator, sessions, at[i], session);
        bytes *buffer = new_bytes(100);
        TN_STORE(mutator, (pair *)sessions->at[i], tail, (pair *)buffer);
    }
}

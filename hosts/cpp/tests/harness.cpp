// Runs every case, or those that are named.
#include "harness.hpp"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <map>

static std::map<std::string, void (*)()> &cases() {
    static std::map<std::string, void (*)()> all;
    return all;
}

bool add_case(const char *name, void (*body)()) { return cases().emplace(name, body).second; }

void fail(const char *file, int line, const std::string &what) {
    std::fprintf(stderr, "%s:%d: failed: %s\n", file, line, what.c_str());
    std::_Exit(1);
}

bool aborts_with(const char *text, void (*body)()) {
    int ends[2], status;
    CHECK(pipe(ends) == 0);
    const pid_t child = fork();
    if (child == 0) {
        const rlimit no_core{};
        setrlimit(RLIMIT_CORE, &no_core);
        dup2(ends[1], STDERR_FILENO);
        body();
        std::_Exit(0);
    }
    close(ends[1]);
    std::string output;
    for (char byte; read(ends[0], &byte, 1) == 1;) output += byte;
    close(ends[0]);
    CHECK(waitpid(child, &status, 0) == child);
    return WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT &&
           output.find(text) != std::string::npos;
}

bool has_option(const char *text) {
    const char *options = std::getenv("TENURE_OPTIONS");
    return options && std::strstr(options, text);
}

void churn() {
    tn::collect(TN_COLLECT_YOUNG);
    for (int i = 0; i < 4; i++) {
        auto *filler = tn::make_array<unsigned char>(1000);
        std::fill(filler->begin(), filler->end(), 0xAB);
    }
}

void age() { tn::collect(); }

int main(int count, char **arguments) {
    std::vector<std::string> names(arguments + 1, arguments + count);
    if (names.empty())
        for (const auto &each : cases()) names.push_back(each.first);
    for (const std::string &name : names) {
        std::fprintf(stderr, "%s\n", name.c_str());
        cases().at(name)();
    }
    std::printf("%zu cases passed\n", names.size());
}

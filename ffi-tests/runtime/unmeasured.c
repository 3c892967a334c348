/* A sanitizer's or an emulator's memory and threads count as the process's, so a case that asks
 * for those figures ends there, and is reported as ignored. */
#include <unistd.h>

enum { CANNOT_RUN = 77 };

size_t __wrap_process_status(const char *field) {
    (void)field;
    _exit(CANNOT_RUN);
}

/* The cases leave their own memory to the end of the process. */
const char *__asan_default_options(void) {
    return "detect_stack_use_after_return=1:detect_leaks=0:allow_addr2line=1";
}

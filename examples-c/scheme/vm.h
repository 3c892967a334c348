#ifndef SCHEME_VM_H
#define SCHEME_VM_H

#include "bytecode.h"

/* Runs code that takes no arguments and captures nothing. */
void vm_run(const code *program);

#endif

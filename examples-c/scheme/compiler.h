#ifndef SCHEME_COMPILER_H
#define SCHEME_COMPILER_H

#include "bytecode.h"
#include "tree.h"

void compiler_start(void);
const code *compile_program(const node *lambda);

#endif

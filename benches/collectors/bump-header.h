/* As bump.h, but writes a word before each object, as large as Tenure's header. */
#define HEADER_BYTES 8
#include "parts/ring.h"

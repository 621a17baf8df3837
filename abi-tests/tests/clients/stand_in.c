// JAX's plugin takes these functions' addresses, so they are bound when it loads.

#include <stdlib.h>

void hipblasLtDestroy(void) { abort(); }
void hipblasLtMatmulDescDestroy(void) { abort(); }
void hipblasLtMatrixLayoutDestroy(void) { abort(); }

// Stands where the SDK would, and prints each table that register gives it.

#include <stdint.h>

#include "roctx/support.h"

#ifndef LABEL
#define LABEL "sdk"
#endif

int rocprofiler_set_api_table(const char *name, uint64_t version, uint64_t instance, void **tables, uint64_t count) {
    printf(LABEL " gets %s %lu #%lu:", name, version, instance);
    for (uint64_t i = 0; i < count; i++) printf(" %d", *(int *)tables[i]);
    printf("\n");
    int (*while_receiving)(const char *) = dlsym(RTLD_DEFAULT, "while_receiving");
    return while_receiving(name);
}

/* Stands for an SDK that isn't ours: it has the entry points, and knows nothing of the bridge. */
#include <stdio.h>

int rocprofiler_set_api_table(void) { return 0; }

int rocprofiler_force_configure(void) {
    puts("the other SDK got a tool");
    return 0;
}

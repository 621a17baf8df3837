// Nests ranges across the libraries that it is given, and prints the depths and ids.

#include <stdint.h>

#include "support.h"

static void *libraries[8];
static int library_count;

#define CALL(library, name, type) ((type)dlsym(libraries[library], name))

static void *nest(void *unused) {
    for (int i = 0; i < library_count; i++) printf("%d ", CALL(i, "roctxRangePushA", int (*)(const char *))("range"));
    for (int i = 0; i <= library_count; i++) printf("%d ", CALL(library_count - 1, "roctxRangePop", int (*)(void))());
    for (int i = 0; i < library_count; i++) printf("#%lu ", CALL(i, "roctxRangeStartA", uint64_t (*)(const char *))("job"));
    return unused;
}

int main(int count, char **paths) {
    for (int i = 1; i < count; i++) libraries[library_count++] = open_library(paths[i], RTLD_LOCAL);
    nest(NULL);
    // Another thread starts from an empty stack.
    CALL(0, "roctxRangePushA", int (*)(const char *))("open");
    on_threads(1, nest);
}

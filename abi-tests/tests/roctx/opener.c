// Opens and closes each library that it is given, many times, and makes markers through each roctx.

#include "support.h"

static int (*push)(const char *), (*pop)(void);

static void *nest(void *outermost) {
    REQUIRE(push("range") == 0);
    if (outermost) on_threads(1, nest);
    REQUIRE(pop() == 0);
    return NULL;
}

int main(int count, char **paths) {
    for (int round = 0; round < 10; round++) {
        for (int i = 1; i < count; i++) {
            void *library = open_library(paths[i], i % 2 ? RTLD_LOCAL : RTLD_GLOBAL);
            void (*mark)(const char *) = dlsym(library, "roctxMarkA");
            push = dlsym(library, "roctxRangePushA");
            pop = dlsym(library, "roctxRangePop");
            if (mark) mark("opened"), nest(library);
            REQUIRE(dlclose(library) == 0);
        }
    }
}

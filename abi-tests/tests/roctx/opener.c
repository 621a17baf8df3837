// Opens and closes each library that it is given, many times, and makes a marker through each roctx.

#include "support.h"

int main(int count, char **paths) {
    for (int round = 0; round < 10; round++) {
        for (int i = 1; i < count; i++) {
            void *library = open_library(paths[i], i % 2 ? RTLD_LOCAL : RTLD_GLOBAL);
            void (*mark)(const char *) = dlsym(library, "roctxMarkA");
            if (mark) mark("opened");
            REQUIRE(dlclose(library) == 0);
        }
    }
}

// Opens a library and calls its `finish`.

#include "support.h"

int main(int count, char **paths) {
    REQUIRE(count == 2);
    void (*finish)(void) = dlsym(open_library(paths[1], RTLD_LOCAL), "finish");
    finish();
}

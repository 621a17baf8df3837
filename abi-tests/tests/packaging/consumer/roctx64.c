#include <roctx.h>

int main(void) {
    return roctx_version_major() != ROCTX_VERSION_MAJOR;
}

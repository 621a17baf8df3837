#include <roctracer/roctracer.h>

int main(void) {
    return roctracer_version_major() != ROCTRACER_VERSION_MAJOR;
}

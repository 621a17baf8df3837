#include <rocprofiler-sdk/rocprofiler.h>

int main(void) {
    uint32_t major = 0, minor, patch;
    rocprofiler_get_version(&major, &minor, &patch);
    return major != ROCPROFILER_VERSION_MAJOR;
}

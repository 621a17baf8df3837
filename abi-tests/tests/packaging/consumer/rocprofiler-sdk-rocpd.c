#include <rocprofiler-sdk-rocpd/rocpd.h>

int main(void) {
    uint32_t major = 0, minor, patch;
    rocpd_get_version(&major, &minor, &patch);
    return major != ROCPD_VERSION_MAJOR;
}

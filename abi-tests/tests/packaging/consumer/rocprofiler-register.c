#include <rocprofiler-register/rocprofiler-register.h>

int main(void) {
    return rocprofiler_register_error_string(ROCP_REG_NO_TOOLS) == 0;
}

#include <rocprofiler-sdk-roctx/roctx.h>

int main(void) {
    return roctxRangePush("range") != 0 || roctxRangePop() != 0;
}

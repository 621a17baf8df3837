#include <roctracer/roctx.h>

int main(void) {
    roctxRangePush("old");
    return roctxRangePop();
}

// Ranges recorded by LTTng-UST.
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "lttng_events.h"

int roctxRangePushA(const char* message) {
    lttng_ust_tracepoint(bench, push, message);
    return 0;
}

int roctxRangePop(void) {
    lttng_ust_tracepoint(bench, pop);
    return 0;
}

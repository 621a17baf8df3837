// NVTX, as a build of PyTorch for CUDA has it.
#include <nvtx3/nvToolsExt.h>

int pushes;

int rangePushA(const char* text) { return pushes++, nvtxRangePushA(text); }
int rangePop(void) { return nvtxRangePop(); }
nvtxRangeId_t rangeStartA(const char* text) { return nvtxRangeStartA(text); }
void rangeEnd(nvtxRangeId_t id) { nvtxRangeEnd(id); }

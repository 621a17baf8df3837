// Prints calls and structs with the headers' stream operators.

#define HIP_PROF_HIP_API_STRING 1
#include <roctracer/roctracer_hip.h>
#include <roctracer/roctracer_hsa.h>

int main() {
    hip_api_data_t hip{};
    hip.args.hipMalloc3D.extent = {1, 2, 3};
    std::cout << hipApiString(HIP_API_ID_hipMalloc3D, &hip) << '\n';

    hsa_api_data_t hsa{};
    hsa.args.hsa_executable_freeze = {{7}, "say \"a\"\n"};
    hsa.hsa_status_t_retval = HSA_STATUS_ERROR;
    std::cout << hsa_api_data_pair_t{HSA_API_ID_hsa_executable_freeze, hsa} << '\n' << dim3(4, 5, 6) << '\n';
}

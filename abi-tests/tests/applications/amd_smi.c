// What rocrtst64 imports from AMD's management library, which Debian doesn't ship with it. Each
// function succeeds and reports nothing.
#define SUCCEEDS(name) \
    int amdsmi_##name(void) { return 0; }

SUCCEEDS(init)
SUCCEEDS(shut_down)
SUCCEEDS(get_socket_handles)
SUCCEEDS(get_processor_handles)
SUCCEEDS(get_processor_type)
SUCCEEDS(get_clk_freq)
SUCCEEDS(get_temp_metric)
SUCCEEDS(get_gpu_board_info)
SUCCEEDS(get_gpu_fan_speed)
SUCCEEDS(get_gpu_fan_speed_max)
SUCCEEDS(get_gpu_id)
SUCCEEDS(get_gpu_overdrive_level)
SUCCEEDS(get_gpu_perf_level)

-- A short run, in the rows that rocprofv3 writes. `@` stands for the tables' suffix.
INSERT INTO rocpd_string@ (id, string) VALUES (1, ''), (2, 'HIP_RUNTIME_API_EXT'), (3, 'hipLaunchKernel'),
    (4, 'MARKER_CORE_RANGE_API'), (5, 'roctxThreadRangeA'), (6, 'KERNEL_DISPATCH'), (7, 'MEMORY_COPY'),
    (8, 'MEMORY_COPY_HOST_TO_DEVICE'), (9, '=step'), (10, 'MEMORY_ALLOCATION');
INSERT INTO rocpd_info_node@ (id, hash, machine_id, hostname) VALUES (7, 7, 'abc', 'node1');
INSERT INTO rocpd_info_process@ (id, nid, ppid, pid, start, "end", command, environment)
    VALUES (500, 7, 1, 500, 900, 9000, './app 2', '{"OMPI_COMM_WORLD_RANK": "1", "OMPI_COMM_WORLD_SIZE": "2"}');
INSERT INTO rocpd_info_thread@ (id, nid, pid, tid) VALUES (501, 7, 500, 501);
INSERT INTO rocpd_info_agent@ (id, nid, pid, type, absolute_index, logical_index, type_index, name, extdata)
    VALUES (0, 7, 500, 'CPU', 0, 0, 0, 'cpu', '{}'), (4, 7, 500, 'GPU', 4, 1, 0, 'gfx942', '{"cu_count": 304}');
INSERT INTO rocpd_info_queue@ (id, nid, pid, name) VALUES (0, 7, 500, 'Default Queue'), (1, 7, 500, 'Queue 0');
INSERT INTO rocpd_info_stream@ (id, nid, pid, name) VALUES (0, 7, 500, 'Default Stream'), (2, 7, 500, 'Stream 0');
INSERT INTO rocpd_info_code_object@ (id, nid, pid, agent_id, uri) VALUES (1, 7, 500, 4, 'file:///app');
INSERT INTO rocpd_info_kernel_symbol@ (id, nid, pid, code_object_id, kernel_name, display_name, arch_vgpr_count)
    VALUES (9, 7, 500, 1, '_Z5scalePf.kd', 'scale(float*)', 24);
INSERT INTO rocpd_info_pmc@ (id, nid, pid, agent_id, name, symbol) VALUES (33, 7, 500, 4, 'SQ_WAVES', 'SQ_WAVES');
INSERT INTO rocpd_event@ (id, category_id, stack_id, parent_stack_id, extdata) VALUES
    (1, 2, 2, 0, '{}'), (2, 2, 4, 0, '{}'), (3, 4, 1, 0, '{"message": "=step"}'), (4, 4, 3, 0, '{"message": "half <way>"}'),
    (5, 6, 2, 2, '{}'), (6, 6, 4, 4, '{}'), (7, 7, 5, 5, '{}'), (8, 10, 6, 0, '{}');
INSERT INTO rocpd_arg@ (event_id, position, type, name, value) VALUES
    (1, 1, 'dim3', 'numBlocks', '{z=1, y=1, x=4}'), (1, 0, 'void const*', 'function_address', '0x10');
INSERT INTO rocpd_region@ (id, nid, pid, tid, start, "end", name_id, event_id) VALUES
    (1, 7, 500, 501, 1000, 3000, 5, 3), (2, 7, 500, 501, 1100, 1200, 3, 1), (4, 7, 500, 501, 5000, 5100, 3, 2);
INSERT INTO rocpd_track@ (id, nid, pid, tid, name_id) VALUES (1, 7, 500, 501, 4);
INSERT INTO rocpd_sample@ (id, track_id, timestamp, event_id) VALUES (3, 1, 4000, 4);
INSERT INTO rocpd_kernel_dispatch@ (id, nid, pid, tid, agent_id, kernel_id, dispatch_id, queue_id, stream_id, start, "end",
    workgroup_size_x, workgroup_size_y, workgroup_size_z, grid_size_x, grid_size_y, grid_size_z, region_name_id, event_id) VALUES
    (1, 7, 500, 501, 4, 9, 1, 1, 2, 3500, 4500, 64, 1, 1, 256, 1, 1, 9, 5),
    (2, 7, 500, 501, 4, 9, 2, 1, 2, 5200, 8200, 64, 1, 1, 256, 1, 1, 1, 6);
INSERT INTO rocpd_pmc_event@ (event_id, pmc_id, value) VALUES (5, 33, 1.5), (5, 33, 2.5);
INSERT INTO rocpd_memory_copy@ (id, nid, pid, tid, start, "end", name_id, dst_agent_id, src_agent_id, size, stream_id, event_id)
    VALUES (1, 7, 500, 501, 8500, 9000, 8, 4, 0, 4096, 0, 7);
INSERT INTO rocpd_memory_allocate@ (nid, pid, tid, agent_id, type, level, start, "end", address, size, event_id)
    VALUES (7, 500, 501, 4, 'ALLOC', 'REAL', 1010, 1020, 65536, 4096, 8);

-- The tables with their references resolved. Ids are unique within one guid, so every join has both.

CREATE VIEW IF NOT EXISTS processes AS
SELECT node.id AS nid, node.machine_id, node.system_name, node.hostname,
       node."release" AS system_release, node.version AS system_version,
       proc.guid, proc.ppid, proc.pid, proc.init, proc.start, proc."end", proc.fini, proc.command
FROM rocpd_info_process proc
JOIN rocpd_info_node node ON (node.guid, node.id) = (proc.guid, proc.nid);

CREATE VIEW IF NOT EXISTS threads AS
SELECT node.id AS nid, node.machine_id, node.system_name, node.hostname,
       node."release" AS system_release, node.version AS system_version,
       proc.guid, proc.ppid, proc.pid, thread.tid, thread.start, thread."end", thread.name
FROM rocpd_info_thread thread
JOIN rocpd_info_process proc ON (proc.guid, proc.id) = (thread.guid, thread.pid)
JOIN rocpd_info_node node ON (node.guid, node.id) = (thread.guid, thread.nid);

CREATE VIEW IF NOT EXISTS code_objects AS
SELECT obj.id, obj.guid, obj.nid, proc.pid, agent.absolute_index AS agent_abs_index,
       obj.uri, obj.load_base, obj.load_size, obj.load_delta, obj.storage_type AS storage_type_str,
       json_extract(obj.extdata, '$.size') AS code_object_size,
       json_extract(obj.extdata, '$.storage_type') AS storage_type,
       json_extract(obj.extdata, '$.memory_base') AS memory_base,
       json_extract(obj.extdata, '$.memory_size') AS memory_size
FROM rocpd_info_code_object obj
JOIN rocpd_info_process proc ON (proc.guid, proc.id) = (obj.guid, obj.pid)
LEFT JOIN rocpd_info_agent agent ON (agent.guid, agent.id) = (obj.guid, obj.agent_id);

CREATE VIEW IF NOT EXISTS kernel_symbols AS
SELECT sym.id, sym.guid, sym.nid, proc.pid, sym.code_object_id, sym.kernel_name, sym.display_name,
       sym.kernel_object, sym.kernarg_segment_size, sym.kernarg_segment_alignment,
       sym.group_segment_size, sym.private_segment_size,
       sym.sgpr_count, sym.arch_vgpr_count, sym.accum_vgpr_count,
       json_extract(sym.extdata, '$.size') AS kernel_symbol_size,
       json_extract(sym.extdata, '$.kernel_id') AS kernel_id,
       json_extract(sym.extdata, '$.kernel_code_entry_byte_offset') AS kernel_code_entry_byte_offset,
       json_extract(sym.extdata, '$.formatted_kernel_name') AS formatted_kernel_name,
       json_extract(sym.extdata, '$.demangled_kernel_name') AS demangled_kernel_name,
       json_extract(sym.extdata, '$.truncated_kernel_name') AS truncated_kernel_name,
       json_extract(sym.extdata, '$.kernel_address.handle') AS kernel_address
FROM rocpd_info_kernel_symbol sym
JOIN rocpd_info_process proc ON (proc.guid, proc.id) = (sym.guid, sym.pid);

-- Work on the host

CREATE VIEW IF NOT EXISTS regions AS
SELECT region.id, region.guid, category.string AS category, label.string AS name,
       region.nid, proc.pid, thread.tid,
       region.start, region."end", region."end" - region.start AS duration,
       region.event_id, event.stack_id, event.parent_stack_id, event.correlation_id AS corr_id,
       event.extdata, event.call_stack, event.line_info
FROM rocpd_region region
JOIN rocpd_event event ON (event.guid, event.id) = (region.guid, region.event_id)
JOIN rocpd_info_process proc ON (proc.guid, proc.id) = (region.guid, region.pid)
JOIN rocpd_info_thread thread ON (thread.guid, thread.id) = (region.guid, region.tid)
JOIN rocpd_string label ON (label.guid, label.id) = (region.guid, region.name_id)
LEFT JOIN rocpd_string category ON (category.guid, category.id) = (event.guid, event.category_id);

CREATE VIEW IF NOT EXISTS samples AS
SELECT sample.id, sample.guid, category.string AS category, label.string AS name,
       track.nid, proc.pid, thread.tid, sample.timestamp,
       sample.event_id, event.stack_id, event.parent_stack_id, event.correlation_id AS corr_id,
       event.extdata, event.call_stack, event.line_info
FROM rocpd_sample sample
JOIN rocpd_event event ON (event.guid, event.id) = (sample.guid, sample.event_id)
JOIN rocpd_track track ON (track.guid, track.id) = (sample.guid, sample.track_id)
JOIN rocpd_info_process proc ON (proc.guid, proc.id) = (track.guid, track.pid)
JOIN rocpd_info_thread thread ON (thread.guid, thread.id) = (track.guid, track.tid)
LEFT JOIN rocpd_string label ON (label.guid, label.id) = (track.guid, track.name_id)
LEFT JOIN rocpd_string category ON (category.guid, category.id) = (event.guid, event.category_id);

CREATE VIEW IF NOT EXISTS sample_regions AS
SELECT id, guid, category, name, nid, pid, tid, timestamp AS start, timestamp AS "end", 0 AS duration,
       event_id, stack_id, parent_stack_id, corr_id, extdata, call_stack, line_info
FROM samples;

CREATE VIEW IF NOT EXISTS regions_and_samples AS
SELECT * FROM regions UNION ALL SELECT * FROM sample_regions;

CREATE VIEW IF NOT EXISTS region_args AS
SELECT region.id, region.guid, region.nid, proc.pid, arg.type, arg.name, arg.value
FROM rocpd_region region
JOIN rocpd_arg arg ON (arg.guid, arg.event_id) = (region.guid, region.event_id)
JOIN rocpd_info_process proc ON (proc.guid, proc.id) = (region.guid, region.pid);

CREATE VIEW IF NOT EXISTS events_args AS
SELECT event.id AS event_id, category.string AS category,
       event.stack_id, event.parent_stack_id, event.correlation_id,
       arg.position AS arg_position, arg.type AS arg_type, arg.name AS arg_name, arg.value AS arg_value,
       event.call_stack, event.line_info, arg.extdata
FROM rocpd_arg arg
JOIN rocpd_event event ON (event.guid, event.id) = (arg.guid, arg.event_id)
LEFT JOIN rocpd_string category ON (category.guid, category.id) = (event.guid, event.category_id);

CREATE VIEW IF NOT EXISTS stream_args AS
SELECT arg.id AS argument_id, arg.event_id,
       arg.position AS arg_position, arg.type AS arg_type, arg.value AS arg_value,
       stream.id AS stream_id, stream.nid, proc.pid, stream.name AS stream_name, stream.extdata
FROM rocpd_arg arg
JOIN rocpd_info_stream stream
  ON (stream.guid, stream.id) = (arg.guid, json_extract(arg.extdata, '$.stream_id'))
JOIN rocpd_info_process proc ON (proc.guid, proc.id) = (stream.guid, stream.pid)
WHERE arg.name = 'stream';

-- Work on the GPU

CREATE VIEW IF NOT EXISTS kernels AS
SELECT run.id, run.guid, thread.tid, category.string AS category,
       region.string AS region, sym.display_name AS name, run.nid, proc.pid,
       agent.absolute_index AS agent_abs_index, agent.logical_index AS agent_log_index,
       agent.type_index AS agent_type_index, agent.type AS agent_type,
       sym.code_object_id, run.kernel_id, run.dispatch_id,
       run.stream_id, run.queue_id, queue.name AS queue, stream.name AS stream,
       run.start, run."end", run."end" - run.start AS duration,
       run.grid_size_x AS grid_x, run.grid_size_y AS grid_y, run.grid_size_z AS grid_z,
       run.workgroup_size_x AS workgroup_x, run.workgroup_size_y AS workgroup_y,
       run.workgroup_size_z AS workgroup_z,
       run.group_segment_size AS lds_size, run.private_segment_size AS scratch_size,
       sym.arch_vgpr_count AS vgpr_count, sym.accum_vgpr_count, sym.sgpr_count,
       sym.group_segment_size AS static_lds_size, sym.private_segment_size AS static_scratch_size,
       event.stack_id, event.parent_stack_id, event.correlation_id AS corr_id
FROM rocpd_kernel_dispatch run
JOIN rocpd_event event ON (event.guid, event.id) = (run.guid, run.event_id)
JOIN rocpd_info_process proc ON (proc.guid, proc.id) = (run.guid, run.pid)
JOIN rocpd_info_kernel_symbol sym ON (sym.guid, sym.id) = (run.guid, run.kernel_id)
LEFT JOIN rocpd_info_thread thread ON (thread.guid, thread.id) = (run.guid, run.tid)
LEFT JOIN rocpd_info_agent agent ON (agent.guid, agent.id) = (run.guid, run.agent_id)
LEFT JOIN rocpd_info_queue queue ON (queue.guid, queue.id) = (run.guid, run.queue_id)
LEFT JOIN rocpd_info_stream stream ON (stream.guid, stream.id) = (run.guid, run.stream_id)
LEFT JOIN rocpd_string region ON (region.guid, region.id) = (run.guid, run.region_name_id)
LEFT JOIN rocpd_string category ON (category.guid, category.id) = (event.guid, event.category_id);

CREATE VIEW IF NOT EXISTS memory_copies AS
SELECT copy.id, copy.guid, category.string AS category, copy.nid, proc.pid, thread.tid,
       copy.start, copy."end", copy."end" - copy.start AS duration,
       label.string AS name, region.string AS region_name,
       copy.stream_id, copy.queue_id, stream.name AS stream_name, queue.name AS queue_name, copy.size,
       dst.name AS dst_device, dst.absolute_index AS dst_agent_abs_index,
       dst.logical_index AS dst_agent_log_index, dst.type_index AS dst_agent_type_index,
       dst.type AS dst_agent_type, copy.dst_address,
       src.name AS src_device, src.absolute_index AS src_agent_abs_index,
       src.logical_index AS src_agent_log_index, src.type_index AS src_agent_type_index,
       src.type AS src_agent_type, copy.src_address,
       event.stack_id, event.parent_stack_id, event.correlation_id AS corr_id
FROM rocpd_memory_copy copy
JOIN rocpd_event event ON (event.guid, event.id) = (copy.guid, copy.event_id)
JOIN rocpd_info_process proc ON (proc.guid, proc.id) = (copy.guid, copy.pid)
JOIN rocpd_string label ON (label.guid, label.id) = (copy.guid, copy.name_id)
LEFT JOIN rocpd_info_thread thread ON (thread.guid, thread.id) = (copy.guid, copy.tid)
LEFT JOIN rocpd_info_agent dst ON (dst.guid, dst.id) = (copy.guid, copy.dst_agent_id)
LEFT JOIN rocpd_info_agent src ON (src.guid, src.id) = (copy.guid, copy.src_agent_id)
LEFT JOIN rocpd_info_queue queue ON (queue.guid, queue.id) = (copy.guid, copy.queue_id)
LEFT JOIN rocpd_info_stream stream ON (stream.guid, stream.id) = (copy.guid, copy.stream_id)
LEFT JOIN rocpd_string region ON (region.guid, region.id) = (copy.guid, copy.region_name_id)
LEFT JOIN rocpd_string category ON (category.guid, category.id) = (event.guid, event.category_id);

CREATE VIEW IF NOT EXISTS memory_allocations AS
SELECT mem.id, mem.guid, category.string AS category, mem.nid, proc.pid, thread.tid,
       mem.start, mem."end", mem."end" - mem.start AS duration, mem.type, mem.level,
       agent.name AS agent_name, agent.absolute_index AS agent_abs_index,
       agent.logical_index AS agent_log_index, agent.type_index AS agent_type_index,
       agent.type AS agent_type, mem.address, mem.size,
       mem.queue_id, queue.name AS queue_name, mem.stream_id, stream.name AS stream_name,
       event.stack_id, event.parent_stack_id, event.correlation_id AS corr_id
FROM rocpd_memory_allocate mem
JOIN rocpd_event event ON (event.guid, event.id) = (mem.guid, mem.event_id)
JOIN rocpd_info_process proc ON (proc.guid, proc.id) = (mem.guid, mem.pid)
LEFT JOIN rocpd_info_thread thread ON (thread.guid, thread.id) = (mem.guid, mem.tid)
LEFT JOIN rocpd_info_agent agent ON (agent.guid, agent.id) = (mem.guid, mem.agent_id)
LEFT JOIN rocpd_info_queue queue ON (queue.guid, queue.id) = (mem.guid, mem.queue_id)
LEFT JOIN rocpd_info_stream stream ON (stream.guid, stream.id) = (mem.guid, mem.stream_id)
LEFT JOIN rocpd_string category ON (category.guid, category.id) = (event.guid, event.category_id);

CREATE VIEW IF NOT EXISTS scratch_memory AS
SELECT mem.id, mem.guid, mem.nid, mem.pid, mem.type AS operation,
       mem.agent_name, mem.agent_abs_index, mem.agent_log_index, mem.agent_type_index, mem.agent_type,
       mem.queue_id, mem.tid, json_extract(raw.extdata, '$.flags') AS alloc_flags,
       mem.start, mem."end", mem.duration, mem.size, mem.address,
       mem.corr_id AS correlation_id, mem.stack_id, mem.parent_stack_id, mem.corr_id,
       mem.category, event.extdata AS event_extdata
FROM memory_allocations mem
JOIN rocpd_memory_allocate raw USING (guid, id)
JOIN rocpd_event event ON (event.guid, event.id) = (raw.guid, raw.event_id)
WHERE mem.level = 'SCRATCH'
ORDER BY mem.start;

-- Hardware counters

CREATE VIEW IF NOT EXISTS pmc_info AS
SELECT pmc.id, pmc.guid, pmc.nid, proc.pid, agent.absolute_index AS agent_abs_index,
       pmc.is_constant, pmc.is_derived, pmc.name, pmc.description, pmc.block, pmc.expression
FROM rocpd_info_pmc pmc
JOIN rocpd_info_process proc ON (proc.guid, proc.id) = (pmc.guid, pmc.pid)
JOIN rocpd_info_agent agent ON (agent.guid, agent.id) = (pmc.guid, pmc.agent_id);

CREATE VIEW IF NOT EXISTS pmc_events AS
SELECT reading.id, reading.guid, reading.pmc_id, reading.event_id, kernel.category, kernel.name,
       kernel.nid, kernel.pid, kernel.dispatch_id, kernel.start, kernel."end", kernel.duration,
       pmc.name AS counter_name, reading.value AS counter_value
FROM rocpd_kernel_dispatch run
JOIN kernels kernel USING (guid, id)
JOIN rocpd_pmc_event reading ON (reading.guid, reading.event_id) = (run.guid, run.event_id)
JOIN rocpd_info_pmc pmc ON (pmc.guid, pmc.id) = (reading.guid, reading.pmc_id);

-- One row for each counter of each dispatch, summed over the counter's instances.
CREATE VIEW IF NOT EXISTS counters_collection AS
SELECT min(reading.id) AS id, run.guid, run.dispatch_id, run.kernel_id, run.event_id,
       event.correlation_id, event.stack_id, event.parent_stack_id, kernel.pid, kernel.tid, run.agent_id,
       kernel.agent_abs_index, kernel.agent_log_index, kernel.agent_type_index, kernel.agent_type,
       run.queue_id, run.grid_size_x, run.grid_size_y, run.grid_size_z,
       run.grid_size_x * run.grid_size_y * run.grid_size_z AS grid_size,
       kernel.name AS kernel_name, kernel.region AS kernel_region,
       run.workgroup_size_x, run.workgroup_size_y, run.workgroup_size_z,
       run.workgroup_size_x * run.workgroup_size_y * run.workgroup_size_z AS workgroup_size,
       kernel.lds_size AS lds_block_size, kernel.scratch_size,
       kernel.vgpr_count, kernel.accum_vgpr_count, kernel.sgpr_count,
       pmc.name AS counter_name, pmc.symbol AS counter_symbol, pmc.component, pmc.description,
       pmc.block, pmc.expression, pmc.value_type, pmc.id AS counter_id, sum(reading.value) AS value,
       run.start, run."end", pmc.is_constant, pmc.is_derived, kernel.duration, kernel.category,
       run.nid, event.extdata, kernel.code_object_id
FROM rocpd_kernel_dispatch run
JOIN kernels kernel USING (guid, id)
JOIN rocpd_event event ON (event.guid, event.id) = (run.guid, run.event_id)
JOIN rocpd_pmc_event reading ON (reading.guid, reading.event_id) = (run.guid, run.event_id)
JOIN rocpd_info_pmc pmc ON (pmc.guid, pmc.id) = (reading.guid, reading.pmc_id)
GROUP BY run.guid, run.id, pmc.name;

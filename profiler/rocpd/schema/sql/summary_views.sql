-- Totals. Durations are in microseconds, except in busy, and averages are cut to whole nanoseconds.
-- What had not ended is left out.

CREATE VIEW IF NOT EXISTS top_kernels AS
SELECT name, count(*) AS total_calls, sum(duration) / 1000.0 AS total_duration,
       sum(duration) / count(*) / 1000.0 AS average,
       100.0 * sum(duration) / sum(sum(duration)) OVER () AS percentage
FROM kernels
JOIN rocpd_kernel_dispatch run USING (guid, id)
JOIN rocpd_event event ON (event.guid, event.id) = (run.guid, run.event_id)
WHERE json_extract(event.extdata, '$.unfinished') IS NULL
GROUP BY name
ORDER BY total_duration DESC;

CREATE VIEW IF NOT EXISTS top AS
WITH work AS (
    SELECT name, duration, guid, run.event_id FROM kernels JOIN rocpd_kernel_dispatch run USING (guid, id)
    UNION ALL SELECT name, duration, guid, copy.event_id FROM memory_copies JOIN rocpd_memory_copy copy USING (guid, id)
    UNION ALL SELECT name, duration, guid, event_id FROM regions
)
SELECT name, count(*) AS total_calls, sum(duration) / 1000.0 AS total_duration,
       sum(duration) / count(*) / 1000.0 AS average,
       100.0 * sum(duration) / sum(sum(duration)) OVER () AS percentage
FROM work
JOIN rocpd_event event ON (event.guid, event.id) = (work.guid, work.event_id)
WHERE json_extract(event.extdata, '$.unfinished') IS NULL
GROUP BY name
ORDER BY total_duration DESC;

-- Work that overlaps counts twice. A run's writer may have measured its agents, knowing when it was recording
-- and what it left out. Otherwise the figures come from the rows, and a copy counts for the agent that receives it.
CREATE VIEW IF NOT EXISTS busy AS
WITH measured AS (
    SELECT guid, id AS agent_id, json_extract(extdata, '$.gpu_time') AS GpuTime,
           json_extract(extdata, '$.wall_time') AS WallTime
    FROM rocpd_info_agent
    WHERE json_extract(extdata, '$.wall_time') IS NOT NULL
), work AS (
    SELECT guid, event_id, agent_id, start, "end" FROM rocpd_kernel_dispatch
    UNION ALL SELECT guid, event_id, dst_agent_id, start, "end" FROM rocpd_memory_copy
), total AS (
    SELECT * FROM measured
    UNION ALL
    SELECT work.guid, agent_id, sum("end" - start), max(max("end")) OVER () - min(min(start)) OVER ()
    FROM work
    LEFT JOIN rocpd_event event ON (event.guid, event.id) = (work.guid, work.event_id)
    WHERE work.guid NOT IN (SELECT guid FROM measured) AND json_extract(event.extdata, '$.unfinished') IS NULL
    GROUP BY work.guid, agent_id
)
SELECT total.agent_id, agent.type, GpuTime, WallTime, CAST(GpuTime AS REAL) / WallTime AS Busy
FROM total
JOIN rocpd_info_agent agent ON (agent.guid, agent.id) = (total.guid, total.agent_id);

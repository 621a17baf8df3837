-- Totals. Durations are in microseconds, except in busy, and averages are cut to whole nanoseconds.

CREATE VIEW IF NOT EXISTS top_kernels AS
SELECT name, count(*) AS total_calls, sum(duration) / 1000.0 AS total_duration,
       sum(duration) / count(*) / 1000.0 AS average,
       100.0 * sum(duration) / sum(sum(duration)) OVER () AS percentage
FROM kernels
GROUP BY name
ORDER BY total_duration DESC;

CREATE VIEW IF NOT EXISTS top AS
WITH work AS (
    SELECT name, duration FROM kernels
    UNION ALL SELECT name, duration FROM memory_copies
    UNION ALL SELECT name, duration FROM regions
)
SELECT name, count(*) AS total_calls, sum(duration) / 1000.0 AS total_duration,
       sum(duration) / count(*) / 1000.0 AS average,
       100.0 * sum(duration) / sum(sum(duration)) OVER () AS percentage
FROM work
GROUP BY name
ORDER BY total_duration DESC;

-- A copy counts for the agent that receives it. Work that overlaps counts twice.
CREATE VIEW IF NOT EXISTS busy AS
WITH work AS (
    SELECT guid, agent_id, start, "end" FROM rocpd_kernel_dispatch
    UNION ALL SELECT guid, dst_agent_id, start, "end" FROM rocpd_memory_copy
), total AS (
    SELECT guid, agent_id, sum("end" - start) AS GpuTime,
           max(max("end")) OVER () - min(min(start)) OVER () AS WallTime
    FROM work
    GROUP BY guid, agent_id
)
SELECT total.agent_id, agent.type, GpuTime, WallTime, CAST(GpuTime AS REAL) / WallTime AS Busy
FROM total
JOIN rocpd_info_agent agent ON (agent.guid, agent.id) = (total.guid, total.agent_id);

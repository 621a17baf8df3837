-- The views join on primary keys, except to find what belongs to an event.

CREATE INDEX IF NOT EXISTS "rocpd_arg_by_event{{uuid}}" ON "rocpd_arg{{uuid}}" (event_id);
CREATE INDEX IF NOT EXISTS "rocpd_pmc_event_by_event{{uuid}}" ON "rocpd_pmc_event{{uuid}}" (event_id);

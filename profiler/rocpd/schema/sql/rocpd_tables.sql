-- rocpd schema 3. Times are nanoseconds of CLOCK_BOOTTIME.
-- Table names and rows carry the identity of their run, so that several runs can share a database.

CREATE TABLE IF NOT EXISTS "rocpd_metadata{{uuid}}" (
    id INTEGER NOT NULL PRIMARY KEY,
    tag TEXT NOT NULL,
    value TEXT NOT NULL
);

INSERT INTO "rocpd_metadata{{uuid}}" (tag, value)
VALUES ('schema_version', '3'), ('uuid', '{{uuid}}'), ('guid', '{{guid}}');

-- Each distinct name, once.
CREATE TABLE IF NOT EXISTS "rocpd_string{{uuid}}" (
    id INTEGER NOT NULL PRIMARY KEY,
    guid TEXT NOT NULL DEFAULT '{{guid}}',
    string TEXT NOT NULL UNIQUE
);

-- Hosts.
CREATE TABLE IF NOT EXISTS "rocpd_info_node{{uuid}}" (
    id INTEGER NOT NULL PRIMARY KEY,
    guid TEXT NOT NULL DEFAULT '{{guid}}',
    hash BIGINT NOT NULL UNIQUE,
    machine_id TEXT NOT NULL UNIQUE,
    system_name TEXT,
    hostname TEXT,
    "release" TEXT,
    version TEXT,
    hardware_name TEXT,
    domain_name TEXT
);

-- Elsewhere, a column named pid holds the id of a row here.
CREATE TABLE IF NOT EXISTS "rocpd_info_process{{uuid}}" (
    id INTEGER NOT NULL PRIMARY KEY,
    guid TEXT NOT NULL DEFAULT '{{guid}}',
    nid INTEGER NOT NULL REFERENCES "rocpd_info_node{{uuid}}" ON UPDATE CASCADE,
    ppid INTEGER,
    pid INTEGER NOT NULL,
    init BIGINT,
    fini BIGINT,
    start BIGINT,
    "end" BIGINT,
    command TEXT,
    environment JSONB NOT NULL DEFAULT '{}',
    extdata JSONB NOT NULL DEFAULT '{}'
);

-- Elsewhere, a column named tid holds the id of a row here.
CREATE TABLE IF NOT EXISTS "rocpd_info_thread{{uuid}}" (
    id INTEGER NOT NULL PRIMARY KEY,
    guid TEXT NOT NULL DEFAULT '{{guid}}',
    nid INTEGER NOT NULL REFERENCES "rocpd_info_node{{uuid}}" ON UPDATE CASCADE,
    ppid INTEGER,
    pid INTEGER NOT NULL REFERENCES "rocpd_info_process{{uuid}}" ON UPDATE CASCADE,
    tid INTEGER NOT NULL,
    name TEXT,
    start BIGINT,
    "end" BIGINT,
    extdata JSONB NOT NULL DEFAULT '{}'
);

-- CPUs and GPUs. extdata has all their properties.
CREATE TABLE IF NOT EXISTS "rocpd_info_agent{{uuid}}" (
    id INTEGER NOT NULL PRIMARY KEY,
    guid TEXT NOT NULL DEFAULT '{{guid}}',
    nid INTEGER NOT NULL REFERENCES "rocpd_info_node{{uuid}}" ON UPDATE CASCADE,
    pid INTEGER NOT NULL REFERENCES "rocpd_info_process{{uuid}}" ON UPDATE CASCADE,
    type TEXT CHECK (type IN ('CPU', 'GPU')),
    absolute_index INTEGER,
    logical_index INTEGER,
    type_index INTEGER,
    uuid INTEGER,
    name TEXT,
    model_name TEXT,
    vendor_name TEXT,
    product_name TEXT,
    user_name TEXT,
    extdata JSONB NOT NULL DEFAULT '{}'
);

-- HSA queues. Id 0 stands for none.
CREATE TABLE IF NOT EXISTS "rocpd_info_queue{{uuid}}" (
    id INTEGER NOT NULL PRIMARY KEY,
    guid TEXT NOT NULL DEFAULT '{{guid}}',
    nid INTEGER NOT NULL REFERENCES "rocpd_info_node{{uuid}}" ON UPDATE CASCADE,
    pid INTEGER NOT NULL REFERENCES "rocpd_info_process{{uuid}}" ON UPDATE CASCADE,
    name TEXT,
    extdata JSONB NOT NULL DEFAULT '{}'
);

-- HIP streams. Id 0 is the default stream.
CREATE TABLE IF NOT EXISTS "rocpd_info_stream{{uuid}}" (
    id INTEGER NOT NULL PRIMARY KEY,
    guid TEXT NOT NULL DEFAULT '{{guid}}',
    nid INTEGER NOT NULL REFERENCES "rocpd_info_node{{uuid}}" ON UPDATE CASCADE,
    pid INTEGER NOT NULL REFERENCES "rocpd_info_process{{uuid}}" ON UPDATE CASCADE,
    name TEXT,
    extdata JSONB NOT NULL DEFAULT '{}'
);

-- Hardware counters.
CREATE TABLE IF NOT EXISTS "rocpd_info_pmc{{uuid}}" (
    id INTEGER NOT NULL PRIMARY KEY,
    guid TEXT NOT NULL DEFAULT '{{guid}}',
    nid INTEGER NOT NULL REFERENCES "rocpd_info_node{{uuid}}" ON UPDATE CASCADE,
    pid INTEGER NOT NULL REFERENCES "rocpd_info_process{{uuid}}" ON UPDATE CASCADE,
    agent_id INTEGER REFERENCES "rocpd_info_agent{{uuid}}" ON UPDATE CASCADE,
    target_arch TEXT CHECK (target_arch IN ('CPU', 'GPU')),
    event_code INT,
    instance_id INTEGER,
    name TEXT NOT NULL,
    symbol TEXT NOT NULL,
    description TEXT,
    long_description TEXT DEFAULT '',
    component TEXT,
    units TEXT DEFAULT '',
    value_type TEXT CHECK (value_type IN ('ABS', 'ACCUM', 'RELATIVE')),
    block TEXT,
    expression TEXT,
    is_constant INTEGER,
    is_derived INTEGER,
    extdata JSONB NOT NULL DEFAULT '{}'
);

-- GPU binaries that were loaded.
CREATE TABLE IF NOT EXISTS "rocpd_info_code_object{{uuid}}" (
    id INTEGER NOT NULL PRIMARY KEY,
    guid TEXT NOT NULL DEFAULT '{{guid}}',
    nid INTEGER NOT NULL REFERENCES "rocpd_info_node{{uuid}}" ON UPDATE CASCADE,
    pid INTEGER NOT NULL REFERENCES "rocpd_info_process{{uuid}}" ON UPDATE CASCADE,
    agent_id INTEGER REFERENCES "rocpd_info_agent{{uuid}}" ON UPDATE CASCADE,
    uri TEXT,
    load_base BIGINT,
    load_size BIGINT,
    load_delta BIGINT,
    storage_type TEXT CHECK (storage_type IN ('FILE', 'MEMORY')),
    extdata JSONB NOT NULL DEFAULT '{}'
);

-- The kernels in those binaries.
CREATE TABLE IF NOT EXISTS "rocpd_info_kernel_symbol{{uuid}}" (
    id INTEGER NOT NULL PRIMARY KEY,
    guid TEXT NOT NULL DEFAULT '{{guid}}',
    nid INTEGER NOT NULL REFERENCES "rocpd_info_node{{uuid}}" ON UPDATE CASCADE,
    pid INTEGER NOT NULL REFERENCES "rocpd_info_process{{uuid}}" ON UPDATE CASCADE,
    code_object_id INTEGER NOT NULL REFERENCES "rocpd_info_code_object{{uuid}}" ON UPDATE CASCADE,
    kernel_name TEXT,
    display_name TEXT,
    kernel_object INTEGER,
    kernarg_segment_size INTEGER,
    kernarg_segment_alignment INTEGER,
    group_segment_size INTEGER,
    private_segment_size INTEGER,
    sgpr_count INTEGER,
    arch_vgpr_count INTEGER,
    accum_vgpr_count INTEGER,
    extdata JSONB NOT NULL DEFAULT '{}'
);

-- The thread and name that a series of samples shares.
CREATE TABLE IF NOT EXISTS "rocpd_track{{uuid}}" (
    id INTEGER NOT NULL PRIMARY KEY,
    guid TEXT NOT NULL DEFAULT '{{guid}}',
    nid INTEGER NOT NULL REFERENCES "rocpd_info_node{{uuid}}" ON UPDATE CASCADE,
    pid INTEGER REFERENCES "rocpd_info_process{{uuid}}" ON UPDATE CASCADE,
    tid INTEGER REFERENCES "rocpd_info_thread{{uuid}}" ON UPDATE CASCADE,
    name_id INTEGER REFERENCES "rocpd_string{{uuid}}" ON UPDATE CASCADE,
    extdata JSONB NOT NULL DEFAULT '{}'
);

-- One row for each activity. stack_id is its correlation id, and parent_stack_id that of its cause.
CREATE TABLE IF NOT EXISTS "rocpd_event{{uuid}}" (
    id INTEGER NOT NULL PRIMARY KEY,
    guid TEXT NOT NULL DEFAULT '{{guid}}',
    category_id INTEGER REFERENCES "rocpd_string{{uuid}}" ON UPDATE CASCADE,
    stack_id INTEGER,
    parent_stack_id INTEGER,
    correlation_id INTEGER,
    call_stack JSONB NOT NULL DEFAULT '{}',
    line_info JSONB NOT NULL DEFAULT '{}',
    extdata JSONB NOT NULL DEFAULT '{}'
);

-- Arguments of calls.
CREATE TABLE IF NOT EXISTS "rocpd_arg{{uuid}}" (
    id INTEGER NOT NULL PRIMARY KEY,
    guid TEXT NOT NULL DEFAULT '{{guid}}',
    event_id INTEGER NOT NULL REFERENCES "rocpd_event{{uuid}}" ON UPDATE CASCADE,
    position INTEGER NOT NULL,
    type TEXT NOT NULL,
    name TEXT NOT NULL,
    value TEXT,
    extdata JSONB NOT NULL DEFAULT '{}'
);

-- Counter readings.
CREATE TABLE IF NOT EXISTS "rocpd_pmc_event{{uuid}}" (
    id INTEGER NOT NULL PRIMARY KEY,
    guid TEXT NOT NULL DEFAULT '{{guid}}',
    event_id INTEGER REFERENCES "rocpd_event{{uuid}}" ON UPDATE CASCADE,
    pmc_id INTEGER NOT NULL REFERENCES "rocpd_info_pmc{{uuid}}" ON UPDATE CASCADE,
    value REAL DEFAULT 0.0,
    extdata JSONB DEFAULT '{}'
);

-- Calls and ranges. The text of a range is in the extdata of its event.
CREATE TABLE IF NOT EXISTS "rocpd_region{{uuid}}" (
    id INTEGER NOT NULL PRIMARY KEY,
    guid TEXT NOT NULL DEFAULT '{{guid}}',
    nid INTEGER NOT NULL REFERENCES "rocpd_info_node{{uuid}}" ON UPDATE CASCADE,
    pid INTEGER NOT NULL REFERENCES "rocpd_info_process{{uuid}}" ON UPDATE CASCADE,
    tid INTEGER NOT NULL REFERENCES "rocpd_info_thread{{uuid}}" ON UPDATE CASCADE,
    start BIGINT NOT NULL,
    "end" BIGINT NOT NULL,
    name_id INTEGER NOT NULL REFERENCES "rocpd_string{{uuid}}" ON UPDATE CASCADE,
    event_id INTEGER REFERENCES "rocpd_event{{uuid}}" ON UPDATE CASCADE,
    extdata JSONB NOT NULL DEFAULT '{}'
);

-- Marks, and whatever else has no duration.
CREATE TABLE IF NOT EXISTS "rocpd_sample{{uuid}}" (
    id INTEGER NOT NULL PRIMARY KEY,
    guid TEXT NOT NULL DEFAULT '{{guid}}',
    track_id INTEGER NOT NULL REFERENCES "rocpd_track{{uuid}}" ON UPDATE CASCADE,
    timestamp BIGINT NOT NULL,
    event_id INTEGER REFERENCES "rocpd_event{{uuid}}" ON UPDATE CASCADE,
    extdata JSONB NOT NULL DEFAULT '{}'
);

-- Runs of kernels. Grid sizes count work-items.
CREATE TABLE IF NOT EXISTS "rocpd_kernel_dispatch{{uuid}}" (
    id INTEGER NOT NULL PRIMARY KEY,
    guid TEXT NOT NULL DEFAULT '{{guid}}',
    nid INTEGER NOT NULL REFERENCES "rocpd_info_node{{uuid}}" ON UPDATE CASCADE,
    pid INTEGER NOT NULL REFERENCES "rocpd_info_process{{uuid}}" ON UPDATE CASCADE,
    tid INTEGER REFERENCES "rocpd_info_thread{{uuid}}" ON UPDATE CASCADE,
    agent_id INTEGER NOT NULL REFERENCES "rocpd_info_agent{{uuid}}" ON UPDATE CASCADE,
    kernel_id INTEGER NOT NULL REFERENCES "rocpd_info_kernel_symbol{{uuid}}" ON UPDATE CASCADE,
    dispatch_id INTEGER NOT NULL,
    queue_id INTEGER NOT NULL REFERENCES "rocpd_info_queue{{uuid}}" ON UPDATE CASCADE,
    stream_id INTEGER NOT NULL REFERENCES "rocpd_info_stream{{uuid}}" ON UPDATE CASCADE,
    start BIGINT NOT NULL,
    "end" BIGINT NOT NULL,
    private_segment_size INTEGER,
    group_segment_size INTEGER,
    workgroup_size_x INTEGER,
    workgroup_size_y INTEGER,
    workgroup_size_z INTEGER,
    grid_size_x INTEGER,
    grid_size_y INTEGER,
    grid_size_z INTEGER,
    region_name_id INTEGER REFERENCES "rocpd_string{{uuid}}" ON UPDATE CASCADE,
    event_id INTEGER REFERENCES "rocpd_event{{uuid}}" ON UPDATE CASCADE,
    extdata JSONB NOT NULL DEFAULT '{}'
);

-- Copies between agents.
CREATE TABLE IF NOT EXISTS "rocpd_memory_copy{{uuid}}" (
    id INTEGER NOT NULL PRIMARY KEY,
    guid TEXT NOT NULL DEFAULT '{{guid}}',
    nid INTEGER NOT NULL REFERENCES "rocpd_info_node{{uuid}}" ON UPDATE CASCADE,
    pid INTEGER NOT NULL REFERENCES "rocpd_info_process{{uuid}}" ON UPDATE CASCADE,
    tid INTEGER REFERENCES "rocpd_info_thread{{uuid}}" ON UPDATE CASCADE,
    start BIGINT NOT NULL,
    "end" BIGINT NOT NULL,
    name_id INTEGER NOT NULL REFERENCES "rocpd_string{{uuid}}" ON UPDATE CASCADE,
    dst_agent_id INTEGER REFERENCES "rocpd_info_agent{{uuid}}" ON UPDATE CASCADE,
    dst_address INTEGER,
    src_agent_id INTEGER REFERENCES "rocpd_info_agent{{uuid}}" ON UPDATE CASCADE,
    src_address INTEGER,
    size INTEGER,
    queue_id INTEGER REFERENCES "rocpd_info_queue{{uuid}}" ON UPDATE CASCADE,
    stream_id INTEGER REFERENCES "rocpd_info_stream{{uuid}}" ON UPDATE CASCADE,
    region_name_id INTEGER REFERENCES "rocpd_string{{uuid}}" ON UPDATE CASCADE,
    event_id INTEGER REFERENCES "rocpd_event{{uuid}}" ON UPDATE CASCADE,
    extdata JSONB NOT NULL DEFAULT '{}'
);

-- Memory obtained and given back.
CREATE TABLE IF NOT EXISTS "rocpd_memory_allocate{{uuid}}" (
    id INTEGER NOT NULL PRIMARY KEY,
    guid TEXT NOT NULL DEFAULT '{{guid}}',
    nid INTEGER NOT NULL REFERENCES "rocpd_info_node{{uuid}}" ON UPDATE CASCADE,
    pid INTEGER NOT NULL REFERENCES "rocpd_info_process{{uuid}}" ON UPDATE CASCADE,
    tid INTEGER REFERENCES "rocpd_info_thread{{uuid}}" ON UPDATE CASCADE,
    agent_id INTEGER REFERENCES "rocpd_info_agent{{uuid}}" ON UPDATE CASCADE,
    type TEXT CHECK (type IN ('ALLOC', 'FREE', 'REALLOC', 'RECLAIM')),
    level TEXT CHECK (level IN ('REAL', 'VIRTUAL', 'SCRATCH')),
    start BIGINT NOT NULL,
    "end" BIGINT NOT NULL,
    address INTEGER,
    size INTEGER,
    queue_id INTEGER REFERENCES "rocpd_info_queue{{uuid}}" ON UPDATE CASCADE,
    stream_id INTEGER REFERENCES "rocpd_info_stream{{uuid}}" ON UPDATE CASCADE,
    event_id INTEGER REFERENCES "rocpd_event{{uuid}}" ON UPDATE CASCADE,
    extdata JSONB NOT NULL DEFAULT '{}'
);

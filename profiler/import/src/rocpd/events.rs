//! The tables of events.

use std::io;

use rocscope_model::{DeviceNumbering, Frame, Stack, State};
use rusqlite::Connection;
use serde_json::Value;

use super::database::{Cells, TableSet};
use super::{ProcessRows, Processes, TimeWindow};
use crate::row::{DIRECTIONS, Facts, Row, RowKind, UNKNOWN, UNKNOWN_SIZE, memory};

/// The columns that every query starts with. The table's own follow from [`OWN`].
const PROCESS: usize = 0;
const THREAD: usize = 1;
const START: usize = 2;
const END: usize = 3;
const ID: usize = 4;
const PARENT: usize = 5;
const CATEGORY: usize = 6;
const EVENT_DATA: usize = 7;
const STACK: usize = 8;
const OWN: usize = 9;

/// The schema has no indexes, so SQLite makes one for each of these as it joins them.
const ARGUMENTS: &str = "LEFT JOIN (
    SELECT event_id, json_group_array(json_array(
        ifnull(name || '', ''), ifnull(type || '', ''), ifnull(value || '', ''))) AS list
    FROM (SELECT * FROM {arg} ORDER BY event_id, position) GROUP BY event_id
) extra ON extra.event_id = x.event_id";
const COUNTERS: &str = "LEFT JOIN (
    SELECT event_id, json_group_array(json_array(CAST(ifnull(pmc_id, 0) AS INTEGER), value + 0.0)) AS list
    FROM {pmc_event} GROUP BY event_id
) extra ON extra.event_id = x.event_id";

type Add = fn(&mut ProcessRows, Cells) -> io::Result<()>;

fn query(table: &str, columns: &str, joins: &str) -> String {
    let (owner, times) = match table {
        "sample" => ("track", "x.timestamp, x.timestamp"),
        _ => ("x", "x.start, x.`end`"),
    };
    format!(
        "SELECT {owner}.pid, ifnull(thread.tid, {owner}.tid), {times}, e.stack_id, e.parent_stack_id,
                category.string, e.extdata, e.call_stack, {columns}
         FROM {{{table}}} x {joins}
         LEFT JOIN {{info_thread}} thread ON thread.id = {owner}.tid
         LEFT JOIN {{event}} e ON e.id = x.event_id
         LEFT JOIN {{string}} category ON category.id = e.category_id"
    )
}

pub fn read(
    connection: &Connection,
    set: &TableSet,
    window: Option<TimeWindow>,
    processes: &mut Processes,
) -> io::Result<()> {
    let name = |column: &str| format!("LEFT JOIN {{string}} name ON name.id = {column} ");
    // Schema 3.0.2 has columns for what we keep in `extdata`.
    let work = |table: &str| -> io::Result<String> {
        let has_graphs = (set.columns(connection, table)?.iter()).any(|it| it == "graph_exec_id");
        let graph = match has_graphs {
            true => "x.graph_exec_id, x.graph_node_id",
            false => "NULL, NULL",
        };
        Ok(format!(
            "x.stream_id, x.queue_id, x.extdata, {graph}, name.string"
        ))
    };
    let kernel_columns = work("rocpd_kernel_dispatch")?
        + ", x.agent_id, x.kernel_id, x.dispatch_id, x.group_segment_size, x.private_segment_size,
           x.grid_size_x, x.grid_size_y, x.grid_size_z,
           x.workgroup_size_x, x.workgroup_size_y, x.workgroup_size_z, extra.list";
    let copy_columns = work("rocpd_memory_copy")?
        + ", x.src_agent_id, x.dst_agent_id, x.src_address, x.dst_address, x.size";
    let allocation_columns =
        "x.type, x.level, x.agent_id, x.address, x.size, x.queue_id, x.stream_id, x.extdata";
    let track = "LEFT JOIN {track} track ON track.id = x.track_id ".to_owned();
    let tables: [(&str, &str, String, Add); 5] = [
        (
            "region",
            "name.string, extra.list",
            name("x.name_id") + ARGUMENTS,
            add_region,
        ),
        (
            "sample",
            "name.string, extra.list",
            track + &name("track.name_id") + COUNTERS,
            add_sample,
        ),
        (
            "kernel_dispatch",
            &kernel_columns,
            name("x.region_name_id") + COUNTERS,
            add_kernel,
        ),
        ("memory_copy", &copy_columns, name("x.name_id"), add_copy),
        (
            "memory_allocate",
            allocation_columns,
            String::new(),
            add_allocation,
        ),
    ];
    let mut left_out = 0u64;
    for (table, columns, joins, add) in tables {
        set.each_row(connection, &query(table, columns, &joins), |row| {
            let time = |column| i64::try_from(row.number(column)?).ok();
            let process = row.number(PROCESS).and_then(|id| processes.get_mut(&id));
            match (process, time(START), time(END)) {
                (Some(process), Some(start), Some(end)) if start <= end => {
                    if window.is_none_or(|window| window.keeps(start, end)) {
                        add(process, row)?;
                    }
                }
                _ => left_out += 1,
            }
            Ok(())
        })?;
    }
    if let Some(process) = processes.values_mut().next().filter(|_| left_out > 0) {
        (process.draft.problems).push(format!(
            "rows left out for lack of a process or of valid times: {left_out}"
        ));
    }
    Ok(())
}

impl ProcessRows {
    /// What the common columns say. `data` is the event's `extdata`.
    fn begin(&mut self, kind: RowKind, name: u32, cells: Cells, data: &Value) -> (Row, Facts) {
        let number = |column| cells.number(column).unwrap_or(0);
        let mut row = Row::new(kind, name, number(START), number(END));
        (row.thread, row.id, row.parent) = (number(THREAD) as u32, number(ID), number(PARENT));
        let state = State::ALL.iter().position(|it| data["state"] == it.name());
        row.state = state.unwrap_or(0) as u64;
        let stack = self.stack(cells);
        (
            row,
            Facts {
                stack,
                ..Facts::NONE
            },
        )
    }

    fn stack(&mut self, cells: Cells) -> u32 {
        let bytes = cells.bytes(STACK);
        if bytes.len() <= "{}".len() {
            return 0;
        }
        if let Some(&key) = self.stacks.get(bytes) {
            return key;
        }
        let stack = cells.json(STACK);
        let frame = |frame: &Value| {
            let text = |key: &str| frame[key].as_str().map(str::to_owned);
            Frame {
                function: text("function"),
                file: text("file"),
                line: frame["line"].as_u64().map(|line| line as u32),
                module: text("module"),
                offset: frame["offset"].as_u64(),
            }
        };
        let stacks = &mut self.draft.tables.stacks;
        let key = stack["frames"].as_array().map_or(0, |frames| {
            let (frames, is_cut) = (frames.iter().map(frame).collect(), stack["cut"] == true);
            let key = stacks.len() as u32 + 1;
            stacks.insert(key.into(), Stack { frames, is_cut });
            key
        });
        self.stacks.insert(bytes.into(), key);
        key
    }

    /// The device that we call `label`, as in `Agent 1`.
    fn labelled_device(&self, label: &str) -> u64 {
        use DeviceNumbering::*;
        let found = [Relative, TypeRelative, Absolute]
            .into_iter()
            .find_map(|numbering| {
                self.draft.tables.devices.iter().find(|device| {
                    let (noun, number) = device.numbered(numbering);
                    label == format!("{noun} {number}")
                })
            });
        found.map_or(0, |device| device.id)
    }

    /// The columns that kernels and copies share.
    fn begin_work(&mut self, kind: RowKind, name: u32, cells: Cells) -> (Row, Facts) {
        let (mut row, mut facts) = self.begin(kind, name, cells, &cells.json(EVENT_DATA));
        let data = cells.json(OWN + 2);
        let graph = cells.number(OWN + 3).filter(|&graph| graph != 0);
        let direction = DIRECTIONS
            .iter()
            .position(|it| data["direction"] == it.name());
        row.stream = self.own_id(cells.number(OWN)).unwrap_or(UNKNOWN);
        let queue = self.own_id(cells.number(OWN + 1));
        facts.queue = queue.filter(|&queue| queue != 0).unwrap_or(UNKNOWN);
        facts.graph = graph.or(data["graph_exec_id"].as_u64()).unwrap_or(UNKNOWN);
        facts.node = (cells.number(OWN + 4).or(data["graph_node_id"].as_u64())).unwrap_or(0);
        facts.bytes = data["bytes"].as_u64().unwrap_or(UNKNOWN);
        facts.variant = direction.map_or(UNKNOWN_SIZE, |it| it as u32);
        (row, facts)
    }

    fn add(&mut self, (row, facts): (Row, Facts), text: &[u8]) -> io::Result<()> {
        match text.is_empty() && bytemuck::bytes_of(&facts) == bytemuck::bytes_of(&Facts::NONE) {
            true => self.draft.add(row),
            false => self.draft.add_with(row, facts, text),
        }
    }
}

fn region_kind(category: &str, function: &str) -> RowKind {
    match (category.split('_').next().unwrap_or_default(), function) {
        ("MARKER", "roctxThreadRangeA" | "roctxRangePushA") => RowKind::Range,
        ("MARKER", "roctxProcessRangeA" | "roctxRangeStartA") => RowKind::ProcessRange,
        ("MARKER", "roctxMarkA") => RowKind::Mark,
        ("MARKER", _) => RowKind::MarkerCall,
        ("HIP", _) if category == "HIP_GRAPH" => RowKind::GraphLaunch,
        ("HIP", _) => RowKind::RuntimeCall,
        ("HSA", _) => RowKind::DriverCall,
        ("RCCL", _) => RowKind::CollectiveCall,
        ("ROCDECODE", _) => RowKind::VideoCall,
        ("ROCJPEG", _) => RowKind::ImageCall,
        ("OMPT", _) => RowKind::OpenMp,
        ("KFD", _) => RowKind::DriverEvent,
        _ => RowKind::Operator,
    }
}

fn add_region(process: &mut ProcessRows, cells: Cells) -> io::Result<()> {
    let (function, data) = (cells.text(OWN), cells.json(EVENT_DATA));
    let kind = region_kind(&cells.text(CATEGORY), &function);
    let is_range = matches!(kind, RowKind::Range | RowKind::ProcessRange | RowKind::Mark);
    let name = match is_range {
        true => data["message"].as_str().unwrap_or_default(),
        false => &function,
    };
    let name = process.draft.names.number(name)?;
    let (mut row, mut facts) = process.begin(kind, name, cells, &data);
    if kind.is_call() {
        return process.add((row, facts), cells.bytes(OWN + 1));
    }
    // The schema has no columns for graphs' launches and the driver's events, so we write arguments.
    for argument in cells.json(OWN + 1).as_array().into_iter().flatten() {
        let value = argument[2].as_str().unwrap_or_default();
        let number = match value.strip_prefix("0x") {
            Some(digits) => u64::from_str_radix(digits, 16),
            None => value.trim_start_matches('-').parse(),
        };
        let number = number.unwrap_or(UNKNOWN);
        match argument[0].as_str().unwrap_or_default() {
            "graph id" => facts.graph = number,
            "dispatches" | "count" | "error" => facts.number = number,
            "hip stream" => row.stream = number,
            "bytes" => facts.bytes = number,
            "address" => facts.address = number,
            "on" | "to" => facts.device = process.labelled_device(value),
            "from" => facts.source = process.labelled_device(value),
            _ => {}
        }
    }
    process.add((row, facts), b"")
}

/// Marks and sampled counters. rocprofv3 also puts here whatever took no time, without its name.
fn add_sample(process: &mut ProcessRows, cells: Cells) -> io::Result<()> {
    let (track, counters, data) = (
        cells.text(OWN),
        cells.bytes(OWN + 1),
        cells.json(EVENT_DATA),
    );
    if !counters.is_empty() {
        let (row, mut facts) = process.begin(RowKind::CounterSample, 0, cells, &data);
        facts.device = process.labelled_device(&track);
        return process.add((row, facts), counters);
    }
    let message = data["message"].as_str();
    let kind = match region_kind(&cells.text(CATEGORY), "") {
        kind if kind.is_call() && message.is_none() => kind,
        _ => RowKind::Mark,
    };
    let name = process.draft.names.number(message.unwrap_or(&track))?;
    let parts = process.begin(kind, name, cells, &data);
    process.add(parts, b"")
}

fn add_kernel(process: &mut ProcessRows, cells: Cells) -> io::Result<()> {
    let kernel = process.kernel(cells.number(OWN + 7).unwrap_or(0), "unknown kernel");
    let (row, facts) = process.begin_work(RowKind::Kernel, kernel, cells);
    let sizes = |first: usize| [0, 1, 2].map(|axis| cells.size(first + axis).unwrap_or(0));
    let facts = Facts {
        label: process.draft.names.number(&cells.text(OWN + 5))?,
        device: process.device(cells.number(OWN + 6)),
        number: cells.number(OWN + 8).unwrap_or(UNKNOWN),
        shared_memory: cells.size(OWN + 9).unwrap_or(UNKNOWN_SIZE),
        private_memory: cells.size(OWN + 10).unwrap_or(UNKNOWN_SIZE),
        grid: sizes(OWN + 11),
        workgroup: sizes(OWN + 14),
        ..facts
    };
    process.add((row, facts), cells.bytes(OWN + 17))
}

fn add_copy(process: &mut ProcessRows, cells: Cells) -> io::Result<()> {
    let name = cells.text(OWN + 5);
    // The SDK has no operation for a fill, so we write one under its own name, and with no source.
    let kind = match name.starts_with("MEMORY_COPY") || cells.number(OWN + 6).is_some() {
        true => RowKind::Copy,
        false => RowKind::Fill,
    };
    let operations = [
        "HOST_TO_HOST",
        "HOST_TO_DEVICE",
        "DEVICE_TO_HOST",
        "DEVICE_TO_DEVICE",
    ];
    let direction = operations.iter().position(|it| name.ends_with(it));
    let number = process.draft.names.number(&name)?;
    let (row, facts) = process.begin_work(kind, number, cells);
    let [source, destination] = [6, 7].map(|column| process.device(cells.number(OWN + column)));
    // The schema does not say whose engine it was. Where neither end is a GPU, the first one stands in.
    let tables = &process.draft.tables;
    let ends = [source, destination]
        .into_iter()
        .filter_map(|id| tables.device(id));
    let gpu = ends.chain(&tables.devices).find(|device| device.is_gpu);
    let facts = Facts {
        device: gpu.map_or(0, |device| device.id),
        source,
        destination,
        source_address: cells.number(OWN + 8).unwrap_or(UNKNOWN),
        address: cells.number(OWN + 9).unwrap_or(UNKNOWN),
        bytes: cells.number(OWN + 10).unwrap_or(UNKNOWN),
        variant: direction.map_or(UNKNOWN_SIZE, |it| it as u32),
        ..facts
    };
    process.add((row, facts), b"")
}

fn add_allocation(process: &mut ProcessRows, cells: Cells) -> io::Result<()> {
    let (action, verb) = match cells.bytes(OWN) {
        b"FREE" => (memory::FREE, "FREE"),
        b"RECLAIM" => (memory::RECLAIM, "ASYNC_RECLAIM"),
        _ if cells.bytes(OWN + 1) == b"SCRATCH" => (0, "ALLOC"),
        _ => (0, "ALLOCATE"),
    };
    let (space, noun) = match cells.bytes(OWN + 1) {
        b"VIRTUAL" => (memory::VIRTUAL, "MEMORY_ALLOCATION_VMEM"),
        b"SCRATCH" => (memory::SCRATCH, "SCRATCH_MEMORY"),
        _ => (0, "MEMORY_ALLOCATION"),
    };
    let data = cells.json(OWN + 7);
    let flags = data["flags"].as_str().and_then(|it| it.parse::<u32>().ok());
    let name = process.draft.names.number(&format!("{noun}_{verb}"))?;
    let (mut row, facts) = process.begin(RowKind::Allocation, name, cells, &cells.json(EVENT_DATA));
    row.stream = process.own_id(cells.number(OWN + 6)).unwrap_or(UNKNOWN);
    let stated = |column| {
        cells
            .number(column)
            .filter(|&it| it != 0)
            .unwrap_or(UNKNOWN)
    };
    let facts = Facts {
        device: process.device(cells.number(OWN + 2)),
        address: stated(OWN + 3),
        bytes: stated(OWN + 4),
        queue: process.own_id(cells.number(OWN + 5)).unwrap_or(UNKNOWN),
        // The SDK's two flags are in the order of ours.
        variant: action | space | ((flags.unwrap_or(0) & 3) * memory::USE_ONCE),
        ..facts
    };
    process.add((row, facts), b"")
}

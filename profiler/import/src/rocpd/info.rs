//! The tables that describe processes, and what their events refer to.

use std::io;

use rocscope_model::{
    CodeObject, Counter, Device, Identity, Kernel, KernelLayout, Properties, Storage,
};
use rusqlite::Connection;
use serde_json::Value;

use super::database::{Cells, TableSet};
use super::{ProcessRows, Processes};
use crate::invalid;
use crate::replay::Draft;

/// A process's own ids have at most this many bits.
const OWN_ID_BITS: u32 = 40;
/// Outputs index kernels by id, so larger ids are replaced.
const MAX_KERNEL_ID: u32 = 1 << 20;

/// The variables in which launchers give a process's rank and the number of ranks.
const RANK_VARIABLES: [(&str, &str); 6] = [
    ("RANK", "WORLD_SIZE"),
    ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
    ("MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"),
    ("PMI_RANK", "PMI_SIZE"),
    ("FLUX_TASK_RANK", "FLUX_JOB_SIZE"),
    ("SLURM_PROCID", "SLURM_NTASKS"),
];

type Describe = fn(&mut ProcessRows, Cells);

/// Each query starts with the process and the row's id.
const TABLES: [(&str, Describe); 5] = [
    ("SELECT pid, id, tid, name FROM {info_thread}", add_thread),
    (
        "SELECT pid, id, type, absolute_index, logical_index, type_index, name, model_name,
                vendor_name, product_name, extdata FROM {info_agent} ORDER BY absolute_index",
        add_device,
    ),
    (
        "SELECT pid, id, agent_id, uri, load_base, load_size, load_delta, extdata, storage_type
         FROM {info_code_object}",
        add_code_object,
    ),
    (
        "SELECT pid, id, kernel_name, display_name, code_object_id, arch_vgpr_count, accum_vgpr_count,
                sgpr_count, group_segment_size, private_segment_size, kernel_object,
                kernarg_segment_size, kernarg_segment_alignment FROM {info_kernel_symbol}",
        add_kernel,
    ),
    (
        "SELECT pid, id, name, description, agent_id, block, expression, is_constant FROM {info_pmc}",
        add_counter,
    ),
];

pub fn read(connection: &Connection, set: &TableSet) -> io::Result<Processes> {
    let mut processes = Processes::new();
    let query = "SELECT p.id, p.pid, p.ppid, p.start, p.`end`, p.command, p.environment, p.guid,
                        n.hostname, n.machine_id, n.system_name, n.`release`, n.version, n.hardware_name
                 FROM {info_process} p LEFT JOIN {info_node} n ON n.id = p.nid";
    set.each_row(connection, query, |row| {
        let id = row.number(0).unwrap_or(0);
        processes.insert(id, process(id, row)?);
        Ok(())
    })?;
    if processes.is_empty() {
        return Err(invalid("the database describes no process"));
    }
    for (query, describe) in TABLES {
        set.each_row(connection, query, |row| {
            if let Some(process) = row.number(0).and_then(|id| processes.get_mut(&id)) {
                describe(process, row);
            }
            Ok(())
        })?;
    }
    Ok(processes)
}

fn process(id: u64, row: Cells) -> io::Result<ProcessRows> {
    let (mut draft, environment) = (Draft::new()?, row.json(6));
    let variable = |name: &str| environment[name].as_str()?.parse::<u32>().ok();
    let rank = |&(rank, size): &(&str, &str)| variable(rank).zip(variable(size));
    let (rank, world_size) = RANK_VARIABLES.iter().find_map(rank).unzip();
    let time = |column| row.number(column).filter(|&it| it as i64 > 0).unwrap_or(0);
    draft.identity = Identity {
        pid: row.size(1).unwrap_or(0),
        parent_pid: row.size(2),
        rank,
        world_size,
        start: time(3),
        end: time(4),
        command: row.text(5).split_whitespace().map(Into::into).collect(),
        guid: Some(row.text(7).into()),
        hostname: row.text(8).into(),
        machine_id: row.text(9).into(),
        system: [10, 11, 12, 13].map(|column| row.text(column).into()),
        epoch: None,
    };
    let variables = environment.as_object().into_iter().flatten();
    draft.tables.environment = variables
        .filter_map(|(name, value)| Some((name.clone(), value.as_str()?.into())))
        .collect();
    Ok(ProcessRows {
        draft,
        base: id >> OWN_ID_BITS << OWN_ID_BITS,
        devices: Default::default(),
        kernels: Default::default(),
        stacks: Default::default(),
    })
}

impl ProcessRows {
    pub(super) fn own_id(&self, id: Option<u64>) -> Option<u64> {
        id.map(|id| id.wrapping_sub(self.base))
    }

    /// The device of an agent's row, or 0.
    pub(super) fn device(&self, agent: Option<u64>) -> u64 {
        let device = agent.and_then(|agent| self.devices.get(&agent));
        device.copied().unwrap_or(0)
    }

    /// The id of the kernel of a symbol's row, which is added if it is new.
    pub(super) fn kernel(&mut self, row: u64, symbol: &str) -> u32 {
        if let Some(&id) = self.kernels.get(&row) {
            return id;
        }
        let own = u32::try_from(row.wrapping_sub(self.base)).ok();
        let id = own.filter(|&id| id < MAX_KERNEL_ID);
        let id = id.unwrap_or(MAX_KERNEL_ID + self.kernels.len() as u32);
        self.kernels.insert(row, id);
        let kernel = Kernel::new(id.into(), symbol.into());
        self.draft.tables.kernels.insert(id.into(), kernel);
        id
    }
}

fn add_thread(process: &mut ProcessRows, row: Cells) {
    if let Some(thread) = row.size(2).filter(|_| !row.bytes(3).is_empty()) {
        let names = &mut process.draft.tables.thread_names;
        names.insert(thread, row.text(3).into());
    }
}

/// The numbers of a JSON object, with `{"grid_max_dim": {"x": 1}}` as `grid_max_dim_x`.
fn properties(object: &Value) -> Properties {
    // These are in columns of their own, or are figures of the run.
    let is_property = |name: &&String| {
        !["type", "gpu_index", "gpu_time", "wall_time"].contains(&name.as_str())
            && !name.contains("node_")
            || ["node_from", "node_to"].contains(&name.as_str())
    };
    let mut found = Vec::new();
    for (name, value) in object.as_object().into_iter().flatten() {
        let number = value.as_u64().filter(|_| is_property(&name));
        found.extend(number.map(|number| (name.clone().into(), number)));
        for axis in ["x", "y", "z"] {
            let number = value[axis].as_u64();
            found.extend(number.map(|number| (format!("{name}_{axis}").into(), number)));
        }
    }
    Properties(found)
}

fn add_device(process: &mut ProcessRows, row: Cells) {
    let (extdata, devices) = (row.json(10), &mut process.draft.tables.devices);
    let id = devices.len() as u64 + 1;
    process.devices.insert(row.number(1).unwrap_or(0), id);
    let list = |key: &str| {
        let items = extdata[key].as_array().into_iter().flatten();
        items.map(properties).collect()
    };
    devices.push(Device {
        id,
        is_gpu: row.bytes(2) == b"GPU",
        node: row.number(3).unwrap_or(0),
        visible_index: row.number(4).unwrap_or(0),
        type_index: row.number(5).unwrap_or(0),
        name: row.text(6).into(),
        model: row.text(7).into(),
        vendor: row.text(8).into(),
        product: row.text(9).into(),
        uuid: None,
        properties: properties(&extdata),
        memories: list("mem_banks"),
        caches: list("caches"),
        links: list("io_links"),
    });
}

fn add_code_object(process: &mut ProcessRows, row: Cells) {
    let extdata = row.json(7);
    let number = |key: &str| extdata[key].as_u64().unwrap_or(0);
    let object = CodeObject {
        id: process.own_id(row.number(1)).unwrap_or(0),
        device: process.device(row.number(2)),
        uri: row.text(3).into(),
        load_base: row.number(4).unwrap_or(0),
        load_size: row.number(5).unwrap_or(0),
        load_delta: row.number(6).unwrap_or(0) as i64,
        storage: match row.bytes(8) {
            b"FILE" => Some(Storage::File),
            b"MEMORY" => Some(Storage::Memory {
                address: number("memory_base"),
                bytes: number("memory_size"),
            }),
            _ => None,
        },
    };
    process.draft.tables.code_objects.insert(object.id, object);
}

fn add_kernel(process: &mut ProcessRows, row: Cells) {
    let symbol = row.text(if row.bytes(2).is_empty() { 3 } else { 2 });
    let id = process.kernel(row.number(1).unwrap_or(0), &symbol);
    let code_object = process.own_id(row.number(4)).unwrap_or(0);
    if let Some(kernel) = process.draft.tables.kernels.get_mut(&id.into()) {
        kernel.code_object = code_object;
        kernel.vector_registers = row.size(5);
        kernel.accumulation_registers = row.size(6);
        kernel.scalar_registers = row.size(7);
        kernel.shared_memory = row.size(8);
        kernel.private_memory = row.size(9);
        kernel.layout = row.number(10).map(|descriptor| KernelLayout {
            descriptor,
            argument_bytes: row.size(11).unwrap_or(0),
            argument_alignment: row.size(12).unwrap_or(0),
            ..KernelLayout::default()
        });
    }
}

/// A counter keeps the id of its row, by which its values name it.
fn add_counter(process: &mut ProcessRows, row: Cells) {
    let text = |column| Some(row.text(column).into_owned()).filter(|it| !it.is_empty());
    let device = Some(process.device(row.number(4))).filter(|&device| device != 0);
    let counter = Counter {
        name: row.text(2).into(),
        description: row.text(3).into(),
        devices: device.into_iter().collect(),
        block: text(5),
        expression: text(6),
        is_constant: row.number(7) == Some(1),
        ..Counter::default()
    };
    let id = row.number(1).unwrap_or(0);
    process.draft.tables.counters.insert(id, counter);
}

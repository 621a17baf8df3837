//! The rows that describe a process: its host, agents, code objects and kernels.

use rocscope_analysis::GpuTime;
use rocscope_model::{Kernel, Storage};
use rusqlite::Result;

use super::Rows;
use super::database::insert;
use crate::rocprofv3::describe;
use crate::support::text::{Json, With, object, pairs, to_string};

impl Rows<'_, '_> {
    pub(super) fn describe_process(&mut self, machine_id: &str, config: &str) -> Result<()> {
        let (identity, tables) = (self.process.identity, &self.process.tables);
        let [system_name, release, version, hardware_name] =
            identity.system.each_ref().map(String::as_str);
        insert!(
            self.database,
            info_node {
                id: self.node,
                hash: describe::node_ids(machine_id).1,
                machine_id: machine_id,
                system_name: system_name,
                hostname: identity.hostname.as_str(),
                release: release,
                version: version,
                hardware_name: hardware_name,
                domain_name: "",
            }
        )?;
        let config = to_string(With(|out: &mut _| describe::config(out, config, identity)));
        let environment = to_string(pairs(
            tables
                .environment
                .iter()
                .map(|(name, value)| (name, Json(value))),
        ));
        insert!(
            self.database,
            info_process {
                id: self.pid,
                nid: self.node,
                ppid: identity.parent_pid,
                pid: identity.pid,
                init: identity.start,
                fini: identity.end,
                start: identity.start,
                end: identity.end,
                command: identity.command.join(" ").as_str(),
                environment: environment.as_str(),
                extdata: config.as_str(),
            }
        )?;
        self.queue(0)?;
        self.stream(0)?;
        self.describe_agents()?;
        self.describe_code_objects()?;
        self.describe_counters()?;
        tables
            .kernels
            .values()
            .try_for_each(|kernel| self.describe_kernel(kernel))
    }

    fn describe_agents(&mut self) -> Result<()> {
        self.process.tables.devices.iter().try_for_each(|device| {
            let extdata = to_string(With(|out: &mut _| describe::agent(out, device)));
            insert!(self.database, info_agent {
                id: self.agent(device.id),
                nid: self.node,
                pid: self.pid,
                type: device.type_name(),
                absolute_index: device.node,
                logical_index: device.visible_index,
                type_index: device.type_index,
                uuid: device.properties.get("device_id"),
                name: device.name.as_str(),
                model_name: device.model.as_str(),
                vendor_name: device.vendor.as_str(),
                product_name: device.product.as_str(),
                user_name: device.product.as_str(),
                extdata: extdata.as_str(),
            })
        })
    }

    /// The view `busy` shows this. The rows of work cannot say what was not recorded, or was filtered out.
    pub(super) fn describe_utilization(&mut self, it: &GpuTime) -> Result<()> {
        let more = to_string(object! { gpu_time: it.work_ns, wall_time: it.total_ns() });
        self.agent(it.device)
            .map_or(Ok(()), |id| self.database.extend("info_agent", id, &more))
    }

    fn describe_code_objects(&mut self) -> Result<()> {
        self.process
            .tables
            .code_objects
            .values()
            .try_for_each(|object| {
                let storage_type = object.storage.map(|storage| match storage {
                    Storage::File => "FILE",
                    Storage::Memory { .. } => "MEMORY",
                });
                let extdata = to_string(With(|out: &mut _| describe::code_object(out, object)));
                insert!(
                    self.database,
                    info_code_object {
                        id: self.process.unique(object.id),
                        nid: self.node,
                        pid: self.pid,
                        agent_id: self.agent(object.device),
                        uri: object.uri.as_str(),
                        load_base: object.load_base,
                        load_size: object.load_size,
                        load_delta: object.load_delta as u64,
                        storage_type: storage_type,
                        extdata: extdata.as_str(),
                    }
                )
            })
    }

    fn describe_counters(&mut self) -> Result<()> {
        self.process
            .tables
            .counters
            .iter()
            .try_for_each(|(&id, counter)| {
                insert!(
                    self.database,
                    info_pmc {
                        id: self.process.unique(id),
                        nid: self.node,
                        pid: self.pid,
                        agent_id: counter
                            .devices
                            .first()
                            .and_then(|&device| self.agent(device)),
                        target_arch: "GPU",
                        name: counter.name.as_str(),
                        symbol: counter.name.as_str(),
                        description: counter.description.as_str(),
                        component: "rocm",
                        value_type: "ABS",
                        block: counter.block.as_deref(),
                        expression: counter.expression.as_deref(),
                        is_constant: u32::from(counter.is_constant),
                        is_derived: u32::from(counter.expression.is_some()),
                    }
                )
            })
    }

    pub(super) fn describe_kernel(&mut self, kernel: &Kernel) -> Result<()> {
        let (process, code_object) = (self.process, self.process.unique(kernel.code_object));
        // The schema wants every kernel to have one.
        if !process
            .tables
            .code_objects
            .contains_key(&kernel.code_object)
        {
            insert!(
                self.database,
                info_code_object {
                    id: code_object,
                    nid: self.node,
                    pid: self.pid
                }
            )?;
        }
        let extdata = to_string(With(|out: &mut _| {
            describe::kernel(out, kernel, process.view)
        }));
        insert!(
            self.database,
            info_kernel_symbol {
                id: process.unique(kernel.id),
                nid: self.node,
                pid: self.pid,
                code_object_id: code_object,
                kernel_name: kernel.symbol.as_str(),
                display_name: kernel.name(process.view),
                kernel_object: kernel.layout.map(|it| it.descriptor),
                kernarg_segment_size: kernel.layout.map(|it| it.argument_bytes),
                kernarg_segment_alignment: kernel.layout.map(|it| it.argument_alignment),
                group_segment_size: kernel.shared_memory,
                private_segment_size: kernel.private_memory,
                sgpr_count: kernel.scalar_registers,
                arch_vgpr_count: kernel.vector_registers,
                accum_vgpr_count: kernel.accumulation_registers,
                extdata: extdata.as_str(),
            }
        )
    }

    /// The id of a thread's row, which is added if it is new. Likewise for queues and streams.
    pub(super) fn thread(&mut self, thread: u32) -> Result<u64> {
        let id = self.process.unique(thread.into());
        if self.threads.insert(thread) {
            insert!(
                self.database,
                info_thread {
                    id: id,
                    nid: self.node,
                    ppid: self.process.identity.parent_pid,
                    pid: self.pid,
                    tid: thread,
                    name: self
                        .process
                        .tables
                        .thread_names
                        .get(&thread)
                        .map(String::as_str),
                }
            )?;
        }
        Ok(id)
    }

    pub(super) fn queue(&mut self, queue: u64) -> Result<u64> {
        self.line("info_queue", "Queue", queue)
    }

    pub(super) fn stream(&mut self, stream: u64) -> Result<u64> {
        self.line("info_stream", "Stream", stream)
    }

    fn line(&mut self, table: &'static str, noun: &str, number: u64) -> Result<u64> {
        let id = self.process.unique(number);
        if self.lines.insert((table, number)) {
            let name = if number == 0 {
                format!("Default {noun}")
            } else {
                format!("{noun} {number}")
            };
            let values = [
                id.into(),
                self.node.into(),
                self.pid.into(),
                name.as_str().into(),
            ];
            self.database
                .insert(table, &["id", "nid", "pid", "name"], &values)?;
        }
        Ok(id)
    }
}

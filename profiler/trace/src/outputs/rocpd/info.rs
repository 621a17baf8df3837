//! The rows that describe a process: its host, agents, code objects and kernels.

use rocscope_abi::sdk::*;
use rusqlite::Result;

use super::Rows;
use super::database::insert;
use crate::model::Kernel;
use crate::outputs::describe;
use crate::support::text::{Commas, Json, With, put, to_string};

impl Rows<'_, '_> {
    pub(super) fn describe_process(&mut self, machine_id: &str) -> Result<()> {
        let (identity, options) = (self.process.identity, self.process.options);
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
        let variables = self
            .process
            .environment
            .iter()
            .filter_map(|it| it.split_once('='));
        let variables = variables
            .map(|(name, value)| With(|out: &mut _| put!(out, Json(name), ":", Json(value))));
        let environment = to_string(With(|out: &mut _| put!(out, "{", Commas(variables), "}")));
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
                extdata: describe::config(options),
            }
        )?;
        self.queue(0)?;
        self.stream(0)?;
        self.describe_agents()?;
        self.describe_code_objects()?;
        self.process
            .kernels
            .iter()
            .try_for_each(|(&id, kernel)| self.describe_kernel(id, kernel))
    }

    fn describe_agents(&mut self) -> Result<()> {
        self.process.agents.iter().try_for_each(|agent| {
            let extdata = to_string(With(|out: &mut _| describe::agent(out, agent)));
            insert!(self.database, info_agent {
                id: self.agent(agent.id),
                nid: self.node,
                pid: self.pid,
                type: agent.type_name(),
                absolute_index: agent.node(),
                logical_index: agent.property("logical_node_id"),
                type_index: agent.type_index(),
                uuid: agent.property("device_id"),
                name: agent.name.as_str(),
                model_name: agent.model_name.as_str(),
                vendor_name: agent.vendor_name.as_str(),
                product_name: agent.product_name.as_str(),
                user_name: agent.product_name.as_str(),
                extdata: extdata.as_str(),
            })
        })
    }

    fn describe_code_objects(&mut self) -> Result<()> {
        self.process.code_objects.values().try_for_each(|object| {
            let (record, uri) = (&object.record, object.uri.as_str());
            let storage_type =
                match rocprofiler_code_object_storage_type_t::from_raw(record.storage_type) {
                    Some(ROCPROFILER_CODE_OBJECT_STORAGE_TYPE_FILE) => Some("FILE"),
                    Some(ROCPROFILER_CODE_OBJECT_STORAGE_TYPE_MEMORY) => Some("MEMORY"),
                    _ => None,
                };
            let extdata = to_string(With(|out: &mut _| describe::code_object(out, record, uri)));
            insert!(
                self.database,
                info_code_object {
                    id: self.process.unique(record.id),
                    nid: self.node,
                    pid: self.pid,
                    agent_id: self.agent(record.agent),
                    uri: uri,
                    load_base: record.load_base,
                    load_size: record.load_size,
                    load_delta: record.load_delta as u64,
                    storage_type: storage_type,
                    extdata: extdata.as_str(),
                }
            )
        })
    }

    pub(super) fn describe_kernel(&mut self, id: u64, kernel: &Kernel) -> Result<()> {
        let (symbol, options) = (&kernel.symbol, self.process.options);
        let extdata = to_string(With(|out: &mut _| describe::kernel(out, kernel, options)));
        insert!(
            self.database,
            info_kernel_symbol {
                id: self.process.unique(id),
                nid: self.node,
                pid: self.pid,
                code_object_id: self.process.unique(symbol.code_object),
                kernel_name: kernel.mangled.as_str(),
                display_name: kernel.name(options),
                kernel_object: symbol.kernel_object,
                kernarg_segment_size: symbol.kernarg_segment_size,
                kernarg_segment_alignment: symbol.kernarg_segment_alignment,
                group_segment_size: symbol.group_segment_size,
                private_segment_size: symbol.private_segment_size,
                sgpr_count: symbol.sgpr_count,
                arch_vgpr_count: symbol.arch_vgpr_count,
                accum_vgpr_count: symbol.accum_vgpr_count,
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
                    name: self.process.thread_names.get(&thread).map(String::as_str),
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

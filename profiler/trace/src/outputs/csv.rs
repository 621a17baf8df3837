//! rocprofv3's CSV files.

use std::io;

use rustc_hash::FxHashSet;

use super::statistics::{Row, Statistics, rank, scientific};
use crate::Options;
use crate::model::{Activity, Detail, Domain, Process, Trace};
use crate::support::files::Files;
use crate::support::output::Output;
use crate::support::scan::any;
use crate::support::text::{Commas, Put, put};

const API_COLUMNS: &str =
    "Domain Function Process_Id Thread_Id Correlation_Id Start_Timestamp End_Timestamp";
const KERNEL_COLUMNS: &str = "Kind Agent_Id Queue_Id Stream_Id Thread_Id Dispatch_Id Kernel_Id Kernel_Name \
    Correlation_Id Start_Timestamp End_Timestamp LDS_Block_Size Scratch_Size VGPR_Count Accum_VGPR_Count \
    SGPR_Count Workgroup_Size_X Workgroup_Size_Y Workgroup_Size_Z Grid_Size_X Grid_Size_Y Grid_Size_Z";
const COPY_COLUMNS: &str = "Kind Direction Stream_Id Source_Agent_Id Destination_Agent_Id Correlation_Id \
    Start_Timestamp End_Timestamp";
const ALLOCATION_COLUMNS: &str = "Kind Operation Agent_Id Allocation_Size Address Correlation_Id \
    Start_Timestamp End_Timestamp";
const SCRATCH_COLUMNS: &str = "Kind Operation Agent_Id Queue_Id Thread_Id Alloc_Flags Start_Timestamp \
    End_Timestamp Allocation_Size";
const STATS_COLUMNS: &str = "Name Calls TotalDurationNs AverageNs Percentage MinNs MaxNs StdDev";
/// The agent's properties of the same names, which come after its ids and type.
const AGENT_PROPERTIES: &str = "Cpu_Cores_Count Simd_Count Cpu_Core_Id_Base Simd_Id_Base \
    Max_Waves_Per_Simd Lds_Size_In_Kb Gds_Size_In_Kb Num_Gws Wave_Front_Size Num_Xcc Cu_Count Array_Count \
    Num_Shader_Banks Simd_Arrays_Per_Engine Cu_Per_Simd_Array Simd_Per_Cu Max_Slots_Scratch_Cu \
    Gfx_Target_Version Vendor_Id Device_Id Location_Id Domain Drm_Render_Minor Num_Sdma_Engines \
    Num_Sdma_Xgmi_Engines Num_Sdma_Queues_Per_Engine Num_Cp_Queues Max_Engine_Clk_Ccompute \
    Max_Engine_Clk_Fcompute Sdma_Fw_Version Fw_Version Capability Cu_Per_Engine Max_Waves_Per_Cu Family_Id \
    Workgroup_Max_Size Grid_Max_Size Local_Mem_Size Hive_Id Gpu_Id";

/// Local data share is given out in blocks of this many bytes.
const LDS_BLOCK: u64 = 512;

/// A cell of text. With `guard`, one that a spreadsheet would run gets an apostrophe in front.
#[derive(Clone, Copy)]
struct Text<'a> {
    text: &'a str,
    guard: bool,
}

impl Put for Text<'_> {
    #[inline]
    fn put(self, out: &mut Vec<u8>) {
        let formula = matches!(
            self.text.as_bytes().first(),
            Some(b'=' | b'+' | b'-' | b'@' | b'\t' | b'\r')
        );
        out.push(b'"');
        if formula && self.guard {
            out.push(b'\'');
        }
        match any(self.text.as_bytes(), |bytes| bytes.equal_to(b'"')) {
            true => self.text.replace('"', "\"\"").put(out),
            false => self.text.put(out),
        }
        out.push(b'"');
    }
}

/// Appends the cells, with commas between them.
macro_rules! cells {
    ($out:expr, $first:expr $(, $cell:expr)* $(,)?) => { put!($out, $first $(, ",", $cell)*) };
}

#[derive(Clone, Copy, PartialEq)]
enum Table {
    Trace(Domain),
    Unfinished,
    Agents,
}

impl Table {
    fn all() -> impl Iterator<Item = Self> {
        Domain::ALL
            .map(Self::Trace)
            .into_iter()
            .chain([Self::Unfinished, Self::Agents])
    }

    fn index(self) -> usize {
        match self {
            Self::Trace(domain) => domain as usize,
            Self::Unfinished => Domain::ALL.len(),
            Self::Agents => Domain::ALL.len() + 1,
        }
    }

    fn file_name(self) -> String {
        match self {
            Self::Trace(domain) => format!("{}_trace.csv", stem(domain)),
            Self::Unfinished => "unfinished.csv".into(),
            Self::Agents => "agent_info.csv".into(),
        }
    }

    fn columns(self) -> String {
        match self {
            Self::Trace(Domain::Kernel) => KERNEL_COLUMNS.into(),
            Self::Trace(Domain::Copy) => COPY_COLUMNS.into(),
            Self::Trace(Domain::Allocation) => ALLOCATION_COLUMNS.into(),
            Self::Trace(Domain::Scratch) => SCRATCH_COLUMNS.into(),
            Self::Trace(_) | Self::Unfinished => API_COLUMNS.into(),
            Self::Agents => format!(
                "Node_Id Logical_Node_Id Agent_Type {AGENT_PROPERTIES} Workgroup_Max_Dim_X \
                 Workgroup_Max_Dim_Y Workgroup_Max_Dim_Z Grid_Max_Dim_X Grid_Max_Dim_Y Grid_Max_Dim_Z \
                 Name Vendor_Name Product_Name Model_Name"
            ),
        }
    }
}

fn stem(domain: Domain) -> String {
    domain
        .name()
        .trim_end_matches("_DISPATCH")
        .to_ascii_lowercase()
}

fn create(files: &mut Files, name: &str, columns: &str) -> io::Result<Output> {
    let mut file = files.text(name)?;
    let headings = columns.split(' ').map(|text| Text { text, guard: false });
    put!(&mut file.buffer, Commas(headings), "\n");
    file.flush("")?;
    Ok(file)
}

/// The files, each created for its first row.
struct Tables<'f, 'd> {
    files: &'f mut Files<'d>,
    open: Vec<Option<Output>>,
    /// Rows of other tables are dropped.
    only: Option<Table>,
    /// Rows of several ranks end with their rank.
    merged: bool,
}

impl Tables<'_, '_> {
    #[inline]
    fn row(
        &mut self,
        table: Table,
        process: &Process,
        cells: impl FnOnce(&mut Vec<u8>),
    ) -> io::Result<()> {
        if self.only.is_some_and(|only| only != table) {
            return Ok(());
        }
        let file = match &mut self.open[table.index()] {
            Some(file) => file,
            unopened => {
                let columns = table.columns() + if self.merged { " Rank" } else { "" };
                unopened.insert(create(self.files, &table.file_name(), &columns)?)
            }
        };
        cells(&mut file.buffer);
        if self.merged {
            put!(&mut file.buffer, ",", process.identity.rank.unwrap_or(0));
        }
        file.buffer.push(b'\n');
        file.end_record("")
            .inspect_err(|_| self.files.latest = file.path.clone())
    }
}

pub fn write(trace: &Trace, files: &mut Files) -> io::Result<()> {
    if files.are_separate() {
        return write_tables(trace, files, None, 1);
    }
    let passes = Table::all().count() as u64;
    Table::all().try_for_each(|table| write_tables(trace, files, Some(table), passes))
}

fn write_tables(
    trace: &Trace,
    files: &mut Files,
    only: Option<Table>,
    passes: u64,
) -> io::Result<()> {
    let ranks: FxHashSet<_> = trace.identities().map(|it| it.rank).collect();
    let (open, merged) = (Table::all().map(|_| None).collect(), ranks.len() > 1);
    let mut ranks_with_agents = FxHashSet::default();
    let mut tables = Tables {
        files,
        open,
        only,
        merged,
    };
    let guard = !trace.options.raw_csv;
    let mut result = trace.processes().try_for_each(|process| {
        if !process.agents.is_empty() && ranks_with_agents.insert(process.identity.rank) {
            write_agents(&mut tables, &process, guard)?;
        }
        process.one_of_several_passes(passes, |activity| {
            let Some(domain) = activity.domain() else {
                return Ok(());
            };
            if activity.unfinished {
                tables.row(Table::Unfinished, &process, |out| {
                    api_cells(out, &process, activity, guard)
                })?;
            }
            tables.row(Table::Trace(domain), &process, |out| {
                trace_cells(out, &process, activity, guard)
            })
        })
    });
    // After an error, the other files may still have room for their last rows.
    for mut file in tables.open.into_iter().flatten() {
        let finished = file.finish("");
        if result.is_ok() && finished.is_err() {
            (result, files.latest) = (finished, file.path.clone());
        }
    }
    result
}

#[inline]
fn api_cells(out: &mut Vec<u8>, process: &Process, activity: &Activity, guard: bool) {
    let text = |text| Text { text, guard };
    let Activity {
        name,
        thread,
        correlation,
        start,
        end,
        ..
    } = *activity;
    let kind = text(process.kind_name(activity.operation().0));
    cells!(
        out,
        kind,
        text(name),
        process.identity.pid,
        thread,
        correlation,
        start,
        end
    );
}

#[inline]
fn trace_cells(out: &mut Vec<u8>, process: &Process, activity: &Activity, guard: bool) {
    let text = |text| Text { text, guard };
    let agent = |id| text(process.agent_label(id));
    let Activity {
        thread,
        correlation,
        start,
        end,
        ..
    } = *activity;
    let (kind, name) = (
        text(process.kind_name(activity.operation().0)),
        text(activity.name),
    );
    match activity.detail {
        Detail::Kernel(it, kernel) => {
            let symbol = &kernel.symbol;
            let lds = u64::from(symbol.group_segment_size).next_multiple_of(LDS_BLOCK);
            cells!(
                out,
                kind,
                agent(it.agent),
                it.queue,
                it.stream,
                thread,
                it.id,
                it.kernel,
                name
            );
            cells!(
                out,
                "",
                correlation,
                start,
                end,
                lds,
                it.private_segment_size
            );
            cells!(
                out,
                "",
                symbol.arch_vgpr_count,
                symbol.accum_vgpr_count,
                symbol.sgpr_count
            );
            cells!(out, "", Commas(it.workgroup), Commas(it.grid));
        }
        Detail::Copy(it) => {
            let agents = Commas([it.source_agent, it.destination_agent].map(agent));
            cells!(out, kind, name, it.stream, agents, correlation, start, end);
        }
        Detail::Allocation(it) => {
            cells!(
                out,
                kind,
                name,
                agent(it.agent),
                it.bytes,
                format_args!("\"{:#018x}\"", it.address)
            );
            cells!(out, "", correlation, start, end);
        }
        Detail::Scratch(it) => {
            cells!(
                out,
                kind,
                name,
                agent(it.agent),
                it.queue,
                thread,
                it.flags,
                start,
                end,
                it.bytes
            );
        }
        _ => api_cells(out, process, activity, guard),
    }
}

fn write_agents(tables: &mut Tables, process: &Process, guard: bool) -> io::Result<()> {
    process.agents.iter().try_for_each(|agent| {
        tables.row(Table::Agents, process, |out| {
            let text = |text| Text { text, guard };
            cells!(
                out,
                agent.node(),
                agent.property("logical_node_id"),
                text(agent.type_name()),
                Commas(AGENT_PROPERTIES.split(' ').map(|name| agent.property(name))),
                Commas(agent.max_dimensions().map(Commas)),
                text(&agent.name),
                text(&agent.vendor_name),
                text(&agent.product_name),
                text(&agent.model_name),
            );
        })
    })
}

pub fn write_statistics(
    statistics: &Statistics,
    options: &Options,
    files: &mut Files,
) -> io::Result<()> {
    let mut write = |name: &str, rows: &mut [Row]| {
        let total = rank(rows);
        let mut file = create(files, &format!("{name}_stats.csv"), STATS_COLUMNS)?;
        for Row {
            name,
            durations: it,
            ..
        } in rows
        {
            let name = Text {
                text: name,
                guard: !options.raw_csv,
            };
            let (mean, deviation) = (real(it.mean()), real(it.deviation()));
            let percentage = percentage(it.percent_of(&total));
            cells!(
                &mut file.buffer,
                name,
                it.count,
                it.sum,
                &*mean,
                &*percentage,
                it.min,
                it.max,
                &*deviation
            );
            file.buffer.push(b'\n');
            file.end_record("")?;
        }
        file.finish("").map(|()| total)
    };
    let mut totals = Vec::new();
    for domain in statistics.domains() {
        let durations = write(
            &stem(domain),
            &mut statistics.rows(domain).collect::<Vec<_>>(),
        )?;
        totals.push(Row {
            name: domain.name(),
            domain,
            durations,
        });
    }
    if !totals.is_empty() {
        write("domain", &mut totals)?;
    }
    Ok(())
}

fn real(value: f64) -> String {
    if value > 0.01 {
        format!("{value:.6}")
    } else {
        scientific(value, 8)
    }
}

fn percentage(value: f64) -> String {
    match value {
        1.0.. => format!("{value:.2}"),
        _ if value > 0.01 => format!("{value:.4}"),
        _ => scientific(value, 3),
    }
}

//! The CSV files: their names, their columns, and the cells of their rows.

use rocscope_model::*;

use super::{Text, cells};
use crate::rocprofv3::numbering::{self, scratch_flags};
use crate::statistics::scientific;
use crate::support::series::EventNumbers;
use crate::support::text::{Address, Commas};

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
const GRAPH_COLUMNS: &str = "Graph_Exec_Id Agent_Id Stream_Id Kernel_Dispatch_Count";
const KFD_COLUMNS: &str = "Kind Operation Process_Id Agent_Id Source_Agent_Id Address Size Error_Code Count \
    Start_Timestamp End_Timestamp";
const COUNTER_COLUMNS: &str = "Correlation_Id Dispatch_Id Agent_Id Queue_Id Process_Id Thread_Id Grid_Size \
    Kernel_Id Kernel_Name Workgroup_Size LDS_Block_Size Scratch_Size VGPR_Count Accum_VGPR_Count SGPR_Count \
    Counter_Name Counter_Value Start_Timestamp End_Timestamp";
const COUNTER_SAMPLE_COLUMNS: &str =
    "Sample_Timestamp Agent_Id Process_Id Counter_Name Counter_Value";
const PC_COLUMNS: &str =
    "Sample_Timestamp Exec_Mask Dispatch_Id Instruction Instruction_Comment Correlation_Id";
const ISSUE_COLUMNS: &str = "Wave_Issued_Instruction Instruction_Type Stall_Reason Wave_Count";
/// The agent's properties of the same names, which come after its ids and type.
const AGENT_PROPERTIES: &str = "Cpu_Cores_Count Simd_Count Cpu_Core_Id_Base Simd_Id_Base \
    Max_Waves_Per_Simd Lds_Size_In_Kb Gds_Size_In_Kb Num_Gws Wave_Front_Size Num_Xcc Cu_Count Array_Count \
    Num_Shader_Banks Simd_Arrays_Per_Engine Cu_Per_Simd_Array Simd_Per_Cu Max_Slots_Scratch_Cu \
    Gfx_Target_Version Vendor_Id Device_Id Location_Id Domain Drm_Render_Minor Num_Sdma_Engines \
    Num_Sdma_Xgmi_Engines Num_Sdma_Queues_Per_Engine Num_Cp_Queues Max_Engine_Clk_Ccompute \
    Max_Engine_Clk_Fcompute Sdma_Fw_Version Fw_Version Capability Cu_Per_Engine Max_Waves_Per_Cu Family_Id \
    Workgroup_Max_Size Grid_Max_Size Local_Mem_Size Hive_Id Gpu_Id Workgroup_Max_Dim_X \
    Workgroup_Max_Dim_Y Workgroup_Max_Dim_Z Grid_Max_Dim_X Grid_Max_Dim_Y Grid_Max_Dim_Z";

/// Local data share is given out in blocks of this many bytes.
const LDS_BLOCK: u64 = 512;

#[derive(Clone, Copy, PartialEq)]
pub enum CsvFile {
    Trace(TraceDomain),
    Counters,
    CounterSamples,
    HostTrapSamples,
    StochasticSamples,
    Unfinished,
    Agents,
}

impl CsvFile {
    const OTHERS: [Self; 6] = [
        Self::Counters,
        Self::CounterSamples,
        Self::HostTrapSamples,
        Self::StochasticSamples,
        Self::Unfinished,
        Self::Agents,
    ];

    pub fn all() -> impl Iterator<Item = Self> {
        TraceDomain::ALL
            .map(Self::Trace)
            .into_iter()
            .chain(Self::OTHERS)
    }

    /// Its place in [`Self::all`].
    #[inline]
    pub fn index(self) -> usize {
        if let Self::Trace(domain) = self {
            return domain as usize;
        }
        TraceDomain::ALL.len()
            + Self::OTHERS
                .iter()
                .take_while(|&&other| other != self)
                .count()
    }

    pub fn name(self) -> String {
        match self {
            Self::Trace(domain) => format!("{}_trace.csv", domain.info().file),
            Self::Counters => "counter_collection.csv".into(),
            Self::CounterSamples => "counter_samples.csv".into(),
            Self::HostTrapSamples => "pc_sampling_host_trap.csv".into(),
            Self::StochasticSamples => "pc_sampling_stochastic.csv".into(),
            Self::Unfinished => "unfinished.csv".into(),
            Self::Agents => "agent_info.csv".into(),
        }
    }

    pub fn columns(self) -> String {
        use TraceDomain::*;
        match self {
            Self::Trace(Hsa | Hip | Marker | Rccl | RocDecode | RocJpeg | Ompt) => {
                API_COLUMNS.into()
            }
            Self::Trace(Kernel) => KERNEL_COLUMNS.into(),
            Self::Trace(Copy) => COPY_COLUMNS.into(),
            Self::Trace(Allocation) => ALLOCATION_COLUMNS.into(),
            Self::Trace(Scratch) => SCRATCH_COLUMNS.into(),
            Self::Trace(Graph) => format!("{API_COLUMNS} {GRAPH_COLUMNS}"),
            Self::Trace(Kfd) => KFD_COLUMNS.into(),
            Self::Counters => COUNTER_COLUMNS.into(),
            Self::CounterSamples => COUNTER_SAMPLE_COLUMNS.into(),
            Self::HostTrapSamples => PC_COLUMNS.into(),
            Self::StochasticSamples => format!("{PC_COLUMNS} {ISSUE_COLUMNS}"),
            Self::Unfinished => format!("{API_COLUMNS} State"),
            Self::Agents => format!(
                "Node_Id Logical_Node_Id Agent_Type {AGENT_PROPERTIES} Name Vendor_Name Product_Name Model_Name"
            ),
        }
    }
}

/// Writes the rows of one process. A fact that is not known has an empty cell.
#[derive(Clone, Copy)]
pub struct Cells<'p> {
    pub process: &'p Process<'p>,
    pub numbers: &'p EventNumbers,
    pub guard: bool,
}

fn axes(size: Option<[u32; 3]>) -> Commas<[Option<u32>; 3]> {
    Commas([0, 1, 2].map(|axis| size.map(|size| size[axis])))
}

impl<'p> Cells<'p> {
    #[inline(always)]
    fn text(self, text: &str) -> Text<'_> {
        Text {
            text,
            guard: self.guard,
        }
    }

    fn device(self, id: u64) -> Option<Text<'p>> {
        self.process.device_label(id).map(|label| self.text(label))
    }

    #[inline(always)]
    fn api(self, out: &mut Vec<u8>, activity: &Activity, start: u64) {
        let (kind, pid) = (numbering::kind_name(activity), self.process.identity.pid);
        let threads = &self.numbers.threads;
        cells!(
            out,
            Text::known(kind),
            self.text(activity.name),
            threads.of(pid),
            threads.of(activity.thread)
        );
        self.id_and_times(out, activity, start);
    }

    #[inline(always)]
    fn id_and_times(self, out: &mut Vec<u8>, activity: &Activity, start: u64) {
        let EventNumbers {
            times,
            correlations,
            ..
        } = self.numbers;
        cells!(
            out,
            "",
            correlations.of(activity.correlation),
            times.of(start),
            times.of(activity.end)
        );
    }

    /// Queued work starts when it was queued.
    pub fn unfinished(self, out: &mut Vec<u8>, activity: &Activity) {
        self.api(out, activity, activity.since());
        cells!(out, "", self.text(activity.state.name()));
    }

    #[inline(always)]
    pub fn activity(self, out: &mut Vec<u8>, activity: &Activity) {
        match activity.detail {
            Detail::Range(_) | Detail::Call(_) => self.api(out, activity, activity.start),
            Detail::Kernel(work, dispatch) => self.dispatch(out, activity, work, dispatch),
            Detail::Copy(work, transfer) | Detail::Fill(work, transfer) => {
                self.operation(out, activity);
                cells!(
                    out,
                    "",
                    work.place.stream,
                    self.device(transfer.source),
                    self.device(transfer.destination)
                );
                self.id_and_times(out, activity, activity.start);
            }
            Detail::Allocation(allocation) => self.allocation(out, activity, allocation),
            Detail::GraphLaunch(it) => {
                self.api(out, activity, activity.start);
                cells!(
                    out,
                    "",
                    it.graph,
                    self.device(it.device),
                    it.stream,
                    it.dispatches
                );
            }
            Detail::DriverEvent(event) => self.driver_event(out, activity, event),
            // These have no domain, and so no file.
            Detail::Barrier(_)
            | Detail::Overhead
            | Detail::Window
            | Detail::Projection(_)
            | Detail::Wait(_) => {}
        }
    }

    fn operation(self, out: &mut Vec<u8>, activity: &Activity) {
        cells!(
            out,
            Text::known(numbering::kind_name(activity)),
            self.text(numbering::operation_name(activity))
        );
    }

    fn dispatch(self, out: &mut Vec<u8>, activity: &Activity, work: &Work, it: &Dispatch) {
        let Place {
            device,
            stream,
            queue,
        } = work.place;
        cells!(
            out,
            Text::known(numbering::kind_name(activity)),
            self.device(device),
            queue,
            stream
        );
        cells!(
            out,
            "",
            activity.thread,
            it.id,
            it.kernel.id,
            self.text(activity.name)
        );
        self.id_and_times(out, activity, activity.start);
        Self::resources(out, it);
        cells!(out, "", axes(it.workgroup), axes(it.grid));
    }

    fn resources(
        out: &mut Vec<u8>,
        Dispatch {
            kernel,
            shared_memory,
            private_memory,
            ..
        }: &Dispatch,
    ) {
        let lds = kernel
            .shared_memory
            .or(*shared_memory)
            .map(|it| u64::from(it).next_multiple_of(LDS_BLOCK));
        cells!(out, "", lds, *private_memory);
        cells!(
            out,
            "",
            kernel.vector_registers,
            kernel.accumulation_registers,
            kernel.scalar_registers
        );
    }

    fn allocation(self, out: &mut Vec<u8>, activity: &Activity, it: &Allocation) {
        let Activity {
            thread,
            correlation,
            start,
            end,
            ..
        } = *activity;
        self.operation(out, activity);
        cells!(out, "", self.device(it.device));
        match it.space {
            MemorySpace::Ordinary | MemorySpace::Virtual => {
                cells!(
                    out,
                    "",
                    it.bytes,
                    it.address.map(Address),
                    correlation,
                    start,
                    end
                );
            }
            MemorySpace::Scratch { queue, .. } => {
                cells!(
                    out,
                    "",
                    queue,
                    thread,
                    scratch_flags(it.space),
                    start,
                    end,
                    it.bytes
                );
            }
        }
    }

    fn driver_event(self, out: &mut Vec<u8>, activity: &Activity, it: &DriverEvent) {
        let (source, error, count) = match it.action {
            DriverAction::Migration { source, error, .. } => {
                (self.device(source), Some(error), None)
            }
            DriverAction::PageFault | DriverAction::Eviction | DriverAction::Unmapping => {
                (None, None, None)
            }
            DriverAction::Loss(count) => (None, None, Some(count)),
        };
        self.operation(out, activity);
        cells!(
            out,
            "",
            self.process.identity.pid,
            self.device(it.device),
            source
        );
        cells!(
            out,
            "",
            it.address.map(Address),
            it.bytes,
            error,
            count,
            activity.start,
            activity.end
        );
    }

    pub fn counter(
        self,
        out: &mut Vec<u8>,
        activity: &Activity,
        work: &Work,
        it: &Dispatch,
        sum: CounterValue,
    ) {
        let [grid, workgroup] = [it.grid, it.workgroup].map(|size| size.map(numbering::volume));
        cells!(
            out,
            activity.correlation,
            it.id,
            self.device(work.place.device),
            work.place.queue
        );
        cells!(
            out,
            "",
            self.process.identity.pid,
            activity.thread,
            grid,
            it.kernel.id,
            self.text(activity.name),
            workgroup
        );
        Self::resources(out, it);
        self.counter_value(out, sum);
        cells!(out, "", activity.start, activity.end);
    }

    pub fn counter_sample(self, out: &mut Vec<u8>, sample: &Sample, sum: CounterValue) {
        cells!(
            out,
            sample.time,
            self.device(sample.device),
            self.process.identity.pid
        );
        self.counter_value(out, sum);
    }

    fn counter_value(self, out: &mut Vec<u8>, CounterValue { counter, value }: CounterValue) {
        let value = value.is_finite().then(|| match value {
            1.0.. => format!("{value:.6}"),
            _ => scientific(value, 8),
        });
        cells!(
            out,
            "",
            self.text(self.process.tables.counter_name(counter)),
            value.as_deref()
        );
    }

    pub fn program_counter(self, out: &mut Vec<u8>, sample: &Sample, it: &ProgramCounter) {
        let [instruction, line] =
            [it.instruction, it.source_line].map(|text| self.text(text.unwrap_or("")));
        cells!(
            out,
            sample.time,
            it.lanes,
            it.dispatch,
            instruction,
            line,
            it.correlation
        );
        if let Some(it) = it.issue {
            cells!(
                out,
                "",
                u8::from(it.issued),
                self.text(it.instruction_type),
                self.text(it.stall_reason),
                it.waves
            );
        }
    }

    pub fn agent(self, out: &mut Vec<u8>, it: &Device) {
        cells!(out, it.node, it.visible_index, self.text(it.type_name()));
        cells!(
            out,
            "",
            Commas(
                AGENT_PROPERTIES
                    .split(' ')
                    .map(|name| it.properties.get(name))
            )
        );
        cells!(
            out,
            "",
            Commas([&it.name, &it.vendor, &it.product, &it.model].map(|it| self.text(it)))
        );
    }
}

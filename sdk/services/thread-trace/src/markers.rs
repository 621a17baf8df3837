//! One packet that tells a trace of many code objects.

use rocscope_counters::HsaGpu;
use rocscope_gpu::LoadedCode;
use rocscope_metrics::aqlprofile::PacketMemory;
use rocscope_metrics::aqlprofile::thread_trace::{CodeChange, marker_commands};

/// A packet gives its list's length in 20 bits.
const MAX_WORDS: usize = (1 << 20) - 1;

/// The GPU must be done with it before it is dropped.
pub struct Markers {
    gpu: HsaGpu,
    /// `None` if there is nothing to tell.
    pub packet: Option<[u64; 8]>,
}

impl Markers {
    /// If there are too many, the oldest are left out.
    pub fn new(gpu: HsaGpu, change: CodeChange, objects: &[LoadedCode]) -> Option<Self> {
        let mut commands = Vec::new();
        for it in objects.iter().rev() {
            let marker = marker_commands(gpu.agent.handle, change, it.id, it.base, it.size)?;
            if commands.len() + marker.len() <= MAX_WORDS {
                commands.extend(marker);
            }
        }
        let packet = match commands.is_empty() {
            true => None,
            false => Some(gpu.session.runtime.command_packet(gpu.agent, &commands)?),
        };
        Some(Self { gpu, packet })
    }
}

impl Drop for Markers {
    fn drop(&mut self) {
        if let Some([_, list, ..]) = self.packet {
            // SAFETY: the list is this packet's alone, and the GPU is done with it.
            self.gpu.while_running(|| unsafe { self.gpu.free(list) });
        }
    }
}

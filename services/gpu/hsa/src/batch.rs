//! The transfers that a batch of copy operations stands for.

use crate::copy::Transfer;
use rocscope_abi::hsa::*;

pub fn volume(range: &hsa_dim3_t) -> u64 {
    (u64::from(range.x) * u64::from(range.y)).saturating_mul(range.z.into())
}

/// The operations of a batch that share a completion signal.
pub struct Group {
    pub signal: hsa_signal_t,
    /// Positions in the batch.
    pub members: Vec<usize>,
    pub transfers: Vec<Transfer>,
}

/// `None` if an operation is of an unknown kind, or lacks an array.
///
/// # Safety
/// The operations' arrays are null or as long as they say.
pub unsafe fn group_by_signal(operations: &[hsa_amd_memory_copy_op_t]) -> Option<Vec<Group>> {
    let mut groups: Vec<Group> = Vec::new();
    for (member, operation) in operations.iter().enumerate() {
        let signal = operation.completion_signal;
        let known = groups.iter().rposition(|group| group.signal == signal);
        let position = known.unwrap_or_else(|| {
            let (members, transfers) = Default::default();
            groups.push(Group {
                signal,
                members,
                transfers,
            });
            groups.len() - 1
        });
        let group = &mut groups[position];
        group.members.push(member);
        for entry in 0..usize::from(operation.num_entries.max(1)) {
            // SAFETY: the entry is within the operation's arrays.
            let transfer = unsafe { read_entry(operation, entry) }?;
            group.transfers.push(transfer);
            if operation.type_ == HSA_AMD_MEMORY_COPY_OP_LINEAR_SWAP {
                let is_list = operation.num_entries != 0;
                group.transfers.push(Transfer {
                    destination: transfer.source,
                    destination_agent: transfer.source_agent,
                    source: transfer.destination,
                    source_agent: transfer.destination_agent,
                    bytes: if is_list {
                        transfer.bytes
                    } else {
                        operation.dst_size
                    },
                });
            }
        }
    }
    Some(groups)
}

/// # Safety
/// The operation's arrays are null or longer than `entry`.
unsafe fn read_entry(operation: &hsa_amd_memory_copy_op_t, entry: usize) -> Option<Transfer> {
    unsafe fn item<T: Copy>(array: u64, entry: usize) -> Option<T> {
        // SAFETY: the caller of `read_entry` vouches for the length.
        (array != 0).then(|| unsafe { (array as *const T).add(entry).read() })
    }

    let &hsa_amd_memory_copy_op_t {
        src,
        dst,
        dst_agent,
        size,
        ..
    } = operation;
    let is_list = operation.num_entries != 0;
    // SAFETY: each array is read as what the operation's type says that it holds.
    unsafe {
        let word = |field| {
            if is_list {
                item(field, entry)
            } else {
                Some(field)
            }
        };
        let corner = |array| item::<hsa_amd_memory_copy_rect_ptr_t>(array, entry);
        let (destination, source, bytes) = match operation.type_ {
            _ if operation.version != HSA_AMD_MEMORY_COPY_OP_VERSION => return None,
            HSA_AMD_MEMORY_COPY_OP_LINEAR_BROADCAST => (word(dst)?, src, size),
            HSA_AMD_MEMORY_COPY_OP_LINEAR..=HSA_AMD_MEMORY_COPY_OP_LINEAR_INDIRECT_SRCDST => {
                (word(dst)?, word(src)?, word(size)?)
            }
            HSA_AMD_MEMORY_COPY_OP_RECT if is_list => (
                corner(dst)?.pitched_ptr.base,
                corner(src)?.pitched_ptr.base,
                volume(&item(size, entry)?),
            ),
            _ => return None,
        };
        Some(Transfer {
            destination,
            destination_agent: hsa_agent_t {
                handle: word(dst_agent)?,
            },
            source,
            source_agent: operation.src_agent,
            bytes,
        })
    }
}

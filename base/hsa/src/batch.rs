//! The transfers that a batch of copy operations stands for.

use crate::copy::CopyRequest;
use rocscope_abi::hsa::*;

pub fn volume(range: &hsa_dim3_t) -> u64 {
    (u64::from(range.x) * u64::from(range.y)).saturating_mul(range.z.into())
}

/// The operations of a batch that share a completion signal.
pub struct Group {
    pub signal: hsa_signal_t,
    /// Positions in the batch.
    pub members: Vec<usize>,
    pub transfers: Vec<CopyRequest>,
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
        let group = groups.get_mut(position)?;
        group.members.push(member);
        for entry in 0..usize::from(operation.num_entries.max(1)) {
            // SAFETY: the entry is within the operation's arrays.
            let transfer = unsafe { read_entry(operation, entry) }?;
            group.transfers.push(transfer);
            if operation.type_ == HSA_AMD_MEMORY_COPY_OP_LINEAR_SWAP {
                let is_list = operation.num_entries != 0;
                group.transfers.push(CopyRequest {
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
unsafe fn read_entry(operation: &hsa_amd_memory_copy_op_t, entry: usize) -> Option<CopyRequest> {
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
        Some(CopyRequest {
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

#[cfg(test)]
mod tests {
    use super::*;

    fn address<T>(array: &[T]) -> u64 {
        array.as_ptr() as u64
    }

    /// Each as its source, its destination, its destination's agent and its size.
    fn transfers(operation: hsa_amd_memory_copy_op_t) -> Option<Vec<[u64; 4]>> {
        // SAFETY: the arrays below have two entries.
        let groups = unsafe { group_by_signal(&[operation]) }?;
        let facts = |it: &CopyRequest| {
            [
                it.source,
                it.destination,
                it.destination_agent.handle,
                it.bytes,
            ]
        };
        Some(groups[0].transfers.iter().map(facts).collect())
    }

    #[test]
    fn each_kind_of_operation_gives_its_transfers() {
        let (sources, destinations, agents, sizes) =
            ([1_u64, 2], [3_u64, 4], [5_u64, 6], [7_u64, 8]);
        let list = hsa_amd_memory_copy_op_t {
            version: HSA_AMD_MEMORY_COPY_OP_VERSION,
            num_entries: 2,
            src: address(&sources),
            src_agent: hsa_agent_t { handle: 9 },
            dst: address(&destinations),
            dst_agent: address(&agents),
            size: address(&sizes),
            ..Default::default()
        };
        assert_eq!(transfers(list).unwrap(), [[1, 3, 5, 7], [2, 4, 6, 8]]);

        let mut broadcast = list;
        (broadcast.type_, broadcast.src, broadcast.size) =
            (HSA_AMD_MEMORY_COPY_OP_LINEAR_BROADCAST, 1, 7);
        assert_eq!(transfers(broadcast).unwrap(), [[1, 3, 5, 7], [1, 4, 6, 7]]);

        let mut swap = broadcast;
        (swap.type_, swap.num_entries) = (HSA_AMD_MEMORY_COPY_OP_LINEAR_SWAP, 0);
        (swap.dst, swap.dst_agent, swap.dst_size) = (3, 5, 8);
        assert_eq!(transfers(swap).unwrap(), [[1, 3, 5, 7], [3, 1, 9, 8]]);

        let corners = [1, 2].map(|base| hsa_amd_memory_copy_rect_ptr_t {
            pitched_ptr: hsa_pitched_ptr_t {
                base,
                ..Default::default()
            },
            ..Default::default()
        });
        let ranges = [2, 3].map(|x| hsa_dim3_t { x, y: 10, z: 100 });
        let mut boxes = list;
        (boxes.type_, boxes.size) = (HSA_AMD_MEMORY_COPY_OP_RECT, address(&ranges));
        (boxes.src, boxes.dst) = (address(&corners), address(&corners));
        assert_eq!(
            transfers(boxes).unwrap(),
            [[1, 1, 5, 2000], [2, 2, 6, 3000]]
        );

        assert_eq!(transfers(hsa_amd_memory_copy_op_t { dst: 0, ..list }), None);
        assert_eq!(
            transfers(hsa_amd_memory_copy_op_t { version: 2, ..list }),
            None
        );
    }
}

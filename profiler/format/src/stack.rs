//! The frames in a [`Stack`] record.

use crate::records::Stack;

const FRAME_BYTES: usize = 12;

/// Where a frame is, in terms that hold wherever its module was loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FrameAddress {
    /// The id of a [`Module`](crate::Module), or [`Self::INTERPRETED`].
    pub module: u32,
    /// The address of a byte of the calling instruction, as the module's own file gives addresses.
    pub offset: u64,
}

impl FrameAddress {
    /// The module of an interpreter's frames, whose offsets only number their symbols.
    pub const INTERPRETED: u32 = 0;

    pub fn append_to(self, frames: &mut Vec<u8>) {
        frames.extend(self.module.to_le_bytes());
        frames.extend(self.offset.to_le_bytes());
    }
}

impl<'a> Stack<'a> {
    /// The innermost comes first.
    pub fn addresses(self) -> impl Iterator<Item = FrameAddress> + 'a {
        let (frames, _) = self.frames.as_chunks::<FRAME_BYTES>();
        frames
            .iter()
            .map(|&[a, b, c, d, offset @ ..]| FrameAddress {
                module: u32::from_le_bytes([a, b, c, d]),
                offset: u64::from_le_bytes(offset),
            })
    }
}

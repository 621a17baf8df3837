//! The kernels by which HIP copies and fills memory.
//!
//! Their arguments say exactly what each moves. The HIP call does not: it may leave the direction to
//! HIP, be split into pieces, or launch a whole graph.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blit {
    Copy,
    CopyRectangle,
    Fill,
    FillRectangle,
    CopyToImage,
    CopyFromImage,
    CopyImage,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Transfer {
    /// The source and the destination of a copy. `None` is an image, on the kernel's own GPU.
    pub addresses: Option<[Option<u64>; 2]>,
    pub bytes: u64,
}

const ALL: [Blit; 7] = [
    Blit::Copy,
    Blit::CopyRectangle,
    Blit::Fill,
    Blit::FillRectangle,
    Blit::CopyToImage,
    Blit::CopyFromImage,
    Blit::CopyImage,
];
const BLIT_BITS: u32 = 3;

/// The place of the channels' type and order in ROCr's descriptor of an image, in 64-bit words.
pub const IMAGE_FORMAT_WORD: usize = 4;

/// A hash set of kernel ids, each followed by the bits of its [`Blit`]. HIP loads a few for each GPU.
static KNOWN: [AtomicU64; 1024] = [const { AtomicU64::new(0) }; _];

fn places(kernel: u64) -> impl Iterator<Item = &'static AtomicU64> {
    let first = kernel as usize % KNOWN.len();
    (first..first + KNOWN.len()).filter_map(|place| KNOWN.get(place % KNOWN.len()))
}

/// Takes note of a kernel that has been loaded, if it is one of these.
pub fn learn(kernel: u64, name: &[u8], argument_bytes: u32) {
    let blit = match name {
        b"__amd_rocclr_copyBuffer.kd" => Blit::Copy,
        b"__amd_rocclr_copyBufferRect.kd" | b"__amd_rocclr_copyBufferRectAligned.kd" => {
            Blit::CopyRectangle
        }
        b"__amd_rocclr_fillBufferAligned.kd" => Blit::Fill,
        b"__amd_rocclr_fillBufferAligned2D.kd" => Blit::FillRectangle,
        b"__amd_rocclr_copyBufferToImage.kd" => Blit::CopyToImage,
        b"__amd_rocclr_copyImageToBuffer.kd" => Blit::CopyFromImage,
        b"__amd_rocclr_copyImage.kd" | b"__amd_rocclr_copyImage1DA.kd" => Blit::CopyImage,
        _ => return,
    };
    if argument_bytes as usize >= blit.words() * size_of::<u64>() {
        let entry = kernel << BLIT_BITS | blit as u64;
        places(kernel).any(|place| place.compare_exchange(0, entry, Relaxed, Relaxed).is_ok());
    }
}

impl Blit {
    #[inline]
    pub fn of(kernel: u64) -> Option<Self> {
        let entries = places(kernel).map(|place| place.load(Relaxed));
        let entry = entries
            .take_while(|&entry| entry != 0)
            .find(|entry| entry >> BLIT_BITS == kernel)?;
        ALL.get(entry as usize % (1 << BLIT_BITS)).copied()
    }

    /// How many 64-bit words of arguments it has at least.
    pub fn words(self) -> usize {
        match self {
            Self::Copy => 5,
            Self::CopyRectangle => 16,
            Self::Fill => 4,
            Self::FillRectangle => 9,
            Self::CopyToImage | Self::CopyFromImage => 20,
            Self::CopyImage => 8,
        }
    }

    /// `None` if the arguments are not laid out as they are from ROCm 6.3 to 7.2. They may be in the
    /// GPU's memory, where each `word` is slow to read. `format_of` gives an image's [`IMAGE_FORMAT_WORD`].
    pub fn transfer(
        self,
        word: impl Fn(usize) -> Option<u64>,
        format_of: impl Fn(u64) -> Option<u64>,
    ) -> Option<Transfer> {
        // Of 32-bit numbers: a size has three, and a format begins with its channels and their bytes.
        let product = |at: usize, count: usize| {
            (2 * at..2 * at + count).try_fold(1u64, |product, half| {
                product.checked_mul(u64::from((word(half / 2)? >> (half % 2 * 32)) as u32))
            })
        };
        let (addresses, bytes) = match self {
            Self::Copy => {
                let (destination, bytes) = (word(1)?, word(2)?);
                // The remainder, and the end of what precedes it, say the size again.
                let end = word(4)?.checked_add(u64::from(word(3)? as u32))?;
                (end.checked_sub(destination)? == bytes).then_some(())?;
                (Some([word(0), Some(destination)]), bytes)
            }
            Self::CopyRectangle => {
                // The width in units, the rows, the layers, and the unit.
                let bytes = (12..16).try_fold(1u64, |bytes, at| bytes.checked_mul(word(at)?))?;
                (Some([word(0), word(1)]), bytes)
            }
            Self::Fill => (None, word(3)?.checked_sub(word(0)?)?),
            Self::FillRectangle => (None, word(7)?.checked_mul(word(8)?)?),
            Self::CopyToImage => (
                Some([word(0), None]),
                product(10, 3)?.checked_mul(product(12, 2)?)?,
            ),
            Self::CopyFromImage => (
                Some([None, word(1)]),
                product(12, 3)?.checked_mul(product(14, 2)?)?,
            ),
            Self::CopyImage => {
                let pixel = pixel_bytes(format_of(word(0)?)?)?;
                (Some([None, None]), product(6, 3)?.checked_mul(pixel)?)
            }
        };
        Some(Transfer { addresses, bytes })
    }
}

/// For an `hsa_ext_image_format_t` that HIP's arrays can have.
fn pixel_bytes(format: u64) -> Option<u64> {
    let channel = match format as u32 {
        0 | 2 | 8 | 11 => 1,
        1 | 3 | 9 | 12 | 14 => 2,
        10 | 13 | 15 => 4,
        _ => return None,
    };
    let channels = match format >> 32 {
        1 => 1,
        3 => 2,
        8 => 4,
        _ => return None,
    };
    Some(channel * channels)
}

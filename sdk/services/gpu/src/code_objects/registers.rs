//! How many registers a kernel is given, by the encoding in LLVM's AMDGPU user guide.

use rocscope_abi::hsa::amd_kernel_descriptor_t;

#[derive(Default, PartialEq, Eq, Debug)]
pub struct Registers {
    pub scalar: u32,
    pub vector: u32,
    pub accumulation: u32,
}

const WAVE32: u16 = 1 << 10;

/// `target` is the topology's `gfx_target_version`.
pub fn count(descriptor: &amd_kernel_descriptor_t, target: u32) -> Registers {
    let vector_blocks = (descriptor.compute_pgm_rsrc1 & 0x3f) + 1;
    let scalar_blocks = (descriptor.compute_pgm_rsrc1 >> 6 & 0xf) / 2 + 1;
    let (vector, accumulation) = match target {
        // gfx908 has two files of the same size.
        90008 => (vector_blocks * 4, vector_blocks * 4),
        // From gfx90a to gfx950 there is one, which the kernel splits.
        90010 | 90400..=90599 => {
            let split = ((descriptor.compute_pgm_rsrc3 & 0x3f) + 1) * 4;
            (split, (vector_blocks * 8).saturating_sub(split))
        }
        // gfx1250 addresses 1,024 registers with the same field, so its blocks are twice as large.
        120_500..=120_599 => (vector_blocks * 16, 0),
        _ if descriptor.kernel_code_properties & WAVE32 != 0 => (vector_blocks * 8, 0),
        _ => (vector_blocks * 4, 0),
    };
    // Since gfx10 every wave gets all the scalar registers.
    let scalar = if target >= 100_000 {
        128
    } else {
        scalar_blocks * 16
    };
    Registers {
        scalar,
        vector,
        accumulation,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_generation_has_its_own_encoding() {
        let mut descriptor = amd_kernel_descriptor_t {
            compute_pgm_rsrc1: 4 << 6 | 31,
            compute_pgm_rsrc3: 39,
            ..Default::default()
        };
        let counts = |descriptor: &_, target| {
            let Registers {
                scalar,
                vector,
                accumulation,
            } = count(descriptor, target);
            [scalar, vector, accumulation]
        };
        assert_eq!(counts(&descriptor, 90006), [48, 128, 0]);
        assert_eq!(counts(&descriptor, 90008), [48, 128, 128]);
        assert_eq!(counts(&descriptor, 90010), [48, 160, 96]);
        assert_eq!(counts(&descriptor, 90500), [48, 160, 96]);
        descriptor.kernel_code_properties = WAVE32;
        assert_eq!(counts(&descriptor, 110000), [128, 256, 0]);
        assert_eq!(counts(&descriptor, 120001), [128, 256, 0]);
        assert_eq!(counts(&descriptor, 120500), [128, 512, 0]);
    }
}

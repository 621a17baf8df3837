//! The files under `/sys/class/drm` by which rocm-smi finds and describes the GPUs.

use super::topology::{FIRST_RENDER_MINOR, pci_bus, unique_id};
use crate::models::{MARKETING_NAME, MEMORY_CLOCK_MHZ, Model, VENDOR_ID};

/// A GPU's card and its render node.
fn names(gpu: u64) -> [String; 2] {
    let minor = u64::from(FIRST_RENDER_MINOR) + gpu;
    [format!("card{gpu}"), format!("renderD{minor}")]
}

/// Every file, as its path below the `drm` folder and its text.
pub fn files(gpus: &[&Model]) -> Vec<(String, String)> {
    let mut files = Vec::new();
    for (gpu, model) in (0..).zip(gpus) {
        let [card, render] = names(gpu);
        let (card_number, render_number) = (format!("drm/{card}/dev"), format!("drm/{render}/dev"));
        let attributes = [
            ("vendor", format!("{VENDOR_ID:#06x}")),
            ("device", format!("{:#06x}", model.device_id)),
            ("subsystem_vendor", format!("{VENDOR_ID:#06x}")),
            ("subsystem_device", "0x0000".into()),
            ("revision", "0x00".into()),
            ("unique_id", format!("{:016x}", unique_id(gpu))),
            ("product_name", MARKETING_NAME.to_string_lossy().into()),
            ("numa_node", "0".into()),
            ("mem_info_vram_total", model.memory_bytes.to_string()),
            ("mem_info_vis_vram_total", model.memory_bytes.to_string()),
            ("power_dpm_force_performance_level", "auto".into()),
            ("pp_dpm_sclk", format!("0: {}Mhz *", model.clock_mhz)),
            ("pp_dpm_mclk", format!("0: {MEMORY_CLOCK_MHZ}Mhz *")),
            (&card_number, format!("226:{gpu}")),
            (
                &render_number,
                format!("226:{}", u64::from(FIRST_RENDER_MINOR) + gpu),
            ),
        ];
        for name in [&card, &render] {
            let file = |(path, text): &(&str, String)| {
                (format!("{name}/device/{path}"), format!("{text}\n"))
            };
            files.extend(attributes.iter().map(file));
        }
    }
    files
}

/// What `readlink` says of each folder in `drm`. Its PCI address is read from there.
pub fn links(gpus: &[&Model]) -> impl Iterator<Item = (String, String)> {
    (0..gpus.len() as u64).flat_map(|gpu| {
        let bus = format!("0000:{:02x}", pci_bus(gpu));
        names(gpu).map(|name| {
            let target = format!("../../devices/pci{bus}/{bus}:00.0/drm/{name}");
            (name, target)
        })
    })
}

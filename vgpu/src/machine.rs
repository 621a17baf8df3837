//! The machine that the settings describe.

use once_cell::race::OnceBox;

use crate::settings::Settings;
use crate::sysfs::Tree;

pub struct Machine {
    pub settings: Settings,
    pub sysfs: Tree,
}

impl Machine {
    /// The settings are read when a program first looks for a GPU. Bad ones leave it with none.
    pub fn get() -> Option<&'static Machine> {
        static MACHINE: OnceBox<Option<Machine>> = OnceBox::new();
        MACHINE.get_or_init(|| Box::new(Machine::new())).as_ref()
    }

    fn new() -> Option<Machine> {
        let settings = Settings::from_environment()
            .inspect_err(|problem| crate::warn(format_args!("no GPU: {problem}")))
            .ok()?;
        let sysfs = Tree::new(&settings);
        Some(Machine { settings, sysfs })
    }
}

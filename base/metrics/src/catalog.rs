//! The counters that one kind of GPU has.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::hardware::PROPERTIES;
use crate::program::Compiler;
use crate::{
    Block, Definition, Definitions, Formula, Geometry, Hardware, HardwareEvent, InstanceShape,
    Program, Result, aqlprofile,
};

/// A counter that a GPU can give.
pub struct Metric {
    pub definition: Arc<Definition>,
    pub shape: InstanceShape,
    /// What the hardware must count for it.
    pub events: BTreeSet<HardwareEvent>,
}

pub struct Catalog {
    pub geometry: Geometry,
    /// The constants come first.
    pub metrics: Vec<Metric>,
    /// The definitions that make no sense on this GPU, with a sentence that says why.
    pub unusable: Vec<(Arc<Definition>, String)>,
    pub(crate) definitions: BTreeMap<String, Arc<Definition>>,
    pub(crate) blocks: BTreeMap<String, Block>,
}

impl Catalog {
    /// Asks aqlprofile for the blocks. `None` if there are no definitions for this architecture.
    pub fn load(definitions: &Definitions, hardware: &Hardware) -> Result<Option<Self>> {
        let defined = definitions.of(&hardware.architecture);
        if defined.is_empty() {
            return Ok(None);
        }
        let gpu = aqlprofile::RegisteredGpu::register(hardware)?;
        Ok(Some(Self::new(defined, hardware, |name| gpu.block(name))))
    }

    pub fn new(
        defined: Vec<Arc<Definition>>,
        hardware: &Hardware,
        find_block: impl Fn(&str) -> Option<Block>,
    ) -> Self {
        let constants = PROPERTIES.iter().map(|&name| {
            Arc::new(Definition {
                name: name.into(),
                description: format!("The GPU's property {name}"),
                formula: Formula::Property,
                place: None,
            })
        });
        let defined = defined
            .into_iter()
            .filter(|it| !PROPERTIES.contains(&it.name.as_str()));
        let all: Vec<_> = constants.chain(defined).collect();
        let block_names: BTreeSet<_> = (all.iter())
            .filter_map(|it| match &it.formula {
                Formula::Event { block, .. } => Some(block),
                _ => None,
            })
            .collect();
        let mut catalog = Self {
            geometry: hardware.geometry(),
            metrics: Vec::new(),
            unusable: Vec::new(),
            definitions: (all.iter().map(|it| (it.name.clone(), Arc::clone(it)))).collect(),
            blocks: (block_names.into_iter())
                .filter_map(|name| Some((name.clone(), find_block(name)?)))
                .collect(),
        };
        for definition in all {
            match catalog.examine(&definition, hardware) {
                Ok(metric) => catalog.metrics.push(metric),
                Err(cause) => {
                    let sentence = definition.fault(&cause);
                    catalog.unusable.push((definition, sentence));
                }
            }
        }
        catalog
    }

    fn examine(&self, definition: &Arc<Definition>, hardware: &Hardware) -> Result<Metric> {
        let program = self.compile([definition.name.as_str()], hardware)?;
        let events = program.events.keys().copied().collect();
        match self.fits(&events) {
            true => Ok(Metric {
                definition: Arc::clone(definition),
                shape: program
                    .results
                    .first()
                    .map_or(InstanceShape::SCALAR, |it| it.shape),
                events,
            }),
            false => Err("it needs more events than can be counted at once".into()),
        }
    }

    pub fn find(&self, name: &str) -> Option<&Metric> {
        self.metrics.iter().find(|it| it.definition.name == name)
    }

    pub fn block(&self, id: u32) -> Option<&Block> {
        self.blocks.values().find(|block| block.id == id)
    }

    /// Whether the hardware can count all of these at once.
    pub fn fits(&self, events: &BTreeSet<HardwareEvent>) -> bool {
        let events: Vec<_> = events.iter().collect();
        events.chunk_by(|a, b| a.block == b.block).all(|same| {
            // With both resolutions of one event, aqlprofile misorders the slots.
            let mut kinds = same.chunk_by(|a, b| a.number == b.number);
            let slots = self.block(same[0].block).map_or(0, |it| it.slots);
            same.len() <= slots && kinds.all(|it| it.len() <= 2)
        })
    }

    pub fn compile<'a>(
        &'a self,
        names: impl IntoIterator<Item = &'a str>,
        hardware: &'a Hardware,
    ) -> Result<Program> {
        Compiler::new(self, hardware).compile(names)
    }
}

//! The ELF images of code objects, put together from their pieces.

use std::collections::BTreeMap;
use std::io;

use crate::{Record, Recording, Section};

impl Recording {
    /// `None` unless the recording has all of it.
    pub fn code_image(&self, id: u64) -> io::Result<Option<Vec<u8>>> {
        let mut found = None;
        self.for_each_code_image(|it| it == id, |_, image| found = Some(image))?;
        Ok(found)
    }

    /// Gives `visit` each whole image that is `wanted`, with its code object's id, in one pass.
    pub fn for_each_code_image(
        &self,
        wanted: impl Fn(u64) -> bool,
        mut visit: impl FnMut(u64, Vec<u8>),
    ) -> io::Result<()> {
        // With the size that each will have.
        let mut begun = BTreeMap::new();
        self.for_each(Section::Metadata, |record| match record {
            Record::CodeObject(it) if wanted(it.id) => {
                begun.insert(it.id, (it.memory_size, Vec::new()));
            }
            Record::CodeObjectImage(piece) => {
                let (id, so_far) = (piece.code_object, begun.remove(&piece.code_object));
                let Some((size, mut image)) = so_far.filter(|it| it.1.len() as u64 == piece.offset)
                else {
                    return;
                };
                image.extend_from_slice(piece.bytes);
                match image.len() as u64 == size {
                    true => visit(id, image),
                    false => drop(begun.insert(id, (size, image))),
                }
            }
            _ => {}
        })
    }
}

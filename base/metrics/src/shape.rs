//! The instances of a counter.

use std::ffi::CStr;

/// Numbered as in the SDK's record ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dimension {
    Chiplet = 1,
    Die,
    Engine,
    Agent,
    Array,
    WorkgroupProcessor,
    Instance,
}

impl Dimension {
    #[rustfmt::skip]
    pub const ALL: [Self; 7] = [
        Self::Chiplet, Self::Die, Self::Engine, Self::Agent, Self::Array, Self::WorkgroupProcessor, Self::Instance,
    ];
    /// The width of a position in a record's id.
    pub const BITS: u32 = 6;

    pub fn c_name(self) -> &'static CStr {
        match self {
            Self::Chiplet => c"DIMENSION_XCC",
            Self::Die => c"DIMENSION_AID",
            Self::Engine => c"DIMENSION_SHADER_ENGINE",
            Self::Agent => c"DIMENSION_AGENT",
            Self::Array => c"DIMENSION_SHADER_ARRAY",
            Self::WorkgroupProcessor => c"DIMENSION_WGP",
            Self::Instance => c"DIMENSION_INSTANCE",
        }
    }

    pub fn name(self) -> &'static str {
        self.c_name().to_str().unwrap_or_default()
    }

    /// Where its position is in a record's id.
    pub fn shift(self) -> u32 {
        Self::BITS * (self as u32 - 1)
    }
}

/// A size for each dimension, or 0 where it is absent. Instances are numbered with the first dimension
/// varying fastest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct InstanceShape([u8; Dimension::ALL.len()]);

impl InstanceShape {
    pub const SCALAR: Self = Self([0; _]);

    pub fn with(mut self, dimension: Dimension, size: u8) -> Self {
        self.0[dimension as usize - 1] = size;
        self
    }

    pub fn size(self, dimension: Dimension) -> usize {
        self.0[dimension as usize - 1].into()
    }

    pub fn instances(self) -> usize {
        self.dimensions().map(|(_, size)| size).product()
    }

    /// As tools see them: a scalar has one instance.
    pub fn dimensions(self) -> impl Iterator<Item = (Dimension, usize)> {
        let shown = match self {
            Self::SCALAR => self.with(Dimension::Instance, 1),
            _ => self,
        };
        let sizes = Dimension::ALL.map(|dimension| (dimension, shown.size(dimension)));
        sizes.into_iter().filter(|&(_, size)| size > 0)
    }

    pub fn positions(self, mut instance: usize) -> impl Iterator<Item = (Dimension, usize)> {
        self.dimensions().map(move |(dimension, size)| {
            let position = instance % size;
            instance /= size;
            (dimension, position)
        })
    }

    /// The instance at these positions. Those in dimensions that it lacks are ignored.
    pub fn instance(self, positions: impl IntoIterator<Item = (Dimension, usize)>) -> usize {
        let stride = |dimension: Dimension| -> usize {
            let earlier = self.0[..dimension as usize - 1].iter();
            earlier.map(|&size| usize::from(size.max(1))).product()
        };
        (positions.into_iter())
            .filter(|&(dimension, _)| self.size(dimension) > 0)
            .map(|(dimension, position)| position * stride(dimension))
            .sum()
    }
}

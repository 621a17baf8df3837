//! Wrapping functions that HSA has once for each memory order.

/// Declares the hooks of a function's variants, which have one signature and one wrapper.
macro_rules! variants {
    ($hooks:ident, $install:ident, $wrapper:ident: $first:ident $($rest:ident)*; $($position:literal)+) => {
        static $hooks: [SlotHook<slots::$first>; [$($position),+].len()] =
            [SlotHook::new(slots::$first), $(SlotHook::new(slots::$rest)),*];

        fn $install(tables: &HsaTables) {
            $($hooks[$position].install(tables, LAYER, $wrapper::<$position>);)+
        }
    };
}
pub(crate) use variants;

#[inline(always)]
#[expect(clippy::indexing_slicing, reason = "it is checked when it is compiled")]
pub fn variant<const VARIANT: usize, const COUNT: usize, T>(hooks: &[T; COUNT]) -> &T {
    const { assert!(VARIANT < COUNT) };
    &hooks[VARIANT]
}

//! The functions of every runtime's dispatch table, one line each.
//!
//! A line reads `id name(argument: type, ...) -> type, tracer N, since S;`:
//!
//! - `id` is the slot in the table, which is also the SDK's operation id.
//! - `tracer` is roctracer's id, where there is one: `hip_api_id_t` as HIP 7 numbers it, or
//!   `hsa_api_id_t`.
//! - `since` is the table's step version that added the function.
//!
//! Each list becomes a module with a constant for each id, a `TABLE` that describes the functions
//! and `wrappers`, which gives a replacement for each of them. The types are in [`types`].

mod c_type;
mod payloads;
mod table;
pub mod types;
mod wrapper;

pub use c_type::{CType, Shape, StructMember, Type};
pub use payloads::*;
pub use table::{Function, FunctionList, FunctionParameter, TableId};
pub use wrapper::{Entry, Interceptor, PendingCall, Target};

/// Expands a list. `unnumbered` counts the functions at its end that the SDK has no id for.
macro_rules! functions {
    (
        table $table:ident, arguments $union:ident $(, unnumbered $unnumbered:literal)?;
        $(
            $id:literal $name:ident($($argument:ident: $type:ty),*) -> $result:ty
            $(, tracer $tracer:literal)? $(, since $since:literal)?;
        )*
    ) => {
        use super::types::*;
        use super::wrapper::Wrap;
        use super::{CType, Entry, Function, Interceptor, FunctionList, TableId};

        $(pub const $name: u32 = $id;)*

        pub static TABLE: FunctionList = FunctionList {
            id: TableId::$table,
            unnumbered: 0 $(+ $unnumbered)?,
            functions: &[$(Function {
                id: $id,
                since: 0 $(+ $since)?,
                tracer: Function::optional(&[$($tracer)?]),
                names: concat!(stringify!($name), "\0" $(, stringify!($argument), "\0")*),
                types: &[$(<$type>::TYPE),*],
                result: <$result>::TYPE,
            }),*],
        }
        .checked(size_of::<super::$union>());

        /// For each id, a function with the right signature that hands its calls to `I`.
        pub const fn wrappers<I: Interceptor>() -> &'static [Entry] {
            const {
                &[$(<fn($(<$type as CType>::Passed),*) -> <$result as CType>::Passed
                    as Wrap<I, { TableId::$table as u8 }, $id>>::WRAPPER),*]
            }
        }
    };
}

pub mod hip_compiler;
pub mod hip_runtime;
pub mod hip_work;
pub mod hsa_amd_ext;
pub mod hsa_core;
pub mod hsa_finalize_ext;
pub mod hsa_image_ext;
pub mod rccl;
pub mod rocdecode;
pub mod rocjpeg;

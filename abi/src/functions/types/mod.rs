//! The C types that the function lists use, one line each. Strings are C++ mangled names.
//!
//! - `typedef NAME = TYPE` is another name for a type.
//! - `handle NAME "P..."` is a pointer to a hidden struct or to a function.
//! - `enum NAME "..." { VALUE "LABEL", ... }` lists labels if the value is printed as one.
//! - `struct NAME "..." [WORD; COUNT] { FIELD: TYPE as OFFSET, ... }` has the alignment and size
//!   of that array, and lists the fields to print. `bare` before them leaves out the braces.
//! - `opaque NAME "..."` is a struct that is only ever pointed to, and isn't printed.
//!
//! Where C has no such name, the spelling follows it: `enum hipLimit_t = "enum hipLimit_t" "..."`.

use super::c_type::Aggregate;
use super::{CType, Shape, StructMember, Type};

macro_rules! c_type {
    ($name:ident, $passed:ty, $description:expr) => {
        pub enum $name {}
        impl CType for $name {
            type Passed = $passed;
            const TYPE: &'static Type = &$description;
        }
    };
    ($name:ident, $passed:ty, $spelling:expr, $mangled:expr, $shape:expr) => {
        c_type!($name, $passed, Type::new::<$passed>($spelling, $mangled, $shape));
    };
    (typedef $name:ident = $target:ty) => {
        c_type!($name, <$target as CType>::Passed, Type { name: stringify!($name), ..*<$target>::TYPE });
    };
    (handle $name:ident $(= $spelling:literal)? $mangled:literal) => {
        c_type!($name, u64, [$($spelling,)? stringify!($name)][0], $mangled, HANDLE);
    };
    (opaque $name:ident $mangled:literal) => {
        c_type!($name, (), stringify!($name), $mangled, Shape::Opaque);
    };
    (enum $name:ident $(= $spelling:literal)? $mangled:literal $({ $($value:literal $label:literal),* })?) => {
        c_type!($name, u32, [$($spelling,)? stringify!($name)][0], $mangled, Shape::Enum {
            labels: &[$($(($value, $label)),*)?],
        });
    };
    (struct $name:ident $(= $spelling:literal)? $mangled:literal [$word:ty; $count:literal] $($bare:ident)? {
        $($field:ident $(.$member:ident)?: $type:ty as $offset:literal),*
    }) => {
        c_type!($name, Aggregate<[$word; $count]>, [$($spelling,)? stringify!($name)][0], $mangled, Shape::Record {
            fields: &[$(StructMember { name: concat!(stringify!($field) $(, ".", stringify!($member))?), offset: $offset, c_type: <$type>::TYPE }),*],
            braces: stringify!($($bare)?).is_empty(),
        });
    };
}

const HANDLE: Shape = Shape::Pointer {
    to: &Type::new::<()>("", "", Shape::Opaque),
    constant: false,
};

c_type!(void, (), "void", "v", Shape::Void);
c_type!(c_bool, u8, "bool", "b", Shape::Bool);
c_type!(c_char, u8, "char", "c", Shape::Char);
c_type!(int, u32, "int", "i", Shape::Signed);
c_type!(long, u64, "long", "l", Shape::Signed);
c_type!(uchar, u8, "unsigned char", "h", Shape::Unsigned);
c_type!(ushort, u16, "unsigned short", "t", Shape::Unsigned);
c_type!(uint, u32, "unsigned int", "j", Shape::Unsigned);
c_type!(ulong, u64, "unsigned long", "m", Shape::Unsigned);
c_type!(ullong, u64, "unsigned long long", "y", Shape::Unsigned);
c_type!(float, f32, "float", "f", Shape::Float);
c_type!(typedef int32_t = int);
c_type!(typedef int64_t = long);
c_type!(typedef uint8_t = uchar);
c_type!(typedef uint16_t = ushort);
c_type!(typedef uint32_t = uint);
c_type!(typedef uint64_t = ulong);
c_type!(typedef size_t = ulong);
// Text that the runtime has yet to write. HIP says `char`; the SDK says `void`, so none is read.
c_type!(output_char, u8, "void", "v", Shape::Void);
// AMD's SDK prints reserved arrays as `0`, and most structs inside other structs as `{}`.
c_type!(zero, (), "", "", Shape::Unsigned);
c_type!(struct elided "" [u8; 0] {});

mod hip;
mod hsa;
mod rccl;
mod rocdecode;
mod rocjpeg;

pub use hip::*;
pub use hsa::*;
pub use rccl::*;
pub use rocdecode::*;
pub use rocjpeg::*;

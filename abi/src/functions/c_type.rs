//! What is known of the C type of an argument: its spelling, its layout and how to print it.

use core::ffi::CStr;
use core::fmt;

/// A C type, as the function lists name it.
pub trait CType {
    /// A plain Rust type that is laid out and passed like the C type. Functions that differ only
    /// in what their pointers point to then share one wrapper body.
    type Passed: Copy + 'static;
    const TYPE: &'static Type;
}

#[derive(Clone, Copy)]
pub struct Type {
    /// The C spelling. Empty for `T*` and `T[N]`, which are spelled from their `T`.
    pub name: &'static str,
    pub shape: Shape,
    pub size: u16,
    pub align: u8,
    pub(super) mangled: Mangled,
}

#[derive(Clone, Copy)]
pub enum Shape {
    Void,
    /// A function, or a struct whose members the runtime hides.
    Opaque,
    Bool,
    Char,
    Signed,
    Unsigned,
    Float,
    /// A value that isn't among `labels` is printed as a number.
    Enum {
        labels: &'static [(i32, &'static str)],
    },
    Pointer {
        to: &'static Type,
        constant: bool,
    },
    Array {
        of: &'static Type,
    },
    /// `fields` are those that AMD's SDK prints, in its order.
    Record {
        fields: &'static [StructMember],
        braces: bool,
    },
}

pub struct StructMember {
    pub name: &'static str,
    pub offset: u16,
    pub c_type: &'static Type,
}

impl Type {
    pub(super) const fn new<Layout>(name: &'static str, mangled: &str, shape: Shape) -> Self {
        Self {
            name,
            shape,
            size: size_of::<Layout>() as u16,
            align: align_of::<Layout>() as u8,
            mangled: Mangled::join(mangled, &Mangled::EMPTY),
        }
    }

    const fn pointer(to: &'static Type, constant: bool) -> Self {
        Self {
            mangled: Mangled::join(if constant { "PK" } else { "P" }, &to.mangled),
            ..Self::new::<usize>("", "", Shape::Pointer { to, constant })
        }
    }

    /// What `typeid(T).name()` gives in C++.
    pub fn mangled(&self) -> &CStr {
        CStr::from_bytes_until_nul(&self.mangled.0).unwrap_or_default()
    }

    /// How many stars the type has once its typedefs are resolved.
    pub fn indirection(&self) -> i32 {
        match self.shape {
            Shape::Pointer { to, .. } => 1 + to.indirection(),
            _ => 0,
        }
    }

    /// Whether this is `char*` or `const char*`.
    pub fn is_string(&self) -> bool {
        matches!(self.shape, Shape::Pointer { to, .. } if matches!(to.shape, Shape::Char))
    }

    /// Whether this is `const char*`. A `char*` may be a buffer that a failed call never filled.
    pub fn is_input_string(&self) -> bool {
        self.is_string() && matches!(self.shape, Shape::Pointer { constant: true, .. })
    }
}

/// Spells the type in C.
impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.shape {
            Shape::Pointer { to, constant } if self.name.is_empty() => match constant {
                false => write!(out, "{to}*"),
                true if to.name.is_empty() => write!(out, "{to} const*"),
                true => write!(out, "const {to}*"),
            },
            _ => out.write_str(self.name),
        }
    }
}

/// A mangled name with room for its terminator. It is held inline so that the name of a pointer
/// can be composed at compile time.
#[derive(Clone, Copy)]
pub(super) struct Mangled([u8; 80]);

impl Mangled {
    const EMPTY: Self = Self([0; _]);

    const fn join(head: &str, tail: &Self) -> Self {
        let mut joined = Self::EMPTY;
        let (front, back) = joined.0.split_at_mut(head.len());
        front.copy_from_slice(head.as_bytes());
        back.copy_from_slice(tail.0.split_at(back.len()).0);
        assert!(back[back.len() - 1] == 0, "the mangled name is too long");
        joined
    }
}

impl<T: CType> CType for *mut T {
    type Passed = u64;
    const TYPE: &'static Type = &Type::pointer(T::TYPE, false);
}

impl<T: CType> CType for *const T {
    type Passed = u64;
    const TYPE: &'static Type = &Type::pointer(T::TYPE, true);
}

impl<T: CType, const N: usize> CType for [T; N] {
    type Passed = [T::Passed; N];
    const TYPE: &'static Type = &Type::new::<Self::Passed>("", "", Shape::Array { of: T::TYPE });
}

/// A struct of integers, passed by value.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Aggregate<Words>(Words);

static_assertions::assert_eq_size!(usize, u64);

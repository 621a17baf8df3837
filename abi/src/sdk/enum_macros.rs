/// Declares a C enum, brings its variants into the module, and adds checked conversion and names.
/// The first variant is the default.
macro_rules! c_enum {
    ($(#[$doc:meta])* pub enum $name:ident {
        $($(#[$variant_doc:meta])* $variant:ident = $value:expr,)+
    }) => {
        $(#[$doc])*
        #[repr(C)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name {
            $($(#[$variant_doc])* $variant = $value,)+
        }
        pub use $name::*;

        impl $name {
            /// Every variant in declaration order, `_NONE` and `_LAST` included.
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            /// The variant with this value, for an integer that came from C.
            pub fn from_raw(raw: impl Into<i64>) -> Option<Self> {
                let raw = raw.into();
                Self::ALL.iter().copied().find(|variant| *variant as i64 == raw)
            }

            /// The variant's full C name.
            pub const fn name(self) -> &'static core::ffi::CStr {
                let name = match self {
                    $(Self::$variant => concat!(stringify!($variant), "\0"),)+
                };
                // SAFETY: an identifier holds no NUL, and one was appended.
                unsafe { core::ffi::CStr::from_bytes_with_nul_unchecked(name.as_bytes()) }
            }
        }

        impl Default for $name {
            fn default() -> Self {
                Self::ALL[0]
            }
        }
    };
}

/// Declares a C enum whose values come from somebody else's runtime, which may add more: an integer
/// with constants in Rust.
macro_rules! open_enum {
    ($(#[$doc:meta])* pub enum $name:ident {
        $($(#[$variant_doc:meta])* $variant:ident = $value:expr,)+
    }) => {
        $(#[$doc])*
        pub type $name = u32;
        $($(#[$variant_doc])* pub const $variant: $name = $value;)+
    };
}

//! The one table of the output formats.

use std::io;

use rocscope_model::Trace;

use crate::support::files::Files;
use crate::{Options, att, chrome, csv, folded, json, otf2, perfetto, report, rgp, rocpd};

type Write = fn(&Trace, &Options, &mut Files) -> io::Result<()>;

struct Row {
    name: &'static str,
    is_text: bool,
    /// How many passes over the trace its progress counts for.
    passes: u64,
    file_names: fn() -> Vec<String>,
    write: Write,
}

macro_rules! formats {
    ($($(#[$doc:meta])* $format:ident $name:literal $module:ident, text: $is_text:literal, passes: $passes:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Format {
            $($(#[$doc])* $format,)*
        }

        impl Format {
            pub const ALL: [Self; [$($name),*].len()] = [$(Self::$format),*];

            const fn row(self) -> Row {
                match self {
                    $(Self::$format => Row {
                        name: $name,
                        is_text: $is_text,
                        passes: $passes,
                        file_names: $module::file_names,
                        write: $module::write,
                    },)*
                }
            }
        }
    };
}

formats! {
    /// One file for each of rocprofv3's domains.
    Csv "csv" csv, text: true, passes: 1;
    /// rocprofv3's JSON.
    Json "json" json, text: true, passes: 2;
    /// The SQLite database.
    Rocpd "rocpd" rocpd, text: false, passes: 1;
    Perfetto "pftrace" perfetto, text: false, passes: 1;
    /// A Chrome trace as PyTorch's Kineto writes it.
    Chrome "chrome" chrome, text: true, passes: 1;
    Report "html" report, text: true, passes: 2;
    Otf2 "otf2" otf2, text: false, passes: 1;
    /// GPU time by call stack, for flame graph viewers.
    Folded "folded" folded, text: true, passes: 1;
    /// Thread traces, as rocprofv3 writes them.
    Att "att" att, text: false, passes: 1;
    /// Thread traces, for Radeon GPU Profiler.
    Rgp "rgp" rgp, text: false, passes: 1;
}

impl Format {
    /// As `-f` takes it.
    pub const fn name(self) -> &'static str {
        self.row().name
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|format| format.name() == name)
    }

    /// Whether it can go to a stream.
    pub const fn is_text(self) -> bool {
        self.row().is_text
    }

    /// Every file and folder that it may make, as they follow `<prefix>_`. `#` stands for a number.
    pub fn file_names(self) -> Vec<String> {
        (self.row().file_names)()
    }

    /// The format that makes `<prefix>_<name>`, or the folder that this is in.
    pub fn of_file(name: &str) -> Option<Self> {
        let name = name.split('/').next()?;
        let mut shape: Vec<_> = name
            .chars()
            .map(|it| if it.is_ascii_digit() { '#' } else { it })
            .collect();
        shape.dedup_by(|this, before| *this == '#' && *before == '#');
        let shape = String::from_iter(shape);
        Self::ALL.into_iter().find(|format| {
            format
                .file_names()
                .iter()
                .any(|it| it == name || *it == shape)
        })
    }

    /// Says what is missing, if this host cannot write it.
    pub fn check(self) -> Result<(), String> {
        match self == Self::Otf2 {
            true => otf2::check().map_err(|error| error.to_string()),
            false => Ok(()),
        }
    }

    pub(crate) fn passes(self) -> u64 {
        self.row().passes
    }

    pub(crate) fn write(
        self,
        trace: &Trace,
        options: &Options,
        files: &mut Files,
    ) -> io::Result<()> {
        (self.row().write)(trace, options, files)
    }
}

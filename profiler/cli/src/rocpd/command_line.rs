//! The command lines of `rocpd` and of its other names.

use std::path::PathBuf;

use clap::{Arg, ArgAction, Command, value_parser};

use super::window;

/// The programs that are `rocpd convert` with one format, and that format.
pub const CONVERTERS: [(&str, &str); 3] = [
    ("rocpd2csv", "csv"),
    ("rocpd2otf2", "otf2"),
    ("rocpd2pftrace", "pftrace"),
];
pub const SUMMARIZER: &str = "rocpd2summary";

/// Every option that concerns mail.
pub const MAIL_OPTIONS: [&str; 9] = [
    "email-to",
    "email-from",
    "email-subject",
    "smtp-server",
    "smtp-port",
    "smtp-user",
    "smtp-password",
    "zip-attachments",
    "inline-preview",
];

fn option(name: &'static str, value: &'static str, help: &'static str) -> Arg {
    Arg::new(name).long(name).value_name(value).help(help)
}

fn switch(name: &'static str, help: &'static str) -> Arg {
    Arg::new(name)
        .long(name)
        .action(ArgAction::SetTrue)
        .help(help)
}

fn kernel_rename() -> Arg {
    switch(
        "kernel-rename",
        "Name kernels after the ranges that launched them",
    )
}

fn common(name: &'static str, about: &'static str) -> Command {
    let is_true = |text: &str| match text.to_ascii_lowercase().as_str() {
        "true" | "t" | "yes" | "y" | "on" | "1" => Ok(true),
        "false" | "f" | "no" | "n" | "off" | "0" => Ok(false),
        _ => Err("expected true or false"),
    };
    let files = [
        option("input", "DATABASE", "The databases to read")
            .short('i')
            .required(true)
            .num_args(1..)
            .action(ArgAction::Append)
            .value_parser(value_parser!(PathBuf)),
        option("output-file", "NAME", "How the outputs' names start [default: $ROCPD_OUTPUT_NAME, or `out`; for a summary, nothing]").short('o'),
        option("output-path", "DIR", "The outputs' folder [default: $ROCPD_OUTPUT_PATH, or ./rocpd-output-data]").short('d'),
    ];
    let window = [
        option(
            "start",
            "TIME",
            "The window's start, in nanoseconds on the database's clock or as a percentage",
        )
        .value_parser(window::Bound::parse),
        option(
            "start-marker",
            "TEXT",
            "Start where this mark or range begins",
        )
        .conflicts_with("start"),
        option("end", "TIME", "The window's end").value_parser(window::Bound::parse),
        option("end-marker", "TEXT", "End where this mark or range begins").conflicts_with("end"),
        option(
            "inclusive",
            "BOOL",
            "Also keep the events that are only partly in the window",
        )
        .value_parser(is_true)
        .default_value("true"),
    ];
    Command::new(name)
        .about(about)
        .args_override_self(true)
        .args(files)
        .args(window.map(|arg| arg.help_heading("Time window")))
}

fn converter(name: &'static str, about: &'static str) -> Command {
    common(name, about).args([
        kernel_rename(),
        option("agent-index-value", "NUMBERING", "How devices are numbered")
            .value_parser(["absolute", "relative", "type-relative"])
            .default_value("relative"),
    ])
}

fn perfetto_options() -> [Arg; 5] {
    let idle = "Changes nothing: the trace is written straight to its file, and loses no event";
    [
        switch(
            "group-by-queue",
            "Draw GPU work by hardware queue, instead of by stream",
        ),
        option("perfetto-backend", "BACKEND", "`system` is refused")
            .value_parser(["inprocess", "system"]),
        option("perfetto-buffer-fill-policy", "POLICY", idle)
            .value_parser(["discard", "ring_buffer"]),
        option("perfetto-buffer-size", "KB", idle).value_parser(value_parser!(u64)),
        option("perfetto-shmem-size-hint", "KB", idle).value_parser(value_parser!(u64)),
    ]
    .map(|arg| arg.help_heading("Perfetto"))
}

fn convert() -> Command {
    let formats = option("output-format", "FORMAT", "What to write")
        .short('f')
        .required(true)
        .num_args(1..)
        .action(ArgAction::Append)
        .ignore_case(true)
        .value_parser(["csv", "pftrace", "perfetto", "otf2"]);
    converter("convert", "Write databases as CSV, Perfetto or OTF2")
        .arg(formats)
        .args(perfetto_options())
}

fn table_format(formats: &[&'static str]) -> Arg {
    option(
        "format",
        "FORMAT",
        "How to write tables; pdf and clipboard are refused",
    )
    .ignore_case(true)
    .value_parser(formats.to_vec())
    .default_value("console")
}

fn summary(name: &'static str) -> Command {
    common(name, "Write the statistics of databases").args([
        table_format(&["console", "csv", "html", "json", "md", "pdf"]).short('f'),
        switch("domain-summary", "Add a table with a row for each domain"),
        switch("summary-by-rank", "Add each table again, with rows for each process"),
        option("region-categories", "CATEGORY", "The calls and markers to summarise, such as HIP, HSA, RCCL, MARKER or NONE [default: all]")
            .num_args(1..)
            .action(ArgAction::Append),
    ])
}

fn query() -> Command {
    let formats = [
        "console",
        "csv",
        "html",
        "json",
        "md",
        "pdf",
        "dashboard",
        "clipboard",
    ];
    let refused = (MAIL_OPTIONS.into_iter().chain(["template-path"]))
        .map(|name| Arg::new(name).long(name).num_args(0..=1).hide(true));
    common("query", "Run SQL on databases")
        .args([
            option("query", "SQL", "The query").required(true),
            option("script", "FILE", "SQL to run first, such as views")
                .value_parser(value_parser!(PathBuf)),
            table_format(&formats),
            kernel_rename(),
        ])
        .args(refused)
}

/// One command for each name of the program.
pub fn programs() -> Vec<Command> {
    let version = Arg::new("version")
        .short('v')
        .long("version")
        .action(ArgAction::Version)
        .help("Print the version");
    let rocpd = Command::new("rocpd")
        .about("Convert, summarise and query rocpd databases")
        .version(env!("CARGO_PKG_VERSION"))
        .disable_version_flag(true)
        .disable_help_subcommand(true)
        .arg(version)
        .subcommands([convert(), query(), summary("summary")]);
    let [csv, otf2, perfetto] = CONVERTERS.map(|it| it.0);
    vec![
        rocpd,
        converter(csv, "Write rocpd databases as CSV"),
        converter(otf2, "Write rocpd databases as OTF2"),
        converter(perfetto, "Write rocpd databases as a Perfetto trace").args(perfetto_options()),
        summary(SUMMARIZER),
    ]
}

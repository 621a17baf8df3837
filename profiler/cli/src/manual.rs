//! Manual pages and shell completions, made from the same description as the command line.

use std::io::stdout;
use std::process::ExitStatus;

use anyhow::{Context, Result, anyhow};
use clap_complete::Shell;

use crate::options::command_line;
use crate::{print_to, status};

/// `page` is one of the program's names, or `NAME-SUBCOMMAND`. Without one, lists them.
pub fn print_page(page: &str) -> Result<ExitStatus> {
    let mut rocscope = command_line().disable_help_subcommand(true);
    rocscope.build();
    let subcommands = rocscope
        .get_subcommands()
        .filter(|command| !command.is_hide_set())
        .cloned();
    let rocprofv3 = rocscope.clone().display_name("rocprofv3");
    let others = (crate::rocpd::programs().into_iter())
        .chain([crate::counters::listing::command_line().disable_help_subcommand(true)])
        .flat_map(|mut program| {
            program.build();
            let subcommands: Vec<_> = program.get_subcommands().cloned().collect();
            [program].into_iter().chain(subcommands)
        });
    let mut pages = [rocscope.clone(), rocprofv3]
        .into_iter()
        .chain(subcommands)
        .chain(others)
        .map(|command| {
            (
                command
                    .get_display_name()
                    .unwrap_or(command.get_name())
                    .to_owned(),
                command,
            )
        });
    let mut text = Vec::new();
    if page.is_empty() {
        text.extend(pages.flat_map(|(name, _)| (name + "\n").into_bytes()));
    } else {
        let (_, command) = pages
            .find(|(name, _)| name == page)
            .with_context(|| format!("there is no page `{page}`"))?;
        let source = concat!("rocscope ", env!("CARGO_PKG_VERSION"));
        clap_mangen::Man::new(command)
            .source(source)
            .render(&mut text)?;
    }
    print_to(stdout(), text);
    Ok(status(true))
}

pub fn print_completions(shell: &str, name: &str) -> Result<ExitStatus> {
    let shell: Shell = shell.parse().map_err(|error: String| anyhow!(error))?;
    let mut text = Vec::new();
    clap_complete::generate(shell, &mut command_line(), name, &mut text);
    print_to(stdout(), text);
    Ok(status(true))
}

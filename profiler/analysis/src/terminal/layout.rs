//! Paragraphs and tables that fit a terminal, whatever their names hold.

use textwrap::core::display_width;

use crate::names::printable;

pub const WIDTH: usize = 100;

#[derive(Default)]
pub struct Screen(pub String);

impl Screen {
    /// Begins a section.
    pub fn gap(&mut self) {
        if !self.0.is_empty() {
            self.0.push('\n');
        }
    }

    /// Further lines are indented as far as `lead` reaches.
    pub fn paragraph(&mut self, lead: &str, text: &str) {
        let indent = " ".repeat(lead.len());
        let options = textwrap::Options::new(WIDTH)
            .initial_indent(lead)
            .subsequent_indent(&indent);
        self.0 += &textwrap::fill(&printable(text), options);
        self.0.push('\n');
    }

    /// A heading that ends in `<` is that of text, which is aligned left and cut to fit. The others are of numbers.
    pub fn table<const N: usize>(
        &mut self,
        headings: [&str; N],
        rows: impl IntoIterator<Item = [String; N]>,
        limit: usize,
    ) {
        let mut rows = rows.into_iter();
        let mut lines = vec![headings.map(|it| it.trim_end_matches('<').to_owned())];
        lines.extend(
            rows.by_ref()
                .take(limit)
                .map(|row| row.map(|cell| printable(&rocscope_model::clip(&cell, 4 * WIDTH)))),
        );
        if lines.len() == 1 {
            return;
        }
        let is_text = headings.map(|it| it.ends_with('<'));
        let mut widths: [usize; N] = std::array::from_fn(|column| {
            lines
                .iter()
                .map(|it| display_width(&it[column]))
                .max()
                .unwrap_or(0)
        });
        while widths.iter().sum::<usize>() + 2 * N > WIDTH
            && let Some(widest) = (0..N)
                .filter(|&it| is_text[it] && widths[it] > 4)
                .max_by_key(|&it| widths[it])
        {
            widths[widest] -= 1;
        }
        self.gap();
        for (number, cells) in lines.iter().enumerate() {
            let mut line = String::new();
            for (column, cell) in cells.iter().enumerate() {
                let cell = cut(cell, widths[column]);
                let padding = " ".repeat(widths[column] - display_width(&cell));
                // The first heading is the table's title, so it stands out to the left.
                line += &match is_text[column] {
                    true if (number, column) == (0, 0) => format!("{cell}{padding}  "),
                    true => format!("  {cell}{padding}"),
                    false => format!("  {padding}{cell}"),
                };
            }
            self.0 += line.trim_end();
            self.0.push('\n');
        }
        if let more @ 1.. = rows.count() {
            self.0 += &format!("  and {more} more\n");
        }
    }
}

fn cut(text: &str, width: usize) -> String {
    let mut text = text.to_owned();
    if display_width(&text) > width {
        while display_width(&text) >= width && text.pop().is_some() {}
        text.push('…');
    }
    text
}

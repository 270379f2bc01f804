//! Prints the lines of the input that the filter selects, with their marks.

use std::ops::Range;

use super::marks::Mark;
use crate::limits::{Cancel, Interrupt};
use crate::options::{DumpFilter, Options};
use crate::printer::{Printer, style};
use crate::source::Source;

const ELLIPSIS_ROWS: usize = 3;
/// Keeps the numbers of input lines clear of the numbers in labels.
const LABEL_GAP: usize = 3;
const MAX_LABEL_WIDTH: usize = 1000;

pub(super) fn lines(
    input: &Source,
    marks: &[Mark<'_>],
    options: &Options,
    printer: &mut Printer<'_>,
    cancel: Cancel<'_>,
) -> Result<(), Interrupt> {
    let text = &input.text[..];
    let line_count = input.line_number(text.len()) - usize::from(text.ends_with(b"\n"));
    // A match at the very end of the input lies on a line of its own.
    let last_line =
        marks.last().map_or(0, |mark| mark.line).max(if text.is_empty() { 0 } else { line_count });
    let widest_label = marks.iter().map(|mark| mark.label.len()).max().unwrap_or(0);
    let width = widest_label.max(line_count.to_string().len()) + LABEL_GAP;
    let width = width.max(options.dump_label_width.min(MAX_LABEL_WIDTH));
    let mut page =
        DumpWriter { text, marks, line: 1, width, highlights: options.verbose(), printer, cancel };
    for shown in selected_lines(marks, options, last_line + 1) {
        page.elide_until(shown.start)?;
        page.print_until(shown.end)?;
    }
    page.elide_until(last_line + 1)
}

/// Ascending ranges of line numbers below `end`, which may overlap.
fn selected_lines(marks: &[Mark<'_>], options: &Options, end: usize) -> Vec<Range<usize>> {
    let is_selected: fn(&&Mark<'_>) -> bool = match options.dump_filter() {
        DumpFilter::All => return vec![Range { start: 1, end }],
        DumpFilter::AnnotationFull => |_| true,
        DumpFilter::Annotation => |mark| !mark.is_continued,
        DumpFilter::Error => |mark| !mark.is_continued && mark.is_error,
    };
    let context = options.dump_context();
    let around =
        |line: usize| line.saturating_sub(context)..end.min((line + 1).saturating_add(context));
    marks.iter().filter(is_selected).map(|mark| around(mark.line)).collect()
}

struct DumpWriter<'a, 'w> {
    /// The input and the marks from `line` on.
    text: &'a [u8],
    marks: &'a [Mark<'a>],
    line: usize,
    width: usize,
    /// Whether text outside good matches gets a background colour.
    highlights: bool,
    printer: &'a mut Printer<'w>,
    cancel: Cancel<'a>,
}

impl<'a> DumpWriter<'a, '_> {
    fn take_line(&mut self) -> &'a [u8] {
        let line;
        let length =
            memchr::memchr(b'\n', self.text).map_or(self.text.len(), |newline| newline + 1);
        (line, self.text) = self.text.split_at(length);
        self.line += 1;
        line
    }

    /// Prints an ellipsis in place of the lines before `end`, unless they take no more room than it would.
    fn elide_until(&mut self, end: usize) -> Result<(), Interrupt> {
        let hidden_marks = self.marks.partition_point(|mark| mark.line < end);
        if end.saturating_sub(self.line) + hidden_marks <= ELLIPSIS_ROWS {
            return self.print_until(end);
        }
        self.marks = &self.marks[hidden_marks..];
        while self.line < end {
            self.take_line();
        }
        for _ in 0..ELLIPSIS_ROWS {
            self.printer.styled(style::GREY, format!("{:>1$}", ".", self.width));
            self.printer.line("");
        }
        Ok(())
    }

    fn print_until(&mut self, end: usize) -> Result<(), Interrupt> {
        while self.line < end {
            self.cancel.check()?;
            let marks;
            let count = self.marks.iter().take_while(|mark| mark.line == self.line).count();
            (marks, self.marks) = self.marks.split_at(count);
            self.printer.style(style::GREY);
            self.printer.display(format_args!("{:>1$}: ", self.line, self.width));
            self.printer.style(style::RESET);
            let line = self.take_line();
            self.print_text(line, marks);
            for mark in marks {
                self.cancel.check()?;
                self.print_mark(mark, line.len());
            }
        }
        Ok(())
    }

    fn print_text(&mut self, line: &[u8], marks: &[Mark<'_>]) {
        if self.highlights && self.printer.colour {
            let mut in_match = vec![false; line.len()];
            for mark in marks.iter().filter(|mark| mark.is_good_match) {
                in_match[mark.first_column - 1..mark.last_column.min(line.len())].fill(true);
            }
            self.printer.style(style::ON_CYAN);
            let mut was_in_match = false;
            for (&byte, in_match) in line.iter().zip(in_match) {
                if in_match != std::mem::replace(&mut was_in_match, in_match) {
                    self.printer.style(if in_match { style::RESET } else { style::ON_CYAN });
                }
                self.printer.write([if byte == b'\n' { b' ' } else { byte }]);
            }
            self.printer.style(style::RESET);
        } else if let Some(content) = line.strip_suffix(b"\n") {
            self.printer.write(content);
            self.printer.write(" ");
        } else {
            self.printer.write(line);
        }
        self.printer.line("");
    }

    fn print_mark(&mut self, mark: &Mark<'_>, line_length: usize) {
        let printer = &mut *self.printer;
        let [first, middle, last] = mark.stroke;
        printer.style(mark.style);
        printer.write(&*mark.label);
        printer.repeat(b' ', self.width - mark.label.len() + 1 + mark.first_column);
        printer.write([first]);
        if mark.last_column > mark.first_column {
            printer.repeat(middle, mark.last_column - mark.first_column - 1);
            printer.write([last]);
        }
        if !mark.note.is_empty() {
            // Notes start past the end of the line, so that no mark below seems to point at one.
            printer.repeat(b' ', (line_length + 1).saturating_sub(mark.last_column) + 1);
            printer.write(mark.note);
        }
        printer.line("");
        printer.style(style::RESET);
    }
}

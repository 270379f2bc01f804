//! The annotated input that follows the diagnostics, in the layout of LLVM after version 22.

mod marks;
mod render;

use crate::limits::{Cancel, Interrupt};
use crate::matching::Finding;
use crate::options::Options;
use crate::printer::{Printer, bytes, style};
use crate::source::Source;

pub(crate) fn print(
    input: &Source,
    findings: &[Finding<'_>],
    options: &Options,
    printer: &mut Printer<'_>,
    cancel: Cancel<'_>,
) -> Result<(), Interrupt> {
    printer.line(bytes!("\nInput file: ", input.name, "\nCheck file: ", options.check_file));
    printer.line("\n-dump-input=help explains the following input dump.\n\nInput was:\n<<<<<<");
    render::lines(input, &marks::lay_out(input, findings), options, printer, cancel)?;
    printer.line(">>>>>>");
    Ok(())
}

const INTRODUCTION: &str = "\
The input dump shows the input with a line of marks for each result of a search.

Options, which FILECHECK_OPTS can also give:

  -dump-input=<when>          always, fail or never
  -dump-input-filter=<lines>  all, annotation-full, annotation or error
  -dump-input-context=<n>     how many lines to show around those
  -v, -vv                     mark more than the errors
  -color                      colour the dump and this text

For the most detail: FILECHECK_OPTS='-dump-input-filter=all -vv -color'

Labels and marks:
";

const LEGEND: [(&str, &str); 8] = [
    ("L:   ", "line L of the input; a final space stands for its newline"),
    (
        "T:L  ",
        "a directive of type T on line L of the check file; impN is the Nth -implicit-check-not",
    ),
    ("T:L'N", "the Nth mark, from 0, of a directive that has several"),
    ("^~~  ", "a good match (with -v)"),
    ("!~~  ", "a match that is excluded, on the wrong line, or discarded by CHECK-DAG (with -vv)"),
    ("{ }  ", "the range searched, just inside the braces, after an error or if nothing was found"),
    ("?    ", "the nearest thing to a pattern that was not found"),
    ("...  ", "lines left out by the filter"),
];

/// Answers `--dump-input=help`.
pub(crate) fn print_help(printer: &mut Printer<'_>) {
    printer.line(INTRODUCTION);
    for (mark, meaning) in LEGEND {
        printer.write("  ");
        printer.styled(style::BOLD, mark);
        printer.line(bytes!("  ", meaning));
    }
    printer.write("\nColours:");
    for (colour, meaning) in [
        (style::GREEN, "success,"),
        (style::RED, "error,"),
        (style::MAGENTA, "near miss,"),
        (style::CYAN, "discarded match,"),
        (style::ON_CYAN, "unmatched input"),
    ] {
        printer.write(" ");
        printer.styled(colour, meaning);
    }
    printer.line("");
}

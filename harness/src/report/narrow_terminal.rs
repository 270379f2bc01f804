//! Standard output as the progress bar sees it.
//!
//! A terminal that is made narrower than a line wraps it, and the part above can no longer be erased.
//! So the bar keeps to a width that few terminals go below.

use std::io;

use console::Term;
use indicatif::TermLike;

const MAX_WIDTH: u16 = 60;

#[derive(Debug)]
pub struct NarrowTerminal(Term);

impl NarrowTerminal {
    pub fn stdout() -> Self {
        Self(Term::buffered_stdout())
    }
}

impl TermLike for NarrowTerminal {
    fn width(&self) -> u16 {
        self.0.width().min(MAX_WIDTH)
    }

    fn move_cursor_up(&self, lines: usize) -> io::Result<()> {
        self.0.move_cursor_up(lines)
    }

    fn move_cursor_down(&self, lines: usize) -> io::Result<()> {
        self.0.move_cursor_down(lines)
    }

    fn move_cursor_right(&self, columns: usize) -> io::Result<()> {
        self.0.move_cursor_right(columns)
    }

    fn move_cursor_left(&self, columns: usize) -> io::Result<()> {
        self.0.move_cursor_left(columns)
    }

    fn write_line(&self, text: &str) -> io::Result<()> {
        self.0.write_line(text)
    }

    fn write_str(&self, text: &str) -> io::Result<()> {
        self.0.write_str(text)
    }

    fn clear_line(&self) -> io::Result<()> {
        self.0.clear_line()
    }

    fn flush(&self) -> io::Result<()> {
        self.0.flush()
    }
}

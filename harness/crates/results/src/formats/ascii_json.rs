//! JSON in ASCII, as lit writes it, so that a script can read the file whatever its locale.

use std::io::{self, Write};

use serde::Serialize;

pub(super) fn write(value: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    serde_json::to_writer_pretty(Escaping(out), value)?;
    writeln!(out)
}

struct Escaping<'a>(&'a mut dyn Write);

impl Write for Escaping<'_> {
    // serde_json writes whole characters.
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if bytes.is_ascii() {
            return self.0.write(bytes);
        }
        for unit in String::from_utf8_lossy(bytes).encode_utf16() {
            match u8::try_from(unit) {
                Ok(byte) if byte.is_ascii() => self.0.write_all(&[byte])?,
                _ => write!(self.0, "\\u{unit:04x}")?,
            }
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

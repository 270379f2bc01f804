//! `cat [-v] [FILE]...`

use std::fs::File;
use std::io;

use system::text;

use super::{Call, Cancellable, Outcome, options, up_to_present_end};

pub fn run(call: &mut Call<'_>) -> io::Result<Outcome> {
    let parsed = match options::parse(&call.args[1..], "v", &[("show-nonprinting", 'v')]) {
        Ok(parsed) => parsed,
        Err(cause) => return Ok(call.fail(1, format_args!("Unsupported: 'cat':  {cause}"))),
    };
    if parsed.operands.is_empty() {
        // lit ignores -v here, and tests have its output in their checks.
        Cancellable { inner: call.stdin, cancel: call.cancel }
            .for_each_block(|block| call.stdout.write_all(block))?;
    }
    for name in &parsed.operands {
        let copied = File::open(call.path(name)).and_then(|file| {
            Cancellable { inner: &mut up_to_present_end(&file), cancel: call.cancel }
                .for_each_block(|block| match parsed.has('v') {
                    true => call.stdout.write_all(&made_visible(block)),
                    false => call.stdout.write_all(block),
                })
        });
        if let Err(error) = copied {
            return Ok(call.fail(1, text::errno_message(&error, name)));
        }
    }
    Ok(Outcome::Exit(0))
}

fn made_visible(bytes: &[u8]) -> Vec<u8> {
    let mut visible = Vec::with_capacity(bytes.len());
    for &byte in bytes {
        if !byte.is_ascii() {
            visible.extend(b"M-");
        }
        match byte & 0x7f {
            low if low.is_ascii_control() && !b"\t\n".contains(&byte) => {
                visible.extend([b'^', low ^ 0x40])
            }
            low => visible.push(low),
        }
    }
    visible
}

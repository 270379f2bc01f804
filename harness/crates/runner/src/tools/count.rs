//! `count N`: fails unless the input has N lines.

use std::io;

use super::{Call, Cancellable, Outcome};

pub fn run(call: &mut Call<'_>) -> io::Result<Outcome> {
    let name = &call.args[0];
    let expected = match &call.args[1..] {
        [number] => number.trim_start().parse::<u64>().ok(),
        _ => None,
    };
    let Some(expected) = expected else {
        return Ok(match call.args {
            _ if call.may_decline => Outcome::Declined,
            [_, number] => call.fail(2, format_args!("{name}: invalid count argument '{number}'")),
            _ => call.fail(2, format_args!("usage: {name} <expected line count>")),
        });
    };
    let mut lines = 0;
    Cancellable { inner: call.stdin, cancel: call.cancel }.for_each_block(|block| {
        lines += memchr::memchr_iter(b'\n', block).count() as u64;
        Ok(())
    })?;
    Ok(match lines == expected {
        true => Outcome::Exit(0),
        false => call.fail(1, format_args!("Expected {expected} lines, got {lines}.")),
    })
}

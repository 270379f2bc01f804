//! `count N`: fails unless the input has N lines.

use super::call::{Call, ToolError, for_each_block};

pub(super) fn run(call: &mut Call<'_>) -> Result<(), ToolError> {
    let refuse = |message: String| call.decline_or(ToolError::failed(2, message));
    let [name, number] = call.args else {
        return Err(refuse(format!("usage: {} <expected line count>", call.args[0])));
    };
    let Ok(expected) = number.trim_ascii_start().parse::<u64>() else {
        return Err(refuse(format!("{name}: invalid count argument '{number}'")));
    };
    let mut lines = 0;
    for_each_block(call.stdin, call.cancel, |block| {
        lines += memchr::memchr_iter(b'\n', block).count() as u64;
        Ok(())
    })?;
    if lines != expected {
        return Err(ToolError::failed(1, format_args!("Expected {expected} lines, got {lines}.")));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use crate::tools::testing::Folder;

    #[test]
    fn only_line_ends_count() {
        let status = |command| Folder::with(&[]).run(command, "a\nb").status;
        assert_eq!(["count 1", "count 2", "count x", "count"].map(status), [0, 1, 2, 2]);
    }
}

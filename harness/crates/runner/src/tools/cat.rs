//! `cat [-v] [FILE]...`

use std::fs::File;

use system::text;

use super::call::{Call, ToolError, for_each_block, up_to_present_end};
use super::options;

pub(super) fn run(call: &mut Call<'_>) -> Result<(), ToolError> {
    let parsed = options::parse(&call.args[1..], "v", &[("show-nonprinting", 'v')])
        .map_err(|cause| ToolError::failed(1, format_args!("Unsupported: 'cat':  {cause}")))?;
    if parsed.operands.is_empty() {
        // lit ignores -v here, and tests have its output in their checks.
        for_each_block(call.stdin, call.cancel, |block| call.stdout.write_all(block))?;
    }
    for name in &parsed.operands {
        let copied = File::open(call.path(name)).and_then(|file| {
            for_each_block(&mut up_to_present_end(&file), call.cancel, |block| {
                let visible = parsed.has('v').then(|| made_visible(block));
                call.stdout.write_all(visible.as_deref().unwrap_or(block))
            })
        });
        let say_no = |error: &_| ToolError::failed(1, text::errno_message(error, name));
        copied.map_err(|error| ToolError::of_file(name, error, say_no))?;
    }
    Ok(())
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

#[cfg(test)]
mod tests {
    use crate::tools::testing::Folder;

    #[test]
    fn files_are_joined_until_one_is_missing() {
        let folder = Folder::with(&[("a", "a")]);
        folder.write("control", b"\x01\xe9\x7f\t\n");
        let answer = folder.run("cat -v a control absent a", "");
        assert_eq!((answer.status, &*answer.stdout), (1, "a^AM-i^?\t\n"));
        assert_eq!(answer.stderr, "[Errno 2] No such file or directory: 'absent'\n");
    }
}

//! The compiler under test. It turns sums in postfix, such as `x 2 +`, into code for a stack machine.

enum Instruction<'a> {
    Push(i64),
    Load(&'a str),
    Apply(&'static str),
}

/// `#` starts a comment.
pub fn compile(source: &str, folds_constants: bool) -> String {
    use Instruction::*;
    let mut code = Vec::new();
    for word in
        source.lines().flat_map(|line| line.split('#').next()).flat_map(str::split_whitespace)
    {
        match (word, &code[..]) {
            ("+" | "*", &[.., Push(left), Push(right)]) if folds_constants => {
                code.truncate(code.len() - 2);
                code.push(Push(if word == "+" {
                    left.wrapping_add(right)
                } else {
                    left.wrapping_mul(right)
                }));
            }
            ("+", _) => code.push(Apply("add")),
            ("*", _) => code.push(Apply("mul")),
            _ => code.push(word.parse().map_or(Load(word), Push)),
        }
    }
    let line = |instruction: &Instruction<'_>| match instruction {
        Push(number) => format!("push {number}\n"),
        Load(name) => format!("load {name}\n"),
        Apply(operation) => format!("{operation}\n"),
    };
    code.iter().map(line).collect::<String>() + "ret\n"
}

//! Explains a failure that comes of shell syntax which lit's internal shell does not have.

use suite::shell::Word;

pub fn for_failed(words: &[Word], was_refused: bool) -> Option<&'static str> {
    let name =
        words.iter().map(|word| word.text.as_str()).find(|word| !["not", "!"].contains(word))?;
    let is_variable_name = |name: &str| {
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    // Symbols such as `$d` are common in tests; variables are in capitals.
    let has_variable = |word: &str| {
        word.split('$').skip(1).any(|after| {
            after.trim_start_matches('{').bytes().take_while(u8::is_ascii_uppercase).count() > 1
        })
    };
    let any = |test: &dyn Fn(&str) -> bool| words.iter().any(|word| test(&word.text));
    // The arguments of `sh -c` and its like are for another shell.
    if any(&|word| word == "-c") && !was_refused {
        return None;
    }
    if any(&|word| word.contains("$(") || word.starts_with('`')) {
        Some(
            "the internal shell has no $(...); write the output to a file and use %{readfile:FILE}",
        )
    } else if was_refused && name.starts_with(['(', '{']) {
        Some(
            "the internal shell has no subshells or groups; use separate RUN lines, with pushd and popd, or sh -c '...'",
        )
    } else if was_refused
        && name.split_once('=').is_some_and(|(variable, _)| is_variable_name(variable))
    {
        Some("the internal shell has no V=1 before a command; write env V=1 COMMAND, or export V=1")
    } else if (was_refused && name.starts_with('$')) || any(&has_variable) {
        Some(
            "the internal shell does not expand $VARIABLE; use a substitution (DEFINE: %{name} = ...), or sh -c '...'",
        )
    } else {
        None
    }
}

//! FileCheck's flags, read by the rules of LLVM's command-line library and refused in its words.

use super::values::{CommandLine, DumpFilter, DumpInput, Options, Request};
use crate::distance::EditDistance;
use crate::number;
use crate::printer::bytes;

/// A refusal is the text that follows "for the --flag option: ".
type FlagResult = Result<(), Vec<u8>>;

#[derive(Clone, Copy)]
enum Action {
    /// On, unless `=false` or the like follows.
    Switch(fn(&mut Options, bool)),
    /// Takes a value after `=` or as the next word.
    Value(fn(&mut Options, &[u8]) -> FlagResult),
    /// Takes the rest of its word.
    Define,
    /// Ends the parsing.
    Ask(Request),
}
use Action::{Ask, Define, Switch, Value};

/// Flags that every LLVM tool has, and that change nothing that FileCheck does.
const IGNORED_SWITCH: Action = Switch(|_, _| {});
const IGNORED_VALUE: Action = Value(|_, _| Ok(()));

/// Of two flags equally near to a misspelt one, the earlier is suggested, as LLVM 22 does.
const FLAGS: &[(&str, Action)] = &[
    ("input-file", Value(|options, value| set(&mut options.input_file, Some(value.to_vec())))),
    ("version", Ask(Request::Version)),
    (
        "check-prefixes",
        Value(|options, value| add(&mut options.check_prefixes, value.split(is_comma))),
    ),
    ("h", Ask(Request::Help)),
    (
        "dump-input-filter",
        Value(|options, value| raise(&mut options.dump_filter, choose(value, FILTERS)?)),
    ),
    ("help-list-hidden", Ask(Request::Help)),
    ("dump-input-context", Value(|options, value| raise(&mut options.dump_context, count(value)?))),
    (
        "comment-prefixes",
        Value(|options, value| add(&mut options.comment_prefixes, value.split(is_comma))),
    ),
    ("print-options", IGNORED_SWITCH),
    ("debug-counter", IGNORED_VALUE),
    ("disable-symbolication", IGNORED_SWITCH),
    ("implicit-check-not", Value(|options, value| add(&mut options.implicit_nots, [value]))),
    ("match-full-lines", Switch(|options, on| options.match_full_lines = on)),
    ("dump-input", Value(|options, value| raise(&mut options.dump_input, choose(value, DUMPS)?))),
    ("info-output-file", IGNORED_VALUE),
    ("sort-timers", IGNORED_SWITCH),
    ("rng-seed", IGNORED_VALUE),
    ("track-memory", IGNORED_SWITCH),
    ("allow-deprecated-dag-overlap", Switch(|options, on| options.allow_dag_overlap = on)),
    ("enable-var-scope", Switch(|options, on| options.scope_variables = on)),
    ("stats", IGNORED_SWITCH),
    ("ignore-case", Switch(|options, on| options.ignore_case = on)),
    ("v", Switch(|options, on| options.verbose = on)),
    ("debug-counter-break-on-last", IGNORED_SWITCH),
    ("vv", Switch(|options, on| options.very_verbose = on)),
    ("help", Ask(Request::Help)),
    ("print-debug-counter-queries", IGNORED_SWITCH),
    ("print-debug-counter", IGNORED_SWITCH),
    ("strict-whitespace", Switch(|options, on| options.strict_whitespace = on)),
    ("help-hidden", Ask(Request::Help)),
    ("stats-json", IGNORED_SWITCH),
    ("help-list", Ask(Request::Help)),
    ("color", Switch(|options, on| options.colour = Some(on))),
    ("print-all-options", IGNORED_SWITCH),
    ("D", Define),
    ("check-prefix", Value(|options, value| add(&mut options.check_prefixes, [value]))),
    ("allow-unused-prefixes", Switch(|options, on| options.allow_unused_prefixes = on)),
    ("crash-diagnostics-dir", IGNORED_VALUE),
    ("allow-empty", Switch(|options, on| options.allow_empty = on)),
    (
        "dump-input-label-width",
        Value(|options, value| set(&mut options.dump_label_width, count(value)?)),
    ),
];

const DUMPS: [(&str, DumpInput); 4] = [
    ("help", DumpInput::Help),
    ("always", DumpInput::Always),
    ("fail", DumpInput::Fail),
    ("never", DumpInput::Never),
];

const FILTERS: [(&str, DumpFilter); 4] = [
    ("all", DumpFilter::All),
    ("annotation-full", DumpFilter::AnnotationFull),
    ("annotation", DumpFilter::Annotation),
    ("error", DumpFilter::Error),
];

fn is_comma(byte: &u8) -> bool {
    *byte == b','
}

fn set<T>(option: &mut T, value: T) -> FlagResult {
    *option = value;
    Ok(())
}

fn raise<T: Ord + Copy>(option: &mut Option<T>, value: T) -> FlagResult {
    set(option, Some(value).max(*option))
}

fn add<'a>(list: &mut Vec<Vec<u8>>, values: impl IntoIterator<Item = &'a [u8]>) -> FlagResult {
    list.extend(values.into_iter().map(<[u8]>::to_vec));
    Ok(())
}

fn choose<T>(value: &[u8], choices: [(&str, T); 4]) -> Result<T, Vec<u8>> {
    let chosen = choices.into_iter().find(|(name, _)| name.as_bytes() == value);
    chosen
        .map(|(_, choice)| choice)
        .ok_or_else(|| bytes!("Cannot find option named '", value, "'!"))
}

fn count(value: &[u8]) -> Result<usize, Vec<u8>> {
    let (radix, prefix) = number::radix_prefix(value);
    let (number, digits) = number::leading_digits(&value[prefix..], radix);
    let count = u32::try_from(number).ok().filter(|_| digits > 0 && prefix + digits == value.len());
    count
        .map(|count| count as usize)
        .ok_or_else(|| bytes!("'", value, "' value invalid for uint argument!"))
}

fn boolean(value: Option<&[u8]>) -> Result<bool, Vec<u8>> {
    match value {
        None | Some(b"" | b"true" | b"TRUE" | b"True" | b"1") => Ok(true),
        Some(b"false" | b"FALSE" | b"False" | b"0") => Ok(false),
        Some(other) => {
            Err(bytes!("'", other, "' is invalid value for boolean argument! Try 0 or 1"))
        }
    }
}

fn find(name: &[u8]) -> Option<(&'static str, Action)> {
    FLAGS.iter().copied().find(|(known, _)| known.as_bytes() == name)
}

fn split_value(word: &[u8]) -> (&[u8], Option<&[u8]>) {
    memchr::memchr(b'=', word)
        .map_or((word, None), |equals| (&word[..equals], Some(&word[equals + 1..])))
}

fn with_dashes(name: &[u8]) -> Vec<u8> {
    bytes!(if name.len() == 1 { "-" } else { "--" }, name)
}

/// The known flag nearest to `word`, with the word's value if it takes one.
fn nearest(word: &[u8]) -> Vec<u8> {
    let (name, value) = split_value(word);
    let candidates = FLAGS.iter().map(|&(known, action)| {
        let mut distance = EditDistance::new(known.as_bytes());
        match (action, value) {
            (Ask(_), _) => (distance.to(word), bytes!(known)),
            (_, None | Some(b"")) => (distance.to(name), bytes!(known)),
            (_, Some(value)) => (distance.to(name), bytes!(known, "=", value)),
        }
    });
    candidates.min_by_key(|(distance, _)| *distance).map(|(_, flag)| flag).unwrap_or_default()
}

pub(super) fn parse(program: &[u8], words: &[Vec<u8>]) -> CommandLine {
    let command_line =
        CommandLine { request: Request::Check, options: Options::default(), errors: Vec::new() };
    let mut parser = Parser { program, words: words.iter(), command_line };
    let mut positional: Vec<&Vec<u8>> = Vec::new();
    while let Some(word) = parser.words.next() {
        match &word[..] {
            b"--" => positional.extend(parser.words.by_ref()),
            [b'-', b'-', flag @ ..] | [b'-', flag @ ..] if !flag.is_empty() => {
                parser.flag(word, flag)
            }
            _ => positional.push(word),
        }
        if matches!(parser.command_line.request, Request::Help | Request::Version) {
            return parser.command_line;
        }
    }
    match positional[..] {
        [] => {}
        [check_file] => parser.command_line.options.check_file.clone_from(check_file),
        _ => parser.add_error(bytes!(
            "Too many positional arguments specified!\nCan specify at most 1 positional arguments: See: ",
            program,
            " --help"
        )),
    }
    parser.command_line
}

struct Parser<'a> {
    program: &'a [u8],
    words: std::slice::Iter<'a, Vec<u8>>,
    command_line: CommandLine,
}

impl<'a> Parser<'a> {
    /// `flag` is `word` without its dashes.
    fn flag(&mut self, word: &[u8], mut flag: &'a [u8]) {
        let (name, value) = split_value(flag);
        if let Some(known) = find(name).filter(|(_, action)| !matches!(action, Define)) {
            return self.apply(known, value);
        }
        // One-letter flags can share a word, as in `-vDX=1`.
        while let Some(known) = find(&flag[..1]) {
            flag = &flag[1..];
            match (known.1, flag) {
                (_, []) => return self.apply(known, None),
                (Define, value) | (_, [b'=', value @ ..]) => return self.apply(known, Some(value)),
                _ => self.apply(known, None),
            }
            if self.command_line.request == Request::Help {
                return;
            }
        }
        self.add_error(bytes!(
            "Unknown command line argument '",
            word,
            "'.  Try: '",
            self.program,
            " --help'"
        ));
        self.add_error(bytes!("Did you mean '", with_dashes(&nearest(flag)), "'?"));
        self.command_line.request = Request::BadFlag { is_unknown: true };
    }

    fn apply(&mut self, (name, action): (&str, Action), value: Option<&'a [u8]>) {
        let options = &mut self.command_line.options;
        let value = match action {
            Value(_) => value.or_else(|| self.words.next().map(Vec::as_slice)),
            _ => value,
        };
        let applied = match (action, value) {
            (Switch(turn), _) => boolean(value).map(|on| turn(options, on)),
            (Value(take), Some(value)) => take(options, value),
            (Define, Some(value)) => add(&mut options.defines, [value]),
            (Value(_) | Define, None) => Err(bytes!("requires a value!")),
            (Ask(request), None) => set(&mut self.command_line.request, request),
            (Ask(_), Some(value)) => {
                Err(bytes!("does not allow a value! '", value, "' specified."))
            }
        };
        if let Err(problem) = applied {
            self.add_error(bytes!("for the ", with_dashes(name.as_bytes()), " option: ", problem));
        }
    }

    fn add_error(&mut self, message: Vec<u8>) {
        let file_name = self.program.rsplit(|&byte| std::path::is_separator(byte.into())).next();
        self.command_line.errors.extend(bytes!(file_name.unwrap_or_default(), ": ", message, "\n"));
        if self.command_line.request == Request::Check {
            self.command_line.request = Request::BadFlag { is_unknown: false };
        }
    }
}

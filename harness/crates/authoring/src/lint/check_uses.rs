//! Works out from a test's commands which FileCheck calls read which files.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ffi::OsString;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use filecheck::internals::outline::Call;
use runner::tools::{BUILTIN_FLAG, split_file};
use suite::script::RunLine;
use suite::shell::{ProgramCall, Word};
use system::{paths, text};

use super::checker::{Checker, is_filecheck, is_other_checker, start_of_script};
use super::spelling::words;
use super::test_script::TestScript;

const WHOLE_FILE: Range<usize> = 0..usize::MAX;
const INTERPRETERS: &str =
    "python pypy py sh bash dash zsh cmd powershell pwsh perl ruby node make cmake";

/// One call that reads check lines from a file.
pub struct FileCheckUse {
    pub call: Arc<Call>,
    pub checker: Checker,
    /// The bytes that it reads, which are a part where `split-file` has cut one.
    pub part: Range<usize>,
}

/// All that may read check lines from one file.
#[derive(Default)]
pub struct CheckFileUses {
    pub calls: Vec<FileCheckUse>,
    /// Prefixes of calls whose check file is made as the test runs, perhaps from this file.
    pub possible_prefixes: BTreeSet<String>,
    /// Any other prefix may be enabled too.
    pub may_have_other_prefixes: bool,
    /// FileCheck takes the file for its input too, so what looks like a broken check may be the text to match.
    pub is_input: bool,
}

impl CheckFileUses {
    pub fn merge(&mut self, other: Self) {
        self.calls.extend(other.calls);
        self.possible_prefixes.extend(other.possible_prefixes);
        self.may_have_other_prefixes |= other.may_have_other_prefixes;
        self.is_input |= other.is_input;
    }
}

/// One FileCheck command of a test.
pub struct FileCheckCommand<'a> {
    pub line: &'a RunLine,
    pub command: ProgramCall<'a>,
    pub call: Arc<Call>,
    pub checker: Checker,
    /// The bytes of the test's own file that it takes its checks from.
    pub own_part: Option<Range<usize>>,
}

/// How one test uses FileCheck.
pub struct TestUses<'a> {
    pub commands: Vec<FileCheckCommand<'a>>,
    /// By real path; the test's own file is always among them.
    pub files: BTreeMap<PathBuf, CheckFileUses>,
    /// The parts that `split-file` cuts from the test, in order.
    pub parts: Vec<Range<usize>>,
}

/// None for a command line that FileCheck would refuse.
pub fn parse_call(script: &TestScript<'_>, words: &[Word], folder: &Path) -> Option<Call> {
    let args: Vec<OsString> = words.iter().map(|word| text::to_os(&word.text)).collect();
    let from_environment =
        script.config.environment.get("FILECHECK_OPTS").map(|flags| text::to_os(flags));
    Call::parse(&args, from_environment.as_deref(), folder)
}

impl<'a> TestUses<'a> {
    pub fn of(script: &'a TestScript<'_>) -> Self {
        let mut finder = UseFinder {
            script,
            source: paths::real(&script.paths.source),
            folder: script.paths.folder.clone(),
            parts: HashMap::new(),
            written: HashSet::new(),
            may_have_other_prefixes: !script.is_complete,
            found: Self { commands: Vec::new(), files: BTreeMap::new(), parts: Vec::new() },
        };
        for line in &script.lines {
            finder.may_have_other_prefixes |=
                line.command.contains("FILECHECK_OPTS=") && line.command.contains("prefix");
            line.calls().for_each(|command| finder.command(line, command));
        }
        let UseFinder { source, may_have_other_prefixes, mut found, .. } = finder;
        let is_unsure = may_have_other_prefixes || has_computed_prefix(script, &found.commands);
        found.files.entry(source).or_default();
        found.files.values_mut().for_each(|uses| uses.may_have_other_prefixes = is_unsure);
        found
    }
}

struct UseFinder<'a, 's> {
    script: &'a TestScript<'s>,
    source: PathBuf,
    folder: PathBuf,
    /// The files that `split-file` cuts from the test.
    parts: HashMap<PathBuf, Range<usize>>,
    written: HashSet<PathBuf>,
    may_have_other_prefixes: bool,
    found: TestUses<'a>,
}

impl<'a> UseFinder<'a, '_> {
    fn resolve(&self, name: &str) -> PathBuf {
        paths::normalize(&text::join(&self.folder, name))
    }

    fn command(&mut self, line: &'a RunLine, command: ProgramCall<'a>) {
        let operands: Vec<&str> = command.words[1..]
            .iter()
            .map(|word| word.text.as_str())
            .filter(|word| !word.starts_with('-'))
            .collect();
        for output in command.outputs() {
            let path = self.resolve(&output.text);
            self.parts.remove(&path);
            self.written.insert(path);
        }
        match (command.program(), operands.as_slice()) {
            _ if is_filecheck(&command.words[0]) => self.filecheck(line, command),
            ("cd" | "pushd", [folder]) => self.folder = self.resolve(folder),
            ("split-file", [input, output]) if self.resolve(input) == self.script.paths.source => {
                self.split(output)
            }
            _ => self.may_have_other_prefixes |= self.may_read_checks(command),
        }
    }

    fn split(&mut self, output: &str) {
        let folder = self.resolve(output);
        let mut end = self.script.contents.len();
        let mut at = end;
        self.found.parts.clear();
        for line in self.script.contents.split_inclusive(|&byte| byte == b'\n').rev() {
            if let Some(name) = split_file::part_name(line) {
                self.parts.insert(paths::normalize(&text::join(&folder, &name)), at..end);
                self.found.parts.push(at..end);
                end = at - line.len();
            }
            at -= line.len();
        }
        self.found.parts.reverse();
    }

    fn filecheck(&mut self, line: &'a RunLine, command: ProgramCall<'a>) {
        let Some(call) = parse_call(self.script, command.words, &self.folder).map(Arc::new) else {
            self.may_have_other_prefixes = true;
            return;
        };
        let path = self.resolve(&text::decode(call.check_file()));
        let output_folder = self.script.paths.output_folder();
        let read = match self.parts.get(&path) {
            Some(part) => Some((self.source.clone(), part.clone())),
            None if path == self.script.paths.source => Some((self.source.clone(), WHOLE_FILE)),
            None if path.starts_with(output_folder) || self.written.contains(&path) => None,
            // `/dev/stdin` leads to a file of rlit's own.
            None if path.starts_with("/dev") || path.starts_with("/proc") || !path.is_file() => {
                None
            }
            None => Some((paths::real(&path), WHOLE_FILE)),
        };
        let input =
            call.input_file().map(text::decode).or_else(|| Some(command.input()?.text.clone()));
        if input.is_some_and(|input| self.resolve(&input) == self.script.paths.source) {
            self.found.files.entry(self.source.clone()).or_default().is_input = true;
        }
        let own_part =
            read.as_ref().filter(|(file, _)| *file == self.source).map(|(_, part)| part.clone());
        let checker = Checker::started_by(&command.words[0], &self.script.config.environment);
        match read {
            Some((file, part)) => {
                let used = FileCheckUse { call: Arc::clone(&call), checker, part };
                self.found.files.entry(file).or_default().calls.push(used);
            }
            None => {
                let own = self.found.files.entry(self.source.clone()).or_default();
                own.possible_prefixes.extend(call.check_prefixes().into_iter().map(text::decode));
            }
        }
        self.found.commands.push(FileCheckCommand { line, command, call, checker, own_part });
    }

    /// Whether the command could be a FileCheck in disguise, or a checker with prefixes of its own.
    fn may_read_checks(&self, command: ProgramCall<'_>) -> bool {
        let mut names = command.words.iter().chain(command.input()).map(|word| &word.text);
        let source = text::from_os(&self.script.paths.source);
        let mentions_filecheck = |word: &Word| {
            let in_own_folder = [&self.script.paths.source, &self.script.paths.temp_base]
                .iter()
                .filter_map(|path| path.parent())
                .find_map(|folder| word.text.split_once(&text::from_os(folder)));
            let word =
                in_own_folder.map_or_else(|| word.text.clone(), |(before, _)| before.to_owned());
            let last_part = |word: &str| {
                word.rsplit(['/', '\\']).next().unwrap_or_default().to_ascii_lowercase()
            };
            word.contains("check-prefix")
                || word.split(' ').any(|word| last_part(word).contains("filecheck"))
        };
        command.words.iter().any(mentions_filecheck)
            || command.outputs().any(is_filecheck)
            || (names
                .any(|name| name.contains(&source) || self.parts.contains_key(&self.resolve(name)))
                && (is_script(self.script, command) || is_other_checker(command)))
    }
}

/// Whether the program is one whose work rlit cannot guess: a script, or a substitution that this config lacks.
pub fn is_script(script: &TestScript<'_>, command: ProgramCall<'_>) -> bool {
    let name = &command.words[0].text;
    let program = command.program().trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    let starts_with_shebang = |path: PathBuf| start_of_script(&path).is_some();
    name.starts_with(['%', '$'])
        || INTERPRETERS.split(' ').any(|interpreter| interpreter == program)
        || [".py", ".sh", ".pl", ".bat", ".cmd"].iter().any(|extension| name.ends_with(extension))
        || command.words.get(1).is_some_and(|word| word.text == BUILTIN_FLAG)
        || paths::find_program(name, &script.config.environment).is_some_and(starts_with_shebang)
}

/// A prefix such as `CHECK-%os` is another one on another machine.
fn has_computed_prefix(script: &TestScript<'_>, commands: &[FileCheckCommand<'_>]) -> bool {
    let written = script.written_commands();
    let values = script.config.substitutions.iter().map(|substitution| substitution.shown.as_str());
    let texts = values
        .chain(script.config.shell_format().preamble.iter().map(String::as_str))
        .filter(|text| text.contains("check-prefix"));
    let spelt_out: HashSet<&str> =
        texts.chain([written.as_str(), "CHECK"]).flat_map(words).collect();
    let mut prefixes = commands.iter().flat_map(|command| command.call.check_prefixes());
    prefixes.any(|prefix| !spelt_out.contains(text::decode(prefix).as_str()))
}

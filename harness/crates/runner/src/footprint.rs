//! The programs and files that a test's commands name.

use std::path::{Path, PathBuf};

use suite::config::Format;
use suite::discovery::Test;
use suite::script::{Script, TestPaths};
use suite::shell::{self, Dialect, ProgramCall};
use system::{host, paths, text};

/// What may come before a path within a word: `-I/x`, `@/x`.
const PATH_FLAGS: [&str; 8] = ["-isystem", "-iquote", "-include", "-I", "-L", "-B", "-F", "@"];
/// These write every file that they name.
const WRITERS: [&str; 7] = ["touch", "rm", "rmdir", "mkdir", "tee", "mv", "mkfifo"];
/// These write the last.
const COPIERS: [&str; 4] = ["cp", "ln", "install", "split-file"];

/// Temporary files, those named by `%t`, are no part of it.
#[derive(Debug, Default)]
pub struct Footprint {
    /// Programs that are looked for on `PATH`.
    pub commands: Vec<String>,
    /// Other words that could name one, as in `valgrind mycc`.
    pub bare_words: Vec<String>,
    /// Programs that are named by path.
    pub programs: Vec<PathBuf>,
    /// Whatever an argument would mean as a path, with whether it was absolute.
    pub mentioned: Vec<(PathBuf, bool)>,
    pub written: Vec<PathBuf>,
}

impl Footprint {
    /// A test that cannot be read or expanded has none.
    pub fn of(test: &Test) -> Self {
        let (config, paths) = (&test.config, test.paths());
        // A Python format most often has RUN lines too.
        let lines = Script::read(TestPaths { source: test.file(), ..paths.clone() }, false)
            .and_then(|it| it.run_lines(config));
        let lines = lines.unwrap_or_default();
        let mut reader = FootprintReader::new(paths.folder.clone());
        lines.iter().flat_map(|line| line.calls()).for_each(|call| reader.read(call));
        // With none, the format's commands are likely to be built from the substitutions.
        if lines.is_empty() && matches!(config.format, Format::Python) {
            config.substitutions.iter().for_each(|it| reader.read_line(&it.shown));
        }
        reader.found
    }
}

struct FootprintReader {
    found: Footprint,
    /// Where the last `cd` has led.
    folder: PathBuf,
    temporary: PathBuf,
}

impl FootprintReader {
    fn new(folder: PathBuf) -> Self {
        Self { found: Footprint::default(), temporary: folder.join("Output"), folder }
    }

    fn read_line(&mut self, line: &str) {
        let pipelines = shell::parse(line, Dialect::External).unwrap_or_default();
        shell::program_calls(&pipelines).for_each(|call| self.read(call));
    }

    fn read(&mut self, call: ProgramCall<'_>) {
        let (name, program, args) = (&call.words[0].text, call.program(), &call.words[1..]);
        if let ("cd" | "pushd", [folder]) = (program, args) {
            self.folder = paths::normalize(&text::join(&self.folder, &folder.text));
            return;
        }
        if name.contains(['/', '\\']) {
            self.found.programs.extend(self.path(name));
        } else {
            self.found.commands.push(name.clone());
        }
        for (position, arg) in args.iter().enumerate() {
            let is_written = (position > 0 && args[position - 1].text == "-o")
                || WRITERS.contains(&program)
                || (COPIERS.contains(&program) && position + 1 == args.len());
            if is_written && !arg.text.starts_with('-') {
                self.found.written.extend(self.path(&arg.text));
            } else {
                self.mention(&arg.text);
            }
        }
        if let Some(input) = call.input() {
            self.mention(&input.text);
        }
        for output in call.outputs().filter(|word| word.text.parse::<u8>().is_err()) {
            self.found.written.extend(self.path(&output.text));
        }
    }

    /// The word may hold several paths, as in `-Wl,-T,x.ld` and `sh -c 'tool x'`, or one with a space.
    fn mention(&mut self, word: &str) {
        let is_break =
            |c: char| c.is_whitespace() || "=,;()|<>'\"".contains(c) || c == host::PATH_SEPARATOR;
        let with_spaces = word.rsplit('=').next().filter(|whole| whole.contains(' '));
        for piece in word.split(is_break).chain(with_spaces) {
            let piece =
                PATH_FLAGS.iter().find_map(|lead| piece.strip_prefix(lead)).unwrap_or(piece);
            // The folder stands for what a wildcard matches.
            let piece = match piece.split_once(['*', '?']) {
                Some((start, _)) => start.rsplit_once(['/', '\\']).map_or("", |(folder, _)| folder),
                None => piece,
            };
            if piece.is_empty() || piece.starts_with('-') {
                continue;
            } else if !piece.contains(['/', '\\']) {
                self.found.bare_words.push(piece.to_owned());
            }
            self.found
                .mentioned
                .extend(self.path(piece).map(|path| (path, Path::new(piece).has_root())));
        }
    }

    fn path(&self, name: &str) -> Option<PathBuf> {
        let is_special = ["/dev/", "/proc/", "/sys/"].iter().any(|start| name.starts_with(start));
        let path = paths::normalize(&text::join(&self.folder, name));
        (!is_special && !path.starts_with(&self.temporary)).then_some(path)
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn footprint(line: &str) -> Footprint {
        let mut reader = FootprintReader::new("/t".into());
        reader.read_line(line);
        reader.found
    }

    #[test]
    fn paths_are_found_inside_arguments() {
        let found = footprint("not env A=1 cc -I/inc -Wl,-T,x.ld /lib/*.a Output/tmp < /dev/null");
        assert_eq!(found.commands, ["cc"]);
        let expected = [("/inc", true), ("/t/x.ld", false), ("/lib", true)];
        assert_eq!(found.mentioned, expected.map(|(path, is_absolute)| (path.into(), is_absolute)));
    }

    #[test]
    fn written_files_follow_the_folder() {
        let found = footprint("cd sub && ./tool -o a 2>&1 > b; cp in c; touch -c d");
        assert_eq!(found.programs, [Path::new("/t/sub/tool")]);
        assert_eq!(found.written, ["a", "b", "c", "d"].map(|name| Path::new("/t/sub").join(name)));
    }
}

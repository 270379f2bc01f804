//! What a test's commands say of the programs and files that they use. Nothing here asks the file system.

use std::path::{Path, PathBuf};

use suite::config::{Format, ShellFormat};
use suite::discovery::Test;
use suite::script::{self, Expansion};
use suite::variants::{self, Command, Word};
use system::{os, paths, text};

/// What may lead a path within a word: `-I/x`, `@/x`.
const LEADS: [&str; 8] = ["-isystem", "-iquote", "-include", "-I", "-L", "-B", "-F", "@"];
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
    /// Whatever an argument would mean as a path, with whether it was written in full.
    pub mentioned: Vec<(PathBuf, bool)>,
    pub written: Vec<PathBuf>,
}

impl Footprint {
    /// A test that cannot be read or expanded has none.
    pub fn of(test: &Test) -> Self {
        let (config, paths) = (&test.config, variants::paths_of(test, false));
        // A Python format most often has RUN lines too.
        let other = ShellFormat::default();
        let format = if let Format::Shell(format) = &config.format { format } else { &other };
        let directives =
            std::fs::read(test.file()).ok().and_then(|text| script::parse(&text, false).ok());
        let lines = directives
            .and_then(|found| Expansion::new(config, format, &paths).run_lines(&found).ok());
        let mut lines: Vec<String> = lines.into_iter().flatten().map(|line| line.command).collect();
        if lines.is_empty() && matches!(config.format, Format::Custom(_)) {
            lines
                .extend(config.substitutions.iter().map(|substitution| substitution.shown.clone()));
        }
        let temporary = paths.folder.join("Output");
        let mut reader = Reader { found: Self::default(), folder: paths.folder, temporary };
        lines
            .iter()
            .flat_map(|line| variants::commands(line))
            .for_each(|command| reader.read(&command));
        reader.found
    }
}

struct Reader {
    found: Footprint,
    /// Where the last `cd` has led.
    folder: PathBuf,
    temporary: PathBuf,
}

impl Reader {
    fn read(&mut self, command: &Command) {
        let Some((first, args)) = command.words.split_first() else { return };
        let program = first.program();
        if let ("cd" | "pushd", [folder]) = (program, args) {
            self.folder = paths::normalize(&text::join(&self.folder, &folder.text));
            return;
        }
        match first.text.contains(['/', '\\']) {
            true => self.found.programs.extend(self.path(&first.text)),
            false => self.found.commands.push(first.text.clone()),
        }
        for (position, arg) in args.iter().enumerate() {
            let is_operand = !arg.text.starts_with('-');
            let is_written = (position > 0 && args[position - 1].text == "-o")
                || WRITERS.contains(&program)
                || (COPIERS.contains(&program) && position + 1 == args.len());
            match is_written && is_operand {
                true => self.found.written.extend(self.path(&arg.text)),
                false => self.mention(&arg.text),
            }
        }
        command.input.iter().for_each(|name| self.mention(name));
        for Word { text, .. } in
            command.outputs.iter().filter(|word| word.text.parse::<u8>().is_err())
        {
            self.found.written.extend(self.path(text));
        }
    }

    /// The word may hold several paths, as in `-Wl,-T,x.ld` and `sh -c 'tool x'`, or one with a space.
    fn mention(&mut self, word: &str) {
        let is_break = |c: char| {
            c.is_whitespace() || "=,;()|<>'\"".contains(c) || (c == ':' && !os::IS_WINDOWS)
        };
        let with_spaces = word.rsplit('=').next().filter(|whole| whole.contains(' '));
        for piece in word.split(is_break).chain(with_spaces) {
            let piece = LEADS.iter().find_map(|lead| piece.strip_prefix(lead)).unwrap_or(piece);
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

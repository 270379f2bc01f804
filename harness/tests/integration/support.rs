//! A scratch folder with a suite in it, and what a run there printed.

#![allow(dead_code, reason = "each test binary, and each system, uses a part of this")]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

pub const RLIT: &str = env!("CARGO_BIN_EXE_rlit");
/// A command that exits 1 and needs no program.
pub const FAILS: &str = "cat no-such-file";

/// Waits for something that another process does. Only a hang takes this long.
pub fn wait_until(condition: impl Fn() -> bool) {
    let has_happened = (0..6000).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(10));
        condition()
    });
    assert!(has_happened);
}

/// A test that makes the file `started`, and then runs until its own file is removed.
pub fn waits_to_be_killed() -> String {
    let python = if cfg!(windows) { "python" } else { "python3" };
    let wait = r#"[time.sleep(0.1) for _ in range(600) if os.path.exists(r"%s")]"#;
    format!(r#"RUN: {python} -c 'import os, time; open("started", "w"); {wait}'"#)
}

#[cfg(unix)]
pub fn has_ended(pid: &str) -> bool {
    let state = Command::new("ps").args(["-o", "stat=", "-p", pid.trim()]).output().unwrap().stdout;
    matches!(state.trim_ascii(), [] | [b'Z', ..])
}

pub struct Project {
    _folder: tempfile::TempDir,
    root: PathBuf,
}

impl Project {
    pub fn empty() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = if cfg!(windows) {
            folder.path().to_owned()
        } else {
            folder.path().canonicalize().unwrap()
        };
        Self { _folder: folder, root }
    }

    /// A native suite named `s`, in the folder `s`, with `extra` added to its config.
    pub fn native(extra: &str) -> Self {
        Self::empty().file("s/rlit.yaml", format!("suffixes: [.test]\n{extra}"))
    }

    /// The same with `lit.cfg.py`.
    pub fn python(extra: &str) -> Self {
        let start = "import lit.formats\nconfig.name = 's'\nconfig.suffixes = ['.test']\n";
        Self::empty().file(
            "s/lit.cfg.py",
            format!("{start}config.test_format = lit.formats.ShTest()\n{extra}"),
        )
    }

    /// The same with a subclass of ShTest that has this `execute`, in which `run()` is ShTest's.
    pub fn subclass(body: &str) -> Self {
        let config = "sys.path.append(os.path.dirname(__file__))\nimport own\nconfig.test_format = own.Own()";
        let project = Self::python(config);
        project.write_subclass(body);
        project
    }

    pub fn write_subclass(&self, body: &str) {
        let body = body.replace('\n', "\n        ");
        let format = format!(
            "import os, subprocess, lit.formats, lit.Test as T, lit.TestRunner as R\n\
             class Own(lit.formats.ShTest):\n    def execute(self, test, lit_config):\n        \
             run = lambda: super(Own, self).execute(test, lit_config)\n        {body}\n"
        );
        self.write("s/own.py", format);
        // Python would take bytecode for that of a file with the same size, from the same second.
        _ = std::fs::remove_dir_all(self.path("s/__pycache__"));
    }

    pub fn file(self, name: &str, contents: impl AsRef<[u8]>) -> Self {
        self.write(name, contents);
        self
    }

    /// Adds `s/NAME.test`.
    pub fn test(self, name: &str, contents: impl AsRef<[u8]>) -> Self {
        self.file(&format!("s/{name}.test"), contents)
    }

    #[cfg(unix)]
    pub fn script(self, name: &str, contents: &str) -> Self {
        // Written by another process: one that this process had open could not be run for a moment.
        self.write(&format!("{name}.draft"), contents);
        let install = Command::new("install")
            .arg(self.path(&format!("{name}.draft")))
            .arg(self.path(name))
            .status();
        assert!(install.unwrap().success());
        self
    }

    /// Builds a C program with the compiler that Rust links with.
    #[cfg(unix)]
    pub fn compile(&self, name: &str, source: &str, flags: &[&str]) {
        let file = format!("{name}.c");
        self.write(&file, source);
        let mut compiler = Command::new("cc");
        assert!(
            compiler
                .args([&file, "-o", name])
                .args(flags)
                .current_dir(&self.root)
                .status()
                .unwrap()
                .success()
        );
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        self.scrub(&fs::read(self.path(name)).unwrap())
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    /// rlit in this folder, free of the variables that would change what it does.
    pub fn command(&self, args: &str) -> Command {
        let mut command = Command::new(RLIT);
        command.args(shlex::split(args).unwrap()).current_dir(&self.root).stdin(Stdio::null());
        for (name, _) in std::env::vars_os() {
            if ["LIT_", "FILECHECK_", "GITHUB_"]
                .iter()
                .any(|start| name.to_string_lossy().starts_with(start))
            {
                command.env_remove(name);
            }
        }
        command
    }

    pub fn run(&self, args: &str) -> Run {
        self.finish(&mut self.command(args))
    }

    pub fn finish(&self, command: &mut Command) -> Run {
        self.collect(command.output().unwrap())
    }

    pub fn collect(&self, output: Output) -> Run {
        let run = Run {
            exit: output.status.code(),
            stdout: self.scrub(&output.stdout),
            stderr: self.scrub(&output.stderr),
        };
        assert!(!run.stderr.contains("panicked at"), "{}", run.stderr);
        run
    }

    /// Takes out what differs from run to run: this folder becomes `$ROOT`, and the time `0.00s`.
    fn scrub(&self, bytes: &[u8]) -> String {
        let text = String::from_utf8_lossy(bytes).replace(self.root.to_str().unwrap(), "$ROOT");
        let timeless = |line| {
            if str::starts_with(line, "Testing Time: ") { "Testing Time: 0.00s\n" } else { line }
        };
        text.split_inclusive('\n').map(timeless).collect()
    }
}

#[derive(Debug)]
pub struct Run {
    pub exit: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    /// Such as "a=PASS sub/b=FAIL", sorted by name, from the result lines. A test that was
    /// reported twice is there twice.
    pub fn verdicts(&self) -> String {
        let read = |line| {
            let (code, rest) = str::split_once(line, ": ")
                .filter(|(code, _)| code.bytes().all(|byte| byte.is_ascii_uppercase()))?;
            let (name, _) = rest.split_once(" :: ")?.1.rsplit_once(" (")?;
            Some((name.replace(".test", ""), code))
        };
        let mut by_name: Vec<_> = self.stdout.lines().filter_map(read).collect();
        by_name.sort();
        by_name.iter().map(|(name, code)| format!("{name}={code}")).collect::<Vec<_>>().join(" ")
    }

    #[track_caller]
    pub fn has_verdicts(&self, expected: &str) -> &Self {
        assert_eq!(self.verdicts(), expected, "\n{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn exits(&self, code: i32) -> &Self {
        assert_eq!(self.exit, Some(code), "\n{}{}", self.stdout, self.stderr);
        self
    }

    /// On either stream.
    #[track_caller]
    pub fn says(&self, text: &str) -> &Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no {text:?} in\n{}{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn does_not_say(&self, text: &str) -> &Self {
        assert!(
            !self.stdout.contains(text) && !self.stderr.contains(text),
            "{text:?} in\n{}{}",
            self.stdout,
            self.stderr
        );
        self
    }
}

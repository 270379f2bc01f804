//! Runs tools in a scratch folder, for their tests.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

use system::os::Environment;

use super::{Call, Tool, ToolStatus};

pub struct Folder(tempfile::TempDir);

#[derive(Debug)]
pub struct Answer {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Folder {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, contents)| folder.write(name, contents.as_bytes()));
        folder
    }

    pub fn root(&self) -> &Path {
        self.0.path()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root().join(name)
    }

    pub fn write(&self, name: &str, contents: &[u8]) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// `command` is split at spaces.
    pub fn call(
        &self,
        command: &str,
        stdin: &mut dyn Read,
        stdout: &mut dyn Write,
        stderr: &mut dyn Write,
    ) -> ToolStatus {
        let args: Vec<String> = command.split(' ').map(str::to_owned).collect();
        Tool::named(&args[0]).unwrap().run(Call {
            args: &args,
            folder: self.root(),
            environment: &Environment::new(),
            stdin,
            stdout,
            stderr,
            stderr_is_terminal: false,
            cancel: &AtomicBool::new(false),
            may_decline: false,
        })
    }

    pub fn run(&self, command: &str, input: &str) -> Answer {
        let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
        match self.call(command, &mut input.as_bytes(), &mut stdout, &mut stderr) {
            ToolStatus::Exit(status) => {
                let [stdout, stderr] = [stdout, stderr].map(|it| String::from_utf8(it).unwrap());
                Answer { status, stdout, stderr }
            }
            other => panic!("{command}: {other:?}"),
        }
    }
}

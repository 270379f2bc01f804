//! A test of a format that is written in Python. It runs in a worker process of the bridge.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use results::{TestCode, TestResult};
use serde::Serialize;
use serde_json::json;
use system::os::{Environment, ProcessTree};
use system::text;

use super::handover::{HandedScript, ScriptAnswer};
use super::process::Bridge;
use super::worker::{FormatWorker, Message};
use crate::config::settings::Marks;

/// A test that a Python format has found.
#[derive(Debug, Clone)]
pub struct PythonTest {
    pub(in crate::config) bridge: Arc<Bridge>,
    pub(in crate::config) id: usize,
    /// The file that the format says holds it.
    pub file: PathBuf,
    /// Whether the format's methods name lit's shell. Only such a test has a preview.
    pub may_hand_over: bool,
}

/// How the format's code is to run for one test.
#[derive(Debug, Clone, Default, Serialize)]
pub struct FormatJob {
    pub marks: Marks,
    /// Seconds; 0 is no limit.
    pub timeout: u64,
    /// These are added to the test's environment.
    pub variables: Environment,
    /// A copy of the suite's sources, in which the test is to be.
    pub source_root: Option<String>,
    /// The folders in which the config's updaters may write, in a proposal.
    pub writable: Vec<String>,
    pub purpose: Purpose,
    /// The test is supported, whatever features it asks for.
    pub ignores_conditions: bool,
}

/// Why the format's code runs.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    #[default]
    Run,
    /// The format may start no process, and may not use lit's shell.
    Preview,
    /// Nor may it change a file.
    Rehearsal,
}

/// How the format's code ended.
pub struct FormatEnding {
    /// None if the format was stopped.
    pub result: Option<TestResult>,
    /// Why the format has used lit's shell for a script that it never handed over.
    pub own_shell: Option<String>,
}

/// What a format does for a test before any command runs.
pub enum Preview {
    /// The first script that it hands over.
    Script(HandedScript),
    /// It gives this result without running anything.
    Result(Box<TestResult>),
    /// With the reason why only running the test would tell.
    Unknown(String),
}

impl PythonTest {
    /// Runs the format's code as a part of `tree`. `shell` gets each script that it hands over.
    pub fn run(
        &self,
        tree: &ProcessTree,
        job: &FormatJob,
        shell: &mut dyn FnMut(HandedScript) -> ScriptAnswer,
    ) -> io::Result<FormatEnding> {
        let mut worker = FormatWorker::for_test(&self.bridge, self.id, job.purpose, tree)?;
        let mut request = json!(job);
        request["test"] = self.id.into();
        let ending = loop {
            request = match worker.exchange(request, &self.bridge, tree) {
                Ok(Message::Script(script)) => json!({ "answer": shell(script) }),
                Ok(Message::Ended { result, own_shell, is_reusable }) => {
                    let result = result.map(TestResult::from);
                    break Ok((FormatEnding { result, own_shell }, is_reusable));
                }
                Ok(Message::Entered) => break Err(io::Error::other("Python spoke out of turn")),
                Err(error) => break Err(error),
            };
        };
        // The end of the tree may have caught the worker just before it left the tree's group.
        let is_reusable = matches!(ending, Ok((_, true))) && !tree.is_cancelled();
        worker.release(is_reusable, &self.bridge, tree);
        ending.map(|(ending, _)| ending)
    }

    /// Runs the format's code up to its first script. What the format prepares by then is done.
    pub fn preview(&self, marks: Marks, ignores_conditions: bool) -> Preview {
        let purpose = Purpose::Preview;
        let job = FormatJob { marks, purpose, ignores_conditions, ..FormatJob::default() };
        let mut first = None;
        let ending = self.ask(&job, &mut |script| {
            first = Some(script);
            ScriptAnswer::Stop
        });
        first.map_or(ending, Preview::Script)
    }

    /// Gives a script only if the format adds nothing to it: the test passes whenever the script does.
    /// The format's code runs to its end, and is told that the script has passed.
    pub fn rehearse(&self, job: FormatJob) -> Preview {
        let (mut only, mut does_more) = (None, false);
        let ending = self.ask(&FormatJob { purpose: Purpose::Rehearsal, ..job }, &mut |script| {
            does_more |= !script.is_last_word || only.replace(script).is_some();
            if does_more {
                return ScriptAnswer::Stop;
            }
            let (stdout, stderr) = Default::default();
            ScriptAnswer::Ran { stdout, stderr, status: 0, timeout: None }
        });
        match (only, ending) {
            _ if does_more => {
                Preview::Unknown("the format does more after its commands".to_owned())
            }
            (Some(script), Preview::Result(result)) if result.code == TestCode::Pass => {
                Preview::Script(script)
            }
            (_, ending) => ending,
        }
    }

    /// How the format's code ends when none of its scripts runs.
    fn ask(&self, job: &FormatJob, shell: &mut dyn FnMut(HandedScript) -> ScriptAnswer) -> Preview {
        if !self.may_hand_over {
            return Preview::Unknown("the format does not use lit's shell".to_owned());
        }
        match self.run(&ProcessTree::default(), job, shell) {
            Ok(FormatEnding { result: Some(result), .. }) => Preview::Result(result.into()),
            Ok(FormatEnding { own_shell, .. }) => Preview::Unknown(own_shell.unwrap_or_default()),
            Err(error) => Preview::Unknown(text::cause(&error)),
        }
    }
}

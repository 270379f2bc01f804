//! What a format does about devices during one attempt at a test.

use std::io;
use std::ops::ControlFlow;
use std::sync::{Mutex, PoisonError};

use cuda::check::TestCheck;
use cuda::sharing::FOLDER_VARIABLE;
use results::{Note, TestCode, TestResult};
use system::os::Environment;
use system::sync::lock;
use system::text;
use system::trouble::TroubleFlag;

use super::{TestGpus, verdict};

/// One attempt's hold on its test's devices, and its check.
pub struct GpuAttempt<'a> {
    gpus: &'a TestGpus<'a>,
    check: Option<Mutex<TestCheck>>,
    /// XFAIL will turn the attempt's result around.
    awaits_xfail: bool,
    pub setup: CommandSetup,
}

/// What a test's commands need, to run on its devices and under its checker.
#[derive(Default)]
pub struct CommandSetup {
    /// What every process must inherit.
    pub variables: Environment,
    /// The words that go before each command that may use a device.
    pub prefix: Vec<String>,
}

impl<'a> TestGpus<'a> {
    pub fn begin(&'a self, awaits_xfail: bool) -> io::Result<GpuAttempt<'a>> {
        let check =
            self.run.check.as_ref().map(|check| check.begin(self.test.name())).transpose()?;
        let mut variables = check.as_ref().map(TestCheck::variables).unwrap_or_default();
        // An rlit that the test starts would otherwise wait for the test's own slot.
        let inner_slots = self.run.scratch.path().join("gpu-slots");
        variables.insert(FOLDER_VARIABLE.to_owned(), text::from_os(inner_slots));
        let prefix = check.as_ref().map(TestCheck::prefix).transpose()?.unwrap_or_default();
        Ok(GpuAttempt {
            gpus: self,
            check: check.map(Mutex::new),
            awaits_xfail,
            setup: CommandSetup { variables, prefix },
        })
    }

    /// For a format whose commands rlit does not see: holds the devices for all of `run`.
    pub fn around(
        &self,
        planned: &Environment,
        awaits_xfail: bool,
        run: impl FnOnce(&CommandSetup) -> TestResult,
    ) -> io::Result<TestResult> {
        let mut attempt = self.begin(awaits_xfail)?;
        let variables = &mut attempt.setup.variables;
        variables.extend(cuda::device_variables(planned));
        let flag = TroubleFlag::new(self.run.scratch.path(), variables)?;
        if self.hold(variables)?.is_break() {
            return Ok(TestResult::new(TestCode::Skipped, ""));
        }
        let mut result = run(&attempt.setup);
        if flag.is_raised() && result.code != TestCode::Timeout {
            result.code = TestCode::Unresolved;
            result.notes.push(Note::Trouble("a program was not checked".to_owned()));
        }
        attempt.finish(&mut result);
        Ok(result)
    }
}

impl GpuAttempt<'_> {
    /// Takes the test's slots, unless it has them, and names their devices in `environment`. Breaks
    /// if the test is ended while it waits.
    pub fn hold(&self, environment: &mut Environment) -> io::Result<ControlFlow<()>> {
        self.gpus.hold(environment)
    }

    /// Gives up the slots until the next `hold`.
    pub fn release(&self) {
        self.gpus.release();
    }

    /// Whether a process that has ended has failed the test. Only its own commands fail an XFAIL test.
    pub fn has_fault(&self) -> bool {
        let Some(check) = self.check.as_ref().filter(|_| !self.awaits_xfail) else { return false };
        self.gpus.worker.off_the_clock(|| lock(check).has_fault())
    }

    /// Gives up the slots, and adds the check's outcome to `result`.
    pub fn finish(self, result: &mut TestResult) {
        self.release();
        if let Some(check) = self.check {
            let check = check.into_inner().unwrap_or_else(PoisonError::into_inner);
            let report = self.gpus.worker.off_the_clock(|| check.finish());
            verdict::apply(report, result, self.awaits_xfail);
        }
    }
}

//! Where there are no fork servers, no `Startup` can be made.

use std::io;
use std::path::Path;
use std::time::Duration;

use super::{Fit, PythonCommand, PythonRefusal, Refusal, StartWarm, WorthCopying};
use crate::os::{Child, Environment, Incident, Launch, ProcessTree};

pub fn is_llvm_tool(_: &Path) -> bool {
    false
}

#[derive(Default)]
pub struct HugeCopies {}

pub enum Startup {}

impl Startup {
    pub fn trace(_: &Launch<'_>, _: &ProcessTree) -> Result<Self, Refusal> {
        Err(Refusal::NotDynamic)
    }

    pub fn fit(&self, _: &Launch<'_>) -> Fit {
        match *self {}
    }
}

pub enum ForkServer {}

impl ForkServer {
    pub fn start(_: &Launch<'_>) -> io::Result<Self> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn can_take(_: &Launch<'_>) -> bool {
        false
    }

    pub fn fork(
        &self,
        _: &Launch<'_>,
        _: &ProcessTree,
        _: &HugeCopies,
        _: WorthCopying,
    ) -> io::Result<Child> {
        match *self {}
    }

    pub fn is_idle(&self) -> bool {
        match *self {}
    }

    pub fn end_all<'a>(_: impl Iterator<Item = &'a Self> + Clone) {}
}

pub enum ShellHook {}

impl ShellHook {
    pub fn works_in(_: &Path) -> bool {
        false
    }

    pub fn install(_: &mut Environment) -> Option<Self> {
        None
    }

    pub fn serve<T>(
        self,
        _: &ProcessTree,
        _: StartWarm<'_>,
        _: impl FnOnce() -> T,
    ) -> (T, Option<Incident>) {
        match self {}
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct PythonStart {}

impl PythonStart {
    pub fn of(_: &PythonCommand, _: &Launch<'_>) -> Option<Self> {
        None
    }
}

pub struct PythonServer {}

impl PythonServer {
    pub fn start(
        _: &PythonStart,
        _: &[String],
        _: &Path,
        _: &Path,
        _: &ProcessTree,
    ) -> Result<Self, PythonRefusal> {
        Err(PythonRefusal { cause: Refusal::NotDynamic, statement: None })
    }

    pub fn start_time(&self) -> Duration {
        Duration::ZERO
    }

    pub fn fit(&self, _: &PythonCommand, _: &Path) -> Fit {
        Fit::OtherCommand
    }

    pub fn fork(&self, _: &PythonCommand, _: &Launch<'_>, _: &ProcessTree) -> io::Result<Child> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

//! Lets the programs of a test start rlit's tools, as `xargs FileCheck` and the external shell do.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use results::Remark;
use system::os::{self, Environment};
use system::sync::lock;
use system::trouble::TroubleFlag;
use system::{host, paths, text};

use super::context::Context;
use super::error::Fault;
use super::lookup::{self, UTILITIES};

/// Hears of the trouble of rlit's programs, whatever became of their exit status.
pub struct OwnPrograms(Option<TroubleFlag>);

impl OwnPrograms {
    /// Gives a script's environment too. Where LLVM's utilities are not installed, rlit's are on its
    /// `PATH`. `may_use_path` says that the script may start one of rlit's programs by its path.
    pub fn prepare(
        context: &Context<'_>,
        may_use_path: bool,
    ) -> Result<(Self, Environment), Fault> {
        let cannot = |error| Fault::cannot("write in the temporary folder", &error);
        let mut environment = context.environment.clone();
        if context.stands_in
            && paths::find_program("not", &environment).is_none()
            && let Some(search_path) = environment.get_mut("PATH")
        {
            match link_utilities(context.scratch) {
                Ok(folder) => {
                    *search_path += &format!("{}{}", host::PATH_SEPARATOR, text::from_os(folder))
                }
                // To a shell, `! FileCheck` succeeds if there is no FileCheck.
                Err(error) if os::is_exhaustion(&error) => return Err(cannot(error)),
                // A file system without links leaves the test with what lit would give it.
                Err(_) => {}
            }
        }
        // A test can see the flag's variable, so it is set only where it is of use.
        let is_needed = may_use_path || lookup::reaches_rlit(&environment);
        let flag = is_needed.then(|| TroubleFlag::new(context.scratch, &mut environment));
        Ok((Self(flag.transpose().map_err(cannot)?), environment))
    }

    /// What the transcript says, if there has been trouble. The test is then UNRESOLVED.
    pub fn trouble(&self) -> Option<Remark> {
        let cause = "one of rlit's tools, started as a program, could not do its work";
        self.0.as_ref()?.is_raised().then(|| Remark::Error(cause.to_owned()))
    }
}

/// The folder of links to rlit, which the first caller fills.
fn link_utilities(scratch: &Path) -> io::Result<PathBuf> {
    static LINKING: Mutex<()> = Mutex::new(());
    let _linking = lock(&LINKING);
    let folder = scratch.join("bin");
    for link in UTILITIES.map(|name| folder.join(host::program_file(name))) {
        if link.symlink_metadata().is_err() {
            std::fs::create_dir_all(&folder)?;
            os::link_program(&std::env::current_exe()?, &link)?;
        }
    }
    Ok(folder)
}

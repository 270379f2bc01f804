//! A job object: a process and all that it starts, ended together, at the latest when rlit ends.

use std::io;
use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};
use std::process::Child;
use std::ptr::{null, null_mut};

use windows_sys::Win32::Foundation::HANDLE;
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION,
    JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE, JOBOBJECT_BASIC_ACCOUNTING_INFORMATION,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectBasicAccountingInformation,
    JobObjectExtendedLimitInformation, QueryInformationJobObject, SetInformationJobObject,
    TerminateJobObject,
};

use super::{KILLED, checked};

#[link(name = "ntdll")]
unsafe extern "system" {
    // The standard library does not give out the thread that `ResumeThread` would need.
    fn NtResumeProcess(process: HANDLE) -> i32;
}

pub struct Job(OwnedHandle);

impl Job {
    /// Takes in a process that was created suspended, so that none of its children can escape, and lets it run.
    pub fn around(child: &Child) -> io::Result<Self> {
        // SAFETY: the job's handle is new, and each structure outlives its call and has the stated size.
        unsafe {
            let handle = HandleOrNull::from_raw_handle(CreateJobObjectW(null(), null()));
            let job = Self(handle.try_into().map_err(|_| io::Error::last_os_error())?);
            let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
            // A crash must not wait for somebody to close a dialog.
            limits.BasicLimitInformation.LimitFlags =
                JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
            let size = size_of_val(&limits) as u32;
            checked(SetInformationJobObject(
                job.handle(),
                JobObjectExtendedLimitInformation,
                (&raw const limits).cast(),
                size,
            ))?;
            checked(AssignProcessToJobObject(job.handle(), child.as_raw_handle()))?;
            match NtResumeProcess(child.as_raw_handle()) {
                0.. => Ok(job),
                status => {
                    Err(io::Error::other(format!("the process could not be resumed ({status:#x})")))
                }
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        let mut counts = JOBOBJECT_BASIC_ACCOUNTING_INFORMATION::default();
        let size = size_of_val(&counts) as u32;
        // SAFETY: the structure outlives the call and has the stated size.
        unsafe {
            QueryInformationJobObject(
                self.handle(),
                JobObjectBasicAccountingInformation,
                (&raw mut counts).cast(),
                size,
                null_mut(),
            )
        };
        counts.ActiveProcesses == 0
    }

    pub fn end(&self) {
        // SAFETY: the handle is open.
        unsafe { TerminateJobObject(self.handle(), KILLED.cast_unsigned()) };
    }

    fn handle(&self) -> HANDLE {
        self.0.as_raw_handle()
    }
}

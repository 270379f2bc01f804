//! The slots of all runs on a machine, as files in one folder.
//!
//! A claim is an empty file whose name says all. It counts for as long as its owner keeps it locked,
//! so the claims of a run that is killed end with it. Whoever reads or adds claims locks the file
//! `gate`.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, SystemTime};

use system::{os, paths, text};

use super::share::Share;
use crate::devices::Device;

/// Names the folder, for runs that share devices but not `/tmp`.
pub const FOLDER_VARIABLE: &str = "RLIT_GPU_SLOTS";
/// Starts a claim's name.
const VERSION: &str = "v1";
/// How often the first in line looks for room. Those behind it look less often.
const POLL: Duration = Duration::from_millis(5);
const MAX_POLL: Duration = Duration::from_millis(200);

/// The folder of claims.
pub struct Board {
    folder: PathBuf,
}

/// Whom a test is waiting for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Waiting {
    ForOwnRun,
    /// With that run's process id.
    ForOtherRun(u32),
}

/// A slot, or a place in the line for one. It ends when this is dropped.
pub struct Claim {
    path: PathBuf,
    _lock: File,
}

impl Drop for Claim {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.path);
    }
}

/// The order in which tests are served.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Ticket {
    nanoseconds: u128,
    process: u32,
    number: u64,
}

impl Ticket {
    fn new() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let nanoseconds = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
        Self { nanoseconds, process: std::process::id(), number: NEXT.fetch_add(1, Relaxed) }
    }
}

/// What a claim's name says.
#[derive(Debug, PartialEq, Eq)]
struct ClaimName {
    uuid: String,
    is_held: bool,
    ticket: Ticket,
    share: Share,
}

impl ClaimName {
    fn write(&self) -> String {
        let Self { uuid, is_held, ticket, share: Share { sharers, bytes } } = self;
        let Ticket { nanoseconds, process, number } = ticket;
        let state = if *is_held { "held" } else { "waiting" };
        format!("{VERSION}.{uuid}.{nanoseconds}.{process}.{number}.{sharers}.{bytes}.{state}")
    }

    fn read(name: &str) -> Option<Self> {
        let parts: Vec<&str> = name.split('.').collect();
        let [VERSION, uuid, time, process, number, sharers, bytes, state @ ("held" | "waiting")] =
            parts[..]
        else {
            return None;
        };
        Some(Self {
            uuid: uuid.to_owned(),
            is_held: state == "held",
            ticket: Ticket {
                nanoseconds: time.parse().ok()?,
                process: process.parse().ok()?,
                number: number.parse().ok()?,
            },
            share: Share { sharers: sharers.parse().ok()?, bytes: bytes.parse().ok()? },
        })
    }
}

impl Board {
    /// Where the machine's runs meet.
    pub fn machine_folder() -> PathBuf {
        os::variable(FOLDER_VARIABLE).map_or_else(
            || os::machine_temp_folder().join("rlit-gpu-slots"),
            |folder| paths::absolute(&text::to_path(&folder)),
        )
    }

    /// Makes the folder if need be. Fails if no claim can be written there.
    pub fn open(folder: &Path) -> io::Result<Self> {
        let board = Self { folder: folder.to_owned() };
        board.open_gate()?;
        tempfile::tempfile_in(folder)?;
        Ok(board)
    }

    /// Takes slots on the `count` least busy of `devices`, and gives each with its place in that
    /// list. All are taken at once or none, so two tests cannot each hold a part of what the other
    /// waits for. None if `keep_waiting` has broken.
    pub(super) fn take(
        &self,
        devices: &[&Device],
        count: usize,
        share: Share,
        mut keep_waiting: impl FnMut(Waiting) -> ControlFlow<()>,
    ) -> io::Result<Option<Vec<(usize, Claim)>>> {
        let ticket = Ticket::new();
        let claim = |device: &Device, is_held| {
            self.add(&ClaimName { uuid: device.uuid.clone(), is_held, ticket, share })
        };
        let (mut places_in_line, mut waiting) = (Vec::new(), Waiting::ForOwnRun);
        loop {
            let mut pause = POLL / 5;
            if let Some(_gate) = self.try_lock_gate()? {
                let mut ahead = self.live_claims()?;
                ahead.retain(|other| other.is_held || other.ticket < ticket);
                ahead.retain(|other| devices.iter().any(|device| device.uuid == other.uuid));
                let open = open_devices(devices, share, &ahead);
                if let Some(chosen) = open.get(..count) {
                    let taken = chosen.iter().map(|&at| Ok((at, claim(devices[at], true)?)));
                    return taken.collect::<io::Result<_>>().map(Some);
                }
                if places_in_line.is_empty() {
                    let places = devices.iter().map(|device| claim(device, false));
                    places_in_line = places.collect::<io::Result<_>>()?;
                }
                let mut owners = ahead.iter().map(|other| other.ticket.process);
                let stranger = owners.find(|&process| process != ticket.process);
                waiting = stranger.map_or(Waiting::ForOwnRun, Waiting::ForOtherRun);
                let in_line = ahead.iter().filter(|other| !other.is_held).count() / devices.len();
                pause = MAX_POLL.min(POLL * (1 + in_line as u32));
            }
            if keep_waiting(waiting).is_break() {
                return Ok(None);
            }
            std::thread::sleep(pause);
        }
    }

    /// A cleaner of `/tmp` may have removed the folder since the last time.
    fn open_gate(&self) -> io::Result<File> {
        let gate = self.folder.join("gate");
        if !gate.is_file() {
            share_if_made(&self.folder, fs::create_dir(&self.folder))?;
            share_if_made(&gate, File::create_new(&gate).map(drop))?;
        }
        if gate.is_file() { File::open(gate) } else { Err(io::Error::other("gate is not a file")) }
    }

    /// Never blocks, so that a run that is stopped at the gate cannot keep this one from ending.
    fn try_lock_gate(&self) -> io::Result<Option<File>> {
        let gate = self.open_gate()?;
        match gate.try_lock() {
            Ok(()) => Ok(Some(gate)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    fn add(&self, name: &ClaimName) -> io::Result<Claim> {
        let path = self.folder.join(name.write());
        let file = File::create_new(&path)?;
        file.lock()?;
        os::open_to_all_users(&path)?;
        Ok(Claim { path, _lock: file })
    }

    /// Removes the others on the way.
    fn live_claims(&self) -> io::Result<Vec<ClaimName>> {
        let mut claims = Vec::new();
        for entry in fs::read_dir(&self.folder)? {
            let entry = entry?;
            let is_file = entry.file_type().is_ok_and(|kind| kind.is_file());
            let name = ClaimName::read(&text::from_os(entry.file_name())).filter(|_| is_file);
            let Some(name) = name else { continue };
            match File::open(entry.path()) {
                Ok(file) if file.try_lock_shared().is_ok() => _ = fs::remove_file(entry.path()),
                Ok(_) => claims.push(name),
                Err(error) if os::is_exhaustion(&error) => return Err(error),
                // Its owner has just removed it.
                Err(_) => {}
            }
        }
        Ok(claims)
    }
}

/// Opens what this process has just `made` to other users. Another run may have made it first.
fn share_if_made(path: &Path, made: io::Result<()>) -> io::Result<()> {
    match made {
        Ok(()) => os::open_to_all_users(path),
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
        Err(error) => Err(error),
    }
}

/// The places in `devices` of those that have room and no line, the least busy first.
fn open_devices(devices: &[&Device], share: Share, ahead: &[ClaimName]) -> Vec<usize> {
    let on = |place: usize| ahead.iter().filter(move |other| other.uuid == devices[place].uuid);
    let is_open = |&place: &usize| {
        on(place).all(|other| other.is_held)
            && share.fits(devices[place], on(place).map(|other| other.share))
    };
    let mut open: Vec<usize> = (0..devices.len()).filter(is_open).collect();
    open.sort_by_key(|&place| on(place).count());
    open
}

#[cfg(test)]
mod tests {
    use super::*;

    fn device(uuid: &str) -> Device {
        let (id, name) = Default::default();
        Device { id, uuid: uuid.to_owned(), name, capability: 90, bytes: 8, is_exclusive: false }
    }

    /// Gives up rather than wait.
    fn take_now(board: &Board, count: usize, sharers: usize) -> Option<Vec<(usize, Claim)>> {
        let (devices, share) = ([&device("a"), &device("b")], Share { sharers, bytes: 0 });
        board.take(&devices, count, share, |_| ControlFlow::Break(())).unwrap()
    }

    fn places(taken: &Option<Vec<(usize, Claim)>>) -> Vec<usize> {
        taken.iter().flatten().map(|(place, _)| *place).collect()
    }

    #[test]
    fn the_least_busy_device_is_taken_until_all_are_full() {
        let folder = tempfile::tempdir().unwrap();
        let board = Board::open(&folder.path().join("slots")).unwrap();
        let mut taken: Vec<_> = (0..5).map(|_| take_now(&board, 1, 2)).collect();
        assert_eq!(taken.iter().flat_map(places).collect::<Vec<_>>(), [0, 1, 0, 1]);
        taken.remove(1);
        assert!(take_now(&board, 2, 2).is_none());
        assert_eq!(places(&take_now(&board, 1, 2)), [1]);
        drop(taken);
        assert_eq!(fs::read_dir(folder.path().join("slots")).unwrap().count(), 1);
    }

    #[test]
    fn nobody_passes_a_test_that_waits_for_the_same_device() {
        let folder = tempfile::tempdir().unwrap();
        let board = Board::open(folder.path()).unwrap();
        let _first = take_now(&board, 2, 4);
        let mut later = Vec::new();
        let alone = Share { sharers: 1, bytes: 0 };
        let while_waiting = |_| {
            later = (0..2).map(|_| take_now(&board, 1, 4)).collect();
            ControlFlow::Break(())
        };
        assert!(board.take(&[&device("a")], 1, alone, while_waiting).unwrap().is_none());
        assert_eq!(later.iter().flat_map(places).collect::<Vec<_>>(), [1, 1]);
    }

    #[test]
    fn a_claim_that_nobody_has_locked_is_removed_and_other_files_stay() {
        let folder = tempfile::tempdir().unwrap();
        let files = ["v1.a.1.2.3.1.0.held", "notes.held"].map(|name| folder.path().join(name));
        files.iter().for_each(|file| fs::write(file, "").unwrap());
        assert_eq!(places(&take_now(&Board::open(folder.path()).unwrap(), 2, 1)), [0, 1]);
        assert_eq!(files.map(|file| file.exists()), [false, true]);
    }
}

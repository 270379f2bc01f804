//! Works out where a command's three streams go, and opens the files.

use std::fs::File;
use std::path::{Path, PathBuf};

use suite::shell::{Redirect, RedirectKind, RedirectOperator};
use system::{os, text};

use super::error::Stop;
use super::glob;

#[derive(Debug, Default)]
pub struct Streams {
    pub stdin: Option<File>,
    pub stdout: Option<File>,
    pub stderr: ErrorStream,
    /// Each file that is written, as the line names it and as a path.
    pub written: Vec<(String, PathBuf)>,
}

#[derive(Debug, Default)]
pub enum ErrorStream {
    #[default]
    Own,
    /// Where standard output would go if it were not redirected.
    Output,
    File(File),
}

/// Where one of a command's outputs goes, once its pipeline is connected.
#[derive(Debug)]
pub enum Sink {
    /// The transcript's copy of standard output.
    Stdout,
    Stderr,
    File(File),
}

#[derive(Clone, Copy, PartialEq)]
enum Route {
    Input,
    Output,
    Error,
    /// The file of the redirect at this position.
    File(usize),
}

/// Whether the redirects give a command another input or another error stream.
pub fn changes_input_or_error(redirects: &[Redirect]) -> Result<bool, Stop> {
    let [input, _, error] = routes(redirects)?;
    Ok(input != Route::Input || error != Route::Error)
}

/// Refuses what `open` would, without touching a file.
pub fn check(redirects: &[Redirect]) -> Result<(), Stop> {
    routes(redirects).map(drop)
}

/// Where standard input, output and error end up.
fn routes(redirects: &[Redirect]) -> Result<[Route; 3], Stop> {
    let mut routes = [Route::Input, Route::Output, Route::Error];
    for (position, redirect) in redirects.iter().enumerate() {
        let file = Route::File(position);
        match redirect.kind() {
            Some(RedirectKind::Input) => routes[0] = file,
            Some(RedirectKind::Output) => routes[1] = file,
            Some(RedirectKind::OutputAndError) => routes[1..].fill(file),
            Some(RedirectKind::Error) => routes[2] = file,
            Some(RedirectKind::ErrorToOutput) => routes[2] = routes[1],
            Some(RedirectKind::Nothing) => {}
            None => {
                let operator = text::quoted(redirect.operator.spelling());
                let target = text::quoted(redirect.target.as_ref().map_or("", |word| &word.text));
                let descriptor =
                    redirect.descriptor.map_or_else(String::new, |number| format!(" {number}"));
                return Err(Stop::Refused(format!(
                    "Unsupported redirect: (({operator},{descriptor}), {target})"
                )));
            }
        }
    }
    Ok(routes)
}

pub fn open(redirects: &[Redirect], folder: &Path) -> Result<Streams, Stop> {
    let (routes, mut written) = (routes(redirects)?, Vec::new());
    let mut open_route = |route| match route {
        Route::File(position) => open_file(&redirects[position], folder, &mut written).map(Some),
        _ => Ok(None),
    };
    let (stdin, stdout) = (open_route(routes[0])?, open_route(routes[1])?);
    let stderr = match (routes[2], &stdout) {
        (Route::Output, _) => ErrorStream::Output,
        (route, Some(shared)) if route == routes[1] => ErrorStream::File(shared.try_clone()?),
        (route, _) => open_route(route)?.map_or(ErrorStream::Own, ErrorStream::File),
    };
    Ok(Streams { stdin, stdout, stderr, written })
}

fn open_file(
    redirect: &Redirect,
    folder: &Path,
    written: &mut Vec<(String, PathBuf)>,
) -> Result<File, Stop> {
    let Some(target) = &redirect.target else {
        let cause = format!("a file name is missing after '{}'", redirect.operator);
        return Err(Stop::Fault(
            cause + "; the internal shell has no here-documents, so use split-file or echo",
        ));
    };
    let names = glob::expand(target, folder)?;
    let [name] = names.as_slice() else {
        return Err(Stop::Refused(
            "Unsupported: glob in redirect expanded to multiple files".to_owned(),
        ));
    };
    let device = os::device_path(name);
    let path = device.clone().unwrap_or_else(|| text::join(folder, name));
    let mut options = File::options();
    match redirect.operator {
        RedirectOperator::Read => options.read(true),
        _ if device.is_some() => options.write(true),
        RedirectOperator::Append => options.append(true).create(true),
        _ => options.write(true).create(true).truncate(true),
    };
    let opened = options.open(&path).and_then(|file| {
        if file.metadata().is_ok_and(|found| found.is_dir()) {
            return Err(std::io::ErrorKind::IsADirectory.into());
        }
        Ok(file)
    });
    if redirect.operator != RedirectOperator::Read {
        written.push((name.clone(), path.clone()));
    }
    opened.map_err(|error| {
        Stop::Fault(format!(
            "cannot open {} for '{}': {}",
            path.display(),
            redirect.operator,
            text::cause(&error)
        ))
    })
}

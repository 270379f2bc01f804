//! One call of the FileCheck program, with everything that it may touch passed in.

use std::ffi::{OsStr, OsString};
use std::io::{Read, Write};
use std::path::Path;
use std::sync::atomic::AtomicBool;

use crate::dump;
use crate::files::{self, Files};
use crate::limits::Cancel;
use crate::matching::{self, Fault, Finding, Stopped, Variables};
use crate::options::{self, DumpInput, Options, Request};
use crate::printer::{Printer, bytes};
use crate::source::Source;
use crate::syntax::{self, Define, Defines, Directive, ErrorClass, Symbols, SyntaxError};

/// The surroundings of one FileCheck call. [`run`] uses nothing else of the process, so any number of
/// calls can run on different threads.
pub struct Invocation<'a> {
    /// The command line, with the program's name first.
    pub args: &'a [OsString],
    /// The folder in which relative paths resolve.
    pub cwd: &'a Path,
    /// The value of `FILECHECK_OPTS`.
    pub env_options: Option<&'a OsStr>,
    /// What `-` and `/dev/stdin` name.
    pub stdin: &'a mut dyn Read,
    /// Receives help and version text.
    pub stdout: &'a mut dyn Write,
    /// Receives diagnostics and the input dump.
    pub stderr: &'a mut dyn Write,
    /// Whether to colour the output when no flag decides.
    pub stderr_is_terminal: bool,
    /// Set it from another thread to end the call with [`Outcome::Cancelled`].
    pub cancel: &'a AtomicBool,
    /// Answer [`Outcome::Unfamiliar`] to anything that a newer FileCheck may treat differently.
    pub decline_unfamiliar: bool,
}

/// How a call ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// FileCheck's exit code: 0 for a match, 1 for a mismatch or a bad flag, 2 for a broken test.
    Exit(u8),
    /// There is no verdict, as a limit was reached. A message on `stderr` says which and where.
    LimitExceeded,
    /// [`Invocation::cancel`] was set.
    Cancelled,
    /// The call has an unknown flag, an enabled prefix with an unknown suffix, or asks for help or the
    /// version. Nothing was read from `stdin` or written. Only if [`Invocation::decline_unfamiliar`].
    Unfamiliar,
}

const BAD_FLAG: Outcome = Outcome::Exit(1);
const BROKEN_TEST: Outcome = Outcome::Exit(2);

/// Does what the `FileCheck` program does.
pub fn run(invocation: Invocation<'_>) -> Outcome {
    match run_with_checks(invocation, None, None) {
        Ok(matched) => Outcome::Exit(u8::from(!matched)),
        Err(outcome) => outcome,
    }
}

/// Is shown every match up to the first failure, in place of a dump.
pub(crate) type Observer<'a> =
    &'a mut dyn FnMut(matching::Program<'_>, &Options, &Source, &[Finding<'_>]);

/// Whether the input matches, or why it was never judged. `checks` stands in for the check file's content.
pub(crate) fn run_with_checks(
    invocation: Invocation<'_>,
    checks: Option<&[u8]>,
    observer: Option<Observer<'_>>,
) -> Result<bool, Outcome> {
    let Invocation { args, cwd, env_options, stdin, stdout, stderr, .. } = invocation;
    let mut files = Files::new(cwd, stdin);
    let mut command_line = options::parse(args, env_options, cwd);
    if observer.is_some() {
        command_line.options.observe();
    }
    if invocation.decline_unfamiliar && command_line.is_unfamiliar() {
        return Err(Outcome::Unfamiliar);
    }
    let colour = command_line.options.colour;
    let mut printer = Printer::new(stderr, colour.unwrap_or(invocation.stderr_is_terminal));
    printer.write(&command_line.complaints);
    let mut stdout = Printer::new(stdout, colour == Some(true));
    match command_line.request {
        Request::Check => {
            let cancel = Cancel(invocation.cancel);
            let decline = invocation.decline_unfamiliar;
            let mut call = Call {
                args,
                options: &command_line.options,
                printer: &mut printer,
                cancel,
                decline,
            };
            return call.check(&mut files, checks, observer);
        }
        Request::Help => stdout.write(options::HELP),
        Request::DumpHelp => dump::explain(&mut stdout),
        Request::Version => stdout.line(options::VERSION),
        Request::BadFlag { .. } => return Err(BAD_FLAG),
        Request::BadValue => return Err(BROKEN_TEST),
        Request::OverLimit => return Err(Outcome::LimitExceeded),
    }
    Err(Outcome::Exit(0))
}

struct Call<'a, 'w> {
    args: &'a [OsString],
    options: &'a Options,
    printer: &'a mut Printer<'w>,
    cancel: Cancel<'a>,
    decline: bool,
}

impl Call<'_, '_> {
    fn check(
        &mut self,
        files: &mut Files<'_>,
        checks: Option<&[u8]>,
        observer: Option<Observer<'_>>,
    ) -> Result<bool, Outcome> {
        let options = self.options;
        let text = match checks {
            Some(text) => text.to_vec(),
            None => self.read(files, "check", &options.check_file)?,
        };
        let source =
            Source::canonical(files::label(&options.check_file), text, options.strict_whitespace);
        let scan = syntax::scan(&source.text, options);
        if self.decline && !scan.unknown.is_empty() && !files.has_read_stdin() {
            return Err(Outcome::Unfamiliar);
        }

        let defines = Defines::new(&options.defines);
        let implicit_sources: Vec<Source> =
            options.implicit_nots.iter().map(|pattern| syntax::implicit_source(pattern)).collect();
        let mut symbols = Symbols::new();
        let mut variables = self.define(&defines, &mut symbols)?;
        let implicit = self.parse_implicit(&implicit_sources, &mut symbols)?;
        let directives = syntax::parse_directives(&source, scan, options, &mut symbols)
            .map_err(|error| self.syntax_error(&source, error))?;
        if let Some(message) = syntax::unused_prefix_error(&directives, options) {
            self.printer.line(message);
            if matches!(source.text[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) {
                self.printer.line(bytes!("note: '", source.name, "' is UTF-16; save it as UTF-8"));
            }
            return Err(BROKEN_TEST);
        }

        let input = self.read_input(files)?;
        variables.make_room(&symbols);
        let program =
            matching::Program { directives: &directives, implicit: &implicit, symbols: &symbols };
        let (matched, findings) =
            matching::verify(program, variables, &input, options, self.printer, self.cancel)
                .map_err(|stopped| match stopped {
                    Stopped::AtLimit => Outcome::LimitExceeded,
                    Stopped::Cancelled => Outcome::Cancelled,
                })?;
        if let Some(observe) = observer {
            observe(program, options, &input, &findings);
        } else if options.dump_input() == DumpInput::Always
            || (!matched && options.dump_input() == DumpInput::Fail)
        {
            dump::print(&input, &findings, options, self.printer, self.cancel)
                .map_err(|_| Outcome::Cancelled)?;
        }
        Ok(matched)
    }

    fn read(&mut self, files: &mut Files<'_>, role: &str, name: &[u8]) -> Result<Vec<u8>, Outcome> {
        let content = files.read(name);
        // Cancelling closes the pipes, so what was read may be cut short.
        self.cancel.check().map_err(|_| Outcome::Cancelled)?;
        content.map_err(|error| {
            let (name, cause) = (files::label(name), files::describe(&error));
            self.printer.line(bytes!("Could not open ", role, " file '", name, "': ", cause));
            BROKEN_TEST
        })
    }

    fn read_input(&mut self, files: &mut Files<'_>) -> Result<Source, Outcome> {
        let name = self.options.input_file.as_deref().unwrap_or(b"-");
        let text = self.read(files, "input", name)?;
        if text.is_empty() && !self.options.allow_empty {
            self.printer.line(bytes!("FileCheck error: '", files::label(name), "' is empty."));
            self.printer.write("FileCheck command line: ");
            self.args
                .iter()
                .for_each(|arg| self.printer.write(bytes!(" ", arg.as_encoded_bytes())));
            self.printer.line("");
            return Err(BROKEN_TEST);
        }
        Ok(Source::canonical(files::label(name), text, self.options.strict_whitespace))
    }

    /// Evaluates the `-D` flags in order, and reports every faulty one.
    fn define<'s>(
        &mut self,
        defines: &'s Defines,
        symbols: &mut Symbols<'s>,
    ) -> Result<Variables<'s>, Outcome> {
        let mut variables = Variables::default();
        let mut all_defined = true;
        for span in &defines.spans {
            let define = defines.parse(span.clone(), symbols);
            variables.make_room(symbols);
            match define {
                Ok(define) => {
                    let Err(faults) = variables.define(&define) else { continue };
                    if let Define::Number(id, _) = define {
                        symbols.withdraw(id);
                    }
                    for fault in faults {
                        if let Fault::Limit(limit) = fault {
                            return Err(self.syntax_error(
                                &defines.source,
                                SyntaxError::limit(span.start, limit),
                            ));
                        }
                        self.printer.line(fault.message(&defines.source));
                    }
                }
                Err(error) => match self.syntax_error(&defines.source, error) {
                    BROKEN_TEST => {}
                    outcome => return Err(outcome),
                },
            }
            all_defined = false;
        }
        if all_defined { Ok(variables) } else { Err(BROKEN_TEST) }
    }

    fn parse_implicit<'s>(
        &mut self,
        sources: &'s [Source],
        symbols: &mut Symbols<'s>,
    ) -> Result<Vec<Directive<'s>>, Outcome> {
        let mut directives = Vec::new();
        for (index, source) in sources.iter().enumerate() {
            let (directive, error) =
                syntax::parse_implicit(source, index + 1, self.options, symbols);
            // LLVM goes on after most of these errors, and its verdict is the one to give.
            match error.map(|error| self.syntax_error(source, error)) {
                None | Some(BROKEN_TEST) => directives.push(directive),
                Some(outcome) => return Err(outcome),
            }
        }
        Ok(directives)
    }

    fn syntax_error(&mut self, source: &Source, error: SyntaxError) -> Outcome {
        for (offset, message) in error.messages {
            self.printer.error(source, offset, message);
            if error.class == ErrorClass::Spaced {
                self.printer.line("");
            }
        }
        match error.class {
            ErrorClass::Plain | ErrorClass::Spaced => BROKEN_TEST,
            ErrorClass::StrayBracket => Outcome::Exit(1),
            ErrorClass::Limit => Outcome::LimitExceeded,
        }
    }
}

//! The entry point, [`execute`]: reads the flags, the directives and the input, and matches them.

use std::ffi::OsString;

use crate::dump;
use crate::files::{self, Files};
use crate::invocation::{Invocation, Status};
use crate::limits::Cancel;
use crate::matching::{self, EvaluationError, Finding, FirstBlock, StopReason, Variables};
use crate::options::{self, DumpInput, Options, Request};
use crate::printer::{Printer, bytes};
use crate::resume::Resume;
use crate::source::Source;
use crate::syntax::{self, Define, Defines, Directive, ErrorClass, Symbols, SyntaxError};

const BAD_FLAG: Status = Status::Invalid { exit_code: 1 };
const BROKEN_TEST: Status = Status::Invalid { exit_code: 2 };

/// Receives every match up to the first failure, in place of a dump.
pub(crate) type Observer<'a> =
    &'a mut dyn FnMut(matching::ParsedChecks<'_>, &Options, &Source, &[Finding<'_>]);

/// What a caller in this crate can change about a call, beyond its command line.
#[derive(Default)]
pub(crate) struct Overrides<'a> {
    /// Stands in for the check file's content.
    pub(crate) checks: Option<&'a [u8]>,
    pub(crate) observer: Option<Observer<'a>>,
    pub(crate) resume: Option<Resume<'a>>,
    /// The observer also receives the blocks after the first that fails.
    pub(crate) observes_every_block: bool,
}

/// Does what the `FileCheck` program does. Every other way to run FileCheck calls this.
pub(crate) fn execute(invocation: Invocation<'_>, overrides: Overrides<'_>) -> Status {
    let Invocation { args, cwd, env_options, stdin, stdout, stderr, .. } = invocation;
    let mut files = Files::new(cwd, stdin);
    let mut command_line = options::parse(args, env_options, cwd);
    if overrides.observer.is_some() {
        command_line.options.observe();
        command_line.options.observes_every_block = overrides.observes_every_block;
    }
    if invocation.decline_unfamiliar && command_line.is_unfamiliar() {
        return Status::Unfamiliar;
    }
    let colour = command_line.options.colour;
    let mut printer = Printer::new(stderr, colour.unwrap_or(invocation.stderr_is_terminal));
    printer.write(&command_line.errors);
    let mut stdout = Printer::new(stdout, colour == Some(true));
    match command_line.request {
        Request::Check => {
            let mut checker = Checker {
                args,
                options: &command_line.options,
                printer: &mut printer,
                cancel: Cancel(invocation.cancel),
                decline_unfamiliar: invocation.decline_unfamiliar,
            };
            return checker.check(&mut files, overrides).unwrap_or_else(|status| status);
        }
        Request::Help => stdout.write(options::HELP),
        Request::DumpHelp => dump::print_help(&mut stdout),
        Request::Version => stdout.line(options::VERSION),
        Request::BadFlag { .. } => return BAD_FLAG,
        Request::BadValue => return BROKEN_TEST,
        Request::OverLimit => return Status::LimitExceeded,
        Request::ReadFailed => return Status::ReadFailed,
    }
    Status::Help
}

/// A call whose flags are valid. Each method's error is the status with which the call ends early.
struct Checker<'a, 'w> {
    args: &'a [OsString],
    options: &'a Options,
    printer: &'a mut Printer<'w>,
    cancel: Cancel<'a>,
    decline_unfamiliar: bool,
}

impl Checker<'_, '_> {
    fn check(&mut self, files: &mut Files<'_>, overrides: Overrides<'_>) -> Result<Status, Status> {
        let options = self.options;
        let text = match overrides.checks {
            Some(text) => text.to_vec(),
            None => self.read(files, "check", &options.check_file)?,
        };
        let source =
            Source::canonical(files::label(&options.check_file), text, options.strict_whitespace);
        let mut scan = syntax::scan(&source.text, options);
        if self.decline_unfamiliar && !scan.unknown.is_empty() && !files.has_read_stdin() {
            return Err(Status::Unfamiliar);
        }

        let defines = Defines::new(&options.defines);
        let implicit_sources: Vec<Source> =
            options.implicit_nots.iter().map(|pattern| syntax::implicit_source(pattern)).collect();
        let mut symbols = Symbols::new();
        let mut variables = self.define(&defines, &mut symbols)?;
        let resume = overrides.resume.as_ref();
        if let Some(resume) = resume {
            resume.restore(&source, &mut scan, &mut symbols, &mut variables);
        }
        let implicit = self.parse_implicit(&implicit_sources, &mut symbols)?;
        let directives = syntax::parse_directives(&source, scan, options, &mut symbols)
            .map_err(|error| self.syntax_error(&source, error))?;
        if resume.is_none()
            && let Some(message) = syntax::unused_prefix_error(&directives, options)
        {
            self.printer.line(message);
            if matches!(source.text[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) {
                self.printer.line(bytes!("note: '", source.name, "' is UTF-16; save it as UTF-8"));
            }
            return Err(BROKEN_TEST);
        }

        let whole_input;
        let (input, first_block) = match resume {
            Some(resume) => (resume.input, resume.first_block.clone()),
            None => {
                whole_input = self.read_input(files)?;
                (&whole_input, FirstBlock { start: 0, rest: 0..whole_input.text.len() })
            }
        };
        variables.grow_to_fit(&symbols);
        let program = matching::ParsedChecks {
            directives: &directives,
            implicit: &implicit,
            symbols: &symbols,
        };
        let (matched, findings) = matching::verify(
            program,
            variables,
            input,
            first_block,
            options,
            self.printer,
            self.cancel,
        )
        .map_err(|stopped| match stopped {
            StopReason::AtLimit => Status::LimitExceeded,
            StopReason::Cancelled => Status::Cancelled,
        })?;
        if let Some(observe) = overrides.observer {
            observe(program, options, input, &findings);
        } else if options.dump_input() == DumpInput::Always
            || (!matched && options.dump_input() == DumpInput::Fail)
        {
            dump::print(input, &findings, options, self.printer, self.cancel)
                .map_err(|_| Status::Cancelled)?;
        }
        Ok(if matched { Status::Match } else { Status::Mismatch })
    }

    fn read(&mut self, files: &mut Files<'_>, role: &str, name: &[u8]) -> Result<Vec<u8>, Status> {
        let content = files.read(name);
        // Cancelling closes the pipes, so what was read may be cut short.
        self.cancel.check().map_err(|_| Status::Cancelled)?;
        content.map_err(|error| {
            let (name, cause) = (files::label(name), files::describe(&error));
            self.printer.line(bytes!("Could not open ", role, " file '", name, "': ", cause));
            if files::is_caused_by_name(&error) { BROKEN_TEST } else { Status::ReadFailed }
        })
    }

    fn read_input(&mut self, files: &mut Files<'_>) -> Result<Source, Status> {
        let name = self.options.input_file.as_deref().unwrap_or(b"-");
        let text = self.read(files, "input", name)?;
        if text.is_empty() && !self.options.allow_empty {
            self.printer.line(bytes!("FileCheck error: '", files::label(name), "' is empty."));
            self.printer.write("FileCheck command line: ");
            for arg in self.args {
                self.printer.write(bytes!(" ", arg.as_encoded_bytes()));
            }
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
    ) -> Result<Variables<'s>, Status> {
        let mut variables = Variables::default();
        let mut all_defined = true;
        for span in &defines.spans {
            let define = defines.parse(span.clone(), symbols);
            variables.grow_to_fit(symbols);
            match define {
                Ok(define) => {
                    let Err(errors) = variables.define(&define) else { continue };
                    if let Define::Number(id, _) = define {
                        symbols.remove_failed_number(id);
                    }
                    for error in errors {
                        if let EvaluationError::Limit(limit) = error {
                            return Err(self.syntax_error(
                                &defines.source,
                                SyntaxError::limit(span.start, limit),
                            ));
                        }
                        self.printer.line(error.message(&defines.source));
                    }
                }
                Err(error) => match self.syntax_error(&defines.source, error) {
                    BROKEN_TEST => {}
                    status => return Err(status),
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
    ) -> Result<Vec<Directive<'s>>, Status> {
        let mut directives = Vec::new();
        for (index, source) in sources.iter().enumerate() {
            let (directive, error) =
                syntax::parse_implicit(source, index + 1, self.options, symbols);
            // LLVM goes on after most of these errors, and its verdict is the one to give.
            match error.map(|error| self.syntax_error(source, error)) {
                None | Some(BROKEN_TEST) => directives.push(directive),
                Some(status) => return Err(status),
            }
        }
        Ok(directives)
    }

    fn syntax_error(&mut self, source: &Source, error: SyntaxError) -> Status {
        for (offset, message) in error.messages {
            self.printer.error(source, offset, message);
            if error.class == ErrorClass::Spaced {
                self.printer.line("");
            }
        }
        match error.class {
            ErrorClass::Plain | ErrorClass::Spaced => BROKEN_TEST,
            ErrorClass::StrayBracket => Status::Invalid { exit_code: 1 },
            ErrorClass::Limit => Status::LimitExceeded,
        }
    }
}

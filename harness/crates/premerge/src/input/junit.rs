//! Reads JUnit XML as lit, GoogleTest, pytest and nextest write it.

use std::collections::HashMap;
use std::io::{self, BufRead};

use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::Part;
use super::reproduce::{command, lit_command};
use crate::model::{Case, Failure, Location, Outcome};
use crate::signature::Places;

type Attributes = HashMap<String, String>;

#[derive(Default)]
struct Parser {
    /// The names of the open elements.
    open: Vec<String>,
    root: Attributes,
    suite: Attributes,
    case: Option<OpenCase>,
    has_root: bool,
    declares_failures: bool,
    was_interrupted: bool,
}

#[derive(Default)]
struct OpenCase {
    attributes: Attributes,
    has_failed: bool,
    is_skipped: bool,
    was_retried: bool,
    messages: String,
    details: String,
    printed: String,
}

pub fn read(reader: &mut dyn BufRead, part: &mut Part) -> io::Result<()> {
    let mut xml = Reader::from_reader(reader);
    xml.config_mut().expand_empty_elements = true;
    let (mut parser, mut buffer, mut line) = (Parser::default(), Vec::new(), 1);
    loop {
        let step = match xml.read_event_into(&mut buffer) {
            Ok(Event::Eof) if parser.has_root && parser.open.is_empty() => break,
            Ok(Event::Eof) | Err(quick_xml::Error::Syntax(_)) => {
                Err("the file is truncated, or is not XML".to_owned())
            }
            Ok(event) => parser.take(event, &mut part.cases),
            Err(error) => Err(error.to_string()),
        };
        if let Err(cause) = step {
            // The failure that was being read is still one.
            part.cases.extend(
                parser.case.take().filter(|case| case.has_failed).map(|case| parser.finish(case)),
            );
            return Err(io::Error::other(format!("line {line}: {cause}")));
        }
        line += memchr::memchr_iter(b'\n', &buffer).count();
        buffer.clear();
    }
    let status = results::formats::RunStatus {
        unfinished: get(&parser.root, "rlit-unfinished").parse().unwrap_or(0),
        errors: get(&parser.root, "rlit-errors").parse().unwrap_or(0),
        no_execute: get(&parser.root, "rlit-no-execute") == "true",
    };
    part.problems.extend(status.problem());
    if parser.was_interrupted && status.is_complete() {
        part.problems.push("the run was cut short, and some tests did not finish".to_owned());
    }
    if parser.declares_failures && part.cases.iter().all(|case| case.failure().is_none()) {
        part.problems.push("the report counts failures, but lists none".to_owned());
    }
    Ok(())
}

fn attributes(element: &BytesStart<'_>) -> Result<Attributes, quick_xml::Error> {
    let mut all = Attributes::new();
    for attribute in element.attributes() {
        let attribute = attribute?;
        all.insert(
            attribute.key.0.to_owned(),
            attribute.normalized_value(XmlVersion::Explicit1_0)?.into_owned(),
        );
    }
    Ok(all)
}

fn get<'a>(attributes: &'a Attributes, name: &str) -> &'a str {
    attributes.get(name).map_or("", String::as_str)
}

impl Parser {
    fn take(&mut self, event: Event<'_>, cases: &mut Vec<Case>) -> Result<(), String> {
        match event {
            Event::Start(element) => {
                let name = element.name().0;
                self.start(name, attributes(&element).map_err(|error| error.to_string())?)?;
                self.open.push(name.to_owned());
            }
            Event::End(_) => {
                self.text("\n");
                if self.open.pop().is_some_and(|name| name == "testcase") {
                    cases.extend(self.case.take().map(|case| self.finish(case)));
                }
            }
            Event::Text(text) => self.text(&text),
            Event::CData(text) => self.text(&text),
            Event::GeneralRef(name) => self.text(
                &quick_xml::escape::unescape(&format!("&{};", &*name))
                    .map_err(|error| error.to_string())?,
            ),
            _ => {}
        }
        Ok(())
    }

    fn start(&mut self, name: &str, attributes: Attributes) -> Result<(), String> {
        let is_container = matches!(name, "testsuites" | "testsuite");
        if self.open.is_empty() && !is_container {
            return Err("not JUnit XML: the root is neither testsuites nor testsuite".to_owned());
        }
        self.has_root = true;
        self.declares_failures |= is_container
            && ["failures", "errors"]
                .iter()
                .any(|count| !matches!(get(&attributes, count), "" | "0"));
        match (name, &mut self.case) {
            ("testsuites", None) => self.root = attributes,
            ("testsuite", None) => self.suite = attributes,
            ("testcase", Some(_)) => return Err("a testcase is inside another".to_owned()),
            ("testcase", None) => {
                let is_skipped = get(&attributes, "status") == "notrun"
                    || get(&attributes, "result") == "skipped";
                self.case = Some(OpenCase { attributes, is_skipped, ..OpenCase::default() });
            }
            ("failure" | "error", Some(case)) => {
                case.has_failed = true;
                case.messages.extend([get(&attributes, "message"), "\n"]);
            }
            ("failure" | "error", None) => self.declares_failures = true,
            ("skipped", Some(case)) => {
                case.is_skipped = true;
                // lit says the same of a GoogleTest test that skips itself, but those are not files.
                self.was_interrupted |= get(&attributes, "message") == "User interrupt"
                    && get(&case.attributes, "name").contains('.');
            }
            ("flakyFailure" | "flakyError" | "rerunFailure" | "rerunError", Some(case)) => {
                case.was_retried = true
            }
            _ => {}
        }
        Ok(())
    }

    fn text(&mut self, text: &str) {
        let (Some(case), [.., parent, element]) = (&mut self.case, &self.open[..]) else { return };
        match (parent.as_str(), element.as_str()) {
            ("testcase", "failure" | "error") => case.details += text,
            ("testcase", "system-out" | "system-err") => case.printed += text,
            _ => {}
        }
    }

    fn finish(&self, case: OpenCase) -> Case {
        let (class, name) = (get(&case.attributes, "classname"), get(&case.attributes, "name"));
        let full_name = if class.is_empty() { name.to_owned() } else { format!("{class}/{name}") };
        let outcome = if case.has_failed {
            Outcome::Failed(Box::new(self.failure(&full_name, &case)))
        } else if case.is_skipped {
            Outcome::Skipped
        } else if case.was_retried || case.printed.starts_with("lit result: FLAKYPASS") {
            Outcome::PassedOnRetry
        } else {
            Outcome::Passed
        };
        Case::new(full_name, outcome, get(&case.attributes, "time").parse().unwrap_or(0.0))
    }

    fn failure(&self, full_name: &str, case: &OpenCase) -> Failure {
        // The message is usually a line of the details.
        let is_repeated = case.messages.lines().all(|line| case.details.contains(line.trim()));
        let output =
            [if is_repeated { "" } else { &case.messages }, &case.details, &case.printed].concat();
        let mut failure = Failure::new(full_name, "FAIL", output.trim_end(), &Places::default());
        (failure.suite, failure.title) =
            (get(&self.suite, "name").to_owned(), full_name.to_owned());
        failure.was_retried = case.was_retried;
        failure.reproduce =
            failure.reproduce.take().or_else(|| self.command_for(case, &failure.files));
        if let Some(file) = case.attributes.get("file").map(|file| file.replace('\\', "/")) {
            let line = get(&case.attributes, "line").parse().unwrap_or(1);
            failure.location.get_or_insert(Location { file: file.clone(), line });
            failure.files.push(file);
        }
        failure
    }

    fn command_for(&self, case: &OpenCase, files: &[String]) -> Option<String> {
        let (class, name) = (get(&case.attributes, "classname"), get(&case.attributes, "name"));
        let suite = get(&self.suite, "name");
        Some(if get(&self.root, "name") == "AllTests" {
            command(["PROGRAM", &format!("--gtest_filter={class}.{name}")])
        } else if get(&self.root, "name") == "nextest-run" || self.root.contains_key("uuid") {
            command([
                "cargo",
                "nextest",
                "run",
                "-E",
                &format!("binary_id(={class}) & test(={name})"),
            ])
        } else if suite == "pytest" {
            // By convention a class starts with a capital, and a module does not.
            let (classes, modules): (Vec<&str>, Vec<&str>) =
                class.split('.').partition(|part| part.starts_with(char::is_uppercase));
            let path = format!("{}.py", modules.join("/"));
            command(["pytest", &[&[path.as_str()], &classes[..], &[name]].concat().join("::")])
        } else if class.strip_prefix(suite).is_some_and(|rest| rest.starts_with('.')) {
            lit_command(files, name)
        } else {
            return None;
        })
    }
}

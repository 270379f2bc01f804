//! Writes lit's JUnit report, well-formed whatever the tests print.

use std::io::{self, Write};

use quick_xml::Writer;
use quick_xml::events::{BytesCData, BytesDecl, BytesEnd, BytesStart, BytesText, Event};
use system::text;

use super::names::{self, class_and_name, suite_name};
use crate::code::TestCode;
use crate::formats::lines::xml_text;
use crate::formats::run::{Run, RunTest};
use crate::result::TestResult;

type Xml<'a> = Writer<&'a mut dyn Write>;

pub(crate) fn write(run: &Run<'_>, out: &mut dyn Write) -> io::Result<()> {
    let mut tests = Vec::from_iter(&run.tests);
    tests.sort_by(|a, b| {
        ((&a.id.suite, a.suite_number).cmp(&(&b.id.suite, b.suite_number)))
            .then_with(|| a.id.path.split('/').cmp(b.id.path.split('/')))
            .then_with(|| a.id.triple.cmp(&b.id.triple))
    });
    let mut attributes = vec![("time", format!("{:.2}", run.seconds))];
    // lit's words for a SKIPPED test do not tell whether the run was stopped.
    let has_skipped = tests.iter().any(|test| test.result.code == TestCode::Skipped);
    if has_skipped || !run.status.is_complete() {
        attributes.extend([
            (names::UNFINISHED, run.status.unfinished.to_string()),
            (names::ERRORS, run.status.errors.to_string()),
            (names::NO_EXECUTE, run.status.no_execute.to_string()),
        ]);
    }
    let xml = &mut Writer::new(out);
    write_line(xml, Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    write_line(xml, Event::Start(tag("testsuites", &attributes)))?;
    for suite in tests.chunk_by(|a, b| a.suite_number == b.suite_number) {
        write_suite(xml, suite)?;
    }
    write_line(xml, Event::End(BytesEnd::new("testsuites")))
}

fn write_suite(xml: &mut Xml<'_>, tests: &[&RunTest<'_>]) -> io::Result<()> {
    let results = || tests.iter().map(|test| test.result);
    let attributes = [
        ("name", suite_name(&tests[0].id)),
        ("tests", tests.len().to_string()),
        ("failures", results().filter(|result| result.code.is_failure()).count().to_string()),
        ("skipped", results().filter_map(skip_reason).count().to_string()),
        ("time", format!("{:.2}", results().fold(0.0, |sum, result| sum + result.seconds()))),
    ];
    write_line(xml, Event::Start(tag("testsuite", &attributes)))?;
    tests.iter().try_for_each(|test| write_test(xml, test))?;
    write_line(xml, Event::End(BytesEnd::new("testsuite")))
}

fn write_test(xml: &mut Xml<'_>, RunTest { id, result, .. }: &RunTest<'_>) -> io::Result<()> {
    let (class, name) = class_and_name(id);
    let time = format!("{:.2}", result.seconds());
    let testcase = tag("testcase", &[("classname", class), ("name", name), ("time", time)]);
    if result.code == TestCode::Pass {
        return write_line(xml, Event::Empty(testcase));
    }
    write_line(xml, Event::Start(testcase))?;
    xml.get_mut().write_all(b"  ")?;
    if result.code.is_failure() {
        xml.create_element("failure").write_inner_content(|xml| {
            BytesCData::escaped(&xml_text(&result.text()))
                .try_for_each(|part| xml.write_event(Event::CData(part)))
        })?;
    } else if let Some(reason) = skip_reason(result) {
        xml.write_event(Event::Empty(tag("skipped", &[("message", reason)])))?;
    } else {
        // FLAKYPASS and XFAIL are passes to JUnit. Every reader accepts this element.
        let code = format!("{}{}", names::CODE_LABEL, xml_text(result.code.name()));
        xml.create_element("system-out").write_text_content(BytesText::new(&code))?;
    }
    xml.get_mut().write_all(b"\n")?;
    write_line(xml, Event::End(BytesEnd::new("testcase")))
}

fn skip_reason(result: &TestResult) -> Option<String> {
    let missing = Vec::from_iter(result.missing_features());
    Some(match result.code {
        TestCode::Excluded => "Test not selected (--filter, --max-tests)".to_owned(),
        TestCode::Unaffected => TestCode::UNAFFECTED_MESSAGE.to_owned(),
        TestCode::Skipped => names::INTERRUPTED.to_owned(),
        TestCode::Unsupported if missing.is_empty() => "Unsupported configuration".to_owned(),
        TestCode::Unsupported => format!("Missing required feature(s): {}", missing.join(", ")),
        _ => return None,
    })
}

fn tag(name: &'static str, attributes: &[(&str, String)]) -> BytesStart<'static> {
    let mut tag = BytesStart::new(name);
    for (key, value) in attributes {
        tag.push_attribute((*key, xml_text(&text::printable(value.clone()))));
    }
    tag
}

fn write_line(xml: &mut Xml<'_>, event: Event<'_>) -> io::Result<()> {
    xml.write_event(event)?;
    xml.get_mut().write_all(b"\n")
}

//! Writes edits of expectations into a file, and keeps each `@+1` aimed at its line.

use std::collections::BTreeMap;
use std::ops::Range;

use system::text;

use super::ExpectationRefusal;
use crate::expectations::source::{AnnotatedFile, Expectation, is_spliced};
use crate::expectations::{Checker, Difference};

/// All lines are numbered as in the file before the edits.
pub struct LineEdits<'a> {
    file: &'a AnnotatedFile,
    checker: Checker,
    replacements: BTreeMap<usize, Vec<(Range<usize>, String)>>,
    /// By the line that they go above.
    new_lines: BTreeMap<usize, Vec<NewLine>>,
    removed: Vec<&'a Expectation>,
}

struct NewLine {
    start: String,
    /// The line to which an offset is written between `start` and `end`.
    target: Option<usize>,
    end: String,
}

impl<'a> LineEdits<'a> {
    pub fn new(file: &'a AnnotatedFile, checker: Checker) -> Self {
        let (replacements, new_lines, removed) = Default::default();
        Self { file, checker, replacements, new_lines, removed }
    }

    fn replace(&mut self, line: usize, part: &Range<usize>, text: String) {
        self.replacements.entry(line).or_default().push((part.clone(), text));
    }

    pub fn reword(
        &mut self,
        old: &Expectation,
        new: &Difference,
    ) -> Result<(), ExpectationRefusal> {
        self.check_text(&new.text, Some(old))?;
        self.replace(old.line, &old.level, new.level.clone());
        self.replace(old.line, &old.text, new.text.clone());
        Ok(())
    }

    pub fn set_count(&mut self, expectation: &'a Expectation, count: usize) {
        if count == 0 {
            let line = &self.file.lines[expectation.line - 1];
            let start = line[..expectation.span.start].trim_end().len();
            self.replace(expectation.line, &(start..expectation.span.end), String::new());
            self.removed.push(expectation);
        } else {
            self.replace(expectation.line, &expectation.count, written_count(count));
        }
    }

    /// Expects `count` of a diagnostic at `line`.
    pub fn add(
        &mut self,
        line: usize,
        prefix: &str,
        Difference { level, text, .. }: &Difference,
        count: usize,
    ) -> Result<(), ExpectationRefusal> {
        let code = self.file.lines.get(line - 1).ok_or(ExpectationRefusal::Elsewhere)?;
        let indent = &code[..code.len() - code.trim_start_matches([' ', '\t']).len()];
        let beside = self.file.on_line(line).last().filter(|it| it.comment_line == line);
        self.check_text(text, beside.filter(|_| self.checker == Checker::Clang))?;
        let (name, braced) = (format!("{prefix}-{level}"), format!(" {{{{{text}}}}}"));
        let mut add_above = |above: usize, start: String, target, end: String| {
            self.new_lines.entry(above).or_default().push(NewLine { start, target, end });
        };
        match self.checker {
            Checker::TestErrors => {
                let model = self.file.expectations.first().ok_or(ExpectationRefusal::Unwritable)?;
                let mark = self.file.part(model, &(0..model.span.start)).trim_start();
                for _ in 0..count {
                    add_above(line, format!("{indent}{mark}{level}: {text}"), None, String::new());
                }
            }
            // On the line itself, it would make each `@below` pass that line over.
            Checker::Mlir if beside.is_none() => {
                add_above(line, format!("{indent}// {name} @below"), None, braced)
            }
            Checker::Mlir => add_above(line, format!("{indent}// {name} @"), Some(line), braced),
            Checker::Clang => {
                let (rest, end) = (written_count(count) + &braced, code.trim_end().len());
                let is_free = !is_spliced(code) && !code.contains("//");
                if let Some(Expectation { span, .. }) = beside {
                    self.replace(line, &(span.end..span.end), format!(" {name}{rest}"));
                } else if is_free {
                    let is_open = self.replacements.contains_key(&line);
                    let mark = if is_open { "" } else { " //" };
                    self.replace(line, &(end..end), format!("{mark} {name}{rest}"));
                } else {
                    let lines_before = self.file.lines[..line - 1].iter().rev();
                    let first = line - lines_before.take_while(|it| is_spliced(it)).count();
                    add_above(first, format!("{indent}// {name}@"), Some(line), rest);
                }
            }
        }
        Ok(())
    }

    /// `beside` is an expectation of the comment that the text goes into.
    fn check_text(
        &self,
        text: &str,
        beside: Option<&Expectation>,
    ) -> Result<(), ExpectationRefusal> {
        let has = |marks: &[&str]| marks.iter().any(|mark| text.contains(mark));
        let may_be_in_block =
            beside.is_some_and(|it| !self.file.part(it, &(0..it.span.start)).contains("//"));
        let is_unsafe = match self.checker {
            Checker::TestErrors => text.ends_with('\\'),
            Checker::Mlir => has(&["{{", "}}"]),
            Checker::Clang => {
                has(&["{{", "}}", "\\n"])
                    || text.starts_with('{')
                    || (may_be_in_block && has(&["/*", "*/"]))
            }
        };
        let is_odd = |c: char| c.is_control() || c == char::REPLACEMENT_CHARACTER;
        if is_unsafe || text.is_empty() || text.contains(is_odd) {
            return Err(ExpectationRefusal::Unwritable);
        }
        Ok(())
    }

    pub fn apply(mut self) -> Result<Vec<u8>, ExpectationRefusal> {
        let file = self.file;
        let numbers = self.new_numbers();
        let moves_lines = numbers.iter().enumerate().any(|(old, &new)| old != new);
        if moves_lines && file.lines.iter().any(|line| line.contains("@LINE")) {
            return Err(ExpectationRefusal::MovesLineNumbers);
        }
        for expectation in &file.expectations {
            let is_removed = self.removed.iter().any(|it| std::ptr::eq(*it, expectation));
            let target = file.numbered_target(expectation).filter(|_| !is_removed);
            let Some((place, old)) = expectation.place.as_ref().zip(target) else { continue };
            let (Some(&new), base) = (numbers.get(old), expectation.comment_line) else { continue };
            let is_relative = file.part(expectation, place).starts_with(['+', '-']);
            if is_relative && offset(base, old) != offset(numbers[base], new) {
                self.replace(expectation.line, place, offset(numbers[base], new));
            } else if !is_relative && old != new {
                self.replace(expectation.line, place, new.to_string());
            }
        }

        let line_end = if file.lines[0].ends_with("\r\n") { "\r\n" } else { "\n" };
        let mut lines: Vec<String> = Vec::new();
        for (number, old) in (1..).zip(&file.lines) {
            for NewLine { start, target, end } in self.new_lines.get(&number).into_iter().flatten()
            {
                let place = target.map(|target| offset(lines.len() + 1, numbers[target]));
                lines.push([start, &place.unwrap_or_default(), end, line_end].concat());
            }
            match (self.edited(number), lines.last_mut()) {
                (Some(line), _) => lines.push(line),
                // The comment must not go on into the next line of code.
                (None, Some(last)) if is_spliced(last) && !is_spliced(old) => {
                    let rest = last.trim_end().trim_end_matches('\\');
                    *last = without_empty_comment(rest).to_owned() + line_end;
                }
                (None, _) => {}
            }
        }
        Ok(text::encode(&lines.concat()).into_owned())
    }

    /// For each line, and for 0, its number after the edits. A deleted line has that of the next.
    fn new_numbers(&self) -> Vec<usize> {
        let (mut numbers, mut next) = (vec![0], 1);
        for line in 1..=self.file.lines.len() {
            next += self.new_lines.get(&line).map_or(0, Vec::len);
            numbers.push(next);
            next += usize::from(self.edited(line).is_some());
        }
        numbers
    }

    /// None if the line had nothing but expectations that are removed.
    fn edited(&self, number: usize) -> Option<String> {
        let mut line = self.file.lines[number - 1].clone();
        let Some(mut replacements) = self.replacements.get(&number).cloned() else {
            return Some(line);
        };
        replacements.sort_by_key(|(part, _)| (part.start, part.end));
        replacements.iter().rev().for_each(|(part, text)| line.replace_range(part.clone(), text));
        if !self.removed.iter().any(|removed| removed.line == number) {
            return Some(line);
        }
        let content = line.trim_end_matches(['\r', '\n']);
        let is_bare_mark =
            ["", "//", "!", "#", ";"].contains(&content.trim_end_matches('\\').trim());
        let rest = without_empty_comment(content);
        (!is_bare_mark && !rest.is_empty()).then(|| rest.to_owned() + &line[content.len()..])
    }
}

fn without_empty_comment(line: &str) -> &str {
    let line = line.trim_end();
    ["//", "/* */", "/**/"]
        .iter()
        .find_map(|mark| line.strip_suffix(mark))
        .unwrap_or(line)
        .trim_end()
}

fn offset(from: usize, to: usize) -> String {
    format!("{}{}", if to < from { '-' } else { '+' }, to.abs_diff(from))
}

fn written_count(count: usize) -> String {
    if count == 1 { String::new() } else { format!(" {count}") }
}

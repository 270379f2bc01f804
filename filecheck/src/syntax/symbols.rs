//! The names of variables. Each gets a number here, under which matching keeps its value.

use std::collections::HashMap;

use crate::number::Format;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct StringId(pub(crate) usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct NumberId(pub(crate) usize);

impl NumberId {
    /// `@LINE`.
    pub(crate) const LINE: Self = Self(0);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Variable {
    String(StringId),
    Number(NumberId),
}

pub(crate) struct StringSymbol<'a> {
    pub(crate) name: &'a [u8],
    /// Whether a definition has been read, as opposed to uses alone.
    pub(super) defined: bool,
}

pub(crate) struct NumberSymbol<'a> {
    pub(crate) name: &'a [u8],
    pub(crate) format: Format,
    /// The line of the first mention, if that was a definition in the check file.
    pub(super) defining_line: Option<usize>,
    mentions: usize,
}

pub(crate) struct Symbols<'a> {
    pub(crate) strings: Vec<StringSymbol<'a>>,
    pub(crate) numbers: Vec<NumberSymbol<'a>>,
    string_ids: HashMap<&'a [u8], StringId>,
    number_ids: HashMap<&'a [u8], NumberId>,
}

impl<'a> Symbols<'a> {
    pub(crate) fn new() -> Self {
        let (string_ids, number_ids) = Default::default();
        let mut symbols = Self { strings: Vec::new(), numbers: Vec::new(), string_ids, number_ids };
        symbols.number(b"@LINE", Format::default(), None);
        symbols
    }

    pub(crate) fn name(&self, variable: Variable) -> &'a [u8] {
        match variable {
            Variable::String(id) => self.strings[id.0].name,
            Variable::Number(id) => self.numbers[id.0].name,
        }
    }

    /// None unless `name` is that of a numeric variable.
    pub(crate) fn format_of(&self, name: &[u8]) -> Option<Format> {
        self.number_ids.get(name).map(|id| self.numbers[id.0].format)
    }

    /// Makes known a variable that was defined before the text at hand: with a `format`, a numeric one.
    pub(crate) fn declare(&mut self, name: &'a [u8], format: Option<Format>) -> Variable {
        match format {
            Some(format) => Variable::Number(self.number(name, format, None)),
            None => Variable::String(self.string(name)),
        }
    }

    pub(super) fn string(&mut self, name: &'a [u8]) -> StringId {
        *self.string_ids.entry(name).or_insert_with(|| {
            self.strings.push(StringSymbol { name, defined: false });
            StringId(self.strings.len() - 1)
        })
    }

    pub(super) fn define_string(&mut self, name: &'a [u8]) -> Result<StringId, NameIsNumeric<'a>> {
        if self.number_ids.contains_key(name) {
            return Err(NameIsNumeric(name));
        }
        let id = self.string(name);
        self.strings[id.0].defined = true;
        Ok(id)
    }

    /// Frees the name of a numeric variable whose only definition failed.
    pub(crate) fn remove_failed_number(&mut self, id: NumberId) {
        if self.numbers[id.0].mentions == 1 {
            self.number_ids.remove(self.numbers[id.0].name);
        }
    }

    pub(super) fn is_defined_string(&self, name: &[u8]) -> bool {
        self.string_ids.get(name).is_some_and(|id| self.strings[id.0].defined)
    }

    /// The first mention of a numeric variable fixes its format and line.
    pub(super) fn number(
        &mut self,
        name: &'a [u8],
        format: Format,
        defining_line: Option<usize>,
    ) -> NumberId {
        let id = *self.number_ids.entry(name).or_insert_with(|| {
            self.numbers.push(NumberSymbol { name, format, defining_line, mentions: 0 });
            NumberId(self.numbers.len() - 1)
        });
        self.numbers[id.0].mentions += 1;
        id
    }
}

/// A string variable cannot have this name, since a numeric variable has it.
pub(super) struct NameIsNumeric<'a>(&'a [u8]);

impl NameIsNumeric<'_> {
    pub(super) fn message(&self) -> Vec<u8> {
        crate::printer::bytes!("numeric variable with name '", self.0, "' already exists")
    }
}

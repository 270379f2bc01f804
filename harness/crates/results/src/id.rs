//! What tells one test from another, in every run and every file format.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A test's identity. It displays as lit's name for the test, with the triple after it.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TestId {
    /// Empty for a foreign test that has no suite.
    pub suite: String,
    /// In the suite, with `/` between its parts.
    pub path: String,
    /// The target of this variant of the test.
    pub triple: Option<String>,
    /// The end of `path` that names a GoogleTest case, which may hold a `/`.
    pub case: Option<String>,
}

impl TestId {
    /// Splits a name such as `clang :: cuda/stub.cu`. A triple stays in the path, because a file's
    /// name can end in brackets too; the id displays as `name` all the same.
    pub fn parse(name: &str) -> Self {
        let parts = name.split_once(" :: ").filter(|(suite, _)| !suite.is_empty());
        let (suite, path) = parts.unwrap_or(("", name));
        Self { suite: suite.to_owned(), path: path.to_owned(), ..Self::default() }
    }

    /// The path cut before the test's own name; None at the top of the suite.
    pub fn folder_and_name(&self) -> Option<(&str, &str)> {
        match &self.case {
            Some(case) => Some((self.path.strip_suffix(case.as_str())?.strip_suffix('/')?, case)),
            None => self.path.rsplit_once('/'),
        }
    }
}

impl fmt::Display for TestId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.suite.is_empty() {
            write!(out, "{} :: ", self.suite)?;
        }
        out.write_str(&self.path)?;
        match &self.triple {
            Some(triple) => write!(out, " [{triple}]"),
            None => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_parsed_name_displays_as_it_was() {
        for name in ["a :: b/c.ll", "a :: b :: c [x86_64]", "alone", " :: b", ""] {
            assert_eq!(TestId::parse(name).to_string(), name);
        }
    }

    #[test]
    fn a_googletest_case_keeps_its_slash() {
        let id = TestId::parse("Unit :: Tests/Sizes/Grows/3");
        assert_eq!(id.folder_and_name(), Some(("Tests/Sizes/Grows", "3")));
        let id = TestId { case: Some("Grows/3".to_owned()), ..id };
        assert_eq!(id.folder_and_name(), Some(("Tests/Sizes", "Grows/3")));
    }
}

//! The `${...}` variables of a native config.

use std::collections::BTreeMap;

use system::os;

/// The variables that a config and those above it have defined.
#[derive(Debug, Clone, Default)]
pub struct Variables(BTreeMap<String, String>);

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum VariableError {
    #[error("`${{` has no closing `}}`; write `$${{` for the characters themselves")]
    Unclosed,
    #[error("`${{{name}}}` is not defined here; there are {} and env.NAME", .known.join(", "))]
    Unknown { name: String, known: Vec<String> },
}

impl Variables {
    pub fn define(&mut self, name: impl Into<String>, value: impl Into<String>) {
        self.0.insert(name.into(), value.into());
    }

    pub fn expand(&self, mut rest: &str) -> Result<String, VariableError> {
        let mut expanded = String::new();
        while let Some((before, after)) = rest.split_once("${") {
            if let Some(before) = before.strip_suffix('$') {
                expanded.extend([before, "${"]);
                rest = after;
                continue;
            }
            let (name, after) = after.split_once('}').ok_or(VariableError::Unclosed)?;
            expanded.extend([before, &self.value(name)?]);
            rest = after;
        }
        Ok(expanded + rest)
    }

    fn value(&self, name: &str) -> Result<String, VariableError> {
        if let Some(variable) = name.strip_prefix("env.") {
            return Ok(os::variable(variable).unwrap_or_default());
        }
        self.0.get(name).cloned().ok_or_else(|| VariableError::Unknown {
            name: name.to_owned(),
            known: self.0.keys().cloned().collect(),
        })
    }
}

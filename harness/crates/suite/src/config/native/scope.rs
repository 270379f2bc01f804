//! The `${...}` variables of a native config.

use std::collections::BTreeMap;

use system::os;

#[derive(Debug, Clone, Default)]
pub struct Scope(BTreeMap<String, String>);

pub struct UnknownVariable {
    /// As the file spells it.
    pub reference: String,
    pub message: String,
}

impl Scope {
    pub fn define(&mut self, name: impl Into<String>, value: impl Into<String>) {
        self.0.insert(name.into(), value.into());
    }

    pub fn expand(&self, mut rest: &str) -> Result<String, UnknownVariable> {
        let mut expanded = String::new();
        while let Some((before, after)) = rest.split_once("${") {
            if let Some(before) = before.strip_suffix('$') {
                expanded.extend([before, "${"]);
                rest = after;
                continue;
            }
            let (name, after) = after.split_once('}').ok_or_else(|| UnknownVariable {
                reference: rest.to_owned(),
                message: "`${` has no closing `}`; write `$${` for the characters themselves"
                    .to_owned(),
            })?;
            expanded.extend([before, &self.value(name)?]);
            rest = after;
        }
        Ok(expanded + rest)
    }

    fn value(&self, name: &str) -> Result<String, UnknownVariable> {
        if let Some(variable) = name.strip_prefix("env.") {
            return Ok(os::variable(variable).unwrap_or_default());
        }
        self.0.get(name).cloned().ok_or_else(|| {
            let known: Vec<&str> = self.0.keys().map(String::as_str).collect();
            UnknownVariable {
                reference: format!("${{{name}}}"),
                message: format!(
                    "`${{{name}}}` is not defined here; there are {} and env.NAME",
                    known.join(", ")
                ),
            }
        })
    }
}

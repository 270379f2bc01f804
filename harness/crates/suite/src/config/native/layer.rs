//! Applies the keys of one `rlit.yaml` or `rlit.local.yaml` to the config that it inherits.

use std::collections::BTreeMap;
use std::sync::Arc;

use system::{host, os, paths, text};

use super::probe::Probe;
use super::schema::{Keys, Tool};
use super::variables::Variables;
use super::yaml_file::YamlFile;
use crate::config::error::ConfigError;
use crate::config::model::{Config, Format, Substitution};
use crate::config::settings::Settings;
use crate::features::Condition;
use crate::pyregex::{self, Pattern, Replacement};

/// One file on its way into a config.
pub struct Layer<'a> {
    pub file: YamlFile<'a>,
    pub config: Config,
    pub variables: Variables,
}

impl Layer<'_> {
    /// Fills in the variables of `text`, which is at `place` in the file.
    pub fn expand(&self, place: &[&str], text: &str) -> Result<String, ConfigError> {
        self.variables.expand(text).map_err(|error| self.file.error(place, error))
    }

    fn expand_list(&self, place: &[&str], texts: &[String]) -> Result<Vec<String>, ConfigError> {
        let expand = |(index, text): (usize, &String)| {
            self.expand(&[place, &[&index.to_string()]].concat(), text)
        };
        texts.iter().enumerate().map(expand).collect()
    }

    pub fn read_parameters(&mut self, keys: &Keys, settings: &Settings) -> Result<(), ConfigError> {
        self.variables.define("here", text::from_os(paths::identity(self.file.folder())));
        for (name, default) in &keys.parameters.0 {
            let value = match (settings.params.get(name), default) {
                (Some(given), _) => given.clone(),
                (None, Some(default)) => self.expand(&["parameters", name], default)?,
                (None, None) => {
                    let cause =
                        format!("the parameter `{name}` has no default; pass -D{name}=VALUE");
                    return Err(self.file.error(&["parameters", name], cause));
                }
            };
            self.variables.define(format!("param.{name}"), value);
        }
        Ok(())
    }

    pub fn apply(
        &mut self,
        keys: Keys,
        groups: &mut BTreeMap<String, usize>,
    ) -> Result<(), ConfigError> {
        self.read_path(&keys)?;
        self.find_tools(&keys)?;
        self.read_environment(&keys)?;
        self.add_probes(&keys)?;
        for (key, value) in keys.substitutions.0.iter().rev() {
            if key.is_empty() {
                return Err(self
                    .file
                    .error(&["substitutions", ""], "a substitution's key is empty"));
            }
            self.substitute(key, self.expand(&["substitutions", key], value)?);
        }
        for feature in self.expand_list(&["features"], &keys.features)? {
            self.config.features.add(feature);
        }
        groups.extend(
            keys.parallelism_groups.0.iter().map(|(name, size)| (name.clone(), size.get())),
        );
        if let Some(group) = keys.parallelism_group {
            if !groups.contains_key(&group) {
                let cause = format!("no `parallelism_groups` entry gives the size of `{group}`");
                return Err(self.file.error(&["parallelism_group"], cause));
            }
            self.config.group = Some(group);
        }
        if let Some(mut cuda) = keys.cuda {
            for (key, value) in [("toolkit", &mut cuda.toolkit), ("compiler", &mut cuda.compiler)] {
                *value = value.as_ref().map(|it| self.expand(&["cuda", key], it)).transpose()?;
            }
            self.config.cuda = Some(cuda);
        }
        for (index, source) in self.expand_list(&["requires"], &keys.requires)?.iter().enumerate() {
            let condition = Condition::parse(source)
                .map_err(|error| self.file.error(&["requires", &index.to_string()], error))?;
            self.config.requires.push(condition);
        }
        let preamble = keys.preamble.map(|it| self.expand_list(&["preamble"], &it)).transpose()?;

        let config = &mut self.config;
        if let Format::Shell(format) = &mut config.format {
            format.dialect = keys.shell.unwrap_or(format.dialect);
            format.preamble = preamble.unwrap_or_else(|| std::mem::take(&mut format.preamble));
        }
        config.suffixes = keys.suffixes.unwrap_or_else(|| config.suffixes.clone());
        config.excludes.extend(keys.excludes);
        config.triples = keys.triples.unwrap_or_else(|| config.triples.clone());
        config.unsupported = keys.unsupported.unwrap_or(config.unsupported);
        config.pipefail = keys.pipefail.unwrap_or(config.pipefail);
        config.external_tools = keys.external_tools.unwrap_or(config.external_tools);
        config.warm_tools.extend(keys.warm_tools);
        config.cold_tools.extend(keys.cold_tools);
        config.always_run.extend(keys.always_run);
        config.timeout = keys.timeout.unwrap_or(config.timeout);
        config.retries = keys.retries.or(config.retries);
        Ok(())
    }

    fn read_path(&mut self, keys: &Keys) -> Result<(), ConfigError> {
        let given = self
            .expand_list(&["path"], &keys.path)?
            .into_iter()
            .filter(|folder| !folder.is_empty());
        let mut folders: Vec<String> = given
            .map(|folder| text::from_os(paths::absolute(&text::join(self.file.folder(), &folder))))
            .collect();
        folders.extend(self.config.environment.remove("PATH"));
        self.config
            .environment
            .insert("PATH".to_owned(), folders.join(&host::PATH_SEPARATOR.to_string()));
        Ok(())
    }

    fn read_environment(&mut self, keys: &Keys) -> Result<(), ConfigError> {
        let passed = keys
            .pass_environment
            .iter()
            .filter_map(|name| Some((name.clone(), os::variable(name)?)));
        self.config.environment.extend(passed);
        for (name, value) in &keys.environment.0 {
            match value
                .as_deref()
                .map(|value| self.expand(&["environment", name], value))
                .transpose()?
            {
                Some(value) => self.config.environment.insert(name.clone(), value),
                None => self.config.environment.remove(name),
            };
        }
        Ok(())
    }

    fn find_tools(&mut self, keys: &Keys) -> Result<(), ConfigError> {
        let unspecified = Tool::default();
        for (key, tool) in &keys.tools.0 {
            let tool = tool.as_ref().unwrap_or(&unspecified);
            let mut names = if tool.names.is_empty() {
                vec![key.clone()]
            } else {
                self.expand_list(&["tools", key, "names"], &tool.names)?
            };
            names.retain(|name| !name.is_empty());
            let found = names.iter().find_map(|name| {
                if name.contains(['/', '\\']) {
                    paths::program_at(&text::join(self.file.folder(), name))
                } else {
                    paths::find_program(name, &self.config.environment)
                }
            });
            let missing =
                with_hint(format!("{} was not found", names.join(" or ")), tool.hint.as_deref());
            if tool.required && found.is_none() {
                return Err(self.file.error(&["tools", key], missing));
            }
            self.config.features.set(key, found.as_ref().map(|_| ()).ok_or(missing));
            // A test that forgets to require a missing tool fails with "command not found".
            let program = found.map_or_else(|| names.first().unwrap_or(key).clone(), text::from_os);
            self.substitute(&format!("%{key}"), text::shell_word(&program).into_owned());
            self.variables.define(format!("tool.{key}"), program);
        }
        Ok(())
    }

    fn add_probes(&mut self, keys: &Keys) -> Result<(), ConfigError> {
        for (feature, spec) in &keys.probes.0 {
            if spec.run.is_empty() {
                return Err(self.file.error(
                    &["probes", feature, "run"],
                    "`run` needs a program and its arguments",
                ));
            }
            let expected = spec.matches.as_deref().map(Pattern::new).transpose();
            let probe = Probe {
                args: self.expand_list(&["probes", feature, "run"], &spec.run)?,
                expected: expected
                    .map_err(|error| self.file.error(&["probes", feature, "matches"], error))?,
                environment: self.config.environment.clone(),
                folder: paths::absolute(self.file.folder()),
            };
            let hint = spec.hint.clone();
            self.config.features.probe(feature, move || {
                probe.run().map_err(|why| with_hint(why.to_string(), hint.as_deref()))
            });
        }
        Ok(())
    }

    /// Puts a substitution before the others, or in the place of its namesake. Keys are plain text
    /// and whole words, so `%cc` leaves `%cc_flags` alone.
    pub fn substitute(&mut self, key: &str, value: String) {
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let start = if key.starts_with(is_word) { r"(?<![\w%./+-])" } else { "" };
        let end = if key.ends_with(is_word) { r"(?![\w+-])" } else { "" };
        let pattern = Pattern::new(&format!("{start}{}{end}", pyregex::escape(key)))
            .expect("escaped text is a valid pattern");
        let existing = &mut self.config.substitutions;
        let namesake = existing.iter().position(|other| other.pattern.source() == pattern.source());
        let substitution = Arc::new(Substitution {
            pattern,
            replacement: Replacement::literal(&value),
            shown: value,
        });
        match namesake {
            Some(index) => existing[index] = substitution,
            None => existing.insert(0, substitution),
        }
    }
}

fn with_hint(why: String, hint: Option<&str>) -> String {
    match hint {
        Some(hint) => format!("{why}; {hint}"),
        None => why,
    }
}

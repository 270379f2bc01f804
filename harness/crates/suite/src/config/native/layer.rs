//! Applies the keys of one `rlit.yaml` or `rlit.local.yaml` to the config that it inherits.

use std::sync::Arc;

use system::{host, os, paths, text};

use super::schema::{self, File};
use super::source::Source;
use super::{Groups, Scope, probe};
use crate::config::{Config, ConfigError, Format, Group, Origin, Settings, Substitution};
use crate::features::Condition;
use crate::pyregex::{self, Pattern, Replacement};

/// One file on its way into a config.
pub(super) struct Layer<'a> {
    pub source: Source<'a>,
    pub config: Config,
    pub scope: Scope,
}

impl Layer<'_> {
    pub fn expand(&self, text: &str) -> Result<String, ConfigError> {
        self.scope
            .expand(text)
            .map_err(|unknown| self.source.error(&unknown.reference, unknown.message))
    }

    fn expand_all(&self, texts: &[String]) -> Result<Vec<String>, ConfigError> {
        texts.iter().map(|text| self.expand(text)).collect()
    }

    pub fn read_parameters(&mut self, file: &File, settings: &Settings) -> Result<(), ConfigError> {
        self.scope.define("here", text::from_os(paths::identity(self.source.folder())));
        for (name, default) in &file.parameters.0 {
            let value = match (settings.params.get(name), default) {
                (Some(given), _) => given.clone(),
                (None, Some(default)) => self.expand(default)?,
                (None, None) => {
                    let cause =
                        format!("the parameter `{name}` has no default; pass -D{name}=VALUE");
                    return Err(self.source.error(&format!("{name}:"), cause));
                }
            };
            self.scope.define(format!("param.{name}"), value);
        }
        Ok(())
    }

    pub fn apply(mut self, file: File, groups: &mut Groups) -> Result<Config, ConfigError> {
        self.read_path(&file)?;
        self.find_tools(&file)?;
        self.read_environment(&file)?;
        self.add_probes(&file)?;
        for (key, value) in file.substitutions.0.iter().rev() {
            let value = self.expand(value)?;
            self.substitute(key, value)?;
        }
        for feature in self.expand_all(&file.features)? {
            self.config.features.add(feature);
        }
        groups.extend(
            file.parallelism_groups.0.iter().map(|(name, size)| (name.clone(), size.get())),
        );
        if let Some(group) = file.parallelism_group {
            if !groups.contains_key(&group) {
                let cause = format!("no `parallelism_groups` entry gives the size of `{group}`");
                return Err(self.source.error("parallelism_group:", cause));
            }
            self.config.group = Group::Fixed(Some(group));
        }
        if let Some(mut cuda) = file.cuda {
            for value in [&mut cuda.toolkit, &mut cuda.compiler].into_iter().flatten() {
                *value = self.expand(value)?;
            }
            self.config.cuda = Some(cuda);
        }
        for source in &file.requires {
            let condition = Condition::parse(&self.expand(source)?);
            self.config.requires.push(condition.map_err(|error| self.source.error(source, error))?);
        }
        let preamble = file.preamble.as_deref().map(|lines| self.expand_all(lines)).transpose()?;

        let mut config = self.config;
        if let Format::Shell(format) = &mut config.format {
            format.dialect = file.shell.unwrap_or(format.dialect);
            format.preamble = preamble.unwrap_or_else(|| std::mem::take(&mut format.preamble));
        }
        config.suffixes = file.suffixes.unwrap_or(config.suffixes);
        config.excludes.extend(file.excludes);
        config.triples = file.triples.unwrap_or(config.triples);
        config.unsupported = file.unsupported.unwrap_or(config.unsupported);
        config.pipefail = file.pipefail.unwrap_or(config.pipefail);
        config.external_tools = file.external_tools.unwrap_or(config.external_tools);
        config.warm_tools.extend(file.warm_tools);
        config.cold_tools.extend(file.cold_tools);
        config.timeout = file.timeout.unwrap_or(config.timeout);
        config.retries = file.retries.or(config.retries);
        config.origin = Origin::Native(self.scope);
        Ok(config)
    }

    fn read_path(&mut self, file: &File) -> Result<(), ConfigError> {
        let given = self.expand_all(&file.path)?.into_iter().filter(|folder| !folder.is_empty());
        let mut folders: Vec<String> = given
            .map(|folder| {
                text::from_os(paths::absolute(&text::join(self.source.folder(), &folder)))
            })
            .collect();
        folders.extend(self.config.environment.remove("PATH"));
        self.config
            .environment
            .insert("PATH".to_owned(), folders.join(&host::PATH_SEPARATOR.to_string()));
        Ok(())
    }

    fn read_environment(&mut self, file: &File) -> Result<(), ConfigError> {
        let passed = file
            .pass_environment
            .iter()
            .filter_map(|name| Some((name.clone(), os::variable(name)?)));
        self.config.environment.extend(passed);
        for (name, value) in &file.environment.0 {
            match value.as_deref().map(|value| self.expand(value)).transpose()? {
                Some(value) => self.config.environment.insert(name.clone(), value),
                None => self.config.environment.remove(name),
            };
        }
        Ok(())
    }

    fn find_tools(&mut self, file: &File) -> Result<(), ConfigError> {
        let unspecified = schema::Tool::default();
        for (key, tool) in &file.tools.0 {
            let tool = tool.as_ref().unwrap_or(&unspecified);
            let mut names = if tool.names.is_empty() {
                vec![key.clone()]
            } else {
                self.expand_all(&tool.names)?
            };
            names.retain(|name| !name.is_empty());
            let found = names.iter().find_map(|name| match name.contains(['/', '\\']) {
                true => paths::program_at(&text::join(self.source.folder(), name)),
                false => paths::find_program(name, &self.config.environment),
            });
            let missing =
                with_hint(format!("{} was not found", names.join(" or ")), tool.hint.as_deref());
            if tool.required && found.is_none() {
                return Err(self.source.error(&format!("{key}:"), missing));
            }
            self.config.features.set(key, found.as_ref().map(|_| ()).ok_or(missing));
            // A test that forgets to require a missing tool fails with "command not found".
            let program = found.map_or_else(|| names.first().unwrap_or(key).clone(), text::from_os);
            self.substitute(&format!("%{key}"), text::shell_word(&program).into_owned())?;
            self.scope.define(format!("tool.{key}"), program);
        }
        Ok(())
    }

    fn add_probes(&mut self, file: &File) -> Result<(), ConfigError> {
        for (feature, spec) in &file.probes.0 {
            let culprit = format!("{feature}:");
            if spec.run.is_empty() {
                return Err(self.source.error(&culprit, "`run` needs a program and its arguments"));
            }
            let expected = spec.matches.as_deref().map(Pattern::new).transpose();
            let probe = probe::Probe {
                args: self.expand_all(&spec.run)?,
                expected: expected.map_err(|error| self.source.error(&culprit, error))?,
                environment: self.config.environment.clone(),
                folder: paths::absolute(self.source.folder()),
            };
            let hint = spec.hint.clone();
            self.config
                .features
                .probe(feature, move || probe.run().map_err(|why| with_hint(why, hint.as_deref())));
        }
        Ok(())
    }

    /// Puts a substitution before the others, or in the place of its namesake. Keys are plain text
    /// and whole words, so `%cc` leaves `%cc_flags` alone.
    pub fn substitute(&mut self, key: &str, value: String) -> Result<(), ConfigError> {
        if key.is_empty() {
            return Err(self.source.error("substitutions:", "a substitution's key is empty"));
        }
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let start = if key.starts_with(is_word) { r"(?<![\w%./+-])" } else { "" };
        let end = if key.ends_with(is_word) { r"(?![\w+-])" } else { "" };
        let pattern = Pattern::new(&format!("{start}{}{end}", pyregex::escape(key)))
            .map_err(|error| self.source.error(key, error))?;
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
        Ok(())
    }
}

fn with_hint(why: String, hint: Option<&str>) -> String {
    match hint {
        Some(hint) => format!("{why}; {hint}"),
        None => why,
    }
}

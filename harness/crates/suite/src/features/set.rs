//! The features of one config.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, LazyLock};

/// Why a feature is missing; None if it is available.
type WhyMissing = Option<String>;

type Probe = LazyLock<WhyMissing, Box<dyn FnOnce() -> WhyMissing + Send>>;

#[derive(Clone)]
enum Feature {
    Known(WhyMissing),
    /// Decided when a test first asks, so that a run pays only for the probes that it needs.
    Probed(Arc<Probe>),
}

impl Feature {
    fn why_missing(&self) -> Option<&str> {
        match self {
            Self::Known(why) => why.as_deref(),
            Self::Probed(probe) => probe.as_deref(),
        }
    }
}

/// The features that a config knows of. One that is missing comes with the reason.
#[derive(Clone, Default)]
pub struct Features(BTreeMap<String, Feature>);

impl Features {
    /// Makes a feature available.
    pub fn add(&mut self, name: impl Into<String>) {
        self.0.insert(name.into(), Feature::Known(None));
    }

    /// Makes a feature available, or records why it is not.
    pub fn set(&mut self, name: impl Into<String>, availability: Result<(), impl fmt::Display>) {
        self.0.insert(name.into(), Feature::Known(availability.err().map(|why| why.to_string())));
    }

    /// Adds a feature that `probe` decides, once, when it is first asked for.
    pub(crate) fn probe<Why: fmt::Display>(
        &mut self,
        name: impl Into<String>,
        probe: impl FnOnce() -> Result<(), Why> + Send + 'static,
    ) {
        let probe = || probe().err().map(|why| why.to_string());
        self.0.insert(name.into(), Feature::Probed(Arc::new(LazyLock::new(Box::new(probe)))));
    }

    /// Adds the features of `other`, each in the place of its namesake.
    pub fn extend(&mut self, other: &Self) {
        self.0.extend(other.0.clone());
    }

    /// Whether no feature is known, not even a missing one.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether the feature is available. This may run its probe.
    pub fn has(&self, name: &str) -> bool {
        self.0.get(name).is_some_and(|feature| feature.why_missing().is_none())
    }

    /// Why a feature that the config knows of is missing.
    pub fn why_missing(&self, name: &str) -> Option<&str> {
        self.0.get(name)?.why_missing()
    }

    /// Every feature that the config knows of, present or not.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// A copy that lacks these features.
    pub fn without<'a>(&self, names: impl IntoIterator<Item = &'a String>) -> Self {
        let mut rest = self.clone();
        for name in names {
            rest.0.remove(name);
        }
        rest
    }
}

impl<Name: Into<String>> FromIterator<Name> for Features {
    fn from_iter<Names: IntoIterator<Item = Name>>(names: Names) -> Self {
        Self(names.into_iter().map(|name| (name.into(), Feature::Known(None))).collect())
    }
}

impl fmt::Debug for Features {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_set().entries(self.names()).finish()
    }
}

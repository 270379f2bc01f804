//! What the runner adds to a config for one run of one test.

use std::borrow::Cow;
use std::sync::Arc;

use system::os::Environment;

use crate::config::{Config, Substitution};
use crate::features::Features;

/// Facts that no config can know, such as the devices that a test was given. Each replaces its
/// namesake in the config.
#[derive(Debug, Default)]
pub struct Additions {
    pub features: Features,
    /// These apply after the config's own, which can therefore use them.
    pub substitutions: Vec<Arc<Substitution>>,
    pub environment: Environment,
}

impl Additions {
    /// `config` with the additions; it is copied only if there are any.
    pub fn applied_to<'a>(&self, config: &'a Config) -> Cow<'a, Config> {
        let mut config = Cow::Borrowed(config);
        if !self.features.is_empty() {
            config.to_mut().features.extend(&self.features);
        }
        for added in &self.substitutions {
            let all = &mut config.to_mut().substitutions;
            all.retain(|other| other.pattern.source() != added.pattern.source());
            all.push(Arc::clone(added));
        }
        if !self.environment.is_empty() {
            config.to_mut().environment.extend(self.environment.clone());
        }
        config
    }
}

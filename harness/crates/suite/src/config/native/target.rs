//! What every native suite knows of its target, and the checkers that it may call.

use system::text;

use super::Layer;
use crate::config::ConfigError;
use crate::triple::Triple;

impl Layer<'_> {
    pub(super) fn describe_target(&mut self, triple: Option<&Triple>) -> Result<(), ConfigError> {
        let host = Triple::host();
        let target = triple.unwrap_or(&host);
        self.config.features.add(format!("host={host}"));
        self.config.features.add(format!("target={target}"));
        if target.is_native() {
            self.config.features.add("native");
        }
        self.scope.define("triple", target.as_str());
        self.substitute("%target_triple", target.to_string())?;
        self.substitute("%itanium_abi_triple", target.with_itanium_abi())?;
        self.substitute("%ms_abi_triple", target.with_microsoft_abi())
    }

    /// They start a compiler, so they run as programs, inside the test's process tree.
    pub(super) fn offer_checkers(&mut self) -> Result<(), ConfigError> {
        let rlit = std::env::current_exe().map_or_else(|_| "rlit".to_owned(), text::from_os);
        for checker in ["test_errors", "test_modfile"] {
            self.substitute(
                &format!("%{checker}"),
                format!("{} --builtin {checker}", text::shell_word(&rlit)),
            )?;
        }
        Ok(())
    }
}

//! What a config says when it asks for CUDA: `cuda` in YAML, `config.rlit_cuda` in Python.

use std::num::NonZeroUsize;

use serde::Deserialize;

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CudaOptions {
    /// From the suite's source root.
    pub toolkit: Option<String>,
    pub compiler: Option<String>,
    pub tests_per_device: NonZeroUsize,
    /// Every test gets a device, whatever its format.
    pub every_test: bool,
    /// The features that the config itself defines. rlit leaves these alone.
    #[serde(skip)]
    pub own_features: Vec<String>,
}

impl Default for CudaOptions {
    fn default() -> Self {
        let tests_per_device = const { NonZeroUsize::new(4).unwrap() };
        Self {
            toolkit: None,
            compiler: None,
            tests_per_device,
            every_test: false,
            own_features: Vec::new(),
        }
    }
}

//! The flags that say which configs are loaded, and what they are told.

use clap::Args;
use suite::triple::Triple;

#[derive(Debug, Args)]
#[command(next_help_heading = "Configs")]
pub struct ConfigFlags {
    /// Give the configs a parameter
    #[arg(short = 'D', long = "param", value_name = "NAME=VALUE")]
    pub params: Vec<String>,
    /// Run the tests for this target triple; repeat it to run them once for each
    #[arg(long = "triple", value_name = "TRIPLE")]
    pub triples: Vec<Triple>,
    /// Search this folder for programs before PATH
    #[arg(long, value_name = "FOLDER")]
    pub path: Vec<String>,
    /// Take the tools from this build, or folder of programs, wherever the configs have them
    #[arg(long, value_name = "FOLDER")]
    pub tools_from: Option<String>,
    /// Read NAME.cfg.py in place of lit.cfg.py
    #[arg(long, value_name = "NAME")]
    pub config_prefix: Option<String>,
    /// The Python that runs lit.cfg.py
    #[arg(long, value_name = "PROGRAM", env = "RLIT_PYTHON")]
    pub python: Option<String>,
    /// The folder that holds the lit package, such as llvm/utils/lit
    #[arg(long, value_name = "FOLDER", env = "RLIT_LIT_PACKAGE")]
    pub lit_package: Option<String>,
    /// A build tree's llvm-lit, which maps source folders to their site configs
    #[arg(long, value_name = "FILE", env = "RLIT_LLVM_LIT")]
    pub llvm_lit: Option<String>,
    /// Say which configs are loaded
    #[arg(long)]
    pub debug: bool,
}

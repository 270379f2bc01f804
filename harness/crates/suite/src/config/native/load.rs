//! What a native suite has before its config says anything, and the loading of each file.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use system::{host, paths, text};

use super::layer::Layer;
use super::variables::Variables;
use super::yaml_file::YamlFile;
use crate::config::error::ConfigError;
use crate::config::model::{Config, Format, ShellFormat, SuiteRoots};
use crate::config::settings::Settings;
use crate::triple::Triple;

pub const SUITE_FILE: &str = "rlit.yaml";
pub const LOCAL_FILE: &str = "rlit.local.yaml";

/// `groups` gains the file's parallelism groups.
pub fn load_suite(
    path: &Path,
    triple: Option<&Triple>,
    settings: &Settings,
    groups: &mut BTreeMap<String, usize>,
) -> Result<(SuiteRoots, Config, Variables), ConfigError> {
    let (file, keys) = YamlFile::read(path)?;
    let folder = file.folder();
    let mut layer = Layer { config: defaults(settings), variables: Variables::default(), file };
    describe_target(&mut layer, triple);
    // The checkers start a compiler, so they run as programs, inside the test's process tree.
    let rlit = std::env::current_exe().map_or_else(|_| "rlit".to_owned(), text::from_os);
    for checker in ["test_errors", "test_modfile"] {
        let command = format!("{} --builtin {checker}", text::shell_word(&rlit));
        layer.substitute(&format!("%{checker}"), command);
    }
    layer.read_parameters(&keys, settings)?;
    let root = |key, given: &Option<String>| {
        let given = layer.expand(&[key], given.as_deref().unwrap_or(""))?;
        Ok(paths::identity(&text::join(folder, &given)))
    };
    let roots = SuiteRoots {
        name: match &keys.name {
            Some(name) => layer.expand(&["name"], name)?,
            None => text::from_os(paths::identity(folder).file_name().unwrap_or_default()),
        },
        source_root: root("source_root", &keys.source_root)?,
        exec_root: root("exec_root", &keys.exec_root)?,
    };
    layer.variables.define("source_root", text::from_os(&roots.source_root));
    layer.variables.define("exec_root", text::from_os(&roots.exec_root));
    layer.apply(keys, groups)?;
    Ok((roots, layer.config, layer.variables))
}

/// `groups` gains the file's parallelism groups.
pub fn load_local(
    path: &Path,
    parent: &Config,
    variables: &Variables,
    settings: &Settings,
    groups: &mut BTreeMap<String, usize>,
) -> Result<(Config, Variables), ConfigError> {
    let (file, keys) = YamlFile::read(path)?;
    let of_suite =
        [("name", &keys.name), ("source_root", &keys.source_root), ("exec_root", &keys.exec_root)];
    if let Some((key, _)) = of_suite.iter().find(|(_, value)| value.is_some()) {
        let cause = format!("`{key}` belongs to the whole suite; set it in {SUITE_FILE}");
        return Err(file.error(&[key], cause));
    }
    let mut layer = Layer { config: parent.clone(), variables: variables.clone(), file };
    layer.read_parameters(&keys, settings)?;
    layer.apply(keys, groups)?;
    Ok((layer.config, layer.variables))
}

fn defaults(settings: &Settings) -> Config {
    let mut config = Config {
        format: Format::Shell(ShellFormat::default()),
        excludes: BTreeSet::from([SUITE_FILE.to_owned(), LOCAL_FILE.to_owned()]),
        environment: settings.base_environment(),
        pipefail: true,
        ..Config::default()
    };
    config.features.add(format!("system-{}", host::system_name()));
    if let Some(valgrind) = &settings.valgrind {
        config.features.add("valgrind");
        if valgrind.leak_check {
            config.features.add("vg_leak");
        }
    }
    config
}

fn describe_target(layer: &mut Layer<'_>, triple: Option<&Triple>) {
    let host = Triple::host();
    let target = triple.unwrap_or(&host);
    layer.config.features.add(format!("host={host}"));
    layer.config.features.add(format!("target={target}"));
    if target.is_native() {
        layer.config.features.add("native");
    }
    layer.variables.define("triple", target.as_str());
    layer.substitute("%target_triple", target.to_string());
    layer.substitute("%itanium_abi_triple", target.with_itanium_abi());
    layer.substitute("%ms_abi_triple", target.with_microsoft_abi());
}

#[cfg(test)]
mod tests {
    use crate::testing::TestSuite;

    #[test]
    fn a_bad_config_names_file_line_and_cause() {
        let configs: [&[u8]; _] = [
            b"tools:\n  cc: {requird: true}",
            b"name: s\ntimeout: soon",
            b"name: s\ntimeout: 1\ntimeout: 2",
            b"substitutions:\n  %cc: gcc",
            b"substitutions:\n  a: x\n  a: y",
            b"substitutions:\n  a: x\n  '': y",
            b"name: s # ${param.nope}\nenvironment:\n  A: $${param.nope}\n  B: ${param.nope}",
            b"features:\n  - a\n  - ${b",
            b"requires:\n  - a\n  - a &&",
            b"environment: {mode: x}\nparameters:\n  mode:",
            b"probes:\n  no-such-tool: {run: [x]}\ntools:\n  no-such-tool: {required: true}",
            b"tools:\n  a:\nprobes:\n  a:\n    run: []",
            b"probes:\n  a:\n    run: [x]\n    matches: (",
            b"name: s\nparallelism_group: gpu",
            b"name: version\nversion: 2",
            b"name: s\n# caf\xe9",
            b"features: &a [x]\nexcludes: &b [*b]",
            b"[a]",
        ];
        let message = |config| TestSuite::empty().file("rlit.yaml", config).error() + "\n";
        insta::assert_snapshot!(configs.map(message).concat());
    }

    #[test]
    fn a_local_config_cannot_name_the_suite() {
        let suite = TestSuite::new("").file("d/rlit.local.yaml", "features: [name]\nname: x");
        let expected =
            "d/rlit.local.yaml:2: `name` belongs to the whole suite; set it in rlit.yaml";
        assert_eq!(suite.error(), expected);
    }

    #[test]
    fn a_config_means_the_same_however_it_was_saved() {
        let clean = "suffixes: [.test]\nenvironment:\n  A: é\nfeatures:\n  - f\n";
        let with_mark = format!("\u{feff}{clean}");
        let saved: [Vec<u8>; _] = [
            clean.replace('\n', "\r\n").into(),
            with_mark.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            with_mark.into(),
            clean.replace("  ", "\t").into(),
            clean.trim().into(),
        ];
        for saved in saved {
            let list = TestSuite::empty().file("rlit.yaml", saved).file("a.test", "").load();
            let config = &list.tests[0].config;
            assert!(config.features.has("f") && config.environment["A"] == "é");
        }
    }
}

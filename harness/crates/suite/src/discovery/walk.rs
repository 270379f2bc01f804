//! Finds the suite that holds a path, and the tests below that path.

use std::collections::{HashMap, HashSet};
use std::mem::discriminant;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use system::{paths, text};

use super::place::Place;
use super::{Kind, Suite, Test, UnlistedFile, googletest, times};
use crate::config::{
    Config, ConfigError, FolderConfig, Format, Loader, SuiteRoots, find_python_tests,
};
use crate::triple::{self, Triple};

type Result<T> = std::result::Result<T, ConfigError>;

/// A test under its suite's default config, and under each triple's.
pub struct FoundTest {
    pub test: Test,
    pub variants: Vec<Test>,
}

/// What is at and below some paths.
pub struct Found {
    pub tests: Vec<FoundTest>,
    pub unlisted: Vec<UnlistedFile>,
}

pub fn find_tests(loader: &mut Loader, inputs: &[PathBuf]) -> Result<Found> {
    let mut walker = Walker {
        loader,
        places: HashMap::new(),
        places_by_spelling: HashMap::new(),
        configs: HashMap::new(),
        open_folders: Vec::new(),
        followed_links: HashSet::new(),
        programs: HashSet::new(),
        suite_configs: Vec::new(),
        tests: Vec::new(),
        unlisted: Vec::new(),
    };
    for input in inputs {
        let shown = text::quoted(&text::from_os(input));
        let before = walker.tests.len();
        match walker.locate_input(input)? {
            Some(place) => walker.collect(&place)?,
            None => walker
                .loader
                .diagnostics
                .warning(format_args!("unable to find test suite for {shown}")),
        }
        if walker.tests.len() == before {
            walker.loader.diagnostics.warning(format_args!("input {shown} contained no tests"));
        }
    }
    walker.revise_configs()?;
    Ok(Found { tests: walker.tests, unlisted: walker.unlisted })
}

struct Walker<'a> {
    loader: &'a mut Loader,
    places: HashMap<PathBuf, Option<Place>>,
    /// Spares resolving the links in a folder's path again for each of its files.
    places_by_spelling: HashMap<PathBuf, Option<Place>>,
    configs: HashMap<(usize, String, Option<Triple>), FolderConfig>,
    /// The real path of each folder that is being walked, and whether a link led there.
    open_folders: Vec<(PathBuf, bool)>,
    followed_links: HashSet<PathBuf>,
    programs: HashSet<PathBuf>,
    /// By the suite's id.
    suite_configs: Vec<FolderConfig>,
    tests: Vec<FoundTest>,
    unlisted: Vec<UnlistedFile>,
}

impl Walker<'_> {
    /// A test runs under its suite's config as the last local config has left it.
    fn revise_configs(&mut self) -> Result<()> {
        let suites: HashMap<_, _> =
            self.tests.iter().map(|found| (found.test.suite.id, &found.test.suite)).collect();
        let mut revised = HashMap::new();
        for ((suite, _, _), FolderConfig { config, .. }) in
            self.configs.iter().filter(|((_, folder, _), _)| folder.is_empty())
        {
            if let Some(suite) = suites.get(suite)
                && let Some(now) = self.loader.revised(config, &suite.config_file)?
            {
                revised.insert(Arc::as_ptr(config), now);
            }
        }
        let revise = |test: &mut Test| {
            // A test that has been found stays the kind of test that it was found as.
            if let Some(now) = revised.get(&Arc::as_ptr(&test.config))
                && discriminant(&now.format) == discriminant(&test.config.format)
            {
                test.config = Arc::clone(now);
            }
        };
        for FoundTest { test, variants } in &mut self.tests {
            revise(test);
            variants.iter_mut().for_each(revise);
        }
        Ok(())
    }

    /// Editors and diagnostics name a file as `FILE:LINE` or `FILE:LINE:COLUMN:`. A file that really
    /// has such a name keeps it.
    fn locate_input(&mut self, input: &Path) -> Result<Option<Place>> {
        let place = self.locate(&paths::absolute(input))?;
        let given = text::from_os(input);
        let file = without_line(&given);
        if file == given || place.as_ref().is_some_and(|place| place.source().exists()) {
            return Ok(place);
        }
        let named = self.locate(&paths::absolute(&text::to_path(file)))?;
        Ok(named.filter(|named| named.source().is_file()).or(place))
    }

    /// `path` need not exist: a test may be named through the build tree.
    fn locate(&mut self, path: &Path) -> Result<Option<Place>> {
        if let Some(known) = self.places_by_spelling.get(path) {
            return Ok(known.clone());
        }
        if !path.is_dir() {
            return self.locate_through_parent(path);
        }
        let identity = paths::identity(path);
        let place = match (self.places.get(&identity), self.loader.suite_file(path)) {
            (Some(known), _) => known.clone(),
            (None, Some(file)) => Some(self.load_suite(&file)?),
            (None, None) => self.locate_through_parent(path)?,
        };
        self.places.insert(identity, place.clone());
        self.places_by_spelling.insert(path.to_owned(), place.clone());
        Ok(place)
    }

    fn locate_through_parent(&mut self, path: &Path) -> Result<Option<Place>> {
        let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else { return Ok(None) };
        Ok(self.locate(parent)?.map(|place| place.child(&text::from_os(name))))
    }

    fn load_suite(&mut self, file: &Path) -> Result<Place> {
        let (SuiteRoots { name, source_root, exec_root }, top) =
            self.loader.load_suite(file, None)?;
        let suite = Suite {
            id: self.suite_configs.len(),
            times: times::read(&exec_root, &source_root),
            name,
            source_root,
            exec_root,
            config: Arc::clone(&top.config),
            config_file: file.to_owned(),
        };
        self.suite_configs.push(top);
        Ok(Place { suite: Arc::new(suite), path: String::new() })
    }

    fn config_of(&mut self, folder: &Place, triple: Option<&Triple>) -> Result<FolderConfig> {
        let key = (folder.suite.id, folder.path.clone(), triple.cloned());
        if let Some(config) = self.configs.get(&key) {
            return Ok(config.clone());
        }
        let inherited = match folder.parent() {
            Some(parent) => self.config_of(&parent, triple)?,
            None if triple.is_some() => {
                self.loader.load_suite(&folder.suite.config_file, triple)?.1
            }
            None => self.suite_configs[folder.suite.id].clone(),
        };
        let config = self.loader.load_local(inherited, &folder.source())?;
        self.configs.insert(key, config.clone());
        Ok(config)
    }

    fn collect(&mut self, place: &Place) -> Result<()> {
        match (place.source().metadata(), place.parent()) {
            (Ok(found), _) if found.is_dir() => self.collect_folder(place, false),
            (Ok(_), Some(folder)) => {
                let config = self.config_of(&folder, None)?.config;
                self.collect_named_file(place, &config)
            }
            _ => Ok(()),
        }
    }

    fn collect_named_file(&mut self, file: &Place, config: &Arc<Config>) -> Result<()> {
        match &config.format {
            Format::Python => self.collect_python(file, config),
            Format::GoogleTest(_) => self.add_googletest(file, config),
            Format::Shell(_) if !config.standalone_tests => {
                self.add_if_listed(file.clone(), config)
            }
            Format::Shell(_) | Format::None => self.add(file.clone(), config, Kind::File),
        }
    }

    fn collect_folder(&mut self, folder: &Place, is_link: bool) -> Result<()> {
        let source = folder.source();
        let real = paths::real(&source);
        // A link may give a folder a second name, but links among linked folders must not multiply.
        let is_inside_link = self.open_folders.iter().any(|(_, is_link)| *is_link);
        let is_repeat = is_link && !self.followed_links.insert(real.clone()) && is_inside_link;
        if is_repeat
            || (is_link && self.open_folders.iter().any(|(open, _)| open.starts_with(&real)))
        {
            return Ok(());
        }
        let config = self.config_of(folder, None)?.config;
        if config.standalone_tests {
            if !config.suffixes.is_empty() || !config.excludes.is_empty() {
                let message =
                    "standalone_tests set in LIT config but suffixes or excludes are also set";
                self.loader.diagnostics.warning(message);
            }
            return Ok(());
        }
        let entries = list(&source)?;
        match &config.format {
            Format::None => {}
            Format::Python => self.collect_python(folder, &config)?,
            Format::Shell(_) => {
                for file in entries.iter().filter(|entry| !entry.is_folder) {
                    self.add_if_listed(folder.child(&file.name), &config)?;
                }
            }
            Format::GoogleTest(format) => {
                for holder in format
                    .folders
                    .iter()
                    .map(|name| folder.child(name))
                    .filter(|f| f.source().is_dir())
                {
                    for file in list(&holder.source())? {
                        if !file.is_folder && googletest::is_program_name(&file.name, format) {
                            self.add_googletest(&holder.child(&file.name), &config)?;
                        }
                    }
                }
            }
        }
        self.open_folders.push((real, is_link));
        for entry in entries.iter().filter(|entry| entry.is_folder) {
            if !["Output", ".svn", ".git"].contains(&entry.name.as_str())
                && !config.excludes.contains(&entry.name)
            {
                self.descend(&folder.child(&entry.name), entry.is_link)?;
            }
        }
        self.open_folders.pop();
        Ok(())
    }

    /// A subfolder may be a suite of its own, with its config in the build tree or beside it.
    fn descend(&mut self, folder: &Place, is_link: bool) -> Result<()> {
        let candidates = [folder.suite.exec_path(&folder.path), folder.source()];
        let top = candidates.iter().find(|top| self.loader.suite_file(top).is_some());
        let Some(nested) = top.map(|top| self.locate(top)).transpose()?.flatten() else {
            return self.collect_folder(folder, is_link);
        };
        let real = paths::real(&nested.source());
        if nested.suite.id == folder.suite.id || !real.is_dir() {
            return Ok(());
        }
        let before = self.tests.len();
        // Its source root may be a folder that leads back here.
        let leads_back = self.open_folders.iter().filter(|(open, _)| *open == real).count()
            > self.suite_configs.len();
        if !leads_back {
            self.collect_folder(&nested, is_link)?;
        }
        if self.tests.len() == before {
            let name = text::quoted(nested.suite.name());
            self.loader.diagnostics.warning(format_args!("test suite {name} contained no tests"));
        }
        Ok(())
    }

    fn collect_python(&mut self, place: &Place, config: &Arc<Config>) -> Result<()> {
        let Some(python) = &config.python else { return Ok(()) };
        for found in find_python_tests(python, &place.path, &place.source())? {
            let test = Test {
                suite: Arc::clone(&place.suite),
                config: found.config.map_or_else(|| Arc::clone(config), Arc::new),
                path: found.path,
                kind: Kind::Python(found.test),
                group: found.group,
                triple: None,
                copy: None,
            };
            self.tests.push(FoundTest { test, variants: Vec::new() });
        }
        Ok(())
    }

    fn add_googletest(&mut self, program: &Place, config: &Arc<Config>) -> Result<()> {
        let Format::GoogleTest(format) = &config.format else { return Ok(()) };
        let path = program.source();
        if !self.programs.insert(path.clone()) {
            let shown = text::quoted(&text::from_os(&path));
            self.loader.diagnostics.warning(format_args!(
                "Skip adding {shown} since it has been added to the test pool"
            ));
            return Ok(());
        }
        for (suffix, part) in googletest::split(&path, &program.path, format, config, self.loader) {
            let place = if suffix.is_empty() { program.clone() } else { program.child(&suffix) };
            self.add(place, config, Kind::GoogleTest(Box::new(part)))?;
        }
        Ok(())
    }

    fn add_if_listed(&mut self, file: Place, config: &Arc<Config>) -> Result<()> {
        if is_test_file(file.name(), config) {
            return self.add(file, config, Kind::File);
        }
        if !is_excluded(file.name(), config) {
            let (path, config) = (file.source(), Arc::clone(config));
            self.unlisted.push(UnlistedFile { path, suite: file.suite, config });
        }
        Ok(())
    }

    fn add(&mut self, place: Place, config: &Arc<Config>, kind: Kind) -> Result<()> {
        let can_vary = matches!((&kind, &config.format), (Kind::File, Format::Shell(_)));
        let variants = if can_vary { self.variants(&place, config)? } else { Vec::new() };
        self.tests.push(FoundTest { test: place.into_test(config, kind)?, variants });
        Ok(())
    }

    /// The test under each triple whose config takes the file for a test too.
    fn variants(&mut self, file: &Place, config: &Config) -> Result<Vec<Test>> {
        let asked_for = &self.loader.settings.triples;
        let mut variants = Vec::new();
        for triple in
            triple::distinct(if asked_for.is_empty() { &config.triples } else { asked_for })
        {
            let config = self
                .config_of(&file.parent().unwrap_or_else(|| file.clone()), Some(&triple))?
                .config;
            if config.standalone_tests || is_test_file(file.name(), &config) {
                variants.push(Test {
                    triple: Some(triple),
                    ..file.clone().into_test(&config, Kind::File)?
                });
            }
        }
        Ok(variants)
    }
}

fn without_line(input: &str) -> &str {
    fn without_number(text: &str) -> Option<&str> {
        let (rest, number) = text.rsplit_once(':')?;
        number.parse::<u32>().is_ok().then_some(rest)
    }
    let file = without_number(input.strip_suffix(':').unwrap_or(input));
    file.map_or(input, |file| without_number(file).unwrap_or(file))
}

fn is_test_file(name: &str, config: &Config) -> bool {
    !is_excluded(name, config) && config.suffixes.iter().any(|end| name.ends_with(end))
}

fn is_excluded(name: &str, config: &Config) -> bool {
    name.starts_with('.') || config.excludes.contains(name)
}

struct FolderEntry {
    name: String,
    is_folder: bool,
    is_link: bool,
}

fn list(folder: &Path) -> Result<Vec<FolderEntry>> {
    let read = || {
        let describe = |entry: std::io::Result<std::fs::DirEntry>| {
            let entry = entry?;
            let kind = entry.file_type()?;
            let is_folder = kind.is_dir() || (kind.is_symlink() && entry.path().is_dir());
            Ok(FolderEntry {
                name: text::from_os(entry.file_name()),
                is_folder,
                is_link: kind.is_symlink(),
            })
        };
        std::fs::read_dir(folder)?.map(describe).collect::<std::io::Result<Vec<_>>>()
    };
    let mut entries =
        read().map_err(|cause| ConfigError::Listing { folder: folder.to_owned(), cause })?;
    entries.sort_unstable_by(|a, b| a.name.cmp(&b.name));
    Ok(entries)
}

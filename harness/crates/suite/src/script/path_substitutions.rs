//! `%s`, `%t` and the other substitutions that every test has.

use std::path::{Component, MAIN_SEPARATOR_STR, Path, PathBuf};
use std::sync::LazyLock;

use system::{host, paths, text};

/// The places that a test's commands can name.
#[derive(Debug, Clone)]
pub struct TestPaths {
    /// `%s`.
    pub source: PathBuf,
    /// Where the commands start.
    pub folder: PathBuf,
    /// `%t` without its `.tmp`.
    pub temp_base: PathBuf,
    /// Write Windows paths with `/`.
    pub forward_slashes: bool,
}

impl TestPaths {
    /// The folder that holds `%t`.
    pub fn output_folder(&self) -> &Path {
        self.temp_base.parent().unwrap_or(&self.folder)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Base {
    Source,
    SourceFolder,
    Temp,
    TempStem,
    TempFolder,
}

#[derive(Clone, Copy)]
enum Form {
    Plain,
    Slashed,
    Real,
    RealSlashed,
    ForSed,
    Unrooted,
    Escaped,
    Name,
    Stem,
    Root,
    PathSeparator,
    FolderSeparator,
}

pub(super) struct PathSubstitution {
    pub key: String,
    base: Base,
    form: Form,
}

/// In the order in which they apply.
static ALL: LazyLock<Vec<PathSubstitution>> = LazyLock::new(|| {
    let singles = [
        ("%{pathsep}", Base::Source, Form::PathSeparator),
        ("%basename_t", Base::TempStem, Form::Name),
        ("%{s:basename}", Base::Source, Form::Name),
        ("%{s:stem}", Base::Source, Form::Stem),
        ("%{t:stem}", Base::TempStem, Form::Name),
        ("%{fs-src-root}", Base::Source, Form::Root),
        ("%{fs-tmp-root}", Base::TempStem, Form::Root),
        ("%{fs-sep}", Base::Source, Form::FolderSeparator),
        ("%/et", Base::Temp, Form::Escaped),
    ];
    let letters = [
        ("s", Base::Source),
        ("S", Base::SourceFolder),
        ("p", Base::SourceFolder),
        ("t", Base::Temp),
        ("T", Base::TempFolder),
    ];
    let spellings = [
        ("%#", Form::Plain),
        ("%/#", Form::Slashed),
        ("%{#:real}", Form::Real),
        ("%{/#:real}", Form::RealSlashed),
        ("%{/#:regex_replacement}", Form::ForSed),
        ("%:#", Form::Unrooted),
    ];
    let singles = singles.into_iter().map(|(key, base, form)| PathSubstitution {
        key: key.to_owned(),
        base,
        form,
    });
    let by_letter = letters.into_iter().flat_map(|(letter, base)| {
        spellings.map(|(spelling, form)| PathSubstitution {
            key: spelling.replace('#', letter),
            base,
            form,
        })
    });
    singles.chain(by_letter).collect()
});

pub(super) fn all<'a>(with_temp_folder: bool) -> impl Iterator<Item = &'a PathSubstitution> {
    ALL.iter().filter(move |substitution| with_temp_folder || substitution.base != Base::TempFolder)
}

impl PathSubstitution {
    pub fn value(&self, test: &TestPaths) -> String {
        let parent = |path: &Path| path.parent().unwrap_or(path).to_owned();
        let path = match self.base {
            Base::Source => test.source.clone(),
            Base::SourceFolder => parent(&test.source),
            Base::Temp => text::to_path(&(text::from_os(&test.temp_base) + ".tmp")),
            Base::TempStem => test.temp_base.clone(),
            Base::TempFolder => parent(&test.temp_base),
        };
        let slashed = |path: &Path| text::from_os(path).replace('\\', "/");
        let plain =
            |path: &Path| if test.forward_slashes { slashed(path) } else { text::from_os(path) };
        match self.form {
            Form::Plain => plain(&path),
            Form::Slashed => slashed(&path),
            Form::Real => text::from_os(paths::real(&path)),
            Form::RealSlashed => slashed(&paths::real(&path)),
            Form::ForSed => slashed(&path).replace('@', r"\@").replace('&', r"\&"),
            Form::Unrooted if host::PATHS_HAVE_DRIVES => slashed(&path).replacen(':', "", 1),
            Form::Unrooted => plain(path.strip_prefix("/").unwrap_or(&path)),
            Form::Escaped => plain(&path).replace('\\', &"\\".repeat(8)),
            Form::Name => text::from_os(path.file_name().unwrap_or_default()),
            Form::Stem => text::from_os(path.file_stem().unwrap_or_default()),
            Form::Root => plain(
                &path
                    .components()
                    .take_while(|part| !matches!(part, Component::Normal(_)))
                    .collect::<PathBuf>(),
            ),
            Form::PathSeparator => host::PATH_SEPARATOR.to_string(),
            Form::FolderSeparator => plain(Path::new(MAIN_SEPARATOR_STR)),
        }
    }
}

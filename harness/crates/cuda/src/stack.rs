//! A call stack, without the frames that are CUDA's own or the C library's.

use std::fmt;

use serde::{Serialize, Serializer};

/// One function on a call stack.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Place {
    pub function: Option<String>,
    /// The source file and the line, where there is debug information.
    pub source: Option<(String, u32)>,
    /// The program or the library.
    pub object: Option<String>,
}

/// The frames of the program and its libraries, the innermost first.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Stack(Vec<Place>);

pub fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// Whether a file is CUDA's driver or runtime, or the C library, which only ever calls the program.
pub fn is_system_object(path: &str) -> bool {
    let starts = ["libcuda.so", "libcudart.so", "nvcuda", "cudart", "libc.so", "libsanitizer-"];
    starts.iter().any(|start| file_name(path).starts_with(start))
}

impl Place {
    /// Reads `/src/a.cu:12`.
    pub fn read_source(text: &str) -> Option<(String, u32)> {
        let (path, line) = text.rsplit_once(':')?;
        Some((path.to_owned(), line.parse().ok().filter(|&line| line > 0)?))
    }

    /// What launches a kernel. Its caller is generated too, and has the line of the kernel's definition.
    fn is_nvccs_stub(&self) -> bool {
        self.source.as_ref().is_some_and(|(path, _)| path.ends_with(".stub.c"))
    }

    /// The runtime is linked statically by default, so its frames are in the program's own file.
    fn is_system_code(&self) -> bool {
        if self.object.as_deref().is_some_and(is_system_object) {
            return true;
        }
        if let Some((path, _)) = &self.source {
            let is_clangs_stub = self.function.iter().any(|name| name.contains("__device_stub__"));
            return matches!(file_name(path), "cuda_runtime.h" | "device_functions.h")
                || is_clangs_stub
                || self.is_nvccs_stub();
        }
        let name = self.function.as_deref().and_then(|name| name.split(['(', '<']).next());
        let name = name.and_then(|name| name.rsplit(' ').next()).unwrap_or_default();
        let starts = ["cuda", "libcudart", "device_stub_"];
        name == "_start"
            || starts.iter().any(|start| name.trim_start_matches('_').starts_with(start))
    }

    /// Such as `main (leak.cu)` or `?? (libcublas.so.13)`, which a new line number does not change.
    pub fn label(&self) -> String {
        let file = self.source.as_ref().map(|(path, _)| path).or(self.object.as_ref());
        let function = self.function.as_deref().unwrap_or("??");
        file.map_or_else(|| function.to_owned(), |file| format!("{function} ({})", file_name(file)))
    }
}

/// Such as `main (leak.cu:12)`.
impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.function.as_deref().unwrap_or("??"))?;
        self.source
            .as_ref()
            .map_or(Ok(()), |(path, line)| write!(out, " ({}:{line})", file_name(path)))
    }
}

impl Stack {
    /// The place to show: the innermost with a line, or else with a name.
    pub fn site(&self) -> Option<&Place> {
        let with_line = self.0.iter().find(|place| place.source.is_some());
        with_line.or_else(|| self.0.iter().find(|place| place.function.is_some()))
    }

    /// What suppressions match. A run of equal labels, as in a library without symbols, is one.
    pub fn labels(&self) -> Vec<String> {
        let mut labels: Vec<String> = self.0.iter().map(Place::label).collect();
        labels.dedup();
        labels
    }
}

impl FromIterator<Place> for Stack {
    fn from_iter<Places: IntoIterator<Item = Place>>(places: Places) -> Self {
        let mut follows_stub = false;
        let is_kept = |place: &Place| {
            !std::mem::replace(&mut follows_stub, place.is_nvccs_stub()) && !place.is_system_code()
        };
        Self(places.into_iter().filter(is_kept).collect())
    }
}

/// As a finding's `site` and `stack`.
impl Serialize for Stack {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Fields {
            site: Option<String>,
            stack: Vec<String>,
        }
        Fields { site: self.site().map(Place::to_string), stack: self.labels() }.serialize(out)
    }
}

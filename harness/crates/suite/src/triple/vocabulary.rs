//! The words that LLVM 22 knows in each part of a triple.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Architecture,
    Vendor,
    System,
    Environment,
    ObjectFormat,
}

const ARCHITECTURES: &str = "x86_64 x86_64h amd64 i686 i386 i486 i586 i786 i886 i986 aarch64 aarch64_be \
    aarch64_32 aarch64_lfi arm64 arm64_32 arm64e arm64ec arm armeb thumb thumbeb xscale xscaleeb arc avr bpf \
    bpfeb bpfel bpf_be bpf_le csky dxil hexagon loongarch32 loongarch64 m68k mips mipseb mipsel mips64 mips64eb \
    mips64el mipsallegrex mipsallegrexel mipsisa32r6 mipsisa32r6el mipsisa64r6 mipsisa64r6el mipsr6 mipsr6el \
    mips64r6 mips64r6el mipsn32 mipsn32el mipsn32r6 mipsn32r6el msp430 powerpc powerpcle powerpcspe powerpc64 \
    powerpc64le ppc ppc32 ppcle ppc32le ppc64 ppc64le ppu r600 amdgcn riscv32 riscv64 riscv32be riscv64be s390x \
    systemz sparc sparcel sparcv9 sparc64 tce tcele xcore xtensa nvptx nvptx64 amdil amdil64 hsail hsail64 spir \
    spir64 spirv spirv32 spirv64 kalimba shave lanai wasm32 wasm64 renderscript32 renderscript64 ve";
/// Each goes on with a revision, as in `thumbv8m.main` or `spirv64v1.5`.
const ARCHITECTURE_FAMILIES: &str =
    "armv armebv thumbv thumbebv spirv1. spirv32v spirv64v dxilv kalimba";
const VENDORS: &str = "apple pc scei sie fsl ibm img mti nvidia csr amd mesa suse oe intel meta";
const SYSTEMS: &str = "linux windows win32 mingw cygwin msys darwin macos macosx ios tvos watchos bridgeos \
    driverkit xros visionos dragonfly freebsd fuchsia kfreebsd lv2 managarm netbsd openbsd solaris uefi zos haiku \
    rtems aix cuda nvcl amdhsa amdpal mesa3d ps4 ps5 elfiamcu hermit hurd wasi wasip1 wasip2 wasip3 emscripten \
    shadermodel liteos serenity vulkan cheriotrtos";
const ENVIRONMENTS: &str = "gnu msvc gnut64 gnuabin32 gnuabi64 gnueabi gnueabit64 gnueabihf gnueabihft64 gnuf32 \
    gnuf64 gnusf gnux32 gnu_ilp32 code16 eabi eabihf android androideabi musl muslabin32 muslabi64 musleabi \
    musleabihf muslf32 muslsf muslx32 muslwali llvm itanium cygnus coreclr simulator macabi pixel vertex geometry \
    hull domain compute library raygeneration intersection anyhit closesthit miss callable mesh amplification \
    rootsignature opencl ohos mlibc pauthtest mtia";
const OBJECT_FORMATS: &str = "elf coff xcoff goff macho wasm";

/// What people write for an architecture, and LLVM's word for it.
const MISNOMERS: [(&str, &str); 5] = [
    ("x64", "x86_64"),
    ("x86", "i686"),
    ("amdgpu", "amdgcn"),
    ("ptx", "nvptx64"),
    ("riscv", "riscv64"),
];

impl Part {
    /// In the order in which a triple has them.
    pub const ALL: [Self; 5] =
        [Self::Architecture, Self::Vendor, Self::System, Self::Environment, Self::ObjectFormat];

    pub fn of(word: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|part| part.knows(word))
    }

    pub fn noun(self) -> &'static str {
        match self {
            Self::Architecture => "an architecture",
            Self::Vendor => "a vendor",
            Self::System => "an operating system",
            Self::Environment => "an environment",
            Self::ObjectFormat => "an object format",
        }
    }

    fn words(self) -> impl Iterator<Item = &'static str> {
        let words = match self {
            Self::Architecture => ARCHITECTURES,
            Self::Vendor => VENDORS,
            Self::System => SYSTEMS,
            Self::Environment => ENVIRONMENTS,
            Self::ObjectFormat => OBJECT_FORMATS,
        };
        words.split_whitespace()
    }

    fn knows(self, word: &str) -> bool {
        let has_revision = |family| {
            word.strip_prefix(family)
                .is_some_and(|rest: &str| rest.starts_with(|c: char| c.is_ascii_digit()))
        };
        // LLVM takes any ending for a version, which would let `linuxx` through.
        let is_version =
            |rest: &str| rest.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
        match self {
            Self::System | Self::Environment => {
                self.words().any(|known| word.strip_prefix(known).is_some_and(is_version))
            }
            Self::Architecture if ARCHITECTURE_FAMILIES.split_whitespace().any(has_revision) => {
                true
            }
            _ => self.words().any(|known| known == word),
        }
    }
}

/// The word of one of `parts` that `word` is likely to be a slip for.
pub fn nearest(word: &str, parts: &[Part]) -> Option<(Part, &'static str)> {
    let word = word.to_ascii_lowercase();
    let misnomer =
        MISNOMERS.iter().find(|(wrong, _)| *wrong == word && parts.contains(&Part::Architecture));
    let candidates = parts.iter().flat_map(|&part| part.words().map(move |known| (part, known)));
    let distance = |(_, known): &(Part, &str)| strsim::osa_distance(&word, known);
    let close =
        candidates.min_by_key(distance).filter(|candidate| distance(candidate) <= word.len() / 3);
    misnomer.map(|(_, right)| (Part::Architecture, *right)).or(close)
}

//! `missing-triple`: a command that compiles for the default target, in a test that expects a particular one.

use std::slice;

use suite::features::Condition;
use suite::script::RunLine;
use suite::variants::TargetUse;
use system::text;

use crate::lint::check_uses::FileCheckCommand;
use crate::lint::finding::Problem;
use crate::lint::rule::Rule;
use crate::lint::test_script::TestScript;

/// Their values mean something to one architecture only.
const CPU_FLAGS: [&str; 5] = ["target-cpu", "target-feature", "target-abi", "mcpu", "mattr"];
/// With one of these, a command has its architecture although it has no triple.
const ARCH_FLAGS: [&str; 5] =
    ["arch", "march", "cuda-device-only", "offload-device-only", "offload-arch"];
/// The starts of the names of intrinsics that only one architecture has.
const INTRINSICS: [&str; 8] =
    ["x86", "aarch64", "arm", "ppc", "riscv", "s390", "mips", "loongarch"];
const X86_REGISTERS: &str =
    "rax rbx rcx rdx rsi rdi rsp rbp rip eax ebx ecx edx esi edi esp ebp xmm ymm zmm";
/// A test that needs one of these back ends compiles for a device, whatever the host's triple is.
const DEVICES: [&str; 3] = ["nvptx", "amdgpu", "spirv"];

pub fn check(script: &TestScript<'_>, calls: &[FileCheckCommand<'_>]) -> Option<Problem> {
    let target_use = |lines| TargetUse::of(lines, &script.paths, &script.contents);
    let whole = target_use(&script.lines);
    if !whole.uses_default_target() || whole.links_or_runs || restricts_target(script) {
        return None;
    }
    let mut lines =
        script.lines.iter().filter(|line| target_use(slice::from_ref(line)).uses_default_target());
    let (line, evidence) = lines.find_map(|line| Some((line, evidence(script, line, calls)?)))?;
    let message = format!("this command compiles for the default target, but {evidence}");
    let help = "name a triple, such as `%itanium_abi_triple`, or add `REQUIRES: target=...`";
    Some(Problem::new(Rule::MissingTriple, script.locate(line, b"RUN:"), message, help))
}

/// Whether the suite runs the test for chosen targets, or a condition keeps it from some.
fn restricts_target(script: &TestScript<'_>) -> bool {
    let config = script.config;
    let is_about_target = |term: &str| {
        ["target=", "target-", "native", "system-", "host"]
            .iter()
            .any(|word| term.starts_with(word))
    };
    // Suites give many names to their targets, so any exclusion may be one.
    !config.triples.is_empty()
        || config.unsupported
        || !script.directives.unsupported.is_empty()
        || !script.directives.xfails.is_empty()
        || config
            .requires
            .iter()
            .any(|it| is_about_target(it.source.trim_start_matches(['!', '('])))
        || script.directives.conditions().flat_map(Condition::terms).any(is_about_target)
        || script.if_terms.iter().any(|term| is_about_target(term))
}

fn evidence(
    script: &TestScript<'_>,
    line: &RunLine,
    calls: &[FileCheckCommand<'_>],
) -> Option<String> {
    let flags = || {
        line.calls()
            .flat_map(|command| command.words)
            .filter_map(|word| word.text.strip_prefix('-'))
    };
    let find_flag = |names: &[&str]| {
        flags().find(|flag| {
            names.contains(&flag.trim_start_matches('-').split('=').next().unwrap_or(flag))
        })
    };
    if find_flag(&ARCH_FLAGS).is_some() || find_flag(&["triple", "mtriple", "target"]).is_some() {
        return None;
    } else if let Some(flag) =
        find_flag(&CPU_FLAGS).filter(|flag| !flag.ends_with("=native") && !flag.ends_with("=help"))
    {
        return Some(format!("`-{flag}` is for one architecture"));
    }
    let prints_assembly = find_flag(&["emit-llvm"]).is_none();
    let own_calls = calls.iter().filter(|command| std::ptr::eq(command.line, line));
    let directives = own_calls.flat_map(|FileCheckCommand { call, own_part, .. }| {
        own_part.iter().flat_map(|part| {
            call.directives(&script.contents, part.start..part.end.min(script.contents.len()))
        })
    });
    let mut patterns = directives
        .filter(|found| !found.is_negative)
        .map(|found| text::decode(&script.contents[found.pattern]));
    let register = |pattern: &str| {
        x86_register(pattern).or_else(|| aarch64_register(pattern)).filter(|_| prints_assembly)
    };
    patterns
        .find_map(|pattern| expectation(&pattern, &script.contents).or_else(|| register(&pattern)))
        .or_else(|| required_back_end(script))
}

/// A back end that is built need not be the default one. A test that names a triple anywhere needs it there.
fn required_back_end(script: &TestScript<'_>) -> Option<String> {
    let terms = script.directives.requires.iter().flat_map(Condition::terms);
    let back_ends: Vec<&str> =
        terms.filter_map(|term| term.strip_suffix("-registered-target")).collect();
    let names_target = |line: &RunLine| {
        ["triple", "-target", "arch"].iter().any(|flag| line.command.contains(flag))
    };
    match back_ends[..] {
        [only] if !DEVICES.contains(&only) && !script.lines.iter().any(names_target) => {
            Some(format!(
                "the test is for {only}, and `{only}-registered-target` does not make that the default"
            ))
        }
        _ => None,
    }
}

fn x86_register(pattern: &str) -> Option<String> {
    let mut names =
        pattern.split('%').skip(1).filter_map(|rest| rest.split([' ', '\t', ',', ')']).next());
    let register =
        names.find(|name| X86_REGISTERS.split(' ').any(|register| register == unnumbered(name)))?;
    Some(format!("its checks expect the x86 register `%{register}`"))
}

/// An instruction with two of them, such as `add w0, w0, #1`. One alone could be a variable.
fn aarch64_register(pattern: &str) -> Option<String> {
    let (mnemonic, operands) = pattern.split_once([' ', '\t'])?;
    let is_register = |name: &&str| name.len() > 1 && ["w", "x"].contains(&unnumbered(name));
    let mut registers = operands.split(',').map(|name| name.trim_matches([' ', '\t', '[', ']']));
    let (first, _) =
        registers.next().filter(is_register).zip(registers.next().filter(is_register))?;
    let is_instruction = mnemonic.bytes().all(|byte| byte.is_ascii_lowercase());
    is_instruction.then(|| format!("its checks expect the AArch64 register `{first}`"))
}

fn unnumbered(register: &str) -> &str {
    register.trim_end_matches(|c: char| c.is_ascii_digit())
}

/// What in a pattern only some targets print. A name that the test's source has too is printed for all.
fn expectation(pattern: &str, contents: &[u8]) -> Option<String> {
    let triple = pattern.strip_prefix("target triple = \"").and_then(|rest| rest.split_once('-'));
    if let Some((arch, _)) = triple.filter(|(arch, _)| !arch.contains(['{', '['])) {
        return Some(format!("its checks expect a triple for {arch}"));
    }
    let is_name = |c: char| c.is_ascii_alphanumeric() || "_.".contains(c);
    let mut symbols =
        pattern.split('@').skip(1).filter_map(|rest| rest.split(|c| !is_name(c)).next());
    symbols.find_map(|symbol| {
        let is_intrinsic = symbol
            .strip_prefix("llvm.")
            .and_then(|rest| rest.split_once('.'))
            .is_some_and(|(arch, _)| INTRINSICS.contains(&arch));
        let is_mangled = symbol.starts_with("_Z") && symbol.len() > 3;
        let what = if is_intrinsic {
            "an intrinsic of one architecture"
        } else {
            "a name in the Itanium ABI's mangling"
        };
        let is_in_source =
            || memchr::memmem::find(contents, format!("\"{symbol}").as_bytes()).is_some();
        ((is_intrinsic || is_mangled) && !pattern.contains('|') && !is_in_source())
            .then(|| format!("its checks expect `{symbol}`, {what}"))
    })
}

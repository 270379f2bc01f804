//! Puts a triple's words in their places. What LLVM would silently read as "unknown" is refused.

use system::text;

use super::vocabulary::{Part, nearest};

const MAX_LENGTH: usize = 128;
const EXAMPLE: &str = "a triple looks like x86_64-unknown-linux-gnu or x86_64-pc-windows-msvc";

/// One word for each `Part`.
type Slots<'a> = [Option<&'a str>; 5];

/// The word that makes a triple nonsense, and the parts that it could have been meant for.
struct BadWord<'a> {
    word: &'a str,
    meant_for: &'static [Part],
}

/// Why some text is not a triple.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum TripleError {
    #[error("a triple is limited to {MAX_LENGTH} characters")]
    TooLong,
    #[error("{} is not a target triple: {why}", text::quoted(.given))]
    Malformed { given: String, why: String },
}

pub fn normalize(given: &str) -> Result<String, TripleError> {
    if given.len() > MAX_LENGTH {
        return Err(TripleError::TooLong);
    }
    let refusal = |why: String| TripleError::Malformed { given: given.to_owned(), why };
    if let Some(odd) = given.chars().find(|c| !c.is_ascii_alphanumeric() && !"_.-".contains(*c)) {
        let advice = if odd == ',' { "give each triple on its own" } else { EXAMPLE };
        return Err(refusal(format!("it has {odd:?}; {advice}")));
    }
    read(given).map_err(|BadWord { word, meant_for }| {
        let quoted = text::quoted(word);
        let fault = match Part::of(word) {
            _ if word.is_empty() => "it names no architecture".to_owned(),
            Some(part) => format!("{quoted} is {}, and it has one already", part.noun()),
            None => {
                let part = nearest(word, meant_for).map_or(meant_for[0], |(part, _)| part);
                format!("{quoted} is not {} that LLVM knows", part.noun())
            }
        };
        refusal(match corrected(given) {
            Some(triple) => format!("{fault}; did you mean {triple}?"),
            None => format!("{fault}; {EXAMPLE}"),
        })
    })
}

fn corrected(given: &str) -> Option<String> {
    let mut attempt = given.to_ascii_lowercase().replace("x86-64", "x86_64");
    for _ in Part::ALL {
        let BadWord { word, meant_for } = match read(&attempt) {
            Ok(triple) => return Some(triple),
            Err(stray) => stray,
        };
        let (_, right) = nearest(word, meant_for)?;
        let words = attempt.split('-').map(|other| if other == word { right } else { other });
        attempt = words.collect::<Vec<_>>().join("-");
    }
    None
}

fn read(given: &str) -> Result<String, BadWord<'_>> {
    let slots = place(&given.split('-').collect::<Vec<_>>())?;
    check(&slots)?;
    Ok(spell(slots))
}

/// Known words go to their own slots; another takes the first free slot after its left neighbour's.
fn place<'a>(words: &[&'a str]) -> Result<Slots<'a>, BadWord<'a>> {
    let mut slots = Slots::default();
    for &word in words {
        if Part::of(word).is_some_and(|part| slots[part as usize].replace(word).is_some()) {
            return Err(BadWord { word, meant_for: &Part::ALL });
        }
    }
    let mut next = 0;
    for &word in words {
        let free = || (next..Part::ObjectFormat as usize).find(|&slot| slots[slot].is_none());
        let slot = Part::of(word).map(|part| part as usize).or_else(free);
        let slot =
            slot.ok_or(BadWord { word, meant_for: &[Part::Environment, Part::ObjectFormat] })?;
        slots[slot] = Some(word);
        next = slot + 1;
    }
    Ok(slots)
}

fn check<'a>(&[arch, vendor, system, environment, format]: &Slots<'a>) -> Result<(), BadWord<'a>> {
    let stray = |slot: Option<&'a str>| {
        slot.filter(|word| Part::of(word).is_none() && !["", "unknown", "none"].contains(word))
    };
    let refuse = |word, meant_for| Err(BadWord { word, meant_for });
    if arch.and_then(Part::of).is_none() {
        refuse(arch.unwrap_or(""), &[Part::Architecture])
    } else if let Some(word) = stray(system) {
        refuse(word, &[Part::System, Part::Environment])
    } else if let Some(word) = stray(environment) {
        refuse(word, &[Part::Environment, Part::ObjectFormat])
    } else if let Some(word) = stray(vendor).filter(|_| system.is_none())
        && (environment.or(format).is_none() || nearest(word, &[Part::System]).is_some())
    {
        // Anyone may be a vendor, as in `riscv32-esp-elf`, but `x86_64-linx-gnu` has none.
        refuse(word, &[Part::System])
    } else {
        Ok(())
    }
}

fn spell([arch, mut vendor, mut system, mut environment, mut format]: Slots<'_>) -> String {
    let implied_environment = match system.unwrap_or("") {
        name if name.starts_with("mingw") => Some(Some("gnu")),
        name if name.starts_with("cygwin") || name.starts_with("msys") => Some(Some("cygnus")),
        name if name.starts_with("win") => {
            Some(environment.filter(|word| Part::of(word).is_some()))
        }
        _ => None,
    };
    if let Some(implied) = implied_environment {
        format = format.filter(|format| *format != "coff");
        (system, environment) =
            (Some("windows"), implied.or_else(|| format.take()).or(Some("msvc")));
    }
    environment = environment.or_else(|| format.take());
    if vendor == Some("none")
        && system.is_none_or(str::is_empty)
        && environment.and_then(Part::of).is_some()
    {
        (vendor, system) = (None, vendor);
    }
    if (vendor, environment) == (Some("suse"), Some("gnueabi")) {
        environment = Some("gnueabihf");
    }
    let shader_model = system.and_then(|name| name.strip_prefix("shadermodel6."));
    let dxil = shader_model.filter(|_| arch == Some("dxil")).map(|minor| format!("dxilv1.{minor}"));
    let slots = [dxil.as_deref().or(arch), vendor, system, environment, format];
    let length = slots.iter().rposition(Option::is_some).map_or(0, |last| last + 1);
    let words = slots[..length]
        .iter()
        .map(|word| word.filter(|word| !word.is_empty()).unwrap_or("unknown"));
    words.collect::<Vec<_>>().join("-").replace("-androideabi", "-android")
}

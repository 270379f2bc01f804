//! The formats in which numeric variables are matched and written, such as `%#.8x`.

use num_bigint::{BigInt, Sign};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Conversion {
    #[default]
    Unsigned,
    Signed,
    LowerHex,
    UpperHex,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Format {
    pub(crate) conversion: Conversion,
    /// The least number of digits.
    pub(crate) precision: u32,
    /// Whether `0x` comes first.
    pub(crate) prefixed: bool,
}

impl Format {
    pub(crate) fn is_hex(self) -> bool {
        matches!(self.conversion, Conversion::LowerHex | Conversion::UpperHex)
    }

    fn radix(self) -> u32 {
        if self.is_hex() { 16 } else { 10 }
    }

    fn prefix(self) -> &'static str {
        if self.prefixed { "0x" } else { "" }
    }

    pub(crate) fn name(self) -> &'static str {
        match self.conversion {
            Conversion::Unsigned => "%u",
            Conversion::Signed => "%d",
            Conversion::LowerHex => "%x",
            Conversion::UpperHex => "%X",
        }
    }

    /// A regex for any number in this format.
    pub(crate) fn regex(self) -> String {
        let (lead, letters) = match self.conversion {
            Conversion::Unsigned => ("", ""),
            Conversion::Signed => ("-?", ""),
            Conversion::LowerHex => (self.prefix(), "a-f"),
            Conversion::UpperHex => (self.prefix(), "A-F"),
        };
        match self.precision {
            0 => format!("{lead}[0-9{letters}]+"),
            digits => format!("{lead}([1-9{letters}][0-9{letters}]*)?[0-9{letters}]{{{digits}}}"),
        }
    }

    /// `None` if `value` is negative and the format has no sign.
    pub(crate) fn write(self, value: &BigInt) -> Option<String> {
        let negative = value.sign() == Sign::Minus;
        if negative && self.conversion != Conversion::Signed {
            return None;
        }
        let mut digits = value.magnitude().to_str_radix(self.radix());
        if self.conversion == Conversion::UpperHex {
            digits.make_ascii_uppercase();
        }
        let zeros = "0".repeat((self.precision as usize).saturating_sub(digits.len()));
        Some([if negative { "-" } else { self.prefix() }, &zeros, &digits].concat())
    }

    /// The value of text that [`Self::regex`] matched.
    pub(crate) fn read(self, text: &[u8]) -> BigInt {
        match text.strip_prefix(b"-") {
            Some(digits) => -leading_digits(digits, self.radix()).0,
            None => {
                leading_digits(
                    text.strip_prefix(self.prefix().as_bytes()).unwrap_or(text),
                    self.radix(),
                )
                .0
            }
        }
    }
}

/// The value of the digits that `text` starts with, and how many there are.
pub(crate) fn leading_digits(text: &[u8], radix: u32) -> (BigInt, usize) {
    let count = text.iter().take_while(|&&byte| char::from(byte).is_digit(radix)).count();
    (BigInt::parse_bytes(&text[..count], radix).unwrap_or_default(), count)
}

/// The radix that a literal's first characters announce, and how many characters that takes.
pub(crate) fn radix_prefix(text: &[u8]) -> (u32, usize) {
    match text {
        [b'0', b'x' | b'X', ..] => (16, 2),
        [b'0', b'b' | b'B', ..] => (2, 2),
        [b'0', b'o', ..] => (8, 2),
        [b'0', b'0'..=b'9', ..] => (8, 1),
        _ => (10, 0),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn reading_undoes_writing(value: i128, kind in 0..4usize, precision in 0..50u32, prefixed: bool) {
            use Conversion::*;
            let conversion = [Unsigned, Signed, LowerHex, UpperHex][kind];
            let format = Format { conversion, precision, prefixed: prefixed && kind >= 2 };
            let read = format.write(&value.into()).map(|text| format.read(text.as_bytes()));
            prop_assert_eq!(read, (value >= 0 || conversion == Signed).then(|| value.into()));
        }
    }
}

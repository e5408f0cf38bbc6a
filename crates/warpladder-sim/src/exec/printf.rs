//! The formatting of C's `printf`.

use std::iter::Peekable;
use std::str::Chars;

const MAX_WIDTH: usize = 1000;

/// The packed arguments, each aligned to its size.
pub(super) struct Arguments<'a> {
    bytes: &'a [u8],
    at: usize,
    pub taken: u32,
}

impl<'a> Arguments<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Arguments {
            bytes,
            at: 0,
            taken: 0,
        }
    }

    fn take(&mut self, size: usize) -> Option<u64> {
        let start = self.at.next_multiple_of(size);
        let mut value = [0; 8];
        value[..size].copy_from_slice(self.bytes.get(start..start + size)?);
        (self.at, self.taken) = (start + size, self.taken + 1);
        Some(u64::from_le_bytes(value))
    }
}

/// Fills in `pattern`, stopping once it has made `room` bytes.
pub(super) fn format(
    pattern: &str,
    arguments: &mut Arguments<'_>,
    string: impl Fn(u64) -> String,
    room: usize,
) -> String {
    let (mut text, mut chars) = (String::new(), pattern.chars().peekable());
    while let Some(next) = chars.next().filter(|_| text.len() < room) {
        if next != '%' || chars.next_if_eq(&'%').is_some() {
            text.push(next);
        } else {
            text += conversion(&mut chars, arguments, &string)
                .as_deref()
                .unwrap_or("%?");
        }
    }
    text
}

fn conversion(
    chars: &mut Peekable<Chars<'_>>,
    arguments: &mut Arguments<'_>,
    string: impl Fn(u64) -> String,
) -> Option<String> {
    let specifier = Specifier::parse(chars, arguments)?;
    let is_wide = specifier.bits == 64 || "fFeEgGsp".contains(specifier.letter);
    specifier.apply(arguments.take(if is_wide { 8 } else { 4 })?, string)
}

/// `%[flags][width][.precision][length]letter`
struct Specifier {
    flags: String,
    width: usize,
    precision: Option<usize>,
    /// Of an integer argument.
    bits: u32,
    letter: char,
}

impl Specifier {
    /// Reads what follows the `%`. A `*` takes its number from `arguments`.
    fn parse(chars: &mut Peekable<Chars<'_>>, arguments: &mut Arguments<'_>) -> Option<Specifier> {
        let mut run = |set: &str| {
            std::iter::from_fn(|| chars.next_if(|&c| set.contains(c))).collect::<String>()
        };
        let mut number = |digits: String| match digits.as_str() {
            "*" => arguments.take(4).map(|word| word as i32),
            _ => Some(digits.parse().unwrap_or(0)),
        };
        let (mut flags, width) = (run("-+ #0"), number(run("0123456789*"))?);
        if width < 0 {
            flags.push('-');
        }
        // A negative precision counts as none.
        let precision = match run(".").as_str() {
            "" => None,
            _ => usize::try_from(number(run("0123456789*"))?).ok(),
        };
        let bits = match run("hlzjt").as_str() {
            "" => 32,
            "h" => 16,
            "hh" => 8,
            _ => 64,
        };
        Some(Specifier {
            flags,
            width: (width.unsigned_abs() as usize).min(MAX_WIDTH),
            precision: precision.map(|precision| precision.min(MAX_WIDTH)),
            bits,
            letter: chars.next()?,
        })
    }

    fn has(&self, flag: char) -> bool {
        self.flags.contains(flag)
    }

    fn apply(&self, value: u64, string: impl Fn(u64) -> String) -> Option<String> {
        let text = match self.letter.to_ascii_lowercase() {
            style @ ('d' | 'i' | 'u' | 'o' | 'x') => {
                let (prefix, digits) = self.integer(value, style);
                self.padded(prefix, &digits, self.precision.is_none())
            }
            style @ ('f' | 'e' | 'g') => {
                let value = f64::from_bits(value);
                let sign = self.sign(value.is_sign_negative());
                self.padded(sign, &self.decimal(value.abs(), style), value.is_finite())
            }
            'p' => self.padded("0x", &format!("{value:x}"), true),
            'c' => self.padded("", &char::from(value as u8).to_string(), false),
            's' => {
                let most = self.precision.unwrap_or(usize::MAX);
                let text: String = string(value).chars().take(most).collect();
                self.padded("", &text, false)
            }
            _ => return None,
        };
        Some(if self.letter.is_ascii_uppercase() {
            text.to_uppercase()
        } else {
            text
        })
    }

    fn padded(&self, prefix: &str, digits: &str, takes_zeros: bool) -> String {
        let width = self.width;
        match width.saturating_sub(prefix.len()) {
            rest if self.has('-') => format!("{prefix}{digits:<rest$}"),
            rest if self.has('0') && takes_zeros => format!("{prefix}{digits:0>rest$}"),
            _ => format!("{:>width$}", [prefix, digits].concat()),
        }
    }

    fn sign(&self, is_negative: bool) -> &'static str {
        match is_negative {
            true => "-",
            false if self.has('+') => "+",
            false if self.has(' ') => " ",
            false => "",
        }
    }

    /// The prefix and the digits.
    fn integer(&self, value: u64, style: char) -> (&'static str, String) {
        let (spare, least) = (64 - self.bits, self.precision.unwrap_or(1));
        let (unsigned, signed) = (value << spare >> spare, (value << spare) as i64 >> spare);
        let digits = match style {
            _ if unsigned == 0 => "0".repeat(least),
            'u' => format!("{unsigned:0least$}"),
            'o' => format!("{unsigned:0least$o}"),
            'x' => format!("{unsigned:0least$x}"),
            _ => format!("{:0least$}", signed.unsigned_abs()),
        };
        let prefix = match style {
            'd' | 'i' => self.sign(signed < 0),
            'o' if self.has('#') && !digits.starts_with('0') => "0",
            'x' if self.has('#') && unsigned != 0 => "0x",
            _ => "",
        };
        (prefix, digits)
    }

    fn decimal(&self, value: f64, style: char) -> String {
        if !value.is_finite() {
            return value.to_string().to_lowercase();
        }
        let precision = self.precision.unwrap_or(6);
        let places = precision.saturating_sub(usize::from(style == 'g'));
        let scientific = format!("{value:.places$e}");
        let (mantissa, exponent) = scientific.split_once('e').unwrap_or_default();
        let exponent: isize = exponent.parse().unwrap_or(0);
        let ended = |digits: &str| match (self.has('#'), digits.contains('.')) {
            (true, false) => format!("{digits}."),
            (false, true) if style == 'g' => digits
                .trim_end_matches('0')
                .trim_end_matches('.')
                .to_owned(),
            _ => digits.to_owned(),
        };
        match style {
            'f' => ended(&format!("{value:.precision$}")),
            'g' if (-4..=places as isize).contains(&exponent) => {
                let places = (places as isize - exponent) as usize;
                ended(&format!("{value:.places$}"))
            }
            _ => format!("{}e{exponent:+03}", ended(mantissa)),
        }
    }
}

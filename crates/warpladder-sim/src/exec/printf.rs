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
    let mut run =
        |set: &str| std::iter::from_fn(|| chars.next_if(|&c| set.contains(c))).collect::<String>();
    let mut number = |digits: String| match digits.as_str() {
        "*" => arguments
            .take(4)
            .map(|value| (value as usize).min(MAX_WIDTH)),
        _ => Some(digits.parse().unwrap_or(0).min(MAX_WIDTH)),
    };
    let (flags, width) = (run("-+ #0"), number(run("0123456789*"))?);
    let precision = if run(".").is_empty() {
        None
    } else {
        Some(number(run("0123456789*"))?)
    };
    let length = run("hlzjt");
    let (letter, flag) = (chars.next()?, |flag: char| flags.contains(flag));
    let bits = match length.as_str() {
        "" => 32,
        "h" => 16,
        "hh" => 8,
        _ => 64,
    };
    let value = arguments.take(if bits == 64 || "fFeEgGsp".contains(letter) {
        8
    } else {
        4
    })?;
    let (unsigned, least) = (value << (64 - bits) >> (64 - bits), precision.unwrap_or(1));
    let sign = |is_negative: bool| match is_negative {
        true => "-",
        false if flag('+') => "+",
        false if flag(' ') => " ",
        false => "",
    };
    let (prefix, digits) = match letter.to_ascii_lowercase() {
        'd' | 'i' => {
            let signed = (value << (64 - bits)) as i64 >> (64 - bits);
            (
                sign(signed < 0),
                format!("{:0least$}", signed.unsigned_abs()),
            )
        }
        'u' => ("", format!("{unsigned:0least$}")),
        'o' => (
            if flag('#') { "0" } else { "" },
            format!("{unsigned:0least$o}"),
        ),
        'x' => (
            if flag('#') { "0x" } else { "" },
            format!("{unsigned:0least$x}"),
        ),
        'p' => ("0x", format!("{value:x}")),
        'c' => ("", char::from(value as u8).to_string()),
        's' => (
            "",
            string(value)
                .chars()
                .take(precision.unwrap_or(usize::MAX))
                .collect(),
        ),
        style @ ('f' | 'e' | 'g') => {
            let value = f64::from_bits(value);
            (
                sign(value.is_sign_negative()),
                decimal(value.abs(), style, precision.unwrap_or(6)),
            )
        }
        _ => return None,
    };
    let text = match width.saturating_sub(prefix.len()) {
        rest if flag('-') => format!("{prefix}{digits:<rest$}"),
        rest if flag('0') => format!("{prefix}{digits:0>rest$}"),
        _ => format!("{:>width$}", [prefix, &digits].concat()),
    };
    Some(if letter.is_ascii_uppercase() {
        text.to_uppercase()
    } else {
        text
    })
}

fn decimal(value: f64, style: char, precision: usize) -> String {
    if !value.is_finite() {
        return value.to_string().to_lowercase();
    }
    let places = if style == 'g' {
        precision.saturating_sub(1)
    } else {
        precision
    };
    let scientific = format!("{value:.places$e}");
    let (mantissa, exponent) = scientific.split_once('e').unwrap_or_default();
    let exponent: isize = exponent.parse().unwrap_or(0);
    let trimmed = |digits: &str| match style {
        'g' if digits.contains('.') => digits
            .trim_end_matches('0')
            .trim_end_matches('.')
            .to_owned(),
        _ => digits.to_owned(),
    };
    match style {
        'f' => format!("{value:.precision$}"),
        'g' if (-4..=places as isize).contains(&exponent) => trimmed(&format!(
            "{value:.*}",
            (places as isize - exponent) as usize
        )),
        _ => format!("{}e{exponent:+03}", trimmed(mantissa)),
    }
}

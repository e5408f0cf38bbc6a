//! What [`println!`](crate::println) expands to. `core::fmt` is too heavy for a kernel, so the
//! compiler turns the text into a C format, and the driver's `vprintf` does the rest.

use core::marker::PhantomData;

/// Prints a line from each thread that gets here: `println!("thread {} has {}", t, sum)`.
///
/// Each `{}` takes one integer, float or `bool` (as 0 or 1), and there are no other placeholders.
/// A GPU holds the lines back until the host next waits for it.
///
/// ```no_run
/// warpladder_device::println!("{} of {}", 1u32, 2.5f32);
/// ```
///
/// ```compile_fail
/// warpladder_device::println!("{} of {}", 1u32);
/// ```
#[macro_export]
macro_rules! println {
    ($text:literal $(, $value:expr)* $(,)?) => {{
        #[inline(always)]
        fn print<V: $crate::print::Values>(values: V) {
            const ROOM: usize = $crate::print::room($text);
            $crate::print::print(const { &$crate::print::c_format::<ROOM>($text, V::SPECIFIERS) }, values);
        }
        print($crate::println!(@list $($value),*))
    }};
    (@list) => { () };
    (@list $first:expr $(, $rest:expr)*) => {
        $crate::print::List::new($first, $crate::println!(@list $($rest),*))
    };
}

/// A value that a kernel can print.
pub trait Printable {
    /// How C prints its word.
    const SPECIFIER: &'static str;
    /// The value, widened to 8 bytes.
    fn word(self) -> u64;
}

macro_rules! printable {
    ($specifier:literal, $wide:ty: $($type:ty),*) => {$(
        impl Printable for $type {
            const SPECIFIER: &'static str = $specifier;

            #[inline(always)]
            fn word(self) -> u64 {
                bytemuck::cast(self as $wide)
            }
        }
    )*};
}

printable!("%llu", u64: bool, u8, u16, u32, u64, usize);
printable!("%lld", i64: i8, i16, i32, i64, isize);
printable!("%.7g", f64: f32);
printable!("%.16g", f64: f64);

/// A value and those after it, laid out as `vprintf` reads them.
#[repr(C)]
pub struct List<First, Rest>(u64, Rest, PhantomData<First>);

impl<First: Printable, Rest> List<First, Rest> {
    /// Puts `first` ahead of `rest`.
    #[inline(always)]
    pub fn new(first: First, rest: Rest) -> Self {
        Self(first.word(), rest, PhantomData)
    }
}

/// The specifier of a value, and of those after it.
pub struct Specifiers(&'static str, Option<&'static Specifiers>);

/// A [`List`], or `()` for none.
pub trait Values {
    /// How C prints them.
    const SPECIFIERS: Option<&'static Specifiers>;
}

impl Values for () {
    const SPECIFIERS: Option<&'static Specifiers> = None;
}

impl<First: Printable, Rest: Values> Values for List<First, Rest> {
    const SPECIFIERS: Option<&'static Specifiers> =
        Some(&Specifiers(First::SPECIFIER, Rest::SPECIFIERS));
}

/// Enough bytes for the C format of `text`: at worst two bytes become five.
pub const fn room(text: &str) -> usize {
    text.len() * 5 / 2 + 2
}

/// `text` as a C format that ends a line, padded with zeros.
pub const fn c_format<const ROOM: usize>(
    text: &str,
    mut specifiers: Option<&Specifiers>,
) -> [u8; ROOM] {
    let mut format = [0; ROOM];
    let (mut text, mut room) = (text.as_bytes(), format.as_mut_slice());
    loop {
        let (piece, taken): (&[u8], _) = match (text, specifiers) {
            ([b'{', b'}', ..], Some(Specifiers(first, rest))) => {
                specifiers = *rest;
                (first.as_bytes(), 2)
            }
            ([b'{', b'{', ..] | [b'}', b'}', ..], _) => (text.split_at(1).0, 2),
            ([b'{', b'}', ..], None) | ([], Some(_)) => {
                panic!("a kernel's `println!` needs one value for each pair of braces")
            }
            ([b'{' | b'}', ..], _) => {
                panic!("a kernel's `println!` takes only empty braces, with the values after")
            }
            ([b'%', ..], _) => (b"%%", 1),
            ([_, ..], _) => (text.split_at(1).0, 1),
            ([], None) => break,
        };
        let (filled, rest) = room.split_at_mut(piece.len());
        filled.copy_from_slice(piece);
        (text, room) = (text.split_at(taken).1, rest);
    }
    room[0] = b'\n';
    format
}

/// Prints `values` by the `format` that [`c_format`] made for them.
#[inline(always)]
#[allow(unused_variables)]
pub fn print(format: &'static [u8], values: impl Values) {
    #[cfg(not(target_arch = "nvptx64"))]
    crate::intrinsics::device_only();
    #[cfg(target_arch = "nvptx64")]
    // SAFETY: the format ends in a zero, and has one 8-byte specifier for each word of `values`.
    unsafe {
        core::arch::nvptx::vprintf(format.as_ptr(), (&raw const values).cast());
    }
}

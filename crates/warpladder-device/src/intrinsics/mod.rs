//! Single PTX instructions, and nothing else.

/// What a device function does when the host calls it.
#[cfg(not(target_arch = "nvptx64"))]
pub(crate) fn device_only() -> ! {
    panic!("this function runs only inside a kernel")
}

macro_rules! register {
    (reg32) => {
        u32
    };
    (reg64) => {
        u64
    };
}

/// Wraps instructions in functions over raw register bits.
macro_rules! instructions {
    ($(fn $name:ident($($input:ident: $input_class:ident),*)
        $(-> ($($output:ident: $output_class:ident),*))? = $text:expr;)*) => {$(
        #[inline(always)]
        #[allow(unused_parens, unused_variables, clippy::unused_unit)]
        pub(crate) fn $name($($input: register!($input_class)),*) -> ($($(register!($output_class)),*)?) {
            #[cfg(not(target_arch = "nvptx64"))]
            crate::intrinsics::device_only();
            #[cfg(target_arch = "nvptx64")]
            {
                $($(let $output;)*)?
                // SAFETY: the instruction touches only its operands and the memory they name, for
                // which the launcher of the kernel vouches.
                unsafe {
                    core::arch::asm!(
                        $text,
                        $($($output = lateout($output_class) $output,)*)?
                        $($input = in($input_class) $input,)*
                        options(nostack)
                    );
                }
                ($($($output),*)?)
            }
        }
    )*};
}

/// Wraps LLVM intrinsics. Whatever threads must reach together is bound this way, because LLVM
/// freely copies an `asm!` block into both arms of a branch.
macro_rules! llvm_intrinsics {
    ($(fn $name:ident($($input:ident: $type:ty),*) $(-> $result:ty)? = $link:literal;)*) => {$(
        #[inline(always)]
        #[allow(unused_variables)]
        pub(crate) fn $name($($input: $type),*) $(-> $result)? {
            #[cfg(not(target_arch = "nvptx64"))]
            crate::intrinsics::device_only();
            #[cfg(target_arch = "nvptx64")]
            {
                unsafe extern "unadjusted" {
                    #[link_name = $link]
                    fn intrinsic($($input: $type),*) $(-> $result)?;
                }
                // SAFETY: the signature is LLVM's, and the intrinsic follows no pointer.
                unsafe { intrinsic($($input),*) }
            }
        }
    )*};
}

pub(crate) mod arithmetic;
pub(crate) mod memory;
pub(crate) mod threads;
pub(crate) mod warpgroup;

//! PTX text, and the kernels in it.

use std::hash::{Hash, Hasher};

/// The PTX that `warpladder-build` made from a crate of kernels. Keep it in a `static`.
///
/// ```
/// static KERNELS: warpladder::Program = warpladder::Program::new("..."); // include_str!(...)
/// ```
///
/// A GPU compiles each kernel by itself when it is first used, so unused kernels cost nothing.
pub struct Program {
    ptx: &'static str,
    /// Whether its launches may overlap the end of the kernel before, on a card that can do that.
    #[cfg_attr(not(feature = "cuda"), expect(dead_code))]
    pub(crate) is_chained: bool,
    #[cfg(feature = "simulator")]
    simulated: std::sync::OnceLock<warpladder_sim::Module>,
}

/// Given a program's PTX and the name of a kernel, a module to run in the program's place.
#[cfg(feature = "simulator")]
type Substitute = fn(&'static str, &str) -> Option<warpladder_sim::Module>;

#[cfg(feature = "simulator")]
static SUBSTITUTE: std::sync::OnceLock<Substitute> = std::sync::OnceLock::new();

impl Program {
    /// Wraps PTX text.
    pub const fn new(ptx: &'static str) -> Self {
        Self::wrap(ptx, false)
    }

    /// Wraps kernels that come in long sequences.
    pub(crate) const fn chained(ptx: &'static str) -> Self {
        Self::wrap(ptx, true)
    }

    const fn wrap(ptx: &'static str, is_chained: bool) -> Self {
        Self {
            ptx,
            is_chained,
            #[cfg(feature = "simulator")]
            simulated: std::sync::OnceLock::new(),
        }
    }

    /// Not part of the API: `cargo xtask mutate` runs damaged kernels on the simulator through it.
    #[doc(hidden)]
    #[cfg(feature = "simulator")]
    pub fn __substitute(substitute: Substitute) {
        SUBSTITUTE.get_or_init(|| substitute);
    }

    /// Parsed once for all simulated devices, since tests make thousands of those.
    #[cfg(feature = "simulator")]
    pub(crate) fn simulated(&self, kernel: &str) -> crate::Result<warpladder_sim::Module> {
        let substitute = SUBSTITUTE.get().and_then(|find| find(self.ptx, kernel));
        if let Some(module) = substitute.or_else(|| self.simulated.get().cloned()) {
            return Ok(module);
        }
        let module = warpladder_sim::Module::parse(self.ptx)?;
        Ok(self.simulated.get_or_init(|| module).clone())
    }

    /// The program without the other kernels, or `None` if it has no kernel of this name.
    #[cfg(any(feature = "cuda", test))]
    pub(crate) fn only(&self, kernel: &str) -> Option<String> {
        const ENTRY: &str = ".visible .entry ";
        let mut pieces = self.ptx.split(ENTRY);
        let mut ptx = pieces.next()?.to_owned();
        let mut found = false;
        for piece in pieces {
            let (entry, rest) = piece.split_at(end_of_body(piece)?);
            if entry.split('(').next()?.trim_end() == kernel {
                ptx.extend([ENTRY, entry]);
                found = true;
            }
            ptx.extend(
                rest.split_inclusive('\n')
                    .filter(|line| !line.starts_with("//")),
            );
        }
        found.then_some(ptx)
    }
}

#[cfg(any(feature = "cuda", test))]
fn end_of_body(entry: &str) -> Option<usize> {
    let mut depth = 0;
    let closes_body = |byte| {
        depth += i32::from(byte == b'{') - i32::from(byte == b'}');
        byte == b'}' && depth == 0
    };
    Some(entry.bytes().position(closes_body)? + 1)
}

impl std::fmt::Debug for Program {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Program({} bytes of PTX)", self.ptx.len())
    }
}

/// Names one kernel. The name is in two parts so that a launch need not format a string.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    pub(crate) program: &'static Program,
    step: &'static str,
    instance: &'static str,
}

impl Entry {
    /// The kernel `<step>_<instance>`, or just `<step>` if `instance` is empty.
    pub(crate) fn new(
        program: &'static Program,
        step: &'static str,
        instance: &'static str,
    ) -> Self {
        Self {
            program,
            step,
            instance,
        }
    }

    pub(crate) fn name(self) -> String {
        if self.instance.is_empty() {
            self.step.to_owned()
        } else {
            format!("{}_{}", self.step, self.instance)
        }
    }

    fn identity(&self) -> (usize, &str, &str) {
        (
            std::ptr::from_ref(self.program).addr(),
            self.step,
            self.instance,
        )
    }
}

impl PartialEq for Entry {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Entry {}

impl Hash for Entry {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_kernel_is_cut_out_with_everything_that_is_shared() {
        let program = Program::new(
            ".version 7.8\n.visible .entry ab()\n{\n{ nested; }\n}\n.func helper() { ret; }\n\
             .visible .entry a()\n{\nret;\n}\n//@file 1 a.rs\n",
        );
        let only_a = ".version 7.8\n\n.func helper() { ret; }\n.visible .entry a()\n{\nret;\n}\n";
        assert_eq!(program.only("a").as_deref(), Some(only_a));
        assert!(
            program
                .only("ab")
                .is_some_and(|ptx| ptx.contains("{ nested; }\n}"))
        );
        assert_eq!(program.only("b"), None);
    }
}

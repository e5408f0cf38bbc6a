//! Which kernel a launch runs.

use std::hash::{Hash, Hasher};

use warpladder_kernels::catalogue::{Listed, Name};

use super::{Program, shipped};

/// One kernel of a program.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    pub(crate) program: &'static Program,
    name: Name,
    is_shipped: bool,
    /// Whether its launch may overlap the end of the kernel before, on a card that can do that.
    #[cfg_attr(not(feature = "cuda"), expect(dead_code))]
    pub(crate) is_chained: bool,
}

impl Entry {
    pub(crate) const fn new(program: &'static Program, name: Name) -> Self {
        Self {
            program,
            name,
            is_shipped: false,
            is_chained: false,
        }
    }

    /// One of the library's own. Called in a `const` block, it does not compile if there is no PTX.
    pub(crate) const fn shipped(name: Name) -> Self {
        let mut entry = Self::new(shipped::find(name), name);
        entry.is_shipped = true;
        entry
    }

    pub(crate) fn of<K: Listed>() -> Self {
        const {
            Self {
                is_chained: K::IS_CHAINED,
                ..Self::shipped(K::NAME)
            }
        }
    }

    /// The same, with launches that may overlap the kernel before, if it is one of the library's own.
    pub(crate) fn chained(mut self) -> Self {
        self.is_chained = self.is_shipped;
        self
    }

    pub(crate) fn name(self) -> String {
        self.name.to_string()
    }

    fn identity(&self) -> (usize, Name) {
        (std::ptr::from_ref(self.program).addr(), self.name)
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

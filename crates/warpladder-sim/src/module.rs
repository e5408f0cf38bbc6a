//! A PTX file, whose kernels are decoded as they are first used.

use std::fmt;
use std::hash::BuildHasher;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use rustc_hash::FxHashMap;

use crate::coverage::Recorded;
use crate::error::{Error, Result};
use crate::ir::Kernel;
use crate::ptx::{Body, Outline, Sources, Space, usage};
use crate::{Card, decode};

const MAX_PTX_BYTES: usize = 64 << 20;

/// Parsed PTX. Clones share the text and the decoded kernels.
#[derive(Clone)]
pub struct Module(Arc<Parsed>);

struct Parsed {
    text: String,
    outline: Outline,
    sources: OnceLock<Sources>,
    /// One for each of the outline's functions.
    kernels: Vec<Mutex<Decoded>>,
    fingerprint: OnceLock<u64>,
    recorded: Mutex<Recorded>,
}

/// A kernel's code holds its variables' addresses, so it is decoded for each place that they get.
type Decoded = FxHashMap<usize, Result<Arc<Kernel>>>;

/// A parameter of a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Parameter {
    /// Its name in the PTX.
    pub name: String,
    /// The length that its argument must have.
    pub bytes: usize,
    /// Where it lies among the others.
    pub offset: usize,
}

impl Module {
    /// Finds the kernels, functions and variables of `ptx`, which may be up to 64 MiB long. A
    /// kernel's body is read by [`validate`](Module::validate), or when it is first launched.
    pub fn parse(ptx: &str) -> Result<Module> {
        if ptx.len() > MAX_PTX_BYTES {
            return Err(Error::Limit(format!(
                "the PTX is {} bytes long, and the simulator's limit is {MAX_PTX_BYTES}",
                ptx.len()
            )));
        }
        let text = ptx
            .trim_start_matches('\u{feff}')
            .trim_end_matches('\0')
            .to_owned();
        let outline = Outline::parse(&text)?;
        let kernels = outline.functions.iter().map(|_| Mutex::default()).collect();
        let sources = OnceLock::new();
        Ok(Module(Arc::new(Parsed {
            text,
            outline,
            sources,
            kernels,
            fingerprint: OnceLock::new(),
            recorded: Mutex::default(),
        })))
    }

    /// The names of the kernels, in the file's order.
    pub fn kernels(&self) -> impl Iterator<Item = &str> {
        let entries = self
            .outline()
            .functions
            .iter()
            .filter(|function| function.is_entry);
        entries.map(|function| function.name.as_str())
    }

    /// The parameters of `kernel`.
    pub fn parameters(&self, kernel: &str) -> Result<Vec<Parameter>> {
        let declared = &self.outline().functions[self.find(kernel)?].parameters;
        let mut end = 0usize;
        let describe = |p: &crate::ptx::Variable| {
            let offset = end.checked_next_multiple_of(p.align).unwrap_or(end);
            end = offset.saturating_add(p.bytes);
            Parameter {
                name: p.name.clone(),
                bytes: p.bytes,
                offset,
            }
        };
        Ok(declared.iter().map(describe).collect())
    }

    /// The length of a `.global` or `.const` variable.
    pub fn variable_bytes(&self, name: &str) -> Option<usize> {
        let variable = &self.outline().variables[self.outline().variable_named(name)?];
        (variable.space != Space::Shared).then_some(variable.bytes)
    }

    /// The parts of the parameters of `kernel` that are certain to be floats, or integers.
    #[doc(hidden)]
    pub fn fields(&self, kernel: &str) -> Result<Vec<usage::Field>> {
        let function = &self.outline().functions[self.find(kernel)?];
        Ok(usage::fields(
            function,
            &Body::parse(self.text(), function)?,
        ))
    }

    /// Checks, without running it, that the simulator can run all of `kernel` posing as `card`.
    #[doc(hidden)]
    pub fn validate(&self, kernel: &str, card: Card) -> Result<()> {
        self.kernel(kernel, card, 0).map(drop)
    }

    pub(crate) fn kernel(
        &self,
        name: &str,
        card: Card,
        first_variable: usize,
    ) -> Result<Arc<Kernel>> {
        let index = self.find(name)?;
        let kernel = (self.0.kernels[index].lock())
            .unwrap_or_else(PoisonError::into_inner)
            .entry(first_variable)
            .or_insert_with(|| decode::kernel(self, index, first_variable).map(Arc::new))
            .clone()?;
        let ((sm, line), is_exact) = (kernel.needs, self.outline().is_target_specific);
        if sm > card.sm() || (is_exact && sm != card.sm()) {
            let message = format!(
                "`{}` needs {}sm_{sm}, and the {} is sm_{}",
                self.line(line),
                if is_exact { "exactly " } else { "" },
                card.name(),
                card.sm()
            );
            return Err(Error::ptx(line, message));
        }
        Ok(kernel)
    }

    fn find(&self, kernel: &str) -> Result<usize> {
        let outline = self.outline();
        let index = outline
            .function_named(kernel)
            .filter(|&index| outline.functions[index].is_entry);
        index.ok_or_else(|| {
            let names: Vec<&str> = self.kernels().take(20).collect();
            Error::Invalid(format!(
                "the PTX has no kernel `{kernel}`; its kernels include {names:?}"
            ))
        })
    }

    pub(crate) fn text(&self) -> &str {
        &self.0.text
    }

    /// A line of the text, tidied for a message.
    pub(crate) fn line(&self, line: u32) -> String {
        let text = self
            .text()
            .lines()
            .nth((line as usize).wrapping_sub(1))
            .unwrap_or_default();
        let code = text.split("//").next().unwrap_or_default();
        code.split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
            .chars()
            .take(200)
            .collect()
    }

    pub(crate) fn outline(&self) -> &Outline {
        &self.0.outline
    }

    pub(crate) fn sources(&self) -> &Sources {
        self.0
            .sources
            .get_or_init(|| Sources::parse(self.text(), &self.outline().files))
    }

    pub(crate) fn fingerprint(&self) -> u64 {
        *self
            .0
            .fingerprint
            .get_or_init(|| rustc_hash::FxBuildHasher.hash_one(self.text()))
    }

    pub(crate) fn recorded(&self) -> MutexGuard<'_, Recorded> {
        self.0
            .recorded
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn is(&self, other: &Module) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Module")
            .field("kernels", &self.kernels().count())
            .finish()
    }
}

//! What names stand for, and where variables live.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Decoder, Lowered};
use crate::error::{Error, Result};
use crate::ir::{PIECE_BYTES, SharedArray, Slot};
use crate::memory::address;
use crate::ptx::{Body, Space, Statement, Type, Variable};

const MAX_LOCAL_BYTES: usize = 64 << 10;
const MAX_PARAMETER_BYTES: usize = 32_764;
const RESERVED_SHARED_BYTES: usize = 1024;
const MAX_STATIC_SHARED_BYTES: usize = 48 << 10;
/// What a descriptor can name beyond the shared memory of the largest block.
const MAX_SHARED_PADDING: usize = 28 << 10;

#[derive(Clone)]
pub(super) enum Symbol {
    Register(Register),
    /// `%r<N>`; each register is made when it is first named.
    Numbered(Type, u32),
    Variable(Space, u64),
    /// By its position in the module.
    Function(usize),
    Label(u32),
    Targets(Vec<String>),
}

#[derive(Clone, Copy)]
pub(super) struct Register {
    pub low: Slot,
    pub high: Option<Slot>,
    pub is_predicate: bool,
}

/// The names of one function, by scope.
pub(super) struct Symbols {
    scopes: Vec<FxHashMap<String, Symbol>>,
    parents: Vec<Option<usize>>,
    pub scope: usize,
}

impl Default for Symbols {
    fn default() -> Symbols {
        Symbols {
            scopes: vec![FxHashMap::default()],
            parents: vec![None],
            scope: 0,
        }
    }
}

impl Symbols {
    pub fn define(&mut self, name: &str, symbol: Symbol) {
        self.scopes[self.scope].insert(name.to_owned(), symbol);
    }
}

/// The registers and memory of a kernel, with those of the functions that it calls.
pub(super) struct Storage {
    /// For each virtual register.
    pub is_predicate: Vec<bool>,
    pub shared: Vec<SharedArray>,
    pub local_bytes: usize,
    /// The end of the local variables of the functions now being inlined.
    pub local_top: usize,
    pub parameter_bytes: usize,
    /// The address of each shared array by its declaration, which inlining may meet again.
    shared_addresses: FxHashMap<(u32, usize, String), u64>,
    /// The shared arrays declared in a nested scope, until their first use.
    inline_arrays: FxHashSet<usize>,
    carry: Option<Slot>,
    /// Where descriptors may name shared arrays, the static ones differ in their low bits too. They
    /// lie downwards from the top, and this is the lowest so far.
    lowest_base: Option<usize>,
}

impl Storage {
    pub fn new(has_descriptors: bool) -> Storage {
        Storage {
            is_predicate: Vec::new(),
            shared: vec![SharedArray {
                name: "dynamic shared memory".to_owned(),
                bytes: 0,
                is_reserved: false,
                base: 0,
            }],
            local_bytes: 0,
            local_top: 0,
            parameter_bytes: 0,
            shared_addresses: FxHashMap::default(),
            inline_arrays: FxHashSet::default(),
            carry: None,
            lowest_base: has_descriptors.then_some(address::DESCRIBED_BYTES as usize),
        }
    }

    pub fn slot(&mut self, is_predicate: bool) -> Slot {
        self.is_predicate.push(is_predicate);
        self.is_predicate.len() as Slot - 1
    }

    /// The hidden register of `add.cc` and `addc`.
    pub fn carry(&mut self) -> Slot {
        let carry = self.carry.unwrap_or_else(|| self.slot(false));
        *self.carry.insert(carry)
    }

    pub fn register(&mut self, ty: Type) -> Register {
        let is_predicate = ty == Type::Pred;
        Register {
            low: self.slot(is_predicate),
            high: ty.is_wide().then(|| self.slot(false)),
            is_predicate,
        }
    }

    pub fn kernel_parameter(
        &mut self,
        parameter: &Variable,
        symbols: &mut Symbols,
    ) -> Result<usize> {
        let offset = place(
            &mut self.parameter_bytes,
            parameter,
            MAX_PARAMETER_BYTES,
            "parameters",
        )?;
        symbols.define(
            &parameter.name,
            Symbol::Variable(Space::Param, address::parameter(offset)),
        );
        Ok(offset)
    }

    fn local(&mut self, variable: &Variable) -> Result<Symbol> {
        let offset = place(
            &mut self.local_top,
            variable,
            MAX_LOCAL_BYTES,
            "local memory",
        )?;
        self.local_bytes = self.local_bytes.max(self.local_top);
        Ok(Symbol::Variable(Space::Local, address::local(offset)))
    }

    pub fn reserved_shared(&mut self) -> Lowered<u64> {
        if let Some(array) = self.shared.iter().position(|array| array.is_reserved) {
            return Ok(address::shared(array));
        }
        if self.shared.len() == address::MAX_SHARED_ARRAYS {
            return Err("the kernel has too many shared arrays".to_owned());
        }
        self.shared.push(SharedArray {
            name: "reserved shared memory".to_owned(),
            bytes: RESERVED_SHARED_BYTES,
            is_reserved: true,
            base: 0,
        });
        Ok(address::shared(self.shared.len() - 1))
    }

    fn shared(&mut self, variable: &Variable, scope: usize) -> Lowered<Symbol> {
        if variable.bytes == 0 {
            return Ok(Symbol::Variable(Space::Shared, address::shared(0)));
        }
        let key = (variable.line, scope, variable.name.clone());
        if let Some(&address) = self.shared_addresses.get(&key) {
            return Ok(Symbol::Variable(Space::Shared, address));
        }
        let total = variable.bytes
            + self
                .shared
                .iter()
                .filter(|array| !array.is_reserved)
                .map(|array| array.bytes)
                .sum::<usize>();
        if total > MAX_STATIC_SHARED_BYTES || self.shared.len() == address::MAX_SHARED_ARRAYS {
            return Err(format!(
                "{total} bytes of static shared memory in {} arrays is over the limit of \
                 {MAX_STATIC_SHARED_BYTES} bytes in {}; more must be dynamic",
                self.shared.len(),
                address::MAX_SHARED_ARRAYS - 1,
            ));
        }
        if let Some(base) = &mut self.lowest_base {
            let align = variable.align.max(PIECE_BYTES);
            *base = (*base - variable.bytes) / align * align;
            if address::DESCRIBED_BYTES as usize - *base > total + MAX_SHARED_PADDING {
                return Err(format!(
                    "aligning the shared arrays takes over {MAX_SHARED_PADDING} bytes"
                ));
            }
        }
        let base = self.lowest_base.unwrap_or(0) as u32;
        let address = address::shared(self.shared.len()) + u64::from(base);
        let name = format!("shared array `{}`", source_name(&variable.name));
        if scope != 0 {
            self.inline_arrays.insert(self.shared.len());
        }
        self.shared.push(SharedArray {
            name,
            bytes: variable.bytes,
            is_reserved: false,
            base,
        });
        self.shared_addresses.insert(key, address);
        Ok(Symbol::Variable(Space::Shared, address))
    }
}

/// `tile` for C++'s `_ZZ6kernelPfE4tile`.
fn source_name(symbol: &str) -> &str {
    let last_part = symbol.match_indices('E').rev().find_map(|(at, _)| {
        let rest = &symbol[at + 1..];
        let name = rest.trim_start_matches(|c: char| c.is_ascii_digit());
        (rest[..rest.len() - name.len()].parse() == Ok(name.len())).then_some(name)
    });
    last_part
        .filter(|_| symbol.starts_with("_Z"))
        .unwrap_or(symbol)
}

fn place(top: &mut usize, variable: &Variable, limit: usize, what: &str) -> Result<usize> {
    let offset = top.next_multiple_of(variable.align);
    *top = offset + variable.bytes;
    if *top > limit {
        return Err(Error::ptx(
            variable.line,
            format!("{top} bytes of {what} is over the limit of {limit}"),
        ));
    }
    Ok(offset)
}

impl Decoder<'_> {
    pub(super) fn declare_all(&mut self, body: &Body<'_>) -> Result<()> {
        self.symbols.parents.clone_from(&body.parents);
        self.symbols
            .scopes
            .resize_with(body.parents.len(), FxHashMap::default);
        for (scope, statement) in &body.statements {
            let (name, symbol) = match statement {
                Statement::Label(name) => (*name, Symbol::Label(self.new_label())),
                Statement::Targets(name, labels) => (
                    *name,
                    Symbol::Targets(labels.iter().map(|&label| label.to_owned()).collect()),
                ),
                Statement::Declare(variable) => {
                    (variable.name.as_str(), self.declare(variable, *scope)?)
                }
                Statement::Instruction(_) => continue,
            };
            self.symbols.scope = *scope;
            match symbol {
                // Kept apart from a plain register of the same name.
                Symbol::Numbered(..) => self.symbols.define(&format!("{name}<"), symbol),
                _ => self.symbols.define(name, symbol),
            }
        }
        Ok(())
    }

    fn declare(&mut self, variable: &Variable, scope: usize) -> Result<Symbol> {
        match (variable.space, variable.numbered) {
            (Space::Register, Some(count)) => Ok(Symbol::Numbered(variable.element, count)),
            (Space::Register, None) => {
                Ok(Symbol::Register(self.storage.register(variable.element)))
            }
            (Space::Local | Space::Param, None) => self.storage.local(variable),
            (Space::Shared, None) => self
                .storage
                .shared(variable, scope)
                .map_err(|why| Error::ptx(variable.line, why)),
            _ => Err(Error::ptx(
                variable.line,
                format!("`{}` must be declared outside the function", variable.name),
            )),
        }
    }

    /// Inline assembly gives every shared array one name, so such an array is known by the source
    /// line that first takes its address.
    pub(super) fn name_inline_array(&mut self, at: u64) {
        let array = address::shared_array(at);
        if self.storage.inline_arrays.remove(&array)
            && let Some((file, line)) = self.positions.own_line(self.current.chain)
        {
            self.storage.shared[array].name = format!("the shared array from {file}:{line}");
        }
    }

    pub(super) fn lookup(&mut self, name: &str) -> Lowered<Symbol> {
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let mut scope = Some(self.symbols.scope);
        while let Some(at) = scope {
            let names = &mut self.symbols.scopes[at];
            if let Some(symbol) = names.get(name) {
                return Ok(symbol.clone());
            }
            if let Ok(number) = name[stem.len()..].parse::<u32>()
                && let Some(&Symbol::Numbered(ty, count)) = names.get(&[stem, "<"].concat())
                && number < count
            {
                let symbol = Symbol::Register(self.storage.register(ty));
                names.insert(name.to_owned(), symbol.clone());
                return Ok(symbol);
            }
            scope = self.symbols.parents[at];
        }
        let outline = self.module.outline();
        match outline
            .variable_named(name)
            .map(|index| (index, &outline.variables[index]))
        {
            Some((_, variable)) if variable.space == Space::Shared => {
                self.storage.shared(variable, 0)
            }
            Some((index, variable)) => Ok(Symbol::Variable(
                variable.space,
                address::variable(self.first_variable + index),
            )),
            None => outline
                .function_named(name)
                .map(Symbol::Function)
                .ok_or_else(|| {
                    format!(
                        "`{name}` is not declared, or is a special register that is not supported"
                    )
                }),
        }
    }
}

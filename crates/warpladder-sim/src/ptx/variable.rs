//! Declarations of registers, parameters and arrays.

use super::lexer::{Lexer, Literal, Token};
use super::{Space, Type};
use crate::error::{Error, Result};

const MAX_VARIABLE_BYTES: usize = 1 << 30;

#[derive(Clone, Debug)]
pub(crate) struct Variable {
    pub name: String,
    pub space: Space,
    pub element: Type,
    /// Zero for an array of unstated length.
    pub bytes: usize,
    pub align: usize,
    /// `%r<8>` declares the eight registers `%r0` to `%r7`.
    pub numbered: Option<u32>,
    pub initial: Vec<Initial>,
    pub line: u32,
}

#[derive(Clone, Debug)]
pub(crate) enum Initial {
    Literal(Literal),
    /// An address, of which `0xFF00(name)` keeps only the bits of a mask.
    Address {
        of: String,
        offset: i64,
        mask: u64,
    },
}

/// The part of a declaration that comes before its names.
fn prefix(lexer: &mut Lexer<'_>) -> Result<Variable> {
    let line = lexer.line;
    let space = lexer.directive().and_then(Space::named);
    let space = space.ok_or_else(|| lexer.expected("a state space such as `.reg`"))?;
    lexer.advance();
    let (mut element, mut align, mut width, mut is_pointer) = (None, 1usize, 1, false);
    while let Some(directive) = lexer.directive() {
        lexer.advance();
        match directive {
            "align" if is_pointer => drop(lexer.integer::<u32>()?),
            "align" => align = lexer.integer::<u16>()?.into(),
            "ptr" => is_pointer = true,
            "v2" if space != Space::Register => width = 2,
            "v4" if space != Space::Register => width = 4,
            "attribute" => while !matches!(lexer.advance(), Token::Mark(')') | Token::End) {},
            _ if is_pointer && Space::named(directive).is_some() => {}
            _ => {
                let unknown = || {
                    Error::ptx(
                        line,
                        format!("`.{directive}` is not supported in a declaration"),
                    )
                };
                element = Some(Type::named(directive).ok_or_else(unknown)?);
            }
        }
    }
    let element = element.ok_or_else(|| lexer.expected("a type"))?;
    let bytes = element.bytes() * width;
    let (name, initial) = (String::new(), Vec::new());
    Ok(Variable {
        name,
        space,
        element,
        bytes,
        align: align.max(bytes),
        numbered: None,
        initial,
        line,
    })
}

fn named(lexer: &mut Lexer<'_>, mut variable: Variable) -> Result<Variable> {
    variable.name = lexer.name()?.to_owned();
    if lexer.eat('<') {
        variable.numbered = Some(lexer.integer()?);
        lexer.expect('>')?;
    }
    while lexer.eat('[') {
        let length = if lexer.token == Token::Mark(']') {
            0
        } else {
            lexer.integer()?
        };
        variable.bytes = variable.bytes.saturating_mul(length);
        lexer.expect(']')?;
    }
    if lexer.eat('=') {
        variable.initial = initializer(lexer)?;
        variable.bytes = variable
            .bytes
            .max(variable.initial.len() * variable.element.bytes());
    }
    if variable.bytes > MAX_VARIABLE_BYTES {
        let message = format!(
            "`{}` is over the limit of {MAX_VARIABLE_BYTES} bytes",
            variable.name
        );
        return Err(Error::ptx(variable.line, message));
    }
    Ok(variable)
}

fn initializer(lexer: &mut Lexer<'_>) -> Result<Vec<Initial>> {
    if lexer.eat('{') {
        lexer.list('}', initial)
    } else {
        Ok(vec![initial(lexer)?])
    }
}

fn initial(lexer: &mut Lexer<'_>) -> Result<Initial> {
    if matches!(lexer.token, Token::Word(_)) {
        return address(lexer, u64::MAX);
    }
    match lexer.literal()? {
        Literal::Integer(mask) if lexer.eat('(') => {
            let address = address(lexer, mask)?;
            lexer.expect(')')?;
            Ok(address)
        }
        literal => Ok(Initial::Literal(literal)),
    }
}

fn address(lexer: &mut Lexer<'_>, mask: u64) -> Result<Initial> {
    let mut of = lexer.name()?;
    if of == "generic" && lexer.eat('(') {
        of = lexer.name()?;
        lexer.expect(')')?;
    }
    let offset = if lexer.eat('+') { lexer.integer()? } else { 0 };
    Ok(Initial::Address {
        of: of.to_owned(),
        offset,
        mask,
    })
}

/// One item of a parameter list.
pub(super) fn parameter(lexer: &mut Lexer<'_>) -> Result<Variable> {
    let prefix = prefix(lexer)?;
    named(lexer, prefix)
}

/// A whole declaration, through its `;`.
pub(super) fn declaration(lexer: &mut Lexer<'_>) -> Result<Vec<Variable>> {
    let prefix = prefix(lexer)?;
    lexer.list(';', |lexer| named(lexer, prefix.clone()))
}

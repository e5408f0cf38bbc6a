//! The top level of a PTX file. Function bodies are skipped, so that a large file opens quickly.

use rustc_hash::FxHashMap;

use super::lexer::{Lexer, Token};
use super::variable::{self, Variable};
use crate::error::{Error, Result};

#[derive(Default)]
pub(crate) struct Outline {
    /// The `.target`'s sm number, and its line.
    pub target: (u32, u32),
    /// Whether it ends in `a`, and so runs on no later card.
    pub is_target_specific: bool,
    /// The kernels and functions that have a body.
    pub functions: Vec<Function>,
    pub variables: Vec<Variable>,
    /// The `.file` table.
    pub files: FxHashMap<u32, String>,
    function_index: FxHashMap<String, usize>,
    variable_index: FxHashMap<String, usize>,
}

#[derive(Default)]
pub(crate) struct Function {
    pub name: String,
    pub is_entry: bool,
    pub results: Vec<Variable>,
    pub parameters: Vec<Variable>,
    pub max_threads: Option<[u32; 3]>,
    pub required_threads: Option<[u32; 3]>,
    /// The byte and the line just past the opening brace.
    pub body: (usize, u32),
    /// A directive that the simulator cannot honour, and its line.
    pub unsupported: Option<(String, u32)>,
}

impl Outline {
    pub fn parse(text: &str) -> Result<Outline> {
        let mut outline = Outline::default();
        let lexer = &mut Lexer::new(text, 0, 1);
        if lexer.directive() != Some("version") {
            return Err(lexer.expected("`.version`, with which PTX begins"));
        }
        while lexer.token != Token::End {
            outline.item(lexer)?;
        }
        Ok(outline)
    }

    pub fn is_sm_90a(&self) -> bool {
        self.target.0 == 90 && self.is_target_specific
    }

    pub fn function_named(&self, name: &str) -> Option<usize> {
        self.function_index.get(name).copied()
    }

    pub fn variable_named(&self, name: &str) -> Option<usize> {
        self.variable_index.get(name).copied()
    }

    fn item(&mut self, lexer: &mut Lexer<'_>) -> Result<()> {
        let line = lexer.line;
        let directive = lexer
            .directive()
            .ok_or_else(|| lexer.expected("a directive"))?;
        if matches!(directive, "global" | "const" | "shared") {
            for variable in variable::declaration(lexer)? {
                self.variable_index
                    .insert(variable.name.clone(), self.variables.len());
                self.variables.push(variable);
            }
            return Ok(());
        }
        lexer.advance();
        match directive {
            "visible" | "extern" | "weak" | "common" => {}
            "version" => drop(lexer.literal()?),
            "target" => {
                let name = lexer.name()?;
                self.is_target_specific = name.ends_with('a');
                let digits = name.trim_matches(|c: char| !c.is_ascii_digit());
                let sm = digits
                    .parse()
                    .map_err(|_| Error::ptx(line, "expected a target such as sm_75"))?;
                self.target = (sm, line);
                while lexer.eat(',') {
                    lexer.name()?;
                }
            }
            "address_size" => {
                if lexer.integer::<u32>()? != 64 {
                    return Err(Error::ptx(line, "only `.address_size 64` is supported"));
                }
            }
            "file" => {
                let index = lexer.integer()?;
                let mut parts = Vec::new();
                while let Token::Text(part) = lexer.token {
                    parts.push(part.replace("\\\\", "/"));
                    lexer.advance();
                }
                self.files.insert(index, parts.join("/"));
                lexer.skip_line(line);
            }
            "section" => {
                lexer.advance();
                lexer.skip_braces()?;
            }
            "pragma" => lexer.skip_statement(),
            "entry" | "func" => self.function(lexer, directive == "entry")?,
            _ => {
                return Err(Error::ptx(
                    line,
                    format!("the directive `.{directive}` is not supported"),
                ));
            }
        }
        Ok(())
    }

    fn function(&mut self, lexer: &mut Lexer<'_>, is_entry: bool) -> Result<()> {
        let parameters = |lexer: &mut Lexer<'_>| {
            if lexer.eat('(') {
                lexer.list(')', variable::parameter)
            } else {
                Ok(Vec::new())
            }
        };
        let mut function = Function {
            is_entry,
            results: parameters(lexer)?,
            name: lexer.name()?.to_owned(),
            parameters: parameters(lexer)?,
            ..Function::default()
        };
        while let Some(directive) = lexer.directive() {
            let line = lexer.line;
            lexer.advance();
            match directive {
                "maxntid" => function.max_threads = Some(dimensions(lexer)?),
                "reqntid" => function.required_threads = Some(dimensions(lexer)?),
                "minnctapersm" | "maxnctapersm" | "maxnreg" | "noreturn" => {
                    dimensions(lexer).map(drop)?
                }
                "pragma" => lexer.skip_statement(),
                _ => {
                    dimensions(lexer)?;
                    function.unsupported = Some((directive.to_owned(), line));
                }
            }
        }
        if !lexer.eat(';') {
            function.body = lexer.skip_braces()?;
            if self
                .function_index
                .insert(function.name.clone(), self.functions.len())
                .is_some()
            {
                return Err(Error::ptx(
                    function.body.1,
                    format!("`{}` is defined twice", function.name),
                ));
            }
            self.functions.push(function);
        }
        Ok(())
    }
}

/// Up to three numbers; those left out are 1.
fn dimensions(lexer: &mut Lexer<'_>) -> Result<[u32; 3]> {
    let mut sizes = [1; 3];
    for size in &mut sizes {
        if matches!(lexer.token, Token::Number(_)) {
            *size = lexer.integer()?;
            lexer.eat(',');
        }
    }
    Ok(sizes)
}

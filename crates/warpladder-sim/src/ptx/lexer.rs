//! Splits PTX into tokens, on demand.

use crate::error::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Literal {
    Integer(u64),
    /// `0f...`: the exact bits.
    Single(u32),
    Double(f64),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Token<'a> {
    /// A name, a directive, or an opcode with its modifiers.
    Word(&'a str),
    Number(&'a str),
    Text(&'a str),
    Mark(char),
    End,
}

#[derive(Clone)]
pub(super) struct Lexer<'a> {
    text: &'a str,
    /// Just past `token`.
    at: usize,
    pub token: Token<'a>,
    /// The line that `token` is on.
    pub line: u32,
    /// The last `//N` comment before `token`.
    pub site: u32,
}

fn continues_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'.')
}

fn is_decimal(c: char) -> bool {
    c.is_ascii_digit() || c == '.'
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str, at: usize, line: u32) -> Lexer<'a> {
        let mut lexer = Lexer {
            text,
            at,
            token: Token::End,
            line,
            site: 0,
        };
        lexer.advance();
        lexer
    }

    /// Returns the current token and moves to the next.
    pub fn advance(&mut self) -> Token<'a> {
        self.skip_blanks();
        let rest = &self.text[self.at..];
        let bytes = rest.as_bytes();
        let run_from = |from: usize| {
            from + bytes[from..]
                .iter()
                .take_while(|&&b| continues_word(b))
                .count()
        };
        let (token, length) = match rest.chars().next() {
            None => (Token::End, 0),
            _ if matches!(bytes, [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..]) => {
                let mut end = run_from(1);
                // A hexadecimal number can end in `e` too.
                let in_exponent = matches!(rest[..end].trim_start_matches(is_decimal), "e" | "E");
                if in_exponent && rest[end..].starts_with(['+', '-']) {
                    end = run_from(end + 1);
                }
                (Token::Number(&rest[..end]), end)
            }
            Some(c) if c == '%' || continues_word(bytes[0]) => {
                let mut end = run_from(1);
                while rest[end..].starts_with("::") {
                    end = run_from(end + 2);
                }
                // Directives need no space between them: `.reg.b32`.
                if c == '.' {
                    end = rest[1..end].find('.').map_or(end, |dot| dot + 1);
                }
                (Token::Word(&rest[..end]), end)
            }
            Some('"') => match rest[1..]
                .find(['"', '\n'])
                .filter(|&end| bytes[end + 1] == b'"')
            {
                Some(end) => (Token::Text(&rest[1..=end]), end + 2),
                None => (Token::Mark('"'), 1),
            },
            Some(c) => (Token::Mark(c), c.len_utf8()),
        };
        self.at += length;
        std::mem::replace(&mut self.token, token)
    }

    fn skip_blanks(&mut self) {
        loop {
            match self.text.as_bytes()[self.at..] {
                [b'\n', ..] => (self.at, self.line) = (self.at + 1, self.line + 1),
                [b' ' | b'\t' | b'\r', ..] => self.at += 1,
                [b'/', b'/' | b'*', ..] => {
                    let comment = &self.text[self.at..self.comment_end(self.at)];
                    if let Some(Ok(site)) =
                        comment.strip_prefix("//").map(|it| it.trim_end().parse())
                    {
                        self.site = site;
                    } else if comment.starts_with("/*") {
                        self.line += comment.matches('\n').count() as u32;
                    }
                    self.at += comment.len();
                }
                _ => return,
            }
        }
    }

    /// The end of the comment that starts at `slash`, or just past the slash if none does.
    fn comment_end(&self, slash: usize) -> usize {
        let rest = &self.text.as_bytes()[slash..];
        let length = match rest {
            [b'/', b'/', ..] => memchr::memchr(b'\n', rest),
            [b'/', b'*', inside @ ..] => memchr::memmem::find(inside, b"*/").map(|end| end + 4),
            _ => Some(1),
        };
        slash + length.unwrap_or(rest.len())
    }

    /// At a `{`, moves past its `}` without reading the tokens between. Returns where they start.
    pub fn skip_braces(&mut self) -> Result<(usize, u32)> {
        if self.token != Token::Mark('{') {
            return Err(self.expected("`{`"));
        }
        let (bytes, start, line) = (self.text.as_bytes(), self.at, self.line);
        let mut depth = 1;
        while depth > 0 {
            let next = memchr::memchr3(b'{', b'}', b'/', &bytes[self.at..]);
            let found =
                self.at + next.ok_or_else(|| Error::ptx(line, "this `{` is never closed"))?;
            depth += i32::from(bytes[found] == b'{') - i32::from(bytes[found] == b'}');
            self.at = self.comment_end(found);
        }
        self.line += memchr::memchr_iter(b'\n', &bytes[start..self.at]).count() as u32;
        self.advance();
        Ok((start, line))
    }

    pub fn offset(&self) -> usize {
        self.at
    }

    pub fn skip_line(&mut self, line: u32) {
        while self.line == line && self.token != Token::End {
            self.advance();
        }
    }

    pub fn skip_statement(&mut self) {
        while !matches!(self.advance(), Token::Mark(';') | Token::End) {}
    }

    pub fn eat(&mut self, mark: char) -> bool {
        self.eat_token(Token::Mark(mark))
    }

    pub fn eat_token(&mut self, token: Token<'_>) -> bool {
        let found = self.token == token;
        if found {
            self.advance();
        }
        found
    }

    pub fn expect(&mut self, mark: char) -> Result<()> {
        if self.eat(mark) {
            Ok(())
        } else {
            Err(self.expected(&format!("`{mark}`")))
        }
    }

    /// The current token without its dot, if it is a directive.
    pub fn directive(&self) -> Option<&'a str> {
        match self.token {
            Token::Word(word) => word.strip_prefix('.'),
            _ => None,
        }
    }

    pub fn name(&mut self) -> Result<&'a str> {
        match self.token {
            Token::Word(word) if !word.starts_with('.') => {
                self.advance();
                Ok(word)
            }
            _ => Err(self.expected("a name")),
        }
    }

    pub fn literal(&mut self) -> Result<Literal> {
        let negative = self.eat('-');
        let literal = match self.token {
            Token::Number(digits) => parse_number(digits),
            _ => None,
        };
        let literal = literal.ok_or_else(|| self.expected("a number"))?;
        self.advance();
        Ok(match literal {
            _ if !negative => literal,
            Literal::Integer(value) => Literal::Integer(value.wrapping_neg()),
            Literal::Single(bits) => Literal::Single(bits ^ (1 << 31)),
            Literal::Double(value) => Literal::Double(-value),
        })
    }

    pub fn integer<T: TryFrom<i64>>(&mut self) -> Result<T> {
        let before = self.clone();
        let value = match self.literal()? {
            Literal::Integer(value) => T::try_from(value as i64).ok(),
            _ => None,
        };
        value.ok_or_else(|| before.expected("an integer in range"))
    }

    /// Items parted by commas, up to and including `close`.
    pub fn list<T>(
        &mut self,
        close: char,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() && !self.eat(',') {
                return Err(self.expected(&format!("`,` or `{close}`")));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    pub fn expected(&self, what: &str) -> Error {
        let found = match self.token {
            Token::Word(text) | Token::Number(text) | Token::Text(text) => format!("`{text:.80}`"),
            Token::Mark(mark) => format!("`{}`", mark.escape_debug()),
            Token::End => "the end of the file".to_owned(),
        };
        Error::ptx(self.line, format!("expected {what}, found {found}"))
    }
}

fn parse_number(text: &str) -> Option<Literal> {
    let integer =
        |digits: &str, radix| u64::from_str_radix(digits.trim_end_matches('U'), radix).ok();
    Some(match text.split_at(text.len().min(2)) {
        ("0f" | "0F", digits) => Literal::Single(u32::from_str_radix(digits, 16).ok()?),
        ("0d" | "0D", digits) => Literal::Double(f64::from_bits(integer(digits, 16)?)),
        ("0x" | "0X", digits) => Literal::Integer(integer(digits, 16)?),
        ("0b" | "0B", digits) => Literal::Integer(integer(digits, 2)?),
        _ if text.contains(['.', 'e', 'E']) => Literal::Double(text.parse().ok()?),
        _ if text.starts_with('0') => Literal::Integer(integer(text, 8)?),
        _ => Literal::Integer(integer(text, 10)?),
    })
}

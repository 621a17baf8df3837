//! The language of derived counters. `docs/counters.md` has its grammar.

use crate::{Dimension, Result};

/// Of parentheses and functions.
pub const MAX_DEPTH: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reduction {
    Sum,
    Mean,
    Minimum,
    Maximum,
}

/// How often the hardware adds up a level. Numbered as by aqlprofile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Accumulation {
    None,
    EveryFourthCycle,
    EveryCycle,
}

/// One step of an expression, in postfix order, so that nothing after the parser recurses into it.
#[derive(Clone, Debug, PartialEq)]
pub enum Term {
    Number(f64),
    Name(String),
    Accumulate(String, Accumulation),
    Binary(Operator),
    /// No dimensions means all.
    Reduce(Reduction, Vec<Dimension>),
    Select(Dimension, usize),
}

pub fn parse(text: &str) -> Result<Vec<Term>> {
    let mut parser = Parser {
        rest: text,
        terms: Vec::new(),
    };
    let parsed = parser.sum(0).and_then(|()| match parser.peek() {
        "" => Ok(()),
        _ => Err(parser.expected("an operator")),
    });
    let read = &text[..text.len() - parser.rest.len()];
    parsed.map_err(|cause| format!("{cause} at character {}", read.chars().count() + 1))?;
    Ok(parser.terms)
}

pub(crate) fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| !first.is_ascii_digit()) && text.chars().all(is_in_name)
}

fn is_in_name(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

struct Parser<'a> {
    rest: &'a str,
    terms: Vec<Term>,
}

impl<'a> Parser<'a> {
    /// The next token, or nothing at the end.
    fn peek(&mut self) -> &'a str {
        self.rest = self.rest.trim_start();
        while self.rest.starts_with("//") {
            let after = self.rest.split_once('\n').map_or("", |(_, after)| after);
            self.rest = after.trim_start();
        }
        let is_number = self
            .rest
            .starts_with(|it: char| it.is_ascii_digit() || it == '.');
        let mut previous = ' ';
        let word = self.rest.find(|letter: char| {
            let is_sign = matches!((previous, letter), ('e' | 'E', '+' | '-'));
            previous = letter;
            !(is_in_name(letter) || is_number && (letter == '.' || is_sign))
        });
        &self.rest[..match word {
            Some(0) => self.rest.ceil_char_boundary(1),
            Some(length) => length,
            None => self.rest.len(),
        }]
    }

    fn expected(&mut self, what: &str) -> String {
        match self.peek() {
            "" => format!("expected {what}, found the end"),
            found => format!("expected {what}, found {found:.40?}"),
        }
    }

    /// Takes the next token if `read` makes something of it.
    fn accept<T>(&mut self, read: impl FnOnce(&'a str) -> Option<T>) -> Option<T> {
        let token = self.peek();
        read(token).inspect(|_| self.rest = &self.rest[token.len()..])
    }

    fn require<T>(&mut self, what: &str, read: impl FnOnce(&'a str) -> Option<T>) -> Result<T> {
        self.accept(read).ok_or_else(|| self.expected(what))
    }

    fn skip(&mut self, symbol: &str) -> bool {
        self.accept(|token| (token == symbol).then_some(()))
            .is_some()
    }

    fn symbol(&mut self, symbol: &str) -> Result {
        match self.skip(symbol) {
            true => Ok(()),
            false => Err(self.expected(&format!("`{symbol}`"))),
        }
    }

    fn chain(
        &mut self,
        operators: [(&str, Operator); 2],
        mut operand: impl FnMut(&mut Self) -> Result,
    ) -> Result {
        operand(self)?;
        while let Some(operator) = self.accept(|token| one_of(token, &operators)) {
            operand(self)?;
            self.terms.push(Term::Binary(operator));
        }
        Ok(())
    }

    fn sum(&mut self, depth: usize) -> Result {
        if depth > MAX_DEPTH {
            return Err(format!("it is nested more than {MAX_DEPTH} levels deep"));
        }
        self.chain([("+", Operator::Add), ("-", Operator::Subtract)], |it| {
            let operators = [("*", Operator::Multiply), ("/", Operator::Divide)];
            it.chain(operators, |it| it.operand(depth + 1))
        })
    }

    fn operand(&mut self, depth: usize) -> Result {
        if self.skip("(") {
            self.sum(depth)?;
        } else if self.skip("reduce") {
            self.reduce(depth)?;
        } else if self.skip("select") {
            self.select(depth)?;
        } else if self.skip("accumulate") {
            self.accumulate()?;
        } else {
            let term = self.require("a number or a counter", |token| match is_name(token) {
                true => Some(Term::Name(token.into())),
                false => (token.parse().ok())
                    .filter(|number: &f64| number.is_finite())
                    .map(Term::Number),
            })?;
            self.terms.push(term);
            return Ok(());
        }
        self.symbol(")")
    }

    fn first_argument(&mut self, depth: usize) -> Result {
        self.symbol("(")?;
        self.sum(depth)?;
        self.symbol(",")
    }

    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.symbol("[")?;
        let mut items = vec![item(self)?];
        while self.skip(",") {
            items.push(item(self)?);
        }
        self.symbol("]").map(|()| items)
    }

    fn dimension(&mut self) -> Result<Dimension> {
        self.require("a dimension, such as DIMENSION_XCC", |token| {
            Dimension::ALL.into_iter().find(|it| it.name() == token)
        })
    }

    fn reduce(&mut self, depth: usize) -> Result {
        use Reduction::*;
        self.first_argument(depth)?;
        let words = [
            ("sum", Sum),
            ("avr", Mean),
            ("min", Minimum),
            ("max", Maximum),
        ];
        let reduction = self.require("sum, avr, min or max", |token| one_of(token, &words))?;
        let dimensions = match self.skip(",") {
            true => self.list(Self::dimension)?,
            false => Vec::new(),
        };
        self.terms.push(Term::Reduce(reduction, dimensions));
        Ok(())
    }

    fn select(&mut self, depth: usize) -> Result {
        self.first_argument(depth)?;
        let selections = self.list(|it| {
            let dimension = it.dimension()?;
            it.symbol("=")?;
            it.symbol("[")?;
            let position = it.require("a position", |token| token.parse().ok())?;
            it.symbol("]").map(|()| Term::Select(dimension, position))
        })?;
        self.terms.extend(selections);
        Ok(())
    }

    fn accumulate(&mut self) -> Result {
        self.symbol("(")?;
        let name = self.require("a counter", |token| is_name(token).then_some(token))?;
        self.symbol(",")?;
        let words = [
            ("NONE", Accumulation::None),
            ("LOW_RES", Accumulation::EveryFourthCycle),
            ("HIGH_RES", Accumulation::EveryCycle),
        ];
        let how = self.require("NONE, LOW_RES or HIGH_RES", |token| one_of(token, &words))?;
        self.terms.push(Term::Accumulate(name.into(), how));
        Ok(())
    }
}

fn one_of<T: Copy>(token: &str, words: &[(&str, T)]) -> Option<T> {
    words.iter().find(|it| it.0 == token).map(|it| it.1)
}

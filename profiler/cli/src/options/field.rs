//! How a member of [`Settings`](super::Settings) is filled from text and shown as JSON.

use std::any::Any;

use anyhow::{Context, Result};
use rocscope_sync::env::switch_word;
use serde_json::Value as Json;

/// The type of an option's value.
pub trait Value: Any + Sized {
    /// What help calls it.
    const PLACEHOLDER: &'static str = "VALUE";

    fn parse(text: &str) -> Result<Self>;

    /// A form that [`Self::parse`] reads back.
    fn to_json(&self) -> Json;

    /// Whether this text leaves the option unset.
    fn is_blank(_text: &str) -> bool {
        false
    }

    /// All its spellings, if it is one of a few words.
    fn choices() -> Vec<&'static str> {
        Vec::new()
    }
}

/// How many values an option takes.
#[derive(Clone, Copy, PartialEq)]
pub enum Arity {
    /// None, which means true, or a truth value.
    Switch,
    One,
    Many,
}

pub struct Shape {
    pub arity: Arity,
    pub placeholder: &'static str,
    pub choices: Vec<&'static str>,
}

pub trait Field: Any {
    fn shape(&self) -> Shape;

    /// Takes one value, which a list adds to those that it has.
    fn add(&mut self, text: &str) -> Result<()>;

    /// `None` while the option is unset.
    fn to_json(&self) -> Option<Json>;
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Switch {
    #[default]
    Unset,
    Off,
    On,
    /// On, because another option is or by default.
    Implied,
}

impl Switch {
    pub fn is_on(self) -> bool {
        matches!(self, Self::On | Self::Implied)
    }

    /// An explicit `false` beats an implication.
    pub fn imply(&mut self) {
        if *self == Self::Unset {
            *self = Self::Implied;
        }
    }
}

impl Field for Switch {
    fn shape(&self) -> Shape {
        Shape {
            arity: Arity::Switch,
            placeholder: "BOOL",
            choices: Vec::new(),
        }
    }

    fn add(&mut self, text: &str) -> Result<()> {
        let on = switch_word(text.as_bytes())
            .context("expected true or false (the program to run comes after `--`)")?;
        *self = if on { Self::On } else { Self::Off };
        Ok(())
    }

    fn to_json(&self) -> Option<Json> {
        (*self != Self::Unset).then(|| self.is_on().into())
    }
}

fn shape_of<T: Value>(arity: Arity) -> Shape {
    Shape {
        arity,
        placeholder: T::PLACEHOLDER,
        choices: T::choices(),
    }
}

fn parse_unless_blank<T: Value>(text: &str) -> Result<Option<T>> {
    (!T::is_blank(text)).then(|| T::parse(text)).transpose()
}

impl<T: Value> Field for Option<T> {
    fn shape(&self) -> Shape {
        shape_of::<T>(Arity::One)
    }

    fn add(&mut self, text: &str) -> Result<()> {
        *self = parse_unless_blank(text)?;
        Ok(())
    }

    fn to_json(&self) -> Option<Json> {
        self.as_ref().map(T::to_json)
    }
}

impl<T: Value> Field for Vec<T> {
    fn shape(&self) -> Shape {
        shape_of::<T>(Arity::Many)
    }

    fn add(&mut self, text: &str) -> Result<()> {
        self.extend(parse_unless_blank(text)?);
        Ok(())
    }

    fn to_json(&self) -> Option<Json> {
        (!self.is_empty()).then(|| self.iter().map(T::to_json).collect())
    }
}

//! What a row of the table of options says.

use std::any::Any;

use rocscope_session::TraceKind;

use super::Settings;
use super::field::{Field, Shape, Switch};

#[derive(Clone, Copy)]
pub struct Spec {
    /// The member's name, which is the key in input files. The long option has `-` for `_`.
    pub key: &'static str,
    /// Empty for a hidden option.
    pub help: &'static str,
    pub get: fn(&Settings) -> &dyn Field,
    pub get_mut: fn(&mut Settings) -> &mut dyn Field,
    pub short: Option<char>,
    pub alias: Option<&'static str>,
    /// What help calls the value, if its type's word is too vague.
    pub placeholder: Option<&'static str>,
    /// The environment variable that gives its default, after `ROCPROF_`.
    pub variable: Option<&'static str>,
    /// What separates a list's values in that variable.
    pub separator: Option<&'static str>,
    /// For a list that may be given with no value: the value that this stands for.
    pub bare: Option<&'static str>,
    /// Whether `rocscope exec` takes it too.
    pub also_for_exec: bool,
    /// What a switch has the recorder trace.
    pub domains: &'static [TraceKind],
    /// When other options, whose rows come earlier, turn this switch on.
    pub implied_by: Option<fn(&Settings) -> bool>,
}

impl Spec {
    pub const fn new(
        key: &'static str,
        help: &'static str,
        get: fn(&Settings) -> &dyn Field,
        get_mut: fn(&mut Settings) -> &mut dyn Field,
    ) -> Self {
        Self {
            key,
            help: help.trim_ascii(),
            get,
            get_mut,
            short: None,
            alias: None,
            placeholder: None,
            variable: None,
            separator: None,
            bare: None,
            also_for_exec: false,
            domains: &[],
            implied_by: None,
        }
    }

    pub const fn short(mut self, short: char) -> Self {
        self.short = Some(short);
        self
    }

    pub const fn alias(mut self, alias: &'static str) -> Self {
        self.alias = Some(alias);
        self
    }

    pub const fn value(mut self, placeholder: &'static str) -> Self {
        self.placeholder = Some(placeholder);
        self
    }

    pub const fn env(mut self, variable: &'static str) -> Self {
        self.variable = Some(variable);
        self
    }

    pub const fn split(mut self, separator: &'static str) -> Self {
        self.separator = Some(separator);
        self
    }

    pub const fn bare(mut self, value: &'static str) -> Self {
        self.bare = Some(value);
        self
    }

    pub const fn for_exec(mut self) -> Self {
        self.also_for_exec = true;
        self
    }

    pub const fn traces(mut self, domains: &'static [TraceKind]) -> Self {
        self.domains = domains;
        self
    }

    pub const fn implied_by(mut self, condition: fn(&Settings) -> bool) -> Self {
        self.implied_by = Some(condition);
        self
    }

    pub fn long(&self) -> String {
        self.key.replace('_', "-")
    }

    pub fn shape(&self) -> Shape {
        (self.get)(&Settings::default()).shape()
    }

    /// Whether the words that are given together make one value.
    pub fn takes_groups(&self) -> bool {
        let settings = Settings::default();
        let field: &dyn Any = (self.get)(&settings);
        field.is::<Vec<super::CounterNames>>()
    }

    /// The option's state, if it is a switch.
    pub fn switch(&self, settings: &Settings) -> Option<Switch> {
        let field: &dyn Any = (self.get)(settings);
        field.downcast_ref().copied()
    }

    pub fn switch_mut<'a>(&self, settings: &'a mut Settings) -> Option<&'a mut Switch> {
        let field: &mut dyn Any = (self.get_mut)(settings);
        field.downcast_mut()
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    /// Concerns a run.
    Run,
    /// Concerns a run, and also `convert`, `report` and `merge`.
    Output,
    /// Refused before the run, for this reason.
    Refused(&'static str),
}

pub struct Group {
    pub heading: &'static str,
    pub scope: Scope,
    pub options: &'static [Spec],
}

/// Makes [`Settings`] and `GROUPS` from rows of the form `/// Help` and `name: Type => detail(..).detail(..);`.
macro_rules! options {
    ($($heading:literal, $scope:expr => {
        $($(#[doc = $help:literal])* $key:ident: $type:ty $(=> $($detail:ident $arguments:tt).+)?;)*
    })*) => {
        /// The options of one job.
        #[derive(Clone, Debug, Default)]
        pub struct Settings {
            $($(pub $key: $type,)*)*
        }

        impl Settings {
            /// Takes from `defaults` what is not set here.
            pub fn or(mut self, defaults: Self) -> Self {
                $($(if Field::to_json(&self.$key).is_none() {
                    self.$key = defaults.$key;
                })*)*
                self
            }
        }

        pub const GROUPS: &[Group] = &[$(Group {
            heading: $heading,
            scope: $scope,
            options: &[$(
                Spec::new(stringify!($key), concat!($($help),*), |all| &all.$key, |all| &mut all.$key)
                    $($(.$detail $arguments)+)?
            ),*],
        }),*];
    };
}
pub(super) use options;

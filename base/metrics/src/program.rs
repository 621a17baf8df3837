//! From the events that were counted to the counters that were asked for.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::expression::{Accumulation, Operator, Reduction, Term};
use crate::{Catalog, Dimension, Formula, Hardware, InstanceShape, Result};

/// How many values a program may compute.
const MAX_VALUES: usize = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct HardwareEvent {
    /// A [`Block::id`](crate::Block::id).
    pub block: u32,
    pub number: u32,
    pub accumulation: Accumulation,
}

/// Where the instances of something are in a program's memory.
#[derive(Clone, Copy, Debug)]
pub struct Values {
    pub shape: InstanceShape,
    start: usize,
    end: usize,
}

impl Values {
    pub fn range(self) -> Range<usize> {
        self.start..self.end
    }
}

enum Step {
    Constant(f64),
    Binary(Operator, Values, Values),
    Reduce(Reduction, Values),
    Select(Dimension, usize, Values),
}

#[derive(Default)]
pub struct Program {
    pub events: BTreeMap<HardwareEvent, Values>,
    /// One for each counter that was asked for.
    pub results: Vec<Values>,
    steps: Vec<(Values, Step)>,
    length: usize,
}

impl Program {
    /// Zeros, in which to put the events' values.
    pub fn new_memory(&self) -> Vec<f64> {
        vec![0.0; self.length]
    }

    pub fn run(&self, memory: &mut [f64]) {
        for (target, step) in &self.steps {
            let (known, rest) = memory.split_at_mut(target.start);
            let out = &mut rest[..target.range().len()];
            match *step {
                Step::Constant(value) => out.fill(value),
                Step::Binary(operator, left, right) => {
                    // Cycling spreads a scalar over a list.
                    let [left, right] = [left, right].map(|it| known[it.range()].iter().cycle());
                    for (out, (&left, &right)) in out.iter_mut().zip(left.zip(right)) {
                        *out = apply(operator, left, right);
                    }
                }
                Step::Reduce(reduction, from) => {
                    reduce(
                        reduction,
                        &known[from.range()],
                        from.shape,
                        out,
                        target.shape,
                    );
                }
                Step::Select(dimension, position, from) => {
                    for (instance, out) in out.iter_mut().enumerate() {
                        let positions = target.shape.positions(instance);
                        let at = from
                            .shape
                            .instance(positions.chain([(dimension, position)]));
                        *out = known[from.start + at];
                    }
                }
            }
        }
    }
}

fn apply(operator: Operator, left: f64, right: f64) -> f64 {
    match operator {
        Operator::Add => left + right,
        Operator::Subtract => left - right,
        Operator::Multiply => left * right,
        // As in AMD's SDK, where an idle unit has a utilisation of 0.
        Operator::Divide if right == 0.0 => 0.0,
        Operator::Divide => left / right,
    }
}

fn reduce(
    reduction: Reduction,
    values: &[f64],
    from: InstanceShape,
    out: &mut [f64],
    to: InstanceShape,
) {
    let (neutral, combine): (f64, fn(f64, f64) -> f64) = match reduction {
        Reduction::Sum | Reduction::Mean => (0.0, |a, b| a + b),
        Reduction::Minimum => (f64::INFINITY, f64::min),
        Reduction::Maximum => (f64::NEG_INFINITY, f64::max),
    };
    out.fill(neutral);
    for (instance, &value) in values.iter().enumerate() {
        let at = match out.len() {
            1 => 0,
            _ => to.instance(from.positions(instance)),
        };
        out[at] = combine(out[at], value);
    }
    if reduction == Reduction::Mean {
        let count = (values.len() / out.len()) as f64;
        out.iter_mut().for_each(|sum| *sum /= count);
    }
}

/// It recurses only from one definition to the next, which [`Definitions`](crate::Definitions) bounds.
pub(crate) struct Compiler<'a> {
    catalog: &'a Catalog,
    hardware: &'a Hardware,
    program: Program,
    compiled: BTreeMap<&'a str, Values>,
}

impl<'a> Compiler<'a> {
    pub fn new(catalog: &'a Catalog, hardware: &'a Hardware) -> Self {
        Self {
            catalog,
            hardware,
            program: Program::default(),
            compiled: BTreeMap::new(),
        }
    }

    pub fn compile(mut self, names: impl IntoIterator<Item = &'a str>) -> Result<Program> {
        for name in names {
            let values = self.name(name)?;
            self.program.results.push(values);
        }
        Ok(self.program)
    }

    fn allocate(&mut self, shape: InstanceShape) -> Result<Values> {
        let start = self.program.length;
        self.program.length += shape.instances();
        match self.program.length {
            end @ ..=MAX_VALUES => Ok(Values { shape, start, end }),
            _ => Err(format!("it computes more than {MAX_VALUES} values")),
        }
    }

    fn step(&mut self, shape: InstanceShape, step: Step) -> Result<Values> {
        let target = self.allocate(shape)?;
        self.program.steps.push((target, step));
        Ok(target)
    }

    fn formula(&self, name: &str) -> Result<&'a Formula> {
        let found = self.catalog.definitions.get(name).map(|it| &it.formula);
        found.ok_or_else(|| format!("{} has no counter {name}", self.hardware.architecture))
    }

    fn name(&mut self, name: &'a str) -> Result<Values> {
        if let Some(&known) = self.compiled.get(name) {
            return Ok(known);
        }
        let values = match self.formula(name)? {
            Formula::Property => {
                let value = self.hardware.property(name) as f64;
                self.step(InstanceShape::SCALAR, Step::Constant(value))
            }
            Formula::Event { block, number } => self.event(block, *number, Accumulation::None),
            Formula::Derived { terms, .. } => self.expression(terms),
        }?;
        self.compiled.insert(name, values);
        Ok(values)
    }

    fn event(&mut self, name: &str, number: u32, accumulation: Accumulation) -> Result<Values> {
        let geometry = &self.catalog.geometry;
        let block = (self.catalog.blocks.get(name))
            .ok_or_else(|| format!("{} has no block {name:.40?}", geometry.architecture))?;
        if number > geometry.highest_event(name) {
            return Err(format!("the {name} block has no event {number}"));
        }
        let event = HardwareEvent {
            block: block.id,
            number,
            accumulation,
        };
        if let Some(&known) = self.program.events.get(&event) {
            return Ok(known);
        }
        let values = self.allocate(block.shape)?;
        self.program.events.insert(event, values);
        Ok(values)
    }

    fn accumulate(&mut self, name: &str, accumulation: Accumulation) -> Result<Values> {
        match self.formula(name)? {
            Formula::Event { block, number } if block == "SQ" => {
                // The hardware sums the slot before the accumulating one.
                self.event(block, *number, Accumulation::None)?;
                self.event(block, *number, accumulation)
            }
            _ => Err(format!(
                "accumulate takes an event of SQ, which {name} is not"
            )),
        }
    }

    fn expression(&mut self, terms: &'a [Term]) -> Result<Values> {
        let mut stack = Vec::<Values>::new();
        for term in terms {
            let mut pop = || stack.pop().ok_or("an operand is missing");
            let values = match *term {
                Term::Number(value) => self.step(InstanceShape::SCALAR, Step::Constant(value)),
                Term::Name(ref name) => self.name(name),
                Term::Accumulate(ref name, how) => self.accumulate(name, how),
                Term::Binary(operator) => {
                    let (right, left) = (pop()?, pop()?);
                    let shape = common_shape(left.shape, right.shape)?;
                    self.step(shape, Step::Binary(operator, left, right))
                }
                Term::Reduce(reduction, ref dimensions) => {
                    let from = pop()?;
                    let shape = match &dimensions[..] {
                        [] => InstanceShape::SCALAR,
                        some => some.iter().fold(from.shape, |shape, &it| shape.with(it, 0)),
                    };
                    self.step(shape, Step::Reduce(reduction, from))
                }
                Term::Select(dimension, position) => {
                    let from = pop()?;
                    if position >= from.shape.size(dimension).max(1) {
                        return Err(format!("{} has no position {position}", dimension.name()));
                    }
                    let shape = from.shape.with(dimension, 0);
                    self.step(shape, Step::Select(dimension, position, from))
                }
            }?;
            stack.push(values);
        }
        Ok(stack.pop().ok_or("it is empty")?)
    }
}

fn common_shape(left: InstanceShape, right: InstanceShape) -> Result<InstanceShape> {
    match (left.instances(), right.instances()) {
        (1, _) if right != InstanceShape::SCALAR => Ok(right),
        (_, 1) => Ok(left),
        (a, b) if a == b => Ok(left),
        (a, b) => Err(format!(
            "it combines {a} instances with {b}; reduce one side first"
        )),
    }
}

use crate::*;

fn file(counters: &[(&str, &str)]) -> String {
    let entry = |(name, formula): &(&str, &str)| {
        format!(
            "  - name: {name}\n    definitions:\n    - {{architectures: [gfx942], {formula}}}\n"
        )
    };
    let entries: String = counters.iter().map(entry).collect();
    format!("rocprofiler-sdk:\n  counters:\n{entries}")
}

/// Every block has 2 chiplets of 3 engines.
fn catalog(definitions: &Definitions, architecture: &str) -> (Catalog, Hardware) {
    let hardware = Hardware::of(&Default::default(), architecture.into());
    let names = "GRBM CPC CPF TA TD TCP TCC TCA GL2C SPI SQ GL1A GL1C GCEA SQG CHA CHC GL2A GLARBC GRBMA GRBMH";
    let block = |name: &str| {
        let id = names.split(' ').position(|it| it == name)?;
        Some(Block {
            id: id as u32,
            selects: 1,
            slots: *[2, 2, 2, 2, 2, 4, 4, 4, 4, 6].get(id).unwrap_or(&8),
            shape: InstanceShape::SCALAR
                .with(Dimension::Chiplet, 2)
                .with(Dimension::Engine, 3),
        })
    };
    (
        Catalog::new(definitions.of(architecture), &hardware, block),
        hardware,
    )
}

fn with_x(expression: &str) -> Result<Definitions> {
    Definitions::default().with(
        &file(&[("X", &format!("expression: '{expression}'"))]),
        "file",
    )
}

#[test]
fn expressions_give_the_values_worked_out_by_hand() {
    let cases: [(&str, &[f64]); 11] = [
        ("10-4-3+2*3/4", &[4.5]),
        ("0.5*(1e1+2.5e-1) // half", &[5.125]),
        ("10-SQ_WAVES", &[9., 8., 7., 6., 5., 4.]),
        ("60/(SQ_WAVES-1)", &[0., 60., 30., 20., 15., 12.]),
        ("reduce(SQ_WAVES,avr)", &[3.5]),
        ("reduce(0-SQ_WAVES,max)+reduce(SQ_WAVES,min)*10", &[9.]),
        ("reduce(SQ_WAVES,sum,[DIMENSION_XCC])", &[3., 7., 11.]),
        ("reduce(SQ_WAVES,avr,[DIMENSION_SHADER_ENGINE])", &[3., 4.]),
        ("select(SQ_WAVES,[DIMENSION_XCC=[1]])", &[2., 4., 6.]),
        (
            "select(SQ_WAVES,[DIMENSION_XCC=[0],DIMENSION_SHADER_ENGINE=[2]])",
            &[5.],
        ),
        ("reduce(accumulate(SQ_WAVES,HIGH_RES)-SQ_WAVES,sum)", &[21.]),
    ];
    for (expression, expected) in cases {
        let (catalog, hardware) = catalog(&with_x(expression).unwrap(), "gfx942");
        let program = catalog.compile(["X"], &hardware).unwrap();
        let mut memory = program.new_memory();
        for (values, factor) in program.events.values().zip([1., 2.]) {
            memory[values.range()].copy_from_slice(&[1., 2., 3., 4., 5., 6.].map(|it| it * factor));
        }
        program.run(&mut memory);
        assert_eq!(
            &memory[program.results[0].range()],
            expected,
            "{expression}"
        );
    }
}

#[test]
fn a_bad_definition_is_named_with_its_place() {
    let deep = "(".repeat(100_000);
    for (expression, cause) in [
        ("1+", "found the end at character 3"),
        ("A B", "expected an operator, found \"B\" at character 3"),
        ("reduce(A,mean)", "expected sum, avr, min or max"),
        ("select(A,[DIMENSION_XCC=[0:2]])", "expected `]`"),
        ("2×3", "found \"×\""),
        ("X+1", "defined by itself: X -> X"),
        (&deep, "nested more than 64 levels"),
    ] {
        let message = with_x(expression).err().unwrap();
        assert!(
            message.starts_with("file: line 5: X: ") && message.contains(cause),
            "{message}"
        );
    }
    let chain: Vec<_> = (0..40)
        .map(|n| (format!("C{n}"), format!("expression: C{}", n + 1)))
        .collect();
    let chain: Vec<_> = chain
        .iter()
        .map(|(a, b)| (a.as_str(), b.as_str()))
        .collect();
    let bomb: String = (1..30)
        .map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1))
        .collect();
    for (text, cause) in [
        (
            file(&[("A", "expression: B"), ("B", "expression: 2*A")]),
            "A -> B -> A",
        ),
        (file(&[("A", "block: SQ")]), "line 5: A: expected either"),
        (file(&[("A", "block: SQ, event: x")]), "no event's number"),
        (file(&chain), "more than 32 definitions"),
        (format!("a0: &a0 x\n{bomb}"), "aliases stand for too much"),
        ("- ".repeat(1000), "nested too deeply"),
        ("counters: []".into(), "`rocprofiler-sdk` is missing"),
    ] {
        let message = Definitions::only(&text, "file").err().unwrap();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn what_a_gpu_cannot_count_is_left_out_with_a_reason() {
    for (formula, cause) in [
        ("expression: GL2C_HIT", "gfx942 has no counter GL2C_HIT"),
        ("block: GRBM, event: 64", "the GRBM block has no event 64"),
        ("block: XY, event: 1", "gfx942 has no block \"XY\""),
        (
            "expression: 'accumulate(TCC_HIT,LOW_RES)'",
            "takes an event of SQ",
        ),
        (
            "expression: 'select(TCC_HIT,[DIMENSION_XCC=[2]])'",
            "no position 2",
        ),
        (
            "expression: 'TCC_HIT/reduce(TCC_HIT,sum,[DIMENSION_XCC])'",
            "6 instances with 3",
        ),
    ] {
        let definitions = Definitions::default().with(&file(&[("X", formula)]), "file");
        let (catalog, _) = catalog(&definitions.unwrap(), "gfx942");
        let (_, sentence) = catalog.unusable.last().unwrap();
        assert!(
            catalog.find("X").is_none() && sentence.contains(cause),
            "{sentence}"
        );
    }
}

#[test]
fn every_built_in_row_parses_and_the_corrected_ones_are_usable() {
    let definitions = Definitions::default();
    let mut expected = std::collections::BTreeMap::<_, usize>::new();
    for row in include_str!("../data/counters.tsv").lines().skip(1) {
        for architecture in row.split('\t').nth(1).unwrap().split(',') {
            *expected.entry(architecture).or_default() += 1;
        }
    }
    for (architecture, count) in expected {
        assert_eq!(definitions.of(architecture).len(), count, "{architecture}");
    }
    for (architecture, name, events) in [("gfx950", "FETCH_SIZE", 3), ("gfx1201", "FETCH_SIZE", 4)]
    {
        let (catalog, _) = catalog(&definitions, architecture);
        assert_eq!(catalog.find(name).unwrap().events.len(), events);
    }
    for architecture in "gfx1103 gfx1150 gfx1151 gfx1152 gfx1153 gfx1170 gfx1171 gfx1250".split(' ')
    {
        let (catalog, _) = catalog(&definitions, architecture);
        assert_eq!(catalog.unusable.first().map(|it| &it.1), None);
        assert!(catalog.find("SQ_WAVES").is_some(), "{architecture}");
    }
}

#[test]
fn counters_are_split_into_the_fewest_passes() {
    let (catalog, _) = catalog(&Definitions::default(), "gfx942");
    // Taking the largest first gives three passes for these, in a block of 8 slots.
    let mut numbers = 0..;
    let event = |number| HardwareEvent {
        block: 10,
        number,
        accumulation: expression::Accumulation::None,
    };
    let needs =
        [4, 3, 3, 2, 2, 2].map(|size| vec![numbers.by_ref().take(size).map(event).collect()]);
    assert_eq!(passes::split(&[&catalog], &needs).len(), 2);
    let both = ["MeanOccupancyPerCU", "MeanOccupancyPerActiveCU"];
    let needs = both.map(|name| vec![catalog.find(name).unwrap().events.clone()]);
    assert_eq!(passes::split(&[&catalog], &needs), [[0], [1]]);
}

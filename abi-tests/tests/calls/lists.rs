//! The function lists against the fact tables, which come from AMD's headers.

use std::collections::BTreeMap;
use std::fs;

use rocscope_abi::functions::*;
use rocscope_abi_tests::repository;

/// Each list, with the names of its table and of its runtime's union.
#[rustfmt::skip]
const LISTS: [(&FunctionList, &str, &str); 9] = [
    (&hip_compiler::TABLE, "HipCompilerDispatchTable", "hip"),
    (&hip_runtime::TABLE, "HipDispatchTable", "hip"),
    (&hsa_core::TABLE, "CoreApiTable", "hsa"),
    (&hsa_amd_ext::TABLE, "AmdExtTable", "hsa"),
    (&hsa_image_ext::TABLE, "ImageExtTable", "hsa"),
    (&hsa_finalize_ext::TABLE, "FinalizerExtTable", "hsa"),
    (&rccl::TABLE, "rcclApiFuncTable", "rccl"),
    (&rocdecode::TABLE, "RocDecodeDispatchTable", "rocdecode"),
    (&rocjpeg::TABLE, "RocJpegDispatchTable", "rocjpeg"),
];

/// The rows about `subject`, without that column.
fn facts(file: &str, subject: &str) -> Vec<Vec<String>> {
    let text = fs::read_to_string(repository().join("abi-tests/facts").join(file)).unwrap();
    let prefix = format!("{subject}\t");
    let rows = text.lines().filter_map(|line| line.strip_prefix(&prefix));
    rows.map(|row| row.split('\t').map(String::from).collect())
        .collect()
}

/// HIP's headers add a version to one name, by a macro.
fn c_name(function: &Function) -> &'static str {
    match function.name().to_str().unwrap() {
        "hipChooseDevice" => "hipChooseDeviceR0600",
        name => name,
    }
}

/// An argument's name, offset and size.
type Placed = (String, usize, usize);

/// The arguments of each function in a union that lies at `base`.
fn members(c_type: &str, prefix: &str, base: usize) -> BTreeMap<String, Vec<Placed>> {
    let mut members = BTreeMap::<_, Vec<_>>::new();
    for row in facts("layouts.tsv", c_type) {
        let path = row[2].strip_prefix(prefix);
        if let Some((function, name)) = path.and_then(|path| path.split_once('.')) {
            let arguments = members.entry(function.to_owned()).or_default();
            if name != "no_args" && !name.ends_with("__val") {
                let offset = row[3].parse::<usize>().unwrap() - base;
                arguments.push((name.to_owned(), offset, row[4].parse().unwrap()));
            }
        }
    }
    members
}

fn placed(arguments: impl Iterator<Item = FunctionParameter>) -> Vec<Placed> {
    let place = |each: FunctionParameter| {
        (
            each.name.to_str().unwrap().into(),
            each.offset,
            each.c_type.size.into(),
        )
    };
    arguments.map(place).collect()
}

#[test]
fn each_function_has_its_slot_and_the_arguments_of_its_union_member() {
    for (list, table, runtime) in LISTS {
        let slots = facts("table_slots.tsv", table);
        let members = members(&format!("rocprofiler_{runtime}_api_args_t"), "", 0);
        assert!(
            (1..=list.operations().len()).contains(&slots.len()),
            "{table}"
        );
        // Large enough for any table, whichever word its size is in.
        let mut words = vec![u64::MAX >> 1; 1024];
        let base = words.as_mut_ptr();
        for (function, slot) in list.operations().iter().zip(slots) {
            let name = c_name(function);
            // SAFETY: `words` outlives the slot, and covers it.
            let found = unsafe { list.slot(base.cast(), function.id.into()) }.unwrap();
            assert_eq!(
                (found.as_ptr().addr() - base.addr()).to_string(),
                slot[1],
                "{name}"
            );
            assert_eq!(placed(function.arguments()), members[name], "{name}");
        }
    }
}

#[test]
fn tracer_ids_are_those_of_hip_and_roctracer() {
    for (runtime, enumeration, prefix) in [
        ("hip", "hip_api_id_t", "HIP_API_ID_"),
        ("hsa", "hsa_api_id_t", "HSA_API_ID_"),
    ] {
        let rows = facts("enums.tsv", enumeration);
        let ids: BTreeMap<_, _> = rows
            .iter()
            .map(|row| (&row[0][prefix.len()..], &row[1]))
            .collect();
        let lists = LISTS.iter().filter(|list| list.2 == runtime);
        for function in lists.flat_map(|list| list.0.functions) {
            let id = ids.get(c_name(function)).map(|id| id.parse().unwrap());
            let id = id.filter(|&id| id != 0 || runtime == "hsa");
            assert_eq!(function.tracer, id, "{}", c_name(function));
        }
    }
}

#[test]
fn hips_tracer_has_the_arguments_where_we_look_for_them() {
    let members = members("hip_api_data_t", "args.", 16);
    // HIP has other names for some arguments.
    let places = |all: &[Placed]| Vec::from_iter(all.iter().map(|each| (each.1, each.2)));
    let functions = hip_runtime::TABLE
        .functions
        .iter()
        .chain(hip_compiler::TABLE.functions);
    for function in functions.filter(|function| function.tracer.is_some()) {
        let expected = members.get(c_name(function)).map_or(&[][..], Vec::as_slice);
        let found = placed(function.hip_tracer_arguments());
        assert_eq!(places(&found), places(expected), "{}", c_name(function));
    }
}

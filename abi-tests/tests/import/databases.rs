//! rocpd databases in the model.

use std::fs;

use rocscope_abi_tests::Scratch;
use rocscope_model::{CounterValue, Detail, Kind};

use crate::{database, listing, names, read, write};

#[test]
fn rocprofv3s_rows_become_activities() {
    let folder = Scratch::new();
    let path = database(&folder, "a.db", "");
    let (all, problems) = read(&path, |_, it| {
        Some(format!("{:?} {} {}", it.kind(), it.name, it.start))
    });
    assert_eq!(problems, "");
    assert_eq!(
        all,
        [
            "Allocation MEMORY_ALLOCATION_ALLOCATE 1010",
            "RuntimeCall hipLaunchKernel 1100",
            "Range =step 1000",
            "Mark half <way> 4000",
            "Kernel scale(float*) 3500",
            "RuntimeCall hipLaunchKernel 5000",
            "Kernel scale(float*) 5200",
            "Copy MEMORY_COPY_HOST_TO_DEVICE 8500",
        ]
    );
    let (kernels, _) = read(&path, |process, it| {
        let Detail::Kernel(work, dispatch) = it.detail else {
            return None;
        };
        assert_eq!(process.identity.label(), "app (rank 1)");
        assert_eq!(
            process
                .tables
                .device(work.place.device)?
                .properties
                .get("cu_count"),
            Some(304)
        );
        let waves = CounterValue::sums(dispatch.counters)
            .next()
            .map(|sum| sum.value);
        Some((it.range, work.queued_for?, work.place.stream?, waves))
    });
    assert_eq!(kernels, [(1, 2400, 2, Some(4.0)), (0, 200, 2, None)]);
    let (arguments, _) = read(&path, |_, it| {
        let (Detail::Call(call), mut text) = (it.detail, String::new()) else {
            return None;
        };
        let listed = call.arguments?.each(&mut |it| {
            text += &format!("{}={};", it.name, it.value);
            Ok(())
        });
        listed.ok().map(|()| text)
    });
    assert_eq!(
        arguments,
        ["function_address=0x10;numBlocks={z=1, y=1, x=4};"]
    );
}

#[test]
fn a_later_schemas_graph_columns_are_read() {
    let folder = Scratch::new();
    let change = "UPDATE rocpd_metadata@ SET value = '3.0.2' WHERE tag = 'schema_version';
        ALTER TABLE rocpd_kernel_dispatch@ ADD graph_exec_id; ALTER TABLE rocpd_kernel_dispatch@ ADD graph_node_id;
        UPDATE rocpd_kernel_dispatch@ SET graph_exec_id = id - 1, graph_node_id = 6";
    let (graphs, _) = read(&database(&folder, "a.db", change), |_, it| {
        (it.kind() == Kind::Kernel).then(|| it.work()?.graph.map(|it| (it.graph, it.node)))
    });
    assert_eq!(graphs, [None, Some((1, 6))]);
}

#[test]
fn damage_and_unknown_schemas_are_named() {
    let folder = Scratch::new();
    let whole = fs::read(database(&folder, "whole.db", "")).unwrap();
    for (path, cause) in [
        (
            write(&folder, "cut.db", &whole[..whole.len() / 2]),
            "damaged or cut short",
        ),
        (write(&folder, "empty.db", ""), "no SQLite file"),
        (
            database(
                &folder,
                "v4.db",
                "UPDATE rocpd_metadata@ SET value = '4.1.0'",
            ),
            "schema is 4.1.0",
        ),
        (
            database(&folder, "other.db", "DROP TABLE rocpd_metadata@"),
            "without rocpd's tables",
        ),
        (
            database(&folder, "table.db", "DROP TABLE rocpd_region@"),
            "lacks the table rocpd_region",
        ),
        (
            database(
                &folder,
                "column.db",
                "DROP TABLE rocpd_arg@; CREATE TABLE rocpd_arg@ (event_id, position)",
            ),
            "does not follow rocpd's schema: no such column",
        ),
        (
            database(
                &folder,
                "times.db",
                "UPDATE rocpd_memory_copy@ SET start = 'x'",
            ),
            "valid times: 1",
        ),
    ] {
        let (_, problems) = names(&path);
        assert!(problems.contains(cause), "{cause}: {problems}");
    }
}

#[test]
fn reading_leaves_the_folder_as_it_was() {
    let folder = Scratch::new();
    let path = folder.join("what?#%41 a name.db");
    fs::rename(
        database(&folder, "a.db", "PRAGMA journal_mode = WAL"),
        &path,
    )
    .unwrap();
    let before = (listing(&folder), fs::read(&path).unwrap());
    assert_eq!(names(&path).0.len(), 8);
    assert!(before == (listing(&folder), fs::read(&path).unwrap()));
}

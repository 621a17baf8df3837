//! The SDK's engine, as a tool that traces markers sees it. No ROCm is in sight.

#[macro_use]
mod scenario;

mod attachment;

use rocscope_abi_tests::{Client, Run, Scratch, library, repository};
use scenario::{assert_warnings, counting_tool, program, quietly, scenario, three_marks};

scenarios!("sdk/markers.c":
    calls_have_their_arguments_and_results,
    only_started_contexts_hear_and_only_traced_calls_take_ids,
    each_service_has_its_own_filter,
    records_have_kind_thread_ids_and_times,
    a_range_is_one_event_and_keeps_its_message,
    pops_match_their_pushes_across_start_and_stop,
    ranges_of_the_two_libraries_nest_together,
    ranges_of_a_foreign_library_may_overlap_ours,
    get_thread_id_is_an_event_of_the_range_kind,
);

#[test]
fn a_tool_that_is_also_the_tracer_hears_each_marker_once_and_others_hear_all() {
    let run = scenario::scenario("sdk/markers.c", "is_also_the_tracer_of_libroctx64");
    let other = scenario::counting_tool("other").build();
    let output = scenario::quietly(run.named_tool(other));
    assert!(output.ends_with(", 7 markers\n"), "{output}");
}

#[test]
fn a_tool_that_unwinds_while_it_initialises_is_left_out() {
    let name = "a_tool_that_unwinds_while_it_initialises_is_left_out";
    let output = scenario::scenario("sdk/life_cycle.c", name).succeed();
    scenario::assert_warnings(&output, &[&["the program", "left out"]]);
}

#[test]
fn a_tool_that_a_search_in_its_constructor_finds_is_finalised_after_its_destructor() {
    let tool = Client::library("sdk/self_starting_tool.c").link("rocprofiler-sdk");
    let run = Run::new(three_marks("rocprofiler-sdk-roctx")).preload(tool.build());
    assert_eq!(quietly(run), "destructor: 3 marks\nfinalize\n");
}

scenarios!("sdk/buffers.c":
    markers_keep_errno_while_threads_contend,
    a_child_forked_by_a_callback_can_read_its_records,
    the_watermark_delivers_on_another_thread,
    discard_keeps_working_and_counts_a_running_total,
    lossless_delivers_each_record_once_in_each_threads_order,
    an_assigned_thread_is_announced_and_used,
    destroying_delivers_first,
);

scenarios!("sdk/correlation.c":
    pushed_ids_form_a_stack_for_each_context,
    ids_can_be_pushed_for_another_thread_or_inherited,
    a_request_overrides_pushed_ids_for_its_kinds,
    each_id_retires_once_after_its_record,
);

scenarios!("sdk/life_cycle.c":
    a_late_tool_joins_and_one_may_leave,
    a_tool_hears_of_a_later_runtime,
    a_tool_hears_of_an_earlier_runtime,
);

scenarios!("sdk/edges.c":
    forcing_no_function_looks_for_tools,
    a_buffer_may_come_before_its_context,
    a_buffer_without_a_callback_throws_its_records_away,
    a_callback_thread_may_come_before_any_tool,
    no_list_of_request_kinds_means_all_whatever_the_count,
    any_number_names_a_stack_of_external_ids,
    unknown_table_bits_and_no_callback_are_ignored,
    a_newer_kind_has_no_operations,
    a_header_needs_no_category_for_its_arguments,
);

scenarios!("sdk/queries.c":
    versions_and_time,
    bad_queries_get_a_status,
    bad_configuration_gets_a_status_and_tracing_goes_on,
);

#[test]
fn a_tool_is_drained_and_finalised_at_exit() {
    let printed = quietly(scenario(
        "sdk/life_cycle.c",
        "a_tool_is_drained_and_finalised_at_exit",
    ));
    assert_eq!(printed, "finalized with 3\nafter\n");
}

#[test]
fn only_the_part_that_a_table_covers_is_wrapped() {
    let output = scenario(
        "sdk/queries.c",
        "only_the_part_that_a_table_covers_is_wrapped",
    )
    .succeed();
    assert_warnings(&output, &[&["roctx", "3 tables"]]);
}

#[test]
fn kinds_and_statuses_are_named_after_their_enumerators() {
    let listing = quietly(scenario("sdk/queries.c", "list_names"));
    let facts = std::fs::read_to_string(repository().join("abi-tests/facts/enums.tsv")).unwrap();
    for (family, enumeration, prefix) in [
        (
            "callback",
            "rocprofiler_callback_tracing_kind_t",
            "ROCPROFILER_CALLBACK_TRACING_",
        ),
        (
            "buffer",
            "rocprofiler_buffer_tracing_kind_t",
            "ROCPROFILER_BUFFER_TRACING_",
        ),
        (
            "request",
            "rocprofiler_external_correlation_id_request_kind_t",
            "ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_",
        ),
        ("status", "rocprofiler_status_t", ""),
    ] {
        let rows = facts.lines().map(|row| row.split('\t').collect::<Vec<_>>());
        let rows: Vec<_> = rows
            .filter(|row| row[0] == enumeration && !row[1].ends_with("_LAST"))
            .collect();
        assert!(rows.len() > 10);
        for row in rows {
            let expected = [family, row[2], row[1].strip_prefix(prefix).unwrap()];
            assert!(
                listing
                    .lines()
                    .any(|line| line.split(' ').take(3).eq(expected)),
                "{expected:?}"
            );
        }
    }
    for line in [
        "callback 21 MARKER_CORE_RANGE_API 0=roctxMarkA 1=roctxThreadRangeA 2=roctxProcessRangeA 3=roctxGetThreadId",
        "buffer 8 MARKER_CONTROL_API 0=roctxProfilerPause 1=roctxProfilerResume",
        "buffer 13 CORRELATION_ID_RETIREMENT",
        "table 2 HIP (runtime)",
    ] {
        assert!(listing.lines().any(|listed| listed == line), "{line}");
    }
}

#[test]
fn a_named_tool_sees_either_roctx_library_with_no_preloading() {
    for roctx in ["roctx64", "rocprofiler-sdk-roctx"] {
        let run = Run::new(three_marks(roctx)).named_tool(counting_tool("one").build());
        assert_eq!(quietly(run), "one: priority 0, 3 markers\n");
    }
}

#[test]
fn a_tool_inside_the_program_is_found() {
    let program = program("sdk/three_marks.c")
        .source("sdk/tool.c")
        .flag("-DNAME=\"inside\"");
    assert_eq!(
        quietly(Run::new(program.build())),
        "inside: priority 0, 3 markers\n"
    );
}

#[test]
fn every_listed_and_loaded_tool_runs_once_however_it_is_found() {
    let (one, two) = (counting_tool("one").build(), counting_tool("two").build());
    let forced = counting_tool("forced")
        .flag("-DFORCE")
        .flag("-Wl,-Bsymbolic")
        .build();
    let run = Run::new(three_marks("roctx64"))
        .named_tool(&one)
        .named_tool(&two)
        .named_tool(&one)
        .named_tool(&forced);
    let printed = quietly(
        run.preload(&forced)
            .preload(counting_tool("three").build())
            .preload(&two),
    );
    let expected = ["forced", "one", "two", "three"].iter().zip(0..);
    let expected: String = expected
        .map(|(name, priority)| format!("{name}: priority {priority}, 3 markers\n"))
        .collect();
    assert_eq!(printed, expected);
}

#[test]
fn bad_tools_are_named_once_and_the_others_go_on() {
    let not_a_tool = Client::library("sdk/three_marks.c").link("roctx64").build();
    let output = Run::new(three_marks("roctx64"))
        .named_tool("/no/such/tool.so")
        .named_tool(not_a_tool)
        .named_tool(counting_tool("declining").build())
        .named_tool(counting_tool("failing").build())
        .named_tool(counting_tool("one").build())
        .named_tool("/no/such/tool.so")
        .succeed();
    assert_eq!(output.stdout, "one: priority 2, 3 markers\n");
    assert_warnings(
        &output,
        &[
            &["/no/such/tool.so", "No such file"],
            &["libthree_marks.so", "no rocprofiler_configure"],
            &["libfailing.so", "returned -1"],
        ],
    );
}

#[test]
fn the_constructor_starts_tools_only_when_asked() {
    let idle = || {
        Run::new("/bin/true")
            .preload(library("librocprofiler-sdk.so.1"))
            .named_tool(counting_tool("one").build())
    };
    assert_eq!(quietly(idle()), "");
    assert_eq!(
        quietly(idle().env("ROCPROFILER_LIBRARY_CTOR", "1")),
        "one: priority 0, 0 markers\n"
    );
}

#[test]
fn the_tool_in_the_manual_works() {
    let page = std::fs::read_to_string(repository().join("docs/writing-a-tool.md")).unwrap();
    let folder = Scratch::new();
    let code = page
        .split("```")
        .find_map(|block| block.strip_prefix("c\n"))
        .unwrap();
    std::fs::write(folder.join("tool.c"), code).unwrap();
    let tool = Client::library(folder.join("tool.c"))
        .link("rocprofiler-sdk")
        .build();
    let printed = quietly(scenario("sdk/markers.c", "two_ranges").named_tool(tool));
    let ranges: Vec<_> = printed
        .lines()
        .map(|line| line.split(':').next().unwrap())
        .collect();
    assert_eq!(ranges, ["inner", "outer"]);
}

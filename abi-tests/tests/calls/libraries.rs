//! RCCL, rocDecode and rocJPEG, and tables that are short, long, repeated or have gaps.

use std::sync::LazyLock;

use rocscope_abi_tests::Run;

use crate::trace::{EXIT, Route, Trace, steps, with_tool};

static TRACE: LazyLock<Trace> = LazyLock::new(|| {
    let program = with_tool("calls/libraries.c")
        .link("rocprofiler-register")
        .build();
    let subscriptions = "callback:RCCL_API:ncclGroupStart,ncclSend,ncclCommInitRank,ncclCommInitAll \
        buffer:RCCL_API:ncclGroupStart callback:ROCDECODE_API buffer:ROCDECODE_API_EXT \
        callback:ROCJPEG_API buffer:ROCJPEG_API";
    Trace::of(&program, None, subscriptions)
});

#[test]
fn only_subscribed_functions_within_the_size_are_wrapped() {
    for slot in ["unsubscribed", "empty", "beyond the size", "unknown"] {
        assert_eq!(
            TRACE.note(&format!("{slot} is wrapped")).number("value"),
            0,
            "{slot}"
        );
    }
}

#[test]
fn a_table_that_arrives_twice_is_wrapped_once() {
    assert_eq!(
        steps(&TRACE.select("callback", "RCCL_API")),
        "ncclGroupStart> ncclGroupStart< ncclCommInitRank> ncclCommInitRank<"
    );
    assert_eq!(steps(&TRACE.select("buffer", "RCCL_API")), "ncclGroupStart");
}

#[test]
fn a_second_copy_of_a_library_is_named_and_left_alone() {
    assert_eq!(TRACE.note("copy is wrapped").number("value"), 0);
    assert_eq!(
        TRACE.stderr.matches("a second copy of rccl").count(),
        1,
        "{}",
        TRACE.stderr
    );
}

#[test]
fn rccl_calls_have_their_arguments() {
    let call = TRACE.callback("ncclCommInitRank", EXIT);
    assert_eq!(call.get("commId"), r#"{internal="it's \"ours\"\n"}"#);
    assert_eq!((call.get("newcomm"), call.get("myrank")), ("0xc0", "5"));
    assert_eq!((call.number("result"), call.number("bytes")), (7, 168));
}

#[test]
fn rccls_last_slots_are_traced_only_in_a_table_that_ends_with_them() {
    let program = with_tool("calls/libraries.c")
        .link("rocprofiler-register")
        .build();
    for (slots, later) in [
        ("45", " ncclCommGetUniqueId> ncclCommGetUniqueId<"),
        ("44", ""),
        ("52", ""),
    ] {
        let trace = Trace::run(
            Run::new(&program).arg(slots),
            None,
            Route::Tables,
            "callback:RCCL_API",
        );
        assert_eq!(
            steps(&trace.select("callback", "RCCL_API")),
            format!("ncclAlltoAll> ncclAlltoAll<{later}")
        );
        assert_eq!(trace.callback("ncclAlltoAll", EXIT).get("count"), "9");
    }
}

#[test]
fn rocdecode_calls_have_their_arguments() {
    let call = TRACE.callback("rocDecGetDecoderCaps", EXIT);
    let caps = call.get("decode_caps");
    assert!(
        caps.contains("codec_type=HEVC") && caps.contains("max_width=8192"),
        "{caps}"
    );
    assert_eq!(call.number("bytes"), 56);
    let record = TRACE.record("ROCDECODE_API_EXT", "rocDecCreateBitstreamReader");
    assert_eq!(
        (record.get("input_file_path"), record.number("bytes")),
        ("film.mp4", 112)
    );
}

#[test]
fn rocjpeg_calls_have_their_arguments() {
    let call = TRACE.callback("rocJpegStreamParse", EXIT);
    assert_eq!((call.get("data"), call.get("length")), ("255", "2"));
    assert_eq!(
        (call.number("result") as i32, call.number("bytes")),
        (-3, 64)
    );
    assert_eq!(
        TRACE.record("ROCJPEG_API", "rocJpegStreamParse").id,
        call.id
    );
}

//! The bridge's tables and wrapper chains. The roctracer tests cover its HIP and ROCr hooks.

use crate::*;

const BRIDGE: &str = "librocscope-bridge.so.0";

#[test]
fn a_subscriber_gets_earlier_and_later_tables_and_is_no_tool() {
    prints(
        steps("tables:3 register:roctx tables:1 subscribe:librocscope-bridge.so.0 register:hsa"),
        &[
            "roctx: code 1 id 16",
            "bridge gets roctx 70102 #0: 10 x3",
            "bridge gets hsa 70102 #0: 10 x1",
            "hsa: code 1 id 0",
        ],
    );
}

#[test]
fn a_second_copy_defers_to_the_first() {
    let copy = alone(BRIDGE);
    prints(
        steps("open:librocscope-bridge.so.0")
            .arg(step("subscribe", &copy.join(BRIDGE)))
            .arg("register:hip"),
        &["bridge gets hip 70102 #0: 10 x1", "hip: code 1 id 8"],
    );
}

#[test]
fn wrappers_come_and_go_in_any_order() {
    prints(
        Run::new(
            Client::program("register/wrappers.c")
                .link("rocscope-bridge")
                .build(),
        ),
        &[
            "all 91234 original 9",
            "two 913",
            "after a reset 93",
            "around a foreign wrapper 9271",
        ],
    );
}

#[test]
fn hips_tracer_slot_is_left_to_a_foreign_roctracer_that_came_first() {
    let foreign = Client::library("register/runtime.c")
        .link_flag("-Wl,-soname,libroctracer64.so.4")
        .build();
    let output = steps("trace-hip")
        .arg(step("open", &foreign))
        .args(["trace-hip", "trace-hip"])
        .succeed();
    assert_eq!(output.stdout, "slot 1\nslot 2\nslot 2\n");
    assert_eq!(
        output.stderr.matches(foreign.to_str().unwrap()).count(),
        1,
        "{output}"
    );

    prints(
        steps("open:libroctracer64.so.4")
            .arg(step("open", &foreign))
            .arg("trace-hip"),
        &["slot 1"],
    );
}

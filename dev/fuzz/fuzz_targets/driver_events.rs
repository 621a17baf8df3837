//! The driver's event lines, and their pairing.
#![no_main]

#[path = "../../../sdk/services/kfd/src/events/pairs.rs"]
mod pairs;
#[path = "../../../sdk/services/kfd/src/events/parse.rs"]
mod parse;
#[path = "../../../sdk/services/kfd/src/events/record.rs"]
mod record;

use record::Record;
use rocscope_abi::sdk::rocprofiler_agent_id_t;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let mut pairs = pairs::Pairs::new();
    let agent = |id: u32| rocprofiler_agent_id_t { handle: id.into() };
    for line in data.split(|&byte| byte == b'\n') {
        match parse::parse(line, agent).and_then(|event| pairs.observe(event)) {
            Some(Record::Migration(it)) => {
                assert!(it.start_timestamp <= it.end_timestamp);
                assert!(it.start_address.get() <= it.end_address.get());
            }
            Some(Record::Fault(it)) => assert!(it.start_timestamp <= it.end_timestamp),
            Some(Record::Eviction(it)) => assert!(it.start_timestamp <= it.end_timestamp),
            other => assert!(other.is_none()),
        }
    }
});

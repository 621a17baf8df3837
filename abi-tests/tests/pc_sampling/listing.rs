//! What `llvm-objdump -dl` says of a code object.

use std::collections::BTreeMap;
use std::path::Path;

use rocscope_abi_tests::Run;

/// The text and the source line at each address.
pub fn of(code_object: &Path) -> BTreeMap<u64, (String, String)> {
    let output = Run::new("llvm-objdump-19")
        .arg("-dl")
        .arg(code_object)
        .succeed();
    let (mut listing, mut source) = (BTreeMap::new(), "");
    for line in output.stdout.lines() {
        if line.ends_with(">:") {
            source = "";
        } else if let Some(place) = line.strip_prefix("; ").filter(|it| !it.ends_with(':')) {
            source = place;
        } else if let Some((text, comment)) = line.split_once("// ") {
            let address = u64::from_str_radix(comment.split(':').next().unwrap(), 16).unwrap();
            listing.insert(address, (text.trim().into(), source.into()));
        }
    }
    listing
}

/// Later versions mark a literal that could have been an inline constant.
pub fn as_llvm_19(text: &str) -> String {
    text.replace("lit(0xffffffff)", "-1")
}

//! Evaluating Terraform, and writing an edit back into its strings.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| coreplan_fuzz::assert_carries(
    "main.tf",
    &String::from_utf8_lossy(bytes)
));

//! Evaluating Terraform and its templates, and writing an edit back into its strings.
#![no_main]

use coreplan_fuzz::{assert_reads, split_among};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| assert_reads(&split_among(bytes, "main.tf", &[])));

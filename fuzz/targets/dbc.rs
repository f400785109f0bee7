#![no_main]

use wiretime_formats::Format;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    wiretime_fuzz::import(bytes, Format::Dbc);
});

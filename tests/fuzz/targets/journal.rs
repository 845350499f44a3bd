#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| logbraid::internals::read_journal(bytes));

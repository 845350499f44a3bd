#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| logbraid::internals::check_ticket(bytes));

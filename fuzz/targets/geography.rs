//! The libFuzzer entry point of `readers::geography`.

#![no_main]

// Without libFuzzer's hook, only a panic that the readers do not catch ends the run.
libfuzzer_sys::fuzz_target!(init: drop(std::panic::take_hook()), |input: &[u8]| {
    let _ = hazefield_fuzz::geography(input);
});

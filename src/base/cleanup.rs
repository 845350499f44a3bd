//! Removes unfinished temporary files when the program is interrupted.

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use crate::base::locked;

/// Signals belong to the program, so a library user's are left alone.
static ENABLED: AtomicBool = AtomicBool::new(false);
static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

pub fn enable() {
    ENABLED.store(true, Relaxed);
}

/// `path` must be a temporary name, which nothing else will bear once its file is removed or renamed.
pub fn on_interrupt(path: &Path) {
    let mut unfinished = locked(&UNFINISHED);
    if ENABLED.load(Relaxed)
        && unfinished.is_empty()
        && let Ok(mut signals) = signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGHUP])
    {
        std::thread::spawn(move || {
            for signal in signals.forever() {
                locked(&UNFINISHED).iter().for_each(|path| drop(std::fs::remove_file(path)));
                let _ = signal_hook::low_level::emulate_default_handler(signal);
            }
        });
    }
    unfinished.push(path.to_owned());
}

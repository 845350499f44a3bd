//! Runs commands, and notes their time and memory.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

#[derive(Clone, Copy)]
pub struct Cost {
    pub seconds: f64,
    pub cpu_seconds: f64,
    /// The peak of anonymous memory, which leaves out mapped files.
    pub heap_mib: f64,
}

pub struct Job {
    pub words: Vec<String>,
    /// Removed before each run.
    pub fresh: Option<PathBuf>,
    /// Its files are dropped from the page cache before each run.
    pub cold: Option<PathBuf>,
}

impl Job {
    pub fn new(words: &[&str]) -> Self {
        Self { words: words.iter().map(|word| word.to_string()).collect(), fresh: None, cold: None }
    }

    pub fn is_installed(&self) -> bool {
        Command::new(&self.words[0]).arg("-V").output().is_ok()
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
        command
    }

    pub fn output(&self) -> String {
        String::from_utf8_lossy(&self.command().output().expect("the command starts").stdout).into_owned()
    }

    /// Decompressors write to /dev/null. Searches write to a pipe, since some stop early on seeing /dev/null.
    pub fn run(&self) -> Cost {
        self.fresh.iter().for_each(|folder| drop(fs::remove_dir_all(folder)));
        self.cold.iter().for_each(|folder| evict(folder));
        let mut command = self.command();
        if self.words[1] == "-dc" {
            command.stdout(Stdio::null());
        }
        let (cpu_before, start, done) = (children_cpu_seconds(), Instant::now(), AtomicBool::new(false));
        let mut child = command.spawn().expect("the command starts");
        let pid = child.id();
        std::thread::scope(|scope| {
            let heap = scope.spawn(|| peak_heap_mib(pid, &done));
            let mut buffer = vec![0; 1 << 16];
            while child.stdout.as_mut().is_some_and(|pipe| pipe.read(&mut buffer).is_ok_and(|length| length > 0)) {}
            assert!(matches!(child.wait().expect("the command ends").code(), Some(0 | 1)), "{:?} failed", self.words);
            let seconds = start.elapsed().as_secs_f64();
            done.store(true, Relaxed);
            Cost { seconds, cpu_seconds: children_cpu_seconds() - cpu_before, heap_mib: heap.join().unwrap_or(0.0) }
        })
    }
}

/// The median time and the highest heap.
pub fn typical(mut costs: Vec<Cost>) -> Cost {
    costs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
    Cost { heap_mib: costs.iter().map(|cost| cost.heap_mib).fold(0.0, f64::max), ..costs[costs.len() / 2] }
}

fn peak_heap_mib(pid: u32, done: &AtomicBool) -> f64 {
    let mut peak: f64 = 0.0;
    while !done.load(Relaxed) {
        std::thread::sleep(Duration::from_millis(20));
        let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or_default();
        let kib =
            status.lines().find_map(|line| line.strip_prefix("RssAnon:")?.trim().strip_suffix(" kB")?.parse().ok());
        peak = peak.max(kib.unwrap_or(0.0) / 1024.0);
    }
    peak
}

fn children_cpu_seconds() -> f64 {
    let stat = fs::read_to_string("/proc/self/stat").unwrap_or_default();
    stat.rsplit(')')
        .next()
        .unwrap_or_default()
        .split_whitespace()
        .skip(13)
        .take(2)
        .filter_map(|ticks| ticks.parse::<f64>().ok())
        .sum::<f64>()
        / 100.0
}

pub fn files(folder: &Path) -> Vec<(PathBuf, u64)> {
    let entries = walkdir::WalkDir::new(folder).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    entries.filter_map(|entry| Some((entry.path().to_owned(), fs::metadata(entry.path()).ok()?.len()))).collect()
}

pub fn size(folder: &Path) -> u64 {
    files(folder).iter().map(|(_, bytes)| bytes).sum()
}

/// GNU dd does this without root.
fn evict(folder: &Path) {
    for (path, _) in files(folder) {
        let evicted = Command::new("dd")
            .arg(format!("if={}", path.display()))
            .args(["iflag=nocache", "count=0", "status=none"])
            .status();
        assert!(evicted.is_ok_and(|status| status.success()), "dd cannot drop {} from the page cache", path.display());
    }
}

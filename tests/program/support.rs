use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

pub const MAGNUM: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/corpus/magnum-sosreport");
pub const KUBERNETES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/corpus/kubernetes-nodes");
pub const FORMATS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/corpus/formats");
pub const PROGRAM: &str = env!("CARGO_BIN_EXE_logbraid");

/// A folder to work in, with a cache of its own.
pub struct Desk(tempfile::TempDir);

pub struct Ran {
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl Desk {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// With the samples under `corpus`.
    pub fn with_corpus() -> Self {
        let desk = Self::new();
        std::os::unix::fs::symlink(concat!(env!("CARGO_MANIFEST_DIR"), "/corpus"), desk.path("corpus")).unwrap();
        desk
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn file(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).env("LOGBRAID_CACHE_DIR", self.path("cache")).env("TZ", "Pacific/Chatham");
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Ran {
        Ran::from(self.command(PROGRAM).args(arguments).output().unwrap())
    }

    /// `logbraid` is on the path.
    pub fn shell(&self, script: &str) -> Ran {
        let path = format!("{}:{}", Path::new(PROGRAM).parent().unwrap().display(), std::env::var("PATH").unwrap());
        Ran::from(self.command("bash").env("PATH", path).args(["-c", script]).output().unwrap())
    }

    pub fn rows(&self, arguments: &[&str]) -> Vec<Value> {
        let ran = self.run(&[arguments, &["--json"]].concat());
        assert!(ran.status < 2, "{arguments:?}: {}", ran.err);
        ran.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// One field of each row, as text.
    pub fn column(&self, arguments: &[&str], field: &str) -> Vec<String> {
        self.rows(arguments).iter().map(|row| text(&row[field])).collect()
    }
}

impl From<std::process::Output> for Ran {
    fn from(output: std::process::Output) -> Self {
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(!err.contains("panicked"), "{err}");
        Self { status: output.status.code().unwrap_or(-1), out, err }
    }
}

pub fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

#[track_caller]
pub fn says(text: &str, wanted: &str) {
    assert!(text.contains(wanted), "{wanted:?} is not in:\n{text}");
}

/// Names go in unchecked. Content that starts with `-> ` makes a symbolic link.
pub fn tar(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for &(name, content) in members {
        let (mut header, target) = (tar::Header::new_gnu(), content.strip_prefix(b"-> "));
        header.set_mtime(1_718_000_123);
        header.set_size(if target.is_some() { 0 } else { content.len() as u64 });
        if let Some(target) = target {
            header.set_entry_type(tar::EntryType::Symlink);
            header.set_link_name_literal(target).unwrap();
        }
        let content = if target.is_some() { &[][..] } else { content };
        if name.len() > 99 {
            archive.append_data(&mut header, name, content).unwrap();
            continue;
        }
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_cksum();
        archive.append(&header, content).unwrap();
    }
    archive.into_inner().unwrap()
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn oslo(time: &str, level: &str, message: &str) -> String {
    format!("2024-06-08 {time} 7 {level} demo.api [-] {message}\n")
}

/// Records that do not compress to nothing, one each second from 10:00.
pub fn numbered_log(records: usize) -> String {
    let record = |n: usize| {
        let time = format!("{:02}:{:02}:{:02}.000", 10 + n / 3600 % 14, n / 60 % 60, n % 60);
        oslo(&time, "INFO", &format!("record {n} of {:016x}", xxhash_rust::xxh3::xxh3_64(&n.to_le_bytes())))
    };
    (0..records).map(record).collect()
}

/// Whether a helper program is on the path. CI installs them all, so there a missing one is a failure.
pub fn has(program: &str) -> bool {
    let found = Command::new(program).arg("--version").output().is_ok();
    assert!(found || std::env::var("CI").as_deref() != Ok("true"), "{program} is not installed");
    if !found {
        // Past the test harness, which hides what a passing test prints.
        std::io::stderr()
            .write_all(format!("skipped a test, because {program} is not installed\n").as_bytes())
            .unwrap();
    }
    found
}

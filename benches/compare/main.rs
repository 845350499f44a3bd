//! Times the whole program beside ripgrep, DuckDB, xz, gzip and lnav, after checking that their answers agree.

mod audit;
mod grow;
mod measure;

use std::collections::BTreeSet;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;

use clap::Parser;
use measure::{Cost, Job};
use serde_json::Value;

const LOGBRAID: &str = env!("CARGO_BIN_EXE_logbraid");
/// Above this, the page cache is dropped before each scan, and the slow peers are left out.
const LARGE_BYTES: u64 = 2_000_000_000;

#[derive(Parser)]
struct Arguments {
    /// A folder or tarball; with --grow, the bundles to grow [default: the labs in corpus/]
    bundles: Vec<PathBuf>,
    /// Grow the bundles to this many GB first [default without a bundle: 0.5]
    #[arg(long, value_name = "GB")]
    grow: Option<f64>,
    #[arg(long, default_value = "mixed")]
    shape: grow::Shape,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// The request ID to search for [default: that of a failed request]
    #[arg(long)]
    id: Option<String>,
    /// The name to trace [default: that of a pod, a guest or a node]
    #[arg(long)]
    name: Option<String>,
    /// Run only the comparisons whose name holds one of these
    #[arg(long)]
    only: Vec<String>,
    /// Also time archives on a large bundle
    #[arg(long)]
    archives: bool,
    /// Only grow the bundles, into this new folder, for profiling or for several runs
    #[arg(long, value_name = "FOLDER")]
    into: Option<PathBuf>,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

struct Bench {
    folder: String,
    scratch: PathBuf,
    is_large: bool,
    only: Vec<String>,
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments = Arguments::parse();
    if let Some(folder) = &arguments.into {
        return prepare(&arguments, folder).map(drop);
    }
    // Under the target folder, since /tmp is often in memory. It is removed at the end.
    let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let folder = prepare(&arguments, &scratch.path().join("input"))?;
    let bytes = measure::size(&folder);
    let bench = Bench {
        folder: folder.display().to_string(),
        scratch: scratch.path().to_owned(),
        is_large: bytes > LARGE_BYTES,
        only: arguments.only,
    };
    bench.indexed(&["index"]).run();
    let failure = bench.first_failure();
    let id =
        arguments.id.or_else(|| Some(failure["ids"][0].as_str()?.to_owned())).ok_or("no error has an ID; give --id")?;
    println!("{:.2} GB; {id} is on the same {} lines as in ripgrep", bytes as f64 / 1e9, bench.agreed_lines(&id)?);
    println!(
        "the index takes {:.2}% of that",
        100.0 * measure::size(&bench.scratch.join("kept")) as f64 / bytes as f64
    );
    println!("`report` parses {:.2} times its bytes\n", bench.parsed_by_report()? / bytes as f64);
    let name = arguments.name.or_else(|| bench.some_name());
    if let Some(name) = &name {
        let records = bench.indexed(&["trace", "--json", name]).output().lines().count();
        println!("`trace NAME` is of {name}, which has {records} records\n");
    }
    println!("| logbraid | time | CPU | heap | peer | time | ratio |\n|---|---|---|---|---|---|---|");
    bench.folder_figures(&id, name.as_deref(), failure["time"].as_str().unwrap_or("2000-01-01"));
    audit::compare(&bench)?;
    if !bench.is_large || arguments.archives {
        bench.archive_figures(arguments.bundles.first().filter(|_| arguments.grow.is_none()), bytes)?;
    }
    Ok(())
}

fn shell(script: &str, arguments: &[&Path]) -> Result<String, Box<dyn Error>> {
    let done = Command::new("sh").args(["-c", script, "sh"]).args(arguments).output()?;
    if done.status.success() {
        Ok(String::from_utf8(done.stdout)?)
    } else {
        Err(format!("{script}: {}", String::from_utf8_lossy(&done.stderr)).into())
    }
}

fn prepare(arguments: &Arguments, input: &Path) -> Result<PathBuf, Box<dyn Error>> {
    std::fs::create_dir(input)?;
    match (&arguments.bundles[..], arguments.grow) {
        ([folder], None) if folder.is_dir() => return Ok(folder.clone()),
        ([archive], None) => drop(shell(r#"tar -xf "$1" -C "$2""#, &[archive, input])?),
        (bundles, gigabytes) => {
            let bytes = (gigabytes.unwrap_or(0.5) * 1e9) as u64;
            let free_kib: u64 = shell(r#"df -Pk "$1" | awk 'NR == 2 { print $4 }'"#, &[input])?.trim().parse()?;
            if free_kib * 1024 < bytes + bytes / 4 {
                return Err(format!("{} has only {} MiB free", input.display(), free_kib / 1024).into());
            }
            let labs = ["corpus/magnum-sosreport", "corpus/kubernetes-nodes"].map(PathBuf::from);
            grow::grow(
                if bundles.is_empty() { &labs } else { bundles },
                arguments.shape,
                bytes,
                arguments.seed,
                input,
            )?;
        }
    }
    // logbraid does not map a file that was written in the last ten seconds.
    shell(r#"find "$1" -type f -mmin -5 -exec touch -t 200001010000 {} +"#, &[input])?;
    Ok(input.to_owned())
}

impl Bench {
    fn logbraid(&self, words: &[&str], bundle: &str, cache: &str) -> Job {
        let (cache, page) = (self.scratch.join(cache), self.scratch.join("timeline.html"));
        let mut job = Job::new(&[&[LOGBRAID], words, &[bundle, "--cache-dir", &cache.display().to_string()]].concat());
        if words[0] == "report" {
            job.words.push(format!("--output={}", page.display()));
        }
        job
    }

    fn wants(&self, comparison: &str) -> bool {
        self.only.is_empty() || self.only.iter().any(|part| comparison.contains(part))
    }

    fn indexed(&self, words: &[&str]) -> Job {
        self.logbraid(words, &self.folder, "kept")
    }

    fn unindexed(&self, words: &[&str], bundle: &str) -> Job {
        Job {
            fresh: Some(self.scratch.join("fresh")),
            cold: self.is_large.then(|| bundle.into()),
            ..self.logbraid(words, bundle, "fresh")
        }
    }

    fn ripgrep(&self, mode: &str, id: &str) -> Job {
        Job {
            cold: self.is_large.then(|| self.folder.clone().into()),
            ..Job::new(&["rg", mode, "--no-ignore", id, &self.folder])
        }
    }

    fn first_failure(&self) -> Value {
        let first = |pattern: &str| {
            serde_json::from_str(&self.indexed(&["grep", "--json", "--level=error", "-m1", pattern]).output()).ok()
        };
        first(r"ERROR \S+ \[(None )?req-\S+ [0-9a-f]{32}").or_else(|| first("auditID")).unwrap_or_default()
    }

    fn some_name(&self) -> Option<String> {
        let first = |pattern: &str| {
            let mut search = Job::new(&[
                "sh",
                "-c",
                r#"rg -oNI -m1 --no-ignore --no-unicode --sort=path -r '$1' "$1" "$2" | head -1"#,
                "sh",
            ]);
            search.words.extend([pattern.to_owned(), self.folder.clone()]);
            search.output().lines().next().map(str::to_owned)
        };
        first(r"\b([a-z][a-z-]+-[0-9a-z]{8,10}-[b-z2-9]{5}|instance-[0-9a-f]{8})\b")
            .or_else(|| first(r#"\bnode="([^"]+)""#))
    }

    fn parsed_by_report(&self) -> Result<f64, Box<dyn Error>> {
        let job = self.logbraid(&["report", "--count-parsed"], &self.folder, "counted");
        let said = String::from_utf8(Command::new(LOGBRAID).args(&job.words[1..]).output()?.stderr)?;
        std::fs::remove_dir_all(self.scratch.join("counted"))?;
        Ok(said.lines().next_back().unwrap_or_default().parse()?)
    }

    /// Compares the lines themselves, with the index and without.
    fn agreed_lines(&self, id: &str) -> Result<usize, Box<dyn Error>> {
        let expected = Job::new(&["rg", "--no-ignore", "--no-filename", "--search-zip", id, &self.folder]).output();
        let count = expected.lines().count();
        for job in [self.indexed(&["grep", "--json", id]), self.logbraid(&["grep", "--json", id], &self.folder, "none")]
        {
            let records: Vec<Value> = job.output().lines().map(serde_json::from_str).collect::<Result<_, _>>()?;
            let found: Vec<&str> = records
                .iter()
                .filter_map(|record| record["text"].as_str())
                .flat_map(str::lines)
                .filter(|line| line.contains(id))
                .collect();
            if found.len() != count || BTreeSet::from_iter(found) != expected.lines().collect() {
                return Err(format!("{:?} does not agree with ripgrep", job.words).into());
            }
        }
        Ok(count)
    }

    /// Each round runs the peer and all the jobs in turn, so that a slow moment of the machine hits them alike.
    fn compare(&self, peer_name: &str, peer: Job, mut jobs: Vec<(&str, Job)>) {
        jobs.retain(|(name, _)| self.wants(name));
        if jobs.is_empty() {
            return;
        }
        if !peer.is_installed() {
            return println!("| {} | | | | `{}` is not installed | | |", jobs[0].0, peer.words[0]);
        }
        let round = || [&peer].into_iter().chain(jobs.iter().map(|(_, job)| job)).map(Job::run).collect::<Vec<Cost>>();
        let mut rounds = vec![round()];
        let more = (12.0 / rounds[0].iter().map(|cost| cost.seconds).sum::<f64>()).min(14.0) as usize;
        rounds.extend((0..more / 2 * 2).map(|_| round()));
        let typical = |job: usize| measure::typical(rounds.iter().map(|round| round[job]).collect());
        let shown =
            |seconds: f64| if seconds < 1.0 { format!("{:.1} ms", seconds * 1e3) } else { format!("{seconds:.2} s") };
        for (number, (name, _)) in jobs.iter().enumerate() {
            let (own, peer) = (typical(number + 1), typical(0).seconds);
            let ratio = if own.seconds * 5.0 < peer {
                format!("1/{:.0}", peer / own.seconds)
            } else {
                format!("{:.2}", own.seconds / peer)
            };
            println!(
                "| {name} | {} | {:.2} s | {:.0} MiB | {peer_name} | {} | {ratio} |",
                shown(own.seconds),
                own.cpu_seconds,
                own.heap_mib,
                shown(peer)
            );
        }
    }

    fn folder_figures(&self, id: &str, name: Option<&str>, moment: &str) {
        let report = |threads: &[&str], bundle: &str| self.unindexed(&[&["report"], threads].concat(), bundle);
        let largest = measure::files(Path::new(&self.folder))
            .into_iter()
            .max_by_key(|(_, bytes)| *bytes)
            .unwrap_or_default()
            .0
            .display()
            .to_string();
        let largest_within = largest.trim_start_matches(&self.folder).trim_start_matches('/');
        let has_some = |kind: &&str| !self.indexed(&["get", kind]).output().is_empty();
        let kind = ["pods", "instances", "stacks", "units"].into_iter().find(has_some);
        let mut scans = vec![
            ("report, no index", report(&[], &self.folder)),
            ("errors, indexed", self.indexed(&["errors"])),
            ("status, indexed", self.indexed(&["status"])),
            ("history, indexed", self.indexed(&["history"])),
            ("incidents, indexed", self.indexed(&["incidents"])),
            ("show, indexed", self.indexed(&["show", largest_within, "--tail=10"])),
            ("why, indexed", self.indexed(&["why", "Exception during message handling"])),
        ];
        scans.extend(kind.map(|kind| ("get, indexed", self.indexed(&["get", kind]))));
        let mut searches = vec![
            ("grep ID, no index", self.unindexed(&["grep", id], &self.folder)),
            ("grep ID, indexed", self.indexed(&["grep", id])),
            ("trace ID, indexed", self.indexed(&["trace", id])),
            ("five minutes of events, indexed", self.indexed(&["events", "--around", moment, "--window=150s"])),
            ("all events, indexed", self.indexed(&["events"])),
        ];
        // From the disk, ripgrep's count is the quickest way through the bytes.
        let questions = if self.is_large { &mut scans } else { &mut searches };
        questions.push(("explain ID, indexed", self.indexed(&["explain", id])));
        questions.extend(name.map(|name| ("trace NAME, indexed", self.indexed(&["trace", name]))));
        self.compare("`rg -c ID`", self.ripgrep("-c", id), scans);
        self.compare("`rg -n ID`", self.ripgrep("-n", id), searches);
        if self.is_large {
            return;
        }
        let word_search = Job::new(&["rg", "-zc", "--no-ignore", "forbidden", &self.folder]);
        self.compare("`rg -zc WORD`", word_search, vec![("report beside a word", report(&[], &self.folder))]);
        self.compare(
            "`--threads 2`",
            report(&["--threads=2"], &self.folder),
            vec![("report on one thread", report(&["--threads=1"], &self.folder))],
        );
        self.compare(
            "`--threads 2`",
            report(&["--threads=2"], &largest),
            vec![("the largest file on one thread", report(&["--threads=1"], &largest))],
        );
        let lnav = Job::new(&["lnav", "-n", "-r", "-c", ";SELECT count(*) FROM all_logs", &self.folder]);
        self.compare("lnav, counting records", lnav, vec![("report beside lnav", report(&[], &self.folder))]);
    }

    fn archive_figures(&self, given: Option<&PathBuf>, bytes: u64) -> Result<(), Box<dyn Error>> {
        let kinds = [
            ("report on .tar.xz", "xz", "xz -3 -T1"),
            ("report on .tar.xz of many blocks", "xz", "xz -1 -T2"),
            ("report on .tar.gz", "gzip", "gzip"),
        ];
        for (name, tool, packer) in kinds.into_iter().filter(|(name, ..)| self.wants(name)) {
            let given =
                given.filter(|given| name.ends_with(".tar.xz") && given.extension().is_some_and(|end| end == "xz"));
            let archive = given.cloned().unwrap_or(self.scratch.join("archive"));
            if given.is_none() {
                shell(&format!(r#"tar -cf - -C "$1" . | {packer} > "$2""#), &[Path::new(&self.folder), &archive])?;
            }
            let archive = archive.display().to_string();
            self.compare(
                &format!("`{tool} -dc`"),
                Job::new(&[tool, "-dc", &archive]),
                vec![(name, self.unindexed(&["report"], &archive))],
            );
            eprintln!(
                "{name}: the index takes {:.1}% of the unpacked size",
                100.0 * measure::size(&self.scratch.join("fresh")) as f64 / bytes as f64
            );
        }
        Ok(())
    }
}

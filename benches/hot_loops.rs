//! The hot loops, each beside a peer on the same bytes.

use std::fs;
use std::hint::black_box;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use logbraid::internals;

const BLOCK_BYTES: usize = 256 * 1024;
const LOGS: [(&str, &str); 8] = [
    ("oslo", "magnum-sosreport/var/log/barbican/barbican-api.log"),
    ("oslo-tracebacks", "magnum-sosreport/var/log/magnum/magnum-conductor.log"),
    ("apache-access", "magnum-sosreport/var/log/apache2/other_vhosts_access.log"),
    ("haproxy-in-syslog", "magnum-sosreport/var/log/haproxy.log"),
    ("klog", "kubernetes-nodes/alder-cp-0/var/log/kube-apiserver.log"),
    ("etcd-zap", "kubernetes-nodes/alder-cp-0/var/log/etcd.log"),
    ("etcd-capnslog", "kubernetes-nodes/alder-cp-2/var/log/etcd.log"),
    ("k8s-audit", "kubernetes-nodes/alder-cp-0/var/log/kube-apiserver-audit.log"),
];

fn block_of(log: &str) -> Vec<u8> {
    let text = fs::read(format!("corpus/{log}")).expect("the corpus is beside the benchmarks");
    text.repeat(BLOCK_BYTES.div_ceil(text.len()))
}

fn survey(criterion: &mut Criterion) {
    let block = block_of(LOGS[0].1);
    let uuid = regex::bytes::Regex::new("(?i-u)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}").expect("a valid pattern");
    let keep = |at: usize| {
        black_box(at);
    };
    let mut group = criterion.benchmark_group("uuids-and-newlines");
    group.throughput(Throughput::Bytes(block.len() as u64));
    group.bench_function("chosen", |bencher| bencher.iter(|| internals::survey(&block, keep, keep)));
    group.bench_function("regex", |bencher| bencher.iter(|| uuid.find_iter(&block).count()));
}

fn parsers(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("index-block");
    for (name, log) in LOGS {
        let block = block_of(log);
        group.throughput(Throughput::Bytes(block.len() as u64));
        group.bench_function(name, |bencher| bencher.iter(|| internals::index_block(&block)));
    }
}

/// oslo's header up to the message, as nom reads it.
fn oslo_header(line: &[u8]) -> nom::IResult<&[u8], impl Sized, ()> {
    use nom::Parser;
    use nom::bytes::complete::{tag, take_until};
    use nom::character::complete::{alpha1, digit1, u32};
    let time = (u32, tag("-"), u32, tag("-"), u32, tag(" "), u32, tag(":"), u32, tag(":"), u32, tag("."), u32);
    let context = nom::combinator::opt((tag(" ["), take_until("]")));
    (time, tag(" "), digit1, tag(" "), alpha1, tag(" "), take_until(" "), context).parse_complete(line)
}

fn headers(criterion: &mut Criterion) {
    let block = block_of(LOGS[0].1);
    let lines: Vec<&[u8]> = block.split(|&byte| byte == b'\n').collect();
    let mut group = criterion.benchmark_group("oslo-header");
    group.throughput(Throughput::Bytes(block.len() as u64));
    group.bench_function("cursor", |bencher| bencher.iter(|| internals::read_headers(&lines)));
    group.bench_function("nom", |bencher| {
        bencher.iter(|| lines.iter().filter(|line| black_box(oslo_header(line)).is_ok()).count())
    });
}

criterion_group!(benches, survey, parsers, headers);
criterion_main!(benches);

use crate::support::*;

/// Asks twice, since the second answer comes from the cache. Returns how many records were read.
fn partial(desk: &Desk, bundle: &str, warning: &str) -> usize {
    let counts = [0, 1].map(|_| {
        let ran = desk.run(&["events", bundle]);
        assert_eq!(ran.status, 0, "{}", ran.err);
        says(&ran.err, warning);
        ran.out.lines().count()
    });
    assert_eq!(counts[0], counts[1]);
    assert_eq!(desk.run(&["report", "--strict", bundle]).status, 2);
    says(&std::fs::read_to_string(desk.path("timeline.html")).unwrap(), warning);
    counts[0]
}

fn archive() -> Vec<u8> {
    tar(&[
        ("b/a.log", numbered_log(10).as_bytes()),
        ("b/b.log", numbered_log(5_000).as_bytes()),
        ("b/c.log", numbered_log(10).as_bytes()),
    ])
}

#[test]
fn a_missing_or_unreadable_bundle_is_an_error_with_its_name() {
    let desk = Desk::new();
    desk.file("junk.bin", (0..=255u8).cycle().take(4096).collect::<Vec<_>>()).file("stub.gz", &gzip(b"text")[..11]);
    for (bundle, cause) in
        [("gone.tar.xz", "No such file"), ("junk.bin", "neither text nor an archive"), ("stub.gz", "cut short")]
    {
        let ran = desk.run(&["report", bundle]);
        assert_eq!(ran.status, 2, "{bundle}");
        [bundle, cause].iter().for_each(|part| says(&ran.err, part));
    }
}

#[test]
fn a_cut_archive_gives_what_it_holds() {
    let (desk, plain) = (Desk::new(), archive());
    let packed = gzip(&plain);
    assert!(
        partial(desk.file("b.tgz", &packed[..packed.len() / 2]), "b.tgz", "b.log: the gzip data is cut short") > 2_000
    );
    assert!(partial(desk.file("b.tar", &plain[..plain.len() / 2]), "b.tar", "b.log: the archive is cut short") > 2_000);
    assert_eq!(partial(desk.file("b.tar", &plain[..1536]), "b.tar", "cut short; reading stopped after b/a.log"), 10);
}

#[test]
fn a_flipped_byte_is_noticed() {
    let (desk, mut plain) = (Desk::new(), archive());
    let mut packed = gzip(&plain);
    let checksum = packed.len() - 6;
    packed[checksum] ^= 1;
    assert_eq!(partial(desk.file("b.tgz", packed), "b.tgz", "the gzip data is damaged"), 5_020);
    plain[1536 + 5] ^= 1;
    assert_eq!(partial(desk.file("b.tar", plain), "b.tar", "a header is damaged after b/a.log"), 20);
}

#[test]
fn a_damaged_member_does_not_stop_the_others() {
    let (desk, rotated, journal) =
        (Desk::new(), gzip(numbered_log(100).as_bytes()), crate::formats::journal(&["one", "two", "three"]));
    let members = [
        ("b/a.log.1.gz", &rotated[..rotated.len() - 4]),
        ("b/system.journal", &journal[..journal.len() - 40]),
        ("b/z.log", &numbered_log(5).into_bytes()),
    ];
    desk.file("b.tar", tar(&members));
    assert_eq!(partial(&desk, "b.tar", "a.log.1.gz: the gzip data is cut short"), 107);
    assert_eq!(partial(&desk, "b.tar", "system.journal: the journal is damaged after entry 2"), 107);
}

#[test]
fn an_unreadable_file_is_named() {
    let desk = Desk::new();
    desk.file("b/open.log", numbered_log(3)).file("b/shut.log", numbered_log(3));
    // Root reads anything, unless it gives that right up.
    let ran = desk.shell("chmod 0 b/shut.log; [ $(id -u) = 0 ] && as='setpriv --bounding-set=-dac_override,-dac_read_search'; $as logbraid events --strict b");
    assert_eq!((ran.status, ran.out.lines().count()), (2, 3), "{}", ran.err);
    says(&ran.err, "shut.log: not read: Permission denied");
}

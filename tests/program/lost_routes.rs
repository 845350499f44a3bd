//! A route that used to work and now answers only 404 or 413 has failed. Other such answers are the clients' affair.

use crate::support::*;

/// Half an hour of `/cart` and `/`, then ten minutes of `/` and of what `later` gives for each tenth second.
fn titles(later: impl Fn(u32) -> (String, u16)) -> Vec<String> {
    let line = |second: u32, (path, status): (String, u16)| {
        let time = format!("08/Jun/2024:10:{:02}:{:02} +0000", second / 60, second % 60);
        format!("192.0.2.7 - - [{time}] \"GET {path} HTTP/1.1\" {status} 512 \"-\" \"curl\"\n")
    };
    let pair = |second: u32| {
        let own = if second < 1800 { ("/cart".to_owned(), 200) } else { later(second) };
        line(second, ("/".to_owned(), 200)) + &line(second, own)
    };
    let desk = Desk::new();
    desk.file("b/var/log/nginx/access.log", (0..2400).step_by(10).map(pair).collect::<String>());
    desk.column(&["incidents", "b"], "title")
}

#[test]
fn a_route_that_has_answered_only_404_or_413_since_it_last_worked_is_a_failure() {
    for status in [404, 413] {
        assert_eq!(titles(|_| ("/cart".to_owned(), status)), [format!("nginx answers with HTTP {status}")]);
    }
}

#[test]
fn misses_beside_successes_on_pages_that_never_worked_or_that_have_ended_are_none() {
    assert_eq!(titles(|second| ("/cart".to_owned(), if second % 30 == 0 { 200 } else { 404 })), [""; 0]);
    assert_eq!(titles(|_| ("/wp-login.php".to_owned(), 404)), [""; 0]);
    assert_eq!(titles(|second| ("/cart".to_owned(), if second < 2100 { 404 } else { 200 })), [""; 0]);
}

#[test]
fn a_route_is_lost_too_where_the_proxys_pod_was_replaced_at_that_moment() {
    let log = |seconds: std::ops::Range<u32>, status: u16| -> String {
        let line = |second: u32| {
            let (time, request) = (format!("10:{:02}:{:02}", second / 60, second % 60), "\"GET /cart HTTP/1.1\"");
            format!("2024-06-08T{time}Z stdout F 192.0.2.7 - - [08/Jun/2024:{time} +0000] {request} {status} 512\n")
        };
        seconds.step_by(10).map(line).collect()
    };
    let desk = Desk::new();
    desk.file("b/var/log/pods/edge_gate-7b9d6c58f-4hx9t_1/proxy/0.log", log(0..1800, 200));
    desk.file("b/var/log/pods/edge_gate-56d95fd5c-w2zrk_2/proxy/0.log", log(1800..2400, 404));
    assert_eq!(desk.column(&["incidents", "b"], "title"), ["pod edge/gate-56d95fd5c-w2zrk answers with HTTP 404"]);
}

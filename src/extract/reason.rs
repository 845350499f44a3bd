//! The part of a message that says why, short enough for a title.

use std::borrow::Cow;

use super::meaning;
use crate::base::text::{self, regex};

/// A title that quotes more of a record no longer reads as a headline.
pub const QUOTED_CHARACTERS: usize = 120;
/// An error of the system, such as `No such file or directory`, says nothing without what it is about.
const SHORTEST_REASON: usize = 40;

/// A reason of this length is a sentence, and what follows it is detail.
const WHOLE_REASON: usize = 60;

/// Errors wrap one another, so the reason stands last, and what leads up to it is left out.
pub fn reason(words: &str) -> String {
    let plain =
        regex!(r#"\\?"|\b(?:err|error|msg)=|^(?:\[?\w*\]? )?(?:ERROR|FATAL|WARN(?:ING)?):? +|^\d+#\d+: \*\d+ |, client: \S+, server: .*"#)
            .replace_all(words, "");
    // A command's output is quoted with its line ends escaped.
    let lines = || plain.split("\\n");
    let plain = lines().find(|line| meaning::gives_reason(line)).or(lines().next()).unwrap_or_default();
    let plain = regex!(r"(?:\\x[0-9a-f]{2}(?:\\[a-z]\b|[@?])?){4,}\S*").replace_all(plain, "…");
    let plain = if plain.len() > QUOTED_CHARACTERS { without_asides(&plain) } else { Cow::from(&*plain) };
    let starts = [0].into_iter().chain(plain.match_indices(": ").map(|(at, _)| at + 2));
    let is_too_long =
        |start: &usize| plain.len() - start > QUOTED_CHARACTERS && meaning::gives_reason(&plain[*start..]);
    let mut start = 0;
    for next in starts.skip(1) {
        let is_sentence =
            plain.len() - next >= SHORTEST_REASON && plain[next..].contains(' ') && !ends_an_aside(&plain[next..]);
        let last_clause = plain[start..next - 2].rsplit(": ").next().unwrap_or_default();
        if last_clause.len() >= WHOLE_REASON && meaning::gives_reason(last_clause) && next - start <= QUOTED_CHARACTERS
        {
            break;
        }
        if is_too_long(&start) && is_sentence && meaning::gives_reason(&plain[next..]) {
            start = next;
        }
    }
    let first_sentence = plain[start..].split_once(". ").map(|(first, _)| first);
    let suffices = |first: &&str| plain.len() - start > QUOTED_CHARACTERS && meaning::gives_reason(first);
    let said = first_sentence.filter(suffices).unwrap_or(&plain[start..]);
    with_its_ending(said.trim_end_matches('.'))
}

fn ends_an_aside(words: &str) -> bool {
    [('(', ')'), ('[', ']')]
        .into_iter()
        .any(|(open, close)| words.find(close).is_some_and(|end| !words[..end].contains(open)))
}

/// Where no clause is known for a reason, the first says what failed and the last says how.
fn with_its_ending(said: &str) -> String {
    let is_a_chain = said.len() > QUOTED_CHARACTERS && !meaning::gives_reason(said);
    let clauses = said.split_once(": ").zip(said.rsplit_once(": ")).filter(|_| is_a_chain);
    match clauses.filter(|((first, _), (before, last))| {
        first.len() < before.len() && last.len() <= SHORTEST_REASON && last.contains(' ')
    }) {
        Some(((first, _), (_, last))) => format!("{}: … {last}", text::shorten(first, QUOTED_CHARACTERS)),
        None => text::shorten(said, QUOTED_CHARACTERS).into_owned(),
    }
}

/// Addresses, IDs and modules in brackets would crowd out the reason, unless that stands in them.
fn without_asides(words: &str) -> Cow<'_, str> {
    let aside = regex!(r" <[\d.]+>| \((?:\w+\.)+\w+Error\)| ?\((?:[^()]|\([^()]*\)){40,}\)");
    let is_told_outside = meaning::gives_reason(&aside.replace_all(words, ""));
    aside.replace_all(words, |found: &regex::Captures| {
        if meaning::gives_reason(&found[0]) && !is_told_outside { found[0].to_owned() } else { String::new() }
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_long_message_keeps_its_reason_and_loses_what_surrounds_it() {
        for (words, expected) in [
            (
                "OperationalError: (pymysql.err.OperationalError) (1142, \"INSERT command denied to user 'shop'@'192.0.2.110' for table `shop`.`order_lines`\")",
                "OperationalError: (1142, INSERT command denied to user 'shop'@'192.0.2.110' for table `shop`.`order_lines`)",
            ),
            (
                "7#7: *9 open() \"/srv/a.css\" failed (13: Permission denied), client: 192.0.2.1, server: shop, request: \"GET /a.css\"",
                "open() /srv/a.css failed (13: Permission denied)",
            ),
            (
                "Failed to pull image \"web:2\": rpc error: code = Unknown desc = failed to copy: 429 Too Many Requests - Server message: toomanyrequests: You have reached your pull rate limit. You may increase the limit by authenticating and upgrading: https://registry.example/increase-the-rate-limit",
                "You have reached your pull rate limit",
            ),
            (
                "Failed to pull image \"shop/web:2\": failed to pull and unpack image \"docker.io/shop/web:2\": pull access denied, repository does not exist or may require authorization: server message: insufficient_scope: authorization failed",
                "pull access denied, repository does not exist or may require authorization: server message: insufficient_scope: authori…",
            ),
            (
                "Failed to pull image \"registry.example/shop/web:2\": rpc error: code = NotFound desc = failed to resolve reference \"registry.example/shop/web:2\": not found",
                "Failed to pull image registry.example/shop/web:2: … not found",
            ),
            (
                "Each of the hosts that the query was sent to failed (tried: db-1:3333) - no available connection, and the queue has reached its max size 256",
                "Each of the hosts that the query was sent to failed (tried: db-1:3333) - no available connection, and the queue has rea…",
            ),
        ] {
            assert_eq!(super::reason(words), expected);
        }
    }
}

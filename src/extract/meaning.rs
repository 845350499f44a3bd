//! What kind of thing a message says, judged by its words alone. Most real causes are in no catalogue.

use crate::base::text::regex;

/// It gives a reason that the writer found out for itself: a limit, a refusal, something missing, expired or corrupt.
pub fn gives_reason(words: &str) -> bool {
    regex!(
        r"(?xi-u)
          no\ space\ left | (?:disk|table|queue|pool|buffer|filesystem|volume|device)\ (?:is\ )?full | read-only\ file
        | out\ of\ (?:memory|disk|space) | cannot\ allocate | too\ many | exhausted | \bquota | limit\ (?:\w+\ )?(?:reached|exceeded)
        | exceed(?:s|ed)\ (?:the\ )?(?:\w+\ )?(?:max|limit) | insufficient | not\ enough
        | permission\ denied | access\ denied | not\ permitted | authentication\ failed | (?:invalid|wrong|incorrect)\ (?:password|credentials)
        | \bexpired\b | not\ (?:yet\ valid|valid\ yet) | unknown\ authority | verify\ failed | bad\ certificate | certificate\ is\ valid\ for
        | already\ in\ use | corrupt | checksum | \bmismatch | inconsisten | incompatible | (?:is\ )?not\ supported | unsupported
        | unknown\ (?:flag|option|command|variable|field|directive|setting|column) | unrecognized | not\ defined | syntax\ error
        | (?:parse|parsing)\ (?:error|[!-~]*\ ?config) | invalid\ (?:config|value|option) | segfault | segmentation\ fault
        | (?:n't|not|failed\ to|unable\ to)\ (?:parse|unmarshal) | invalid\ character | unexpected\ token | malformed
        | no\ module\ named | exec\ format\ error | executable\ file\ not\ found | unable\ to\ find\ a
        "
    )
    .is_match(words)
}

/// The reasons that count even in a warning, since no program gives them about a harmless setting.
pub fn is_serious(words: &str) -> bool {
    regex!(r"(?i-u)no space left|out of (?:memory|disk|space)|too many|exhausted|corrupt|(?:ID|version|checksum) mismatch|(?:certificate|password) (?:has |is )?expired|permission denied|no module named").is_match(words)
}

/// It says only that something else did not answer, or failed.
pub fn is_symptom(words: &str) -> bool {
    regex!(
        r"(?xi-u)
          conn(?:ection)?\ ?(?:was\ )?(?:refused|reset|closed|lost|aborted|failed|error) | ECONN | EHOSTUNREACH | lost\ connection | link\ failure
        | timed?[\ -]?out | deadline\ ?exceeded | context\ canceled | request\ canceled | took\ too\ long | broken\ pipe | close\ sent | ZERO_RETURN | closed\ (?:network|pipe) | \bEOF\b
        | no\ route\ to\ host | unreachable | unavailable | no\ reachable | no\ reply | not\ respond | bad\ gateway
        | (?:cannot|can't|could\ not|unable\ to|failed\ to)\ (?:connect|reach|establish|contact)
        | internal\ server\ error | HTTP\ 5\d\d | (?:status|code)[[:punct:][:space:]]{1,3}5\d\d\b | HTTP/\d\.\d[[:punct:][:space:]]{1,3}5\d\d\b
        | (?:SERVICE|HOST)\ ALERT | in\ (?:an\ )?error\ state | back-?off | probe\ failed | not\ ready | unhealthy | dependency\ failed | lost\ (?:the\ )?TCP
        "
    )
    .is_match(words)
}

/// A process's last line need not call itself an error.
pub fn may_explain_exit(words: &str) -> bool {
    let complains = regex!(
        r"(?i-u)\b(?:error|fail\w*|fatal|panic|cannot|can't|unable|could not|couldn't|invalid|unknown|missing|no such|not found|refus\w+|denied|must|required|exception)\b"
    );
    gives_reason(words)
        || words.starts_with("E: ")
        || words.contains(" E: ")
        || complains.is_match(words) && !words.trim_start().starts_with('-')
}

/// A service turned a request down because of what it asked for, or who asked.
pub fn blames_client(words: &str) -> bool {
    regex!(r"(?i-u)^\w*(?:NotFound|Unauthorized|Forbidden|BadRequest|ValidationError)\b").is_match(words)
}

/// What a program says when it is told to stop.
pub fn is_orderly_stop(words: &str) -> bool {
    regex!(r"(?i-u)SIGTERM|SIGHUP|signal:? (?:15|terminated)|graceful|Server closed|\(Terminated\)|status=(?:0/|15/TERM|143/)|Reloading|Reexecuting").is_match(words)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reasons_symptoms_and_stops_are_told_apart() {
        for (words, reason, symptom, stop) in [
            ("write /data/wal: no space left on device", true, false, false),
            ("dial tcp 10.0.0.7:5432: connect: connection refused", false, true, false),
            ("a.service: Main process exited, code=killed, status=15/TERM", false, false, true),
            ("could not price the order", false, false, false),
        ] {
            assert_eq!(
                (gives_reason(words), is_symptom(words), is_orderly_stop(words)),
                (reason, symptom, stop),
                "{words}"
            );
        }
    }
}

//! What kind of thing a message says, judged by its words alone. Most real causes are in no catalogue.

use crate::base::text::{bytes_regex, phrases, regex};

/// It gives a reason that the writer found out for itself: a limit, a refusal, something missing, expired or corrupt.
pub fn gives_reason(words: &str) -> bool {
    let words = &*without_false_reasons(words);
    is_systems_error(words) || explains(words) || points_into_settings(words) || !misses_socket(words) && phrases!(
        r"(?xi-u)
          no\ space | (?:disk|table|queue|pool|buffer|filesystem|volume|device)\ (?:is\ )?full | read[-\ ]only\ (?:file|replica|transaction|mode|option|slave) | (?-i:READONLY) | file\ too\ large
        | out\ of\ (?:memory|disk|space|shared) | \bOOM | cannot\ allocate | too\ many | too\ (?:slow|small|low|old) | exhausted | quota\ ?exceed | (?:over|exceed\w*)\ ?(?:\w+\ ){0,2}quota
        | (?:limit|max\w*)\ (?:\(\d+\)\ )?(?:(?:[^r\W]|r[^e]|re[^t])\w*\ )?(?:reached|exceeded) | (?:exceed(?:s|ed)|reached)\ (?:the\ |its\ )?(?:\w+\ )?(?:max_|maximum|limit)
        | space\ exceeded | range\ (?:is\ full|exceeded) | insufficient | (?:not|have)\ enough | are\ not\ enough | are\ reserved | no\ (?:more|remaining)\ | no\ (?:\w+\ )?(?:[^s\W]\w*|s[^e]\w*)\ available\b
        | denied | permission\ ?error | not\ (?:permitted|allowed|authorized) | forbidden | authentication\ (?:failed|required) | NOAUTH | WRONGPASS | login\ (?:was\ )?refused
        | (?:is|are|was)\ required | invalid\ character | invalid\ \w+:\  | invalid\ \w+\ config | (?:invalid|wrong|incorrect|bad)\ (?:auth\b|challenge|signature|password|credentials|key|name|config|value|option|argument|literal|parameter|number|port)
        | \bexpired\b | not\ (?:yet\ valid|valid\ yet) | unknown\ (?:authority|ca) | verif(?:y|ication)\ failed | bad\ certificate
        | certificate\ is\ valid\ for | (?:already|connection|port)\ in\ use | already\ (?:mounted|running) | corrupt | \bmismatch | inconsisten | incompatible
        | (?:does|do|did)(?:\ not|n't)\ (?:exist|match) | not\ supported | unsupported | would\ violate | deadlock\ (?:found|detected)
        | should\ be\ at\ (?:least|most) | name\ or\ password | unknown\ (?:driver|flag|option|command|variable|field|directive|setting|column|database|table|parameter|key) | unrecognized
        | (?:not\ |un)defined | (?:is\ not|must\ be)\ (?:set|specified|configured) | syntax\ ?error | (?:parse|parsing)\ (?:error|[!-~]*\ ?config)
        | segfault | segmentation\ fault | (?:n't|not|failed\ to|unable\ to)\ (?:parse|unmarshal|decrypt)
        | unexpected\ token | malformed | no\ module\ named | cannot\ import\ name | has\ no\ attribute | exec\ format\ error | no\ such\ (?:host|table|column) | name\ or\ service\ not\ known
        | executable\ file\ not\ found | command\ not\ found | not\ (?:found\ )?in\ \$?path\b | (?:secret|configmap|serviceaccount|vhost|database|role|image|manifest)\ (?:[!-~]+\ )?(?:not\ found|unknown) | \bresource\ [!-~]+\ not\ found | missing\ (?:required|request\ for|mandatory)
        | \bno\ [\w\ ]{3,24}\ (?:matching|was\ found) | \bno\ (?:\w+\ )?(?:key|certificate|credentials)\ found | \bno\ available\ (?:[^s\W]|s[^e]) | loop\ .{0,60}detected
        | no\ such\ file | (?:service|user|project|table|column|key|domain|host|library|kernel\ (?:headers|module))\ (?:[!-~]+\ )?not\ found | is\ (?:invalid|sealed|locked) | (?:user|account|project|domain|service|trust\w*)\ (?:[!-~]+\ )?is\ disabled
        | (?:password|request|key|token|certificate|signature)\ (?:was\ )?rejected | rejected\ by\ policy | bad\ (?:ownership|permissions) | not\ equal
        | (?:unable\ to|could\ not|couldn't)\ (?:find|locate)\ (?:an?\ |the\ )?\w+(?::|\ with\ name|\ named) | (?-i:\bnxdomain\b) | not\ in\ sudoers | target\ is\ busy | split[-\ ]brain | invalid\ \w+\ format | no\ default\ route | unable\ to\ (?:find\ a|locate\ ) | not\ be\ (?:parsed|decoded) | not\ find\ the\ requested\ resource
        | (?:bad|wrong|invalid|incorrect|failed|unexpected)\ (?:[!-~]+\ ){0,2}checksum | checksum\ ?(?:[!-~]+\ ){0,2}(?:error|exception|fail|invalid|incorrect|differ)
        | identical\ values | too\ (?:weak|long\ at\ line) | unknown\ filesystem\ type | already\ mapped | nothing\ provides | already\ (?:exists|issued|allocated|assigned|registered) | rate[\ -]?limit | \bno\ [\w.]+\ entry | not\ get\ lock"
    )
    .is_match(words.as_bytes())
}

/// Whatever the fault is, a writer that knows it says what to change, or which bound or rule was broken. One that got
/// no answer can only guess.
fn explains(words: &str) -> bool {
    phrases!(
        r"(?xi-u) (?:try|consider|please)\ (?:increas|rais|sett?|add|enabl|install|upgrad|resiz)(?:e|ing)?\b
        | you\ (?:may\ |might\ |will\ )?(?:need\ to|must|should|can)\ (?:add|set|increase|raise|enable|install|upgrade|resize|specify)
        | too\ ?(?:big|large) | (?:larger|greater|bigger|higher|smaller|lower)\ than\ (?:\w+\ ){0,2}(?:max|min|limit|allowed)
        | \bneeds?\ [\w/]+\ (?:rights|permissions?|privileges?)\b | \bdisallow | does\ not\ support | is\ blocked\ because | more\ than\ one\ [a-z] | (?-i:\bTooMany[A-Z]) | has\ (?:a\ )?duplicate | were\ invalid
        | \bno\ [\w\ -]{3,30}\ (?:found\ for|is\ available\ for) | (?-i:\b(?:ENOSPC|EMFILE|ENFILE|ENOMEM|EDQUOT|EROFS|EACCES|EADDRINUSE)\b)"
    )
    .is_match(words.as_bytes())
        && !is_unanswered(words)
}

/// A parser begins its complaint with the file and the line.
fn points_into_settings(words: &str) -> bool {
    bytes_regex!(r"(?-u)^/etc/[!-~]+:\d+: [!-~]").is_match(words.as_bytes())
        && !words.to_ascii_lowercase().contains("deprecated")
}

/// That a program has run out of attempts or of time says nothing of why. Nor does a count, or a lack that it mends or lives with.
fn without_false_reasons(words: &str) -> std::borrow::Cow<'_, str> {
    regex!(
        r"(?xi-u) (?:too\ many|exhausted|(?:exceeded|reached)\ (?:the\ )?max\w*)\ (?:\w+\ ){0,4}(?:retr|attempt)
        | (?:retr(?:y|ies)|attempts)\ (?:\w+\ )?(?:exhausted|exceeded|reached) | time(?:-?out|r)\ (?:has\ )?expired
        | oom_score | (?:not|(?:prun|purg|remov|delet|flush|clean)(?:ing|ed)(?:\ up)?(?:\ \d+)?)\ expired | \b0\ (?:expired|corrupt|denied) | keys\ expired:\ \d | rate\ limiter\ Wait | no\ server\ is\ available | (?:does\ not\ exist|not\ found)[!-~\ ]{0,120}[.,;]\ creating | (?:recv|read|reading|write|send)\ data:\ input/output\ error | retries\ \([\w\ ]*\)\ exhausted | mapping\ is\ invalid\.?$ | (?:connect:|connection:\ \[Errno\ 1\]|\(\[Errno\ 1\])\ operation\ not\ permitted | (?:set\ LC_\w+|change\ locale)\ [\ -~]{0,60}no\ such\ file | not\ found[,;.]\ (?:falling\ back|using|skipping) | (?:User|Deprecation|Future)Warning:\ [\ -~]* | not\ defined\ on\ plugin | no\ more\ errors | unable\ to\ retrieve\ OCI\ runtime\ error\ \([\ -(*-~]*\) | wrong\ fs\ type,\ bad\ option | no\ (?:weighed|valid)\ backends?\ (?:available|found|was)"
    )
    .replace_all(words, "")
}

/// The C library's and the loader's words for faults of the caller's own machine. A device that is gone or busy is left
/// out, since every clean-up races with something.
fn is_systems_error(words: &str) -> bool {
    phrases!(
        r"(?xi-u) cannot\ assign\ requested\ address | input/output\ error | stale\ (?:nfs\ )?file\ handle | no\ buffer\ space
        | argument\ list\ too\ long | structure\ needs\ cleaning | required\ key\ not\ available | illegal\ instruction
        | undefined\ symbol | cannot\ open\ shared\ object"
    )
    .is_match(words.as_bytes())
}

/// It says that it will try again.
pub fn retries(words: &str) -> bool {
    bytes_regex!(r"(?i-u)\bretry|\btry(?:ing)? again").is_match(words.as_bytes())
}

/// It says that this very work has been put back, to be done later.
pub fn puts_back(words: &str) -> bool {
    bytes_regex!(r"(?i-u)\bretry in \d|\bwill retry\b|\bretrying\b|up.for.retry|\battempt 1 ?(?:/|of) ?(?:[2-9]|\d\d)")
        .is_match(words.as_bytes())
        && !bytes_regex!(r"(?i-u)\bnot retrying|giving up|exhausted").is_match(words.as_bytes())
}

/// It has run out of connections, workers or room in a queue.
pub fn is_congested(words: &str) -> bool {
    bytes_regex!(r"(?i-u)no more conn|too many (?:conn|client|request)|pool (?:is )?(?:full|exhausted)|queue (?:is )?full|max_(?:conn|client|children|workers)")
        .is_match(words.as_bytes())
}

/// A pool tests a connection before it lends it, and opens another where that fails. If that fails too, it says so.
pub fn replaces_a_connection(words: &str) -> bool {
    words.contains("found disconnected; reconnecting")
}

/// The kernel did not let it do something.
pub fn was_denied(words: &str) -> bool {
    bytes_regex!(r"(?i-u)permission denied|operation not permitted").is_match(words.as_bytes())
}

/// The storage beneath a file failed it.
pub fn meets_bad_storage(words: &str) -> bool {
    bytes_regex!(r"(?i-u)input/output error|read-only file system|structure needs cleaning").is_match(words.as_bytes())
}

/// Any program on the same machine would meet the same.
pub fn tells_of_its_machine(words: &str) -> bool {
    meets_bad_storage(words)
        || bytes_regex!(r"(?i-u)no space left|cannot allocate memory|open files in system").is_match(words.as_bytes())
}

/// Something that it needs is not there.
pub fn misses_something(words: &str) -> bool {
    bytes_regex!(r"(?i-u)not (?:be )?found|no such|does(?: not|n't) exist|no endpoints|missing")
        .is_match(words.as_bytes())
}

/// A login was refused, and it does not say why.
pub fn fails_login(words: &str) -> bool {
    bytes_regex!(r"(?i-u)authentication failed|requires authentication|\bunauthorized\b|credentials? (?:is |are )?(?:not |in)valid").is_match(words.as_bytes())
}

/// A database says that someone gave it a wrong password.
pub fn refuses_password(words: &str) -> bool {
    bytes_regex!(r"(?-u)password authentication failed for user|Access denied for user .*using password: YES")
        .is_match(words.as_bytes())
}

/// AppArmor or SELinux says what it did not let a program do.
pub fn denies(words: &str) -> bool {
    bytes_regex!(r#"(?-u)apparmor="DENIED"|avc: +denied .*permissive=0"#).is_match(words.as_bytes())
}

/// A server that is gone takes its socket's file with it.
fn misses_socket(words: &str) -> bool {
    bytes_regex!(r"(?i-u)(?:connect\(\) to|dial unix|on socket) .{0,200}no such file").is_match(words.as_bytes())
}

/// The caller's own machine gave it no socket, so the call never left.
pub fn lacks_a_socket(words: &str) -> bool {
    bytes_regex!(r"(?i-u)(?:socket|connect|dial|new connection).{0,120}(?:too many open files|no buffer space)|open files - socket")
        .is_match(words.as_bytes())
}

/// RabbitMQ names both ends of a connection that a client opened, and has called neither.
pub fn is_of_an_incoming_connection(words: &str) -> bool {
    bytes_regex!(r"(?-u)connection <[\d.]+> \(\S+ -> ").is_match(words.as_bytes())
}

/// The writer's own installation lacks something, so what it names was never called.
pub fn lacks_a_part(words: &str) -> bool {
    bytes_regex!(r"(?i-u)unknown driver|no module named|command not found|cannot open shared object")
        .is_match(words.as_bytes())
}

/// A call got no answer at all.
pub fn is_unanswered(words: &str) -> bool {
    // A database answers with these, a consumer, a service or a card overruns its own time, a flag is only named, and an image's tag is no host.
    let words = &*regex!(
        r"(?i-u)lock (?:wait )?timeout|poll timeout|watchdog timeout|transmit queue \d+ timed out|tx[ _]timeout|QID \d+ timeout|many connection errors|--[\w-]+|resolve reference"
    )
    .replace_all(words, "");
    misses_socket(words) || phrases!(
        r"(?xi-u)
          conn(?:ection)?\ ?(?:was\ )?(?:refused|failed|error) | connect:\ operation\ not\ permitted | ECONNREFUSED | EHOSTUNREACH | lost\ connection | link\ failure
        | timed[\ -]?out | gateway\ time-?out | timeout(?:[^=\w:]|$) | deadline\ ?exceeded | no\ route\ to\ host | unreachable | no\ reachable | no\ reply | not\ respond
        | (?:cannot|can't|could\ not|unable\ to|failed\ to)\ (?:connect|reach|establish|contact|resolve) | name\ resolution
        | no\ live\ upstream | no\ servers?\ available | gone\ away | went\ away | missed\ heartbeat | \bis\ down | while\ server\ was\ not\ ready"
    )
    .is_match(words.as_bytes())
}

/// The call reached its host, where nothing listened.
pub fn is_refused(words: &str) -> bool {
    bytes_regex!(r"(?i-u)conn(?:ection)? ?(?:was )?refused|Errno 111").is_match(words.as_bytes())
}

/// The broker took the call, and whoever should have served it did not reply.
pub fn misses_a_reply(words: &str) -> bool {
    words.contains("waiting for a reply")
}

/// It did not learn the address of what it wanted to call.
pub fn is_unresolved(words: &str) -> bool {
    bytes_regex!(r"(?i-u)\blookup [\w.-]+(?: on [!-~]+)?: |name resolution|NameResolution|Name or service not known|(?:cannot|can't|could not|unable to|failed to) (?:resolve|translate host)")
        .is_match(words.replace("resolve reference", "").as_bytes())
}

/// It says only that something else did not answer, or failed.
pub fn is_symptom(words: &str) -> bool {
    is_unanswered(words) || tells_of_another(words)
}

/// It got an answer, and says only that that was a failure.
pub fn tells_of_another(words: &str) -> bool {
    let tells_of_another = phrases!(
        r"(?xi-u)
          conn(?:ection)?\ ?(?:was\ |is\ |already\ )?(?:reset|closed|lost|aborted) | aborted\ connection | closed\ (?:the\ )?connection | ECONN
        | context\ canceled | request\ canceled | took\ too\ long | broken\ pipe | close\ sent | ZERO_RETURN | closed\ (?:network|pipe)
        | \bEOF\b | unavailable | bad\ gateway | internal\ server\ error | HTTP\ 5\d\d | (?:status|code)[[:punct:][:space:]]{1,3}5\d\d\b
        | HTTP/\d\.\d[[:punct:][:space:]]{1,3}5\d\d\b | (?:SERVICE|HOST)\ ALERT | ^CRITICAL\ -\ | in(?:to)?\ (?:an\ )?error\ state | back-?off | awaiting\ error\ resolution | probe\ failed
        | not\ ready | unhealthy | operator\ [!-~]+\ is\ degraded | dependency\ failed | lost\ (?:the\ )?TCP | became\ inactive | exit\ (?:status|code) | non-zero\ exit
        | failed\ to\ fetch\ token | decode\ an\ event\ from\ the\ watch\ stream | check\ [!-~]+\ failure | slow\ (?:ops|request) | blocked\ for
        | (?:recv|read|reading|write|send)\ data:\ input/output\ error | (?-i:[a-z]Timeout(?:Error|Exception)?:\ )
        | (?:check|see)\ (?:[\w-]+\ ){0,3}logs?\ (?:[!-~]+\ )?for\ (?:more|details)"
    );
    tells_of_another.is_match(words.as_bytes()) || only_says_it_failed(words)
}

/// As `BOOT FAILED` and `Volume 7: create failed` do.
fn only_says_it_failed(words: &str) -> bool {
    bytes_regex!(r"(?i-u)^\s*(?:\w+ [\w-]+: )?[a-z]+ failed[.!]?\s*$|^exiting \(due to fatal error\)|: fatal errors found in configuration")
        .is_match(words.as_bytes())
}

/// Something is not as it should be, whatever level it is logged at.
pub fn complains(words: &str) -> bool {
    sounds_wrong(words) || gives_reason(words) || is_unanswered(words)
}

/// It has one of the words that complaints have.
pub fn sounds_wrong(words: &str) -> bool {
    let complaint = phrases!(
        r"(?xi-u) \b(?:errors?:|error\ |fail(?:ed|ure|ing|s)|fatal|panic|cannot|can't|unable|could\ not|couldn't|invalid|missing|no\ such|not\ found
        | not\ (?:present|up\ to\ date|ready|running|known|valid)|unmatched|unexpected|conflict\w*|duplicate|lost|unhealthy|denying|ignoring|giving\ up | refus\w+|reject\w*|must|required|exception|unschedulable|not\ using|with?hold\w*|dropp\w+|abort\w*|killed|stuck)\b | (?-i:[a-z]Failed\b) | _REJECT | _DROP | ^E:\ "
    );
    let counts_none = bytes_regex!(
        r"(?i-u)\b0 (?:fail|err)|(?:fail\w*|errors?)[=:] ?(?:0|false|null|<nil>|none)\b|^\s*-|^no |no more errors|not found, creating|\x22type\x22:\x22Reject\x22"
    );
    complaint.is_match(words.as_bytes()) && !counts_none.is_match(words.as_bytes())
}

/// It leaves some work undone on purpose, which only whoever waits for that work minds.
pub fn skips_work(words: &str) -> bool {
    bytes_regex!(r"(?i-u)\bskipp(?:ed|ing)\b").is_match(words.as_bytes())
}

/// It runs on a standby, and leaves the work to the primary.
pub fn leaves_it_to_the_primary(words: &str) -> bool {
    bytes_regex!(
        r"(?i-u)\b(?:is a (?:standby|replica)|not (?:the )?(?:primary|leader))\b.*\b(?:nothing to do|skipping)\b"
    )
    .is_match(words.as_bytes())
}

/// It says outright that something was not done.
pub fn tells_of_failure(words: &str) -> bool {
    bytes_regex!(r"(?i-u)fail|error|refus|reject|cannot|could not|unable|denied").is_match(words.as_bytes())
}

/// Something was made to wait, or took long.
pub fn tells_of_delay(words: &str) -> bool {
    bytes_regex!(
        r"(?i-u)\b(?:slow|still waiting|delaying|throttl(?:ed|ing)|took too long|duration: \d{3,}[\d.]* ms|lock wait|pause full|full gc)\b"
    )
    .is_match(words.as_bytes())
}

/// A service gives up on a resource, and marks it so.
pub fn marks_as_failed(words: &str) -> bool {
    bytes_regex!(
        r#"(?x-u) (?i:\b(?:sett?ing|updating|marking|set|moved?|moving)\b .{0,80} \b(?:to|as))
        (?: (?:\ status|\ state)?\ '?(?:ERROR|FAILED)\b | (?:\ \w+)?\ (?:status|state)\ ["'][\w\ ]{0,20}(?:failed|error)["'] )
        | \bMarking\ \w+\ failed: | (?:\bstatus:?|\bStack)\ (?:CREATE|UPDATE|DELETE)[_\ ]FAILED\b"#
    )
    .is_match(words.as_bytes())
}

/// An exception that no program raises on purpose, at whatever level it is logged.
pub fn is_bug(words: &str) -> bool {
    bytes_regex!(r"(?-u)\b(?:Type|Attribute|Key|Index|Name|UnboundLocal|ZeroDivision)Error\b|NullPointerException|nil pointer dereference").is_match(words.as_bytes())
}

/// It says that something is absent or went wrong, and neither what nor why.
pub fn is_vague(words: &str) -> bool {
    bytes_regex!(
        r"(?i-u)not (?:be )?found|unknown (?:exception|error)|unexpected (?:exception|error)|internal error\.?$"
    )
    .is_match(words.as_bytes())
}

/// The class of an exception that a web service turns into a status of 400 to 499.
pub fn names_refusal(exception: &str) -> bool {
    bytes_regex!(r"(?-u)NotFound|Unauthorized|Forbidden|BadRequest|ValidationError|Invalid[A-Z]|Conflict|Quota|LimitExceeded|NotAuthorized").is_match(exception.as_bytes())
}

/// A web server, database or API server says what a client did wrong.
pub fn blames_client(words: &str) -> bool {
    // A server that has run out of something answers 409 all the same.
    !words.contains("No more ") && phrases!(
        r#"(?xi-u) forbidden\ by\ rule | \(client\ error\) | client\ (?:intended|sent|denied|prematurely) | open\(\)\ .*failed\ \(2:.*client: | File\ does\ not\ exist: | SSL_do_handshake\(\)\ failed.*while\ SSL\ handshaking,\ client: | ^Not\ Found:\ / | ^\w+(?:ValidationFailed|ParameterMissing): | webob\.exc\.HTTP(?:NotFound|BadRequest|Conflict)
        | ^Validation\ for\ CIDR:.*overlaps | Aborted\ connection\ .*error\ (?:reading|writing)\ communication | directory\ index\ of | login\ required | duplicate\ (?:key|entry) | violates\ (?:\w+[\ -]){1,2}constraint | invalid\ input\ syntax | value\ too\ long
        | ^http:\ TLS\ handshake\ error\ from\ [!-~]+\ EOF | queue\.declare\ caused\ a\ channel\ exception\ not_found:\ no\ queue | invalid\ bearer\ token"?\s*$ | ^SSL_accept\ error\ from | ^lost\ connection\ after\ [A-Z] | hostname\ [!-~]+\ does\ not\ resolve\ to\ address | :\ password\ mismatch,\ client: | kex_exchange_identification | ^banner\ exchange: | \{bad_header, | \{handshake_timeout,handshake\} | rejected\ connection.*(?:not\ look\ like\ a\ TLS|client\ offered\ only) | \[preauth\] | invalid\ user\b | ^Failed\ password\ for | ^pam_unix\(sshd:auth\) | ^PAM\ \d+\ more\ authentication | oidc:\ token\ is\ expired | DETAIL:\ +(?:Key|Failing\ row) | \bSTATEMENT:\  | admission\ webhook\ .*denied | rejected\ by\ webhook"#
    )
    .is_match(words.as_bytes())
}

/// What an application warns of when a user errs. As an error, or from a part of the platform, the same words may be a fault.
pub fn tells_of_a_users_slip(words: &str) -> bool {
    bytes_regex!(
        r"(?i-u)\b(?:login failed|failed login|(?:bad|wrong|incorrect) password|already (?:exists|taken|registered))\b"
    )
    .is_match(words.as_bytes())
}

/// What a program says when it is told to stop, finds that something is already gone, or will simply try again.
pub fn is_passing(words: &str) -> bool {
    phrases!(
        r"(?xi-u) SIGTERM | SIGHUP | signal:?\ +(?:15|terminated) | graceful | http:\ Server\ closed | \(Terminated\) | status=(?:0/|15/TERM|143/) | mysqld?\.service:.*status=16/
        | ^Reloading\b[^:]*$ | returns\ successfully | Reexecuting | ^Exception\ ignored | (?:User|Deprecation|Future)Warning:\  | object\ has\ been\ modified | code\ =\ NotFound | will\ retry\ with\ the\ latest
        | terminating\ connection\ due\ to\ administrator | system\ is\ (?:starting\ up|shutting\ down) | revision\ has\ been\ compacted | after\ stop\ sequence\ was\ engaged"
    )
    .is_match(words.as_bytes())
}

/// A controller is called once more for an object that has just been deleted.
pub fn finds_its_object_gone(words: &str) -> bool {
    let gone = || {
        regex!(r#"(?-u)([a-z]+)[a-z0-9.-]* \\?"([\w.-]+)\\?" not found" controller="([a-z]+)"[ -~]* name="([\w.-]+)""#)
    };
    words.contains(" controller=")
        && gone()
            .captures(words)
            .is_some_and(|found| found[1].strip_suffix('s') == Some(&found[3]) && found[2] == found[4])
}

/// The parts of a sentence that are long enough to be quoted, and not by chance.
pub fn clauses(words: &str) -> impl Iterator<Item = String> {
    const FEWEST_WORDS: usize = 3;
    // Any program may meet these errors of the system, so they say the same only with what they are about.
    let words = regex!(r#"(?i)['"]?: (?:\(\d+\) )?(no such file or directory|permission denied|operation not permitted|invalid argument)"#)
        .replace_all(words, " $1");
    let parts = regex!(r#"[:;,.](?: |$)|["()\[\]{}=\n]| '|' "#).split(&words);
    let clauses = parts.filter_map(|part| {
        let is_plain = |word: &&str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphabetic());
        let plain: Vec<&str> =
            part.split_whitespace().map(|word| word.trim_matches(['\'', '\\', '!'])).filter(is_plain).collect();
        (plain.len() >= FEWEST_WORDS)
            .then(|| plain.join(" ").to_ascii_lowercase())
            .filter(|clause| clause != "no such file or directory")
    });
    clauses.collect::<Vec<_>>().into_iter()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reasons_symptoms_and_stops_are_told_apart() {
        for (words, reason, symptom, passing) in [
            ("write /data/wal: no space left on device", true, false, false),
            ("dial tcp 10.0.0.7:5432: connect: connection refused", false, true, false),
            ("a.service: Main process exited, code=killed, status=15/TERM", false, false, true),
            ("Reloading configuration failed: syntax error in line 12", true, false, false),
            ("server closed the connection unexpectedly", false, true, false),
            ("Binding failed for port p1, please check neutron logs for more information.", false, true, false),
            ("could not price the order", false, false, false),
            ("Done pruning expired instance backups", false, false, false),
            ("info: Getting the checksum of /etc/nginx/conf.d/default.conf", false, false, false),
            ("_verify_csum bad crc32c/0x1000 checksum at blob offset 0x0", true, false, false),
            ("--election-timeout[1000ms] should be at least 5 times the heartbeat", true, false, false),
            (
                "failed to resolve reference \"a/b:1\": x509: certificate signed by unknown authority",
                true,
                false,
                false,
            ),
            ("Exceeded maximum number of retries for the order", false, false, false),
        ] {
            assert_eq!(
                (gives_reason(words), is_symptom(words), is_passing(words)),
                (reason, symptom, passing),
                "{words}"
            );
        }
    }

    #[test]
    fn only_a_promise_to_try_again_puts_work_back() {
        for words in ["Task send retry: Retry in 10s", "Marking task as UP_FOR_RETRY", "Launch attempt 1/10 failed"] {
            assert!(puts_back(words), "{words}");
        }
        for words in ["will not retry, dropped", "retry limit hit, giving up", "RetryError", "Please try again later"] {
            assert!(!puts_back(words), "{words}");
        }
    }

    #[test]
    fn a_quoted_reason_is_a_clause_of_its_own() {
        let last = |words| clauses(words).last();
        assert_eq!(
            last("OperationalError: (1040, 'Too many connections')"),
            last("Aborted connection 0 (Too many connections)")
        );
    }
}

//! Repairs log lines that were pasted into a ticket or a mail. Never applied to a clean log.

use std::ops::Range;

use super::head::Head;
use super::peel::Parser;
use super::{Kind, crash};
use crate::base::text::{self, regex};

/// Mail and trackers wrap between these widths. A line outside them did not end because it was full.
const WRAP_WIDTHS: Range<usize> = 50..132;

/// One record after repair, or one line of prose.
pub struct Passage<'a> {
    pub repaired: &'a [u8],
    pub raw: &'a [u8],
    pub line: u32,
    pub kind: Kind,
}

struct PastedLine {
    /// Without quoting, and without what grep put before it.
    text: String,
    width: usize,
    place: Range<usize>,
}

/// Whether text bears the marks of a person's message. One that opens as a log needs marks that no program leaves.
pub fn looks_pasted(sample: &[u8], opens_as_log: bool, reading: super::Reading) -> bool {
    let arena = bumpalo::Bump::new();
    let parser = Parser { reading, arena: &arena };
    let text = text::decode(text::front(sample, 64 * 1024));
    let (mut sentences, mut records, mut after_collapsed_header) = (0, 0, false);
    for line in text.lines().map(|line| line.trim_start_matches('\u{feff}')).take(400) {
        if starts_record(line, parser) {
            records += 1;
            after_collapsed_header = has_collapsed_header(line);
            continue;
        }
        let wrapped = std::mem::take(&mut after_collapsed_header) && line.starts_with(char::is_lowercase);
        let unquoted = unquote(line);
        let disguised =
            unquoted.len() < line.trim_start().len() && starts_record(unquoted.trim_start_matches('*'), parser);
        if wrapped || is_prompt(line) || disguised {
            return true;
        }
        sentences += usize::from(is_sentence(line) && (!opens_as_log || is_personal(line)));
    }
    sentences > 0 && sentences * 50 > records
}

/// klog pads the process ID to seven places; a tracker that collapses spaces leaves one.
fn has_collapsed_header(line: &str) -> bool {
    line.starts_with(['I', 'W', 'E', 'F']) && regex!(r"^.[0-9]{4} [0-9:.]{15} [0-9]{1,5} ").is_match(line)
}

fn is_prompt(line: &str) -> bool {
    regex!(r"^(?-u:\[[\w.-]+@[\w.-]+ [ -\\^-~]*\][#$]|[\w.-]+@[\w.-]+:[!-~]*[#$]|\$ [a-z]|(sh|bash)-[\d.]+[#$])")
        .is_match(line)
}

fn is_sentence(line: &str) -> bool {
    let is_word = |word: &&str| {
        word.trim_end_matches([',', '.', ':', ';', '?', '!']).chars().all(|c| c.is_alphabetic() || c == '\'')
    };
    let (words, all) = (line.split_whitespace().filter(is_word).count(), line.split_whitespace().count());
    line.starts_with(char::is_uppercase)
        && words >= 4
        && words * 4 >= all * 3
        && crash::opening(line.as_bytes()).is_none()
        || is_personal(line)
}

fn is_personal(line: &str) -> bool {
    ["I ", "I'", "We ", "Hi ", "Hi,", "Hello", "Thanks", "Regards", "Any idea", "Can you", "Could you", "Subject: "]
        .iter()
        .any(|opening| line.starts_with(opening))
}

fn unquote(line: &str) -> &str {
    let line = line.trim_start_matches(['>', ' ', '\u{a0}', '\u{feff}']);
    let grep_prefix = regex!(
        r"^(?:[[:word:]./@-]*[./][[:word:].@-]*[[:alnum:]]:(?:[0-9]+:)?|[0-9]+:)(?:[IWEF][0-9]{4} |[0-9]{4}-|[A-Z][a-z]{2} |\{)"
    );
    let Some(found) = grep_prefix.find(line) else { return line };
    &line[found.as_str().rfind(':').map_or(0, |colon| colon + 1)..]
}

fn starts_record(line: &str, parser: Parser) -> bool {
    let arena = bumpalo::Bump::new();
    let parser = Parser { reading: super::Reading { kind: Kind::Log, ..parser.reading }, arena: &arena };
    let mut head = Head::default();
    parser.parse(parser.cleaned(line.as_bytes()), &mut head);
    // A date followed by words is prose as often as not, unless a level or a known format vouches for it.
    head.stamp.is_some() && (head.headed || head.syntax.is_some_and(|syntax| !syntax.loose))
}

fn klog_headers() -> &'static regex::Regex {
    regex!(r"(?:^|[ *])([IWEF][01][0-9][0-3][0-9] +[0-9]{2}:[0-9]{2}:[0-9]{2}\.[0-9]{6} +[0-9]+ +[!-~]+:[0-9]+\])")
}

pub fn passages<'a>(block: &'a [u8], parser: Parser<'a>) -> Vec<Passage<'a>> {
    let lines = pasted_lines(block);
    let mut passages = Vec::new();
    let mut at = 0;
    while at < lines.len() {
        let (taken, records) = match repair(&lines[at..], parser) {
            Some(repaired) => repaired,
            None => {
                let raw = &block[lines[at].place.clone()];
                // An empty passage would give no record, so a blank line keeps its newline.
                let repaired = if raw.is_empty() { b"\n" } else { raw };
                passages.push(Passage { repaired, raw, line: at as u32, kind: Kind::Opaque });
                at += 1;
                continue;
            }
        };
        for (index, (first, text)) in records.iter().enumerate() {
            let last = records.get(index + 1).map_or(taken - 1, |(next, _)| *next);
            let raw = &block[lines[at + first].place.start..lines[at + last].place.end];
            let repaired = parser.arena.alloc_slice_copy(text.as_bytes());
            passages.push(Passage { repaired, raw, line: (at + first) as u32, kind: Kind::Log });
        }
        at += taken;
    }
    passages
}

fn pasted_lines(block: &[u8]) -> Vec<PastedLine> {
    let mut start = 0;
    let lines = block.split_inclusive(|&byte| byte == b'\n').map(|whole| {
        let line = whole.strip_suffix(b"\n").unwrap_or(whole);
        let line = line.strip_suffix(b"\r").unwrap_or(line);
        let place = start..start + line.len();
        start += whole.len();
        let decoded = text::decode(&text::without_colour(line)).replace('\u{a0}', " ").replace(['\0', '\u{feff}'], "");
        // Quoting goes, but the indentation after it stays: tracebacks need it.
        let quoting = regex!(r"^(?: ?>)+ ?").find(&decoded).map_or(0, |found| found.end());
        PastedLine { text: decoded[quoting..].trim_end().to_owned(), width: decoded.chars().count(), place }
    });
    lines.collect()
}

/// Repairs the record that `lines` start with: how many lines it takes, and the records that they hold, each with
/// the line that it starts on.
fn repair(lines: &[PastedLine], parser: Parser) -> Option<(usize, Vec<(usize, String)>)> {
    let first = unquote(&lines[0].text);
    if crash::opening(first.as_bytes()).is_some() {
        let (taken, text) = traceback(lines);
        return Some((taken, vec![(0, text)]));
    }
    let mut emphasised = first.starts_with('*');
    let mut text = first.trim_start_matches('*').to_owned();
    if !starts_record(&text, parser) && !starts_wrapped_header(&text, lines.get(1), parser) {
        return None;
    }
    let mut starts = vec![0];
    while let Some(next) = lines.get(starts.len()) {
        let previous = &lines[starts.len() - 1];
        if emphasised && text.ends_with('*') {
            text.pop();
            emphasised = false;
            if next.text.starts_with('*') || !starts_wrapped_header(text.rsplit(' ').next()?, Some(next), parser) {
                break;
            }
        }
        if crash::opening(next.text.as_bytes()).is_some() && introduces_crash(&text, parser) {
            let (taken, crash) = traceback(&lines[starts.len()..]);
            return Some((starts.len() + taken, vec![(0, format!("{text}\n{crash}"))]));
        }
        let Some(joint) = joint(&text, previous, next, emphasised, parser) else { break };
        text.push_str(joint);
        starts.push(text.len());
        text.push_str(if joint == "\n" { &next.text } else { next.text.trim_start() });
    }
    if emphasised && text.ends_with('*') {
        text.pop();
    }
    Some((starts.len(), separate(&text, &starts)))
}

fn introduces_crash(record: &str, parser: Parser) -> bool {
    let arena = bumpalo::Bump::new();
    let mut head = Head::default();
    Parser { reading: super::Reading { kind: Kind::Log, ..parser.reading }, arena: &arena }
        .parse(record.as_bytes(), &mut head);
    head.level >= Some(crate::base::level::Level::Warn) && klog_headers().find_iter(record).count() <= 1
}

fn starts_wrapped_header(text: &str, next: Option<&PastedLine>, parser: Parser) -> bool {
    let next = next.map_or("", |next| next.text.trim_start());
    !text.is_empty()
        && !starts_record(next, parser)
        && starts_record(&format!("{text} {next}"), parser)
        && klog_headers().find(&format!("{text} {next}")).is_some_and(|found| found.start() == 0)
}

/// What joins `next` to the record so far, or `None` if the record has ended.
fn joint(
    record: &str,
    previous: &PastedLine,
    next: &PastedLine,
    emphasised: bool,
    parser: Parser,
) -> Option<&'static str> {
    let content = unquote(&next.text).trim_start_matches('*');
    if content.is_empty() || is_prompt(content) || starts_record(content, parser) {
        return is_repeated_header(record, content, parser).then_some("\n");
    }
    if next.text.starts_with('\t') || content.starts_with("Trace[") || next.text.starts_with("  File \"") {
        return Some("\n");
    }
    let first_word = content.split(' ').next().unwrap_or_default().chars().count();
    let full =
        previous.width < WRAP_WIDTHS.end && (previous.width + first_word >= WRAP_WIDTHS.start || first_word > 40);
    let finished = previous.text.ends_with(['.', '!', '?']) && content.starts_with(char::is_uppercase);
    let prose = is_personal(content) || finished || is_sentence(content) && previous.width + first_word < 70;
    let filler = content.chars().all(|character| ".-=~`[]…".contains(character));
    // A wrap can fall after a hyphen inside an ID or a name.
    let mid_word = previous.text.strip_suffix('-').is_some_and(|rest| rest.ends_with(char::is_alphanumeric));
    (emphasised || full && !prose && !filler).then_some(if mid_word { "" } else { " " })
}

fn is_repeated_header(record: &str, line: &str, parser: Parser) -> bool {
    let arena = bumpalo::Bump::new();
    let parser = Parser { reading: super::Reading { kind: Kind::Log, ..parser.reading }, arena: &arena };
    let (mut first, mut next) = (Head::default(), Head::default());
    parser.parse(record.lines().next().unwrap_or_default().as_bytes(), &mut first);
    parser.parse(line.as_bytes(), &mut next);
    next.repeats && next.stamp == first.stamp && next.pid == first.pid
}

/// Parts klog records that ran together. `starts` holds the offset in `text` of each pasted line.
fn separate(text: &str, starts: &[usize]) -> Vec<(usize, String)> {
    let headers = klog_headers().captures_iter(text).filter_map(|found| found.get(1)).map(|header| header.start());
    // The first header may have a wrapper before it.
    let mut cuts: Vec<usize> = [0].into_iter().chain(headers.skip(1)).collect();
    cuts.push(text.len());
    let mail_links = regex!(r" ?<(?:https?://|mailto:)[!-=?-~]*>");
    let piece = |cut: &[usize]| {
        let line = starts.partition_point(|&start| start <= cut[0]) - 1;
        (line, mail_links.replace_all(text[cut[0]..cut[1]].trim_end_matches([' ', '*']), "").into_owned())
    };
    cuts.windows(2).map(piece).collect()
}

/// A traceback keeps its lines. Trackers drop the indentation, so frames are also known by their words.
fn traceback(lines: &[PastedLine]) -> (usize, String) {
    let mut text = unquote(&lines[0].text).to_owned();
    let (mut taken, mut after_frame) = (1, false);
    for line in lines[1..].iter().take_while(|line| !line.text.is_empty()) {
        let is_frame = line.text.trim_start().starts_with("File \"");
        let is_exception = regex!(r"^[[:word:].]+(: |$)").is_match(&line.text) && !after_frame;
        text.push_str(if is_exception || line.text.starts_with(' ') { "\n" } else { "\n  " });
        text.push_str(&line.text);
        taken += 1;
        after_frame = is_frame && !lines.get(taken).is_some_and(|next| next.text.contains("Error: "));
        if is_exception {
            break;
        }
    }
    (taken, text)
}

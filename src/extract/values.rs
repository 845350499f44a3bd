//! What stood behind each mask of a template in one record.

use super::signature::ARROW;
use super::{exception, mask};
use crate::base::text::{self, front};
use crate::format::Record;

/// Enough for a pod's name with its namespace, or a URL.
const VALUE_CHARACTERS: usize = 100;
const READ_BYTES: usize = 2048;

/// One value for each mask, or `None` if the record does not fit the template.
pub fn behind_masks(record: &Record, template: &str) -> Option<Vec<String>> {
    if let Some(request) = &record.head.http {
        let path = text::decode(request.path.split(|&byte| byte == b'?').next()?);
        let segments = template.split(' ').next_back()?.split('/').zip(path.split('/'));
        return Some(
            segments.filter(|(part, _)| part.as_bytes() == mask::MASK).map(|(_, value)| value.to_owned()).collect(),
        );
    }
    let cause = exception::last(record.lines).or(Some(record.head.cause).filter(|cause| !cause.is_empty()));
    let message = || one_line(&record.lines[..record.lines.len().min(2)]);
    match (cause, template.split_once(ARROW)) {
        (Some(cause), Some((before, after))) => {
            Some([aligned(before, &message())?, aligned(after, &one_line(&[cause]))?].concat())
        }
        (Some(cause), None) => aligned(template, &one_line(&[cause])),
        (None, _) => aligned(template, &message()),
    }
}

fn one_line(lines: &[&[u8]]) -> String {
    let lines: Vec<_> = lines.iter().map(|line| text::decode(front(line, READ_BYTES))).collect();
    lines.iter().flat_map(|line| line.split_whitespace()).collect::<Vec<_>>().join(" ")
}

fn aligned(template: &str, message: &str) -> Option<Vec<String>> {
    let mut fixed_parts = template.split(str::from_utf8(mask::MASK).ok()?);
    let mut rest = message.split_once(fixed_parts.next()?)?.1;
    let mut values = Vec::new();
    for fixed in fixed_parts {
        let after_first = rest.ceil_char_boundary(1);
        let end = if fixed.is_empty() { rest.len() } else { after_first + rest[after_first..].find(fixed)? };
        values.push(text::shorten(rest[..end].trim_matches(['"', '\'', '\\']), VALUE_CHARACTERS).into_owned());
        rest = &rest[end + fixed.len()..];
    }
    Some(values)
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_mask_gives_back_its_text() {
        let values = super::aligned(
            "dial tcp <*>: refused for pod=<*>",
            r#"dial tcp 10.0.0.7:5672: refused for pod="shop/web-1""#,
        );
        assert_eq!(values.unwrap(), ["10.0.0.7:5672", "shop/web-1"]);
        assert_eq!(super::aligned("disk <*> is full", "something else"), None);
    }
}

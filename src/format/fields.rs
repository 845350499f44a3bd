//! A record's own fields: the parts of its header, and the keys of structured text. They are parsed only when asked for.

use std::borrow::Cow;

use super::json::Object;
use super::pairs::Pair;
use crate::base::text;

/// Objects nested deeper than this are given whole, which bounds the work on any record.
const DEEPEST_NESTING: usize = 8;

#[derive(Clone, Debug, PartialEq)]
pub enum Value<'a> {
    Text(Cow<'a, str>),
    Number(f64),
    /// A JSON number, truth value or list, as written.
    Json(&'a str),
}

impl<'a> Value<'a> {
    pub fn of_bytes(bytes: &'a [u8]) -> Self {
        Self::Text(text::decode(bytes))
    }

    pub fn text(&self) -> Cow<'_, str> {
        match self {
            Self::Text(text) => Cow::from(&**text),
            Self::Number(number) => number.to_string().into(),
            Self::Json(json) => Cow::from(*json),
        }
    }

    /// A duration such as `101.8ms` is a number of seconds.
    pub fn number(&self) -> Option<f64> {
        match self {
            Self::Number(number) => Some(*number),
            _ => number_in(self.text().trim()),
        }
    }

    pub fn is_duration(&self) -> bool {
        matches!(self, Self::Text(text) if crate::format::duration::seconds(text.as_bytes()).is_some())
    }

    pub fn to_json(&self) -> serde_json::Value {
        match self {
            Self::Text(text) => text.as_ref().into(),
            _ => serde_json::from_str(&self.text()).unwrap_or_else(|_| self.text().into()),
        }
    }
}

pub fn number_in(text: &str) -> Option<f64> {
    text.parse()
        .ok()
        .filter(|number: &f64| number.is_finite())
        .or_else(|| crate::format::duration::seconds(text.as_bytes()))
}

/// Takes the fields that a format offers, and keeps all or only the one that is wanted.
pub struct Fields<'a, 'w> {
    wanted: Option<&'w str>,
    pub(super) names: Vec<String>,
    pub(super) values: Vec<Value<'a>>,
}

impl<'a, 'w> Fields<'a, 'w> {
    pub(super) fn new(wanted: Option<&'w str>) -> Self {
        Self { wanted, names: Vec::new(), values: Vec::new() }
    }

    pub fn wants(&self, name: &[u8]) -> bool {
        self.wanted.is_none_or(|wanted| self.values.is_empty() && wanted.as_bytes() == name)
    }

    fn is_satisfied(&self) -> bool {
        self.wanted.is_some() && !self.values.is_empty()
    }

    pub fn add(&mut self, name: &[u8], value: impl FnOnce() -> Value<'a>) {
        if self.wants(name) {
            self.names.extend(self.wanted.is_none().then(|| text::decode(name).into_owned()));
            self.values.push(value());
        }
    }

    /// A part of a header, which is left out where it is empty or a dash.
    pub fn add_part(&mut self, name: &str, part: &'a [u8]) {
        if !matches!(part, b"" | b"-") {
            self.add(name.as_bytes(), || Value::of_bytes(part));
        }
    }

    pub fn add_owned(&mut self, name: &[u8], bytes: impl FnOnce() -> Cow<'a, [u8]>) {
        self.add(name, || match bytes() {
            Cow::Borrowed(bytes) => Value::of_bytes(bytes),
            Cow::Owned(bytes) => Value::Text(text::decode(&bytes).into_owned().into()),
        });
    }

    pub fn add_pair(&mut self, pair: &Pair<'a>) {
        self.add_owned(pair.key, || pair.unescaped());
    }

    pub fn add_object(&mut self, object: Object<'a>) {
        match self.wanted {
            _ if self.is_satisfied() => {}
            Some(path) => self.values.extend(value_at(object, path, DEEPEST_NESTING)),
            None => self.add_nested(object, "", DEEPEST_NESTING),
        }
    }

    fn add_nested(&mut self, object: Object<'a>, prefix: &str, depth: usize) {
        for &(key, raw) in object.entries().iter().filter(|(_, raw)| *raw != "null") {
            match object.nested(raw).filter(|_| depth > 0) {
                Some(inner) => self.add_nested(inner, &format!("{prefix}{key}."), depth - 1),
                None => {
                    self.names.push(format!("{prefix}{key}"));
                    self.values.push(json_value(object, raw));
                }
            }
        }
    }
}

fn json_value<'a>(object: Object<'a>, raw: &'a str) -> Value<'a> {
    object.string(raw).map_or(Value::Json(raw), |text| Value::Text(text.into()))
}

/// A key may itself hold dots, as Kubernetes' annotations do.
fn value_at<'a>(object: Object<'a>, path: &str, depth: usize) -> Option<Value<'a>> {
    object.entries().iter().find_map(|&(key, raw)| match path.strip_prefix(key)? {
        "" => (raw != "null").then(|| json_value(object, raw)),
        below => value_at(object.nested(raw)?, below.strip_prefix('.')?, depth.checked_sub(1)?),
    })
}

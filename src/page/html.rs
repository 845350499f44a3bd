//! Builds markup in which text can only be text.

use crate::text;

/// Markup. Text gets into it only through `html!`, which escapes all that is not markup already.
#[derive(Default)]
pub struct Html(pub String);

pub trait Embed {
    fn embed(&self) -> String;
}

impl Embed for Html {
    fn embed(&self) -> String {
        self.0.clone()
    }
}

impl<T: std::fmt::Display> Embed for T {
    fn embed(&self) -> String {
        escaped(&self.to_string())
    }
}

impl FromIterator<Html> for Html {
    fn from_iter<I: IntoIterator<Item = Html>>(parts: I) -> Self {
        Self(parts.into_iter().map(|part| part.0).collect())
    }
}

/// Like `format!`. `concat!` keeps the template from capturing a variable, which would not be escaped.
macro_rules! html {
    ($template:literal $(, $value:expr)* $(,)?) => { Html(format!(concat!($template) $(, $value.embed())*)) };
}

pub(super) use html;

pub fn escaped(text: &str) -> String {
    text::printable(&text::shorten(text, 1_000))
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
        .replace('\'', "&#39;")
}

pub fn when(condition: bool, markup: Html) -> Html {
    if condition { markup } else { Html::default() }
}

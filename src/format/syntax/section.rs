//! The markers that `kubectl cluster-info dump` puts around each container's output.

use serde::{Deserialize, Serialize};

use super::prelude::*;
use crate::base::text;

pub static MARKER: Syntax = Syntax::program("text", Bare::Nothing, parse).starting_with(b"=");

pub const OPENING: &str = "==== START logs for container ";

/// The lines from a marker to the next.
#[derive(Clone, Serialize, Deserialize)]
pub struct Section {
    pub first_line: u64,
    pub namespace: String,
    pub pod: String,
    pub container: String,
}

/// `==== START logs for container NAME of pod NAMESPACE/POD ====`
fn parse<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    let names = (through(" of pod "), through("/"), word);
    let (_, (container, namespace, pod)) =
        read(line.bytes, preceded(alt((tag(OPENING), tag("==== END logs for container "))), names))?;
    (head.program, head.namespace, head.pod, head.ends_stream) = (container, namespace, pod, true);
    Some(())
}

impl Section {
    #[inline]
    pub fn opened_by(record: &Record) -> Option<Self> {
        let head = record.head;
        (head.ends_stream && head.message.starts_with(OPENING.as_bytes())).then(|| {
            let [namespace, pod, container] =
                [head.namespace, head.pod, head.program].map(|name| text::decode(name).into());
            Self { first_line: record.line.into(), namespace, pod, container }
        })
    }
}

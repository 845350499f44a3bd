//! What fluentd writes for the syslog lines that it receives, as kolla has it do for haproxy.

use super::prelude::*;

pub static PAYLOAD: Syntax = Syntax::wrapper("fluentd", Bare::Nothing, parse).starting_with(b"{");
pub static TAG: Syntax = Syntax::wrapper("fluentd", Bare::Nothing, tagged).starting_with(YEAR);

/// `TIME⇥TAG⇥{RECORD}`, which its file output writes by default.
fn tagged<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    let dated = line.dated?;
    let (record, _) = read(dated.after(), (tag("\t"), through("\t"))).filter(|(record, _)| record.starts_with(b"{"))?;
    (head.stamp, head.message) = (Some(dated.stamp), record);
    Some(())
}

/// `{"Payload":"LINE","log_level":"warn","Hostname":"ctl1","programname":"haproxy"}`
fn parse<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    let object = line.json?;
    head.message = object.text("Payload")?;
    head.stamp = object.stamp("Timestamp").or_else(|| object.stamp("@timestamp")).or(head.stamp);
    head.level = object.text("log_level").and_then(Level::from_word).filter(|&level| level != Level::Info);
    head.host = object.text("Hostname").unwrap_or(head.host);
    head.program = object.text("programname").unwrap_or(head.program);
    (head.json, head.unescaped) = (Some(object), true);
    Some(())
}

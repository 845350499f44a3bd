//! The part that each ID plays in a record: whose work it is, and whom that work called.

use memchr::memmem;

use super::id::Id;
use crate::base::text::{contains, front};
use crate::format::Record;

const RPC_ID_LENGTH: usize = 32;

/// How a record shows that its request caused another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Evidence {
    UsedRequestId,
    ResponseHeader,
    Exception,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RpcRole {
    Call,
    Reply,
    Mention,
}

#[derive(Default)]
pub struct Links<'a> {
    /// The request that wrote the record.
    pub own: Option<Id>,
    /// The request at the root of its chain.
    pub global: Option<Id>,
    /// The record opens a request whose work is then logged under some other ID.
    pub announces: bool,
    pub has_user: bool,
    pub periodic: bool,
    pub callees: Vec<(Id, Evidence)>,
    pub rpc: Option<(RpcRole, &'a [u8])>,
}

impl<'a> Links<'a> {
    pub fn of(record: &Record<'_, 'a>) -> Self {
        let (head, first_line) = (record.head, record.lines[0]);
        let mut links = Self { rpc: rpc(record), ..Self::default() };
        // oslo writes `GLOBAL LOCAL`, and haproxy captures `{GLOBAL} {LOCAL}`.
        (links.global, links.own) = match Id::all_in(head.context)[..] {
            [(_, global), (_, own), ..] if global.is_request && own.is_request && global != own => {
                (Some(global), Some(own))
            }
            [(at, own), ..] if own.is_request || at == 0 => (None, Some(own)),
            _ => (None, None),
        };
        let mut identity = head.context.split(|&byte| byte == b' ');
        links.has_user = identity.any(|word| !matches!(word, b"" | b"-" | b"None") && !word.starts_with(b"req-"));
        links.periodic = head.logger.ends_with(b"periodic_task") || first_line.starts_with(b"Running periodic task");
        // Barbican writes this line under the ID of its thread's previous request.
        if let Some(id) = first_line.strip_prefix(b"Begin processing request ").and_then(Id::at_start) {
            (links.own, links.global, links.announces) = (Some(id), None, true);
        }
        // A request carries the caller's own ID, and a body may quote a failure of long ago.
        if !first_line.starts_with(b"REQ: ") && !first_line.starts_with(b"RESP BODY") {
            let mut known = foldhash::HashSet::default();
            record.lines.iter().for_each(|line| links.read_mentions(line, &mut known));
        }
        links
    }

    fn read_mentions(&mut self, line: &[u8], known: &mut foldhash::HashSet<Id>) {
        for (at, id) in Id::all_in(line) {
            let before = &line[at.saturating_sub(48)..at - if id.is_request { 4 } else { 0 }];
            let label: Vec<u8> =
                before.iter().filter(|byte| byte.is_ascii_alphabetic()).map(u8::to_ascii_lowercase).collect();
            // Python 2 puts a `u` before a string.
            let label = label.strip_suffix(b"u").unwrap_or(&label);
            let evidence = match label {
                _ if label.ends_with(b"auditid") => {
                    self.own = self.own.or(Some(id));
                    continue;
                }
                _ if !id.is_request => continue,
                _ if label.ends_with(b"usedrequestid") => Evidence::UsedRequestId,
                _ if label.ends_with(b"xopenstackrequestid") || label.ends_with(b"xcomputerequestid") => {
                    Evidence::ResponseHeader
                }
                _ if before.ends_with(b"Request-ID: ") || label.ends_with(b"returnsrequestids") => Evidence::Exception,
                _ => continue,
            };
            if self.own != Some(id) && self.global != Some(id) && known.insert(id) {
                self.callees.push((id, evidence));
            }
        }
    }
}

/// The oslo.messaging call that a record is about. Its ID looks like a user's, so only a keyword can vouch for it.
#[inline]
pub fn rpc<'a>(record: &Record<'_, 'a>) -> Option<(RpcRole, &'a [u8])> {
    let from_driver = record.head.logger.ends_with(b"amqpdriver");
    (from_driver || record.level >= Some(crate::base::level::Level::Warn) && !record.head.context.is_empty())
        .then_some(())?;
    let line = front(if from_driver { record.lines[0] } else { last_filled(record.lines) }, 256);
    let keywords: &[&[u8]] =
        if from_driver { &[b"msg_id: ", b"msg_id : ", b"drop reply to ", b"The reply "] } else { &[b"message ID "] };
    let start = keywords
        .iter()
        .filter(|keyword| contains(line, keyword))
        .find_map(|keyword| Some(memmem::find(line, keyword)? + keyword.len()))?;
    let id = line.get(start..start + RPC_ID_LENGTH).filter(|id| id.iter().all(u8::is_ascii_hexdigit))?;
    let role = match line {
        _ if line.starts_with(b"CALL ") || !from_driver => RpcRole::Call,
        _ if contains(&line[..start], b"sending reply") => RpcRole::Reply,
        _ => RpcRole::Mention,
    };
    Some((role, id))
}

fn last_filled<'a>(lines: &[&'a [u8]]) -> &'a [u8] {
    lines.iter().rev().find(|line| !line.is_empty()).copied().unwrap_or_default()
}

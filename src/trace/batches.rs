//! Goes through a thing's records in time order, with their parsing shared out among the threads.

use std::cmp::Ordering;

use rayon::prelude::*;

use crate::base::error::Result;
use crate::base::limits::MIB;
use crate::query::Event;

/// Enough to keep every core busy, and little enough to hold.
const BATCH_BYTES: usize = MIB;

/// Visits each event in turn, with what `read` has made of it. The next batch is fetched meanwhile.
pub fn for_each_read<T: Send>(
    mut events: impl Iterator<Item = Result<Event>> + Send,
    read: impl Fn(&Event) -> T + Sync,
    mut visit: impl FnMut(&Event, T),
) -> Result<()> {
    let mut batch = next_batch(&mut events)?;
    while !batch.is_empty() {
        let (next, found) = rayon::join(|| next_batch(&mut events), || batch.par_iter().map(&read).collect::<Vec<T>>());
        batch.iter().zip(found).for_each(|(event, found)| visit(event, found));
        batch = next?;
    }
    Ok(())
}

fn next_batch(events: &mut impl Iterator<Item = Result<Event>>) -> Result<Vec<Event>> {
    let (mut batch, mut bytes) = (Vec::new(), 0);
    while bytes < BATCH_BYTES
        && let Some(event) = events.next().transpose()?
    {
        bytes += event.weight();
        batch.push(event);
    }
    Ok(batch)
}

/// Each event once, and whether it is among those that name the thing.
pub fn merged(
    naming: impl Iterator<Item = Result<Event>>,
    own: impl Iterator<Item = Result<Event>>,
) -> impl Iterator<Item = Result<(Event, bool)>> {
    let (mut naming, mut own) = (naming.peekable(), own.peekable());
    std::iter::from_fn(move || {
        let order = match (naming.peek(), own.peek()) {
            (Some(Ok(first)), Some(Ok(second))) => first.order().cmp(&second.order()),
            (None, _) | (_, Some(Err(_))) => Ordering::Greater,
            _ => Ordering::Less,
        };
        own.next_if(|_| order.is_eq());
        let next = if order.is_le() { naming.next() } else { own.next() };
        Some(next?.map(|event| (event, order.is_le())))
    })
}

//! Reads a decoded stream block by block, into buffers that are used again.

use std::io::{self, Read};
use std::sync::Mutex;

use super::cut::{self, Cut};
use crate::base::limits::{KIB, MIB};
use crate::base::locked;
use crate::base::text::front;
use crate::bundle;
use crate::format::Reading;

/// Buffers that workers are done with. A fresh one costs a page fault for every 4 KiB.
#[derive(Default)]
pub struct BufferPool(Mutex<Vec<Vec<u8>>>);

impl BufferPool {
    fn take(&self) -> Vec<u8> {
        locked(&self.0).pop().unwrap_or_default()
    }

    pub fn give(&self, buffer: Vec<u8>) {
        let mut spares = locked(&self.0);
        if spares.len() < 64 && (KIB..MIB).contains(&buffer.capacity()) {
            spares.push(buffer);
        }
    }
}

/// The unsent front of a stream. An error ends the stream, and is kept for when the bytes before it are dealt with.
pub struct Buffered<'a> {
    pub content: &'a mut dyn Read,
    spares: &'a BufferPool,
    buffer: Vec<u8>,
    filled: usize,
    pub total: u64,
    ended: bool,
    pub outcome: io::Result<()>,
}

impl<'a> Buffered<'a> {
    pub fn new(content: &'a mut dyn Read, spares: &'a BufferPool) -> Self {
        Self { content, spares, buffer: spares.take(), filled: 0, total: 0, ended: false, outcome: Ok(()) }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.buffer[..self.filled]
    }

    pub fn fill(&mut self, wanted: usize) {
        while self.filled < wanted && !self.ended {
            // Growing by steps spares a tiny member the zeroing of a whole block.
            let end = wanted.max(4 * KIB).min((self.filled * 4).max(self.buffer.len()).max(16 * KIB));
            if self.buffer.len() < end {
                self.buffer.resize(end, 0);
            }
            match self.content.read(&mut self.buffer[self.filled..end]) {
                Ok(0) => self.ended = true,
                Ok(length) => {
                    self.total += length as u64;
                    self.filled += length;
                    self.drop_leading_nuls();
                }
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => (self.ended, self.outcome) = (true, Err(error)),
            }
        }
    }

    fn drop_leading_nuls(&mut self) {
        if self.buffer[0] == 0 {
            let nuls = if bundle::is_all_zero(self.bytes()) {
                self.filled
            } else {
                self.bytes().iter().take_while(|&&byte| byte == 0).count()
            };
            self.buffer.copy_within(nuls..self.filled, 0);
            self.filled -= nuls;
        }
    }

    /// Where the next block ends.
    pub fn next_cut(&mut self, nominal: usize, reading: Reading) -> Cut {
        let cut = cut::search(reading, |reach, examine| {
            self.fill(nominal + reach);
            examine(front(self.bytes().get(nominal..).unwrap_or_default(), reach))
        });
        cut.map_or(Cut::whole(self.filled), |cut| cut.after(nominal))
    }

    pub fn split_off(&mut self, length: usize) -> Vec<u8> {
        let mut block = std::mem::replace(&mut self.buffer, self.spares.take());
        self.filled -= length;
        if self.buffer.len() < self.filled {
            self.buffer.resize(self.filled, 0);
        }
        self.buffer[..self.filled].copy_from_slice(&block[length..length + self.filled]);
        block.truncate(length);
        block
    }
}

pub struct NewlinesForReturns<'a>(pub &'a mut dyn Read);

impl Read for NewlinesForReturns<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        buffer[..length].iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
        Ok(length)
    }
}

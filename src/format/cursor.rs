//! A reader for timestamps and the commonest headers. The benchmark `oslo-header` sets it beside nom.
//!
//! Each step returns `None` on a mismatch, so a grammar reads as a chain of `?`.

#[derive(Clone, Copy)]
pub struct Cursor<'a>(pub &'a [u8]);

impl<'a> Cursor<'a> {
    #[inline]
    pub fn rest(self) -> &'a [u8] {
        self.0
    }

    #[inline]
    pub fn peek(self) -> Option<u8> {
        self.0.first().copied()
    }

    #[inline]
    pub fn eat(&mut self, literal: &[u8]) -> Option<()> {
        self.0 = self.0.strip_prefix(literal)?;
        Some(())
    }

    /// Eats `literal` if it comes next, and says whether it did.
    #[inline]
    pub fn skip(&mut self, literal: &[u8]) -> bool {
        self.eat(literal).is_some()
    }

    #[inline]
    pub fn take(&mut self, length: usize) -> Option<&'a [u8]> {
        let (taken, rest) = self.0.split_at_checked(length)?;
        self.0 = rest;
        Some(taken)
    }

    /// One or more bytes that satisfy `accept`.
    #[inline]
    pub fn run(&mut self, accept: impl Fn(u8) -> bool) -> Option<&'a [u8]> {
        let length = self.0.iter().position(|&byte| !accept(byte)).unwrap_or(self.0.len());
        self.take(length).filter(|taken| !taken.is_empty())
    }

    #[inline]
    pub fn spaces(&mut self) -> Option<()> {
        self.run(|byte| byte == b' ').map(drop)
    }

    #[inline]
    pub fn digits(&mut self) -> Option<&'a [u8]> {
        self.run(|byte| byte.is_ascii_digit())
    }

    /// A number of exactly `width` digits.
    #[inline]
    pub fn fixed(&mut self, width: usize) -> Option<u32> {
        let (mut value, mut valid) = (0, true);
        for &byte in self.0.get(..width)? {
            valid &= byte.is_ascii_digit();
            value = value * 10 + u32::from(byte & 0xf);
        }
        self.0 = &self.0[if valid { width } else { return None }..];
        Some(value)
    }

    pub fn number(&mut self) -> Option<u64> {
        self.digits()?.iter().try_fold(0u64, |value, byte| value.checked_mul(10)?.checked_add(u64::from(byte - b'0')))
    }

    pub fn decimal(&mut self) -> Option<f64> {
        str::from_utf8(self.run(|byte| byte.is_ascii_digit() || byte == b'.')?).ok()?.parse().ok()
    }

    /// Everything up to the next space, which is eaten, or up to the end.
    #[inline]
    pub fn word(&mut self) -> Option<&'a [u8]> {
        let word = self.until(b' ').unwrap_or_else(|| std::mem::take(&mut self.0));
        (!word.is_empty()).then_some(word)
    }

    /// Everything up to `delimiter`, which is eaten.
    #[inline]
    pub fn until(&mut self, delimiter: u8) -> Option<&'a [u8]> {
        let at = find(delimiter, self.0)?;
        let taken = &self.0[..at];
        self.0 = &self.0[at + 1..];
        Some(taken)
    }

    /// A string in double quotes, with its backslash escapes left in. A cut-off string runs to the end.
    pub fn quoted(&mut self) -> Option<&'a [u8]> {
        self.eat(b"\"")?;
        let mut at = 0;
        while let Some(found) = self.0.get(at..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
            at += found;
            if self.0[at] == b'"' {
                let content = &self.0[..at];
                self.0 = &self.0[at + 1..];
                return Some(content);
            }
            at += 2;
        }
        Some(std::mem::take(&mut self.0))
    }

    /// Runs `grammar`, and stays in place if it fails.
    #[inline]
    pub fn attempt<T>(&mut self, grammar: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut trial = *self;
        let value = grammar(&mut trial)?;
        *self = trial;
        Some(value)
    }

    /// What was eaten since the cursor stood at `earlier`.
    pub fn since(self, earlier: Self) -> &'a [u8] {
        &earlier.0[..earlier.0.len() - self.0.len()]
    }
}

/// Fields are short, so the search that can be inlined beats the wider one that has to be chosen at run time.
#[inline(always)]
fn find(byte: u8, bytes: &[u8]) -> Option<usize> {
    #[cfg(target_arch = "x86_64")]
    if let Some(search) = memchr::arch::x86_64::sse2::memchr::One::new(byte) {
        return search.find(bytes);
    }
    memchr::memchr(byte, bytes)
}

//! Counts over time in bounded memory, as fine as the data allows.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::base::stamp::{Micros, SECOND};
use crate::query::Span;

#[derive(Clone, Copy)]
pub struct Cell {
    pub span: Span,
    pub count: u64,
}

impl Cell {
    fn absorb(&mut self, other: Cell) {
        (self.span, self.count) = (self.span.union(other.span), self.count + other.count);
    }
}

/// Only cells with something in them are kept, and their width doubles whenever there are too many.
#[derive(Serialize, Deserialize)]
pub struct Histogram {
    width: Micros,
    most_cells: usize,
    /// In order. Each starts in another multiple of the width.
    #[serde(serialize_with = "as_steps", deserialize_with = "from_steps")]
    cells: Vec<Cell>,
}

/// A cell as the time since the one before, its length and its count, which take a few bytes where two times take sixteen.
type Step = (Micros, Micros, u64);

fn as_steps<S: Serializer>(cells: &[Cell], serializer: S) -> Result<S::Ok, S::Error> {
    let mut previous = 0;
    serializer.collect_seq(cells.iter().map(|&Cell { span, count }| -> Step {
        (span.first - std::mem::replace(&mut previous, span.first), span.length(), count)
    }))
}

fn from_steps<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Cell>, D::Error> {
    let mut first = 0;
    let cell = |(pause, length, count): Step| {
        first += pause;
        Cell { span: Span { first, last: first + length }, count }
    };
    Ok(Vec::<Step>::deserialize(deserializer)?.into_iter().map(cell).collect())
}

impl Histogram {
    pub fn new(most_cells: usize) -> Self {
        Self { width: SECOND, most_cells, cells: Vec::new() }
    }

    #[inline]
    pub fn add(&mut self, time: Micros) {
        self.add_cell(Cell { span: Span::at(time), count: 1 });
    }

    /// Adds times that come in order, each cell's at once.
    pub fn add_sorted(&mut self, times: impl Iterator<Item = Micros>) {
        let mut times = times.peekable();
        while let Some(first) = times.next() {
            let end = self.start_of(first) + self.width;
            let mut cell = Cell { span: Span::at(first), count: 1 };
            while let Some(last) = times.next_if(|&time| time < end) {
                (cell.span.last, cell.count) = (last, cell.count + 1);
            }
            self.add_cell(cell);
        }
    }

    pub fn add_cell(&mut self, cell: Cell) {
        let start = self.start_of(cell.span.first);
        // Nearly all come in the order of time.
        let place = match &self.cells[..] {
            [.., last] if last.span.first < start => self.cells.len(),
            [.., previous, _] if previous.span.first < start => self.cells.len() - 1,
            all => all.partition_point(|known| known.span.first < start),
        };
        match self.cells.get_mut(place).filter(|known| known.span.first - start < self.width) {
            Some(known) => known.absorb(cell),
            None => self.cells.insert(place, cell),
        }
        while self.cells.len() > self.most_cells {
            self.widen();
        }
    }

    /// Adds records of which only the first and the last time are known, as if they came at an even pace.
    pub fn spread(&mut self, span: Span, count: u64) {
        let steps = (span.length() / self.width + 1).clamp(1, 64).min(count as i64);
        let step = span.length() / steps.max(1);
        for index in 0..steps {
            let first = span.first + index * step;
            let share = |index: i64| count * index as u64 / steps as u64;
            self.add_cell(Cell {
                span: Span { first, last: if index + 1 == steps { span.last } else { first + step } },
                count: share(index + 1) - share(index),
            });
        }
    }

    fn start_of(&self, time: Micros) -> Micros {
        time - time.rem_euclid(self.width)
    }

    fn widen(&mut self) {
        self.width *= 2;
        let width = self.width;
        self.cells.dedup_by(|next, cell| {
            let is_same = next.span.first.div_euclid(width) == cell.span.first.div_euclid(width);
            if is_same {
                cell.absorb(*next);
            }
            is_same
        });
    }

    pub fn absorb(&mut self, other: &Self) {
        other.cells().for_each(|cell| self.add_cell(cell));
    }

    pub fn coarsened(&self, most_cells: usize) -> Self {
        let mut coarse = Self { width: self.width, most_cells, cells: self.cells.clone() };
        while coarse.cells.len() > most_cells {
            coarse.widen();
        }
        coarse
    }

    pub fn cells(&self) -> impl Iterator<Item = Cell> {
        self.cells.iter().copied()
    }

    pub fn count(&self) -> u64 {
        self.cells().map(|cell| cell.count).sum()
    }

    pub fn span(&self) -> Option<Span> {
        self.cells().map(|cell| cell.span).reduce(Span::union)
    }

    /// The median pause between its cells, or zero if there are too few to have one.
    pub fn usual_pause(&self) -> Micros {
        let mut pauses: Vec<Micros> =
            self.cells().zip(self.cells().skip(1)).map(|(cell, next)| next.span.first - cell.span.last).collect();
        pauses.sort_unstable();
        if pauses.len() < 2 { 0 } else { pauses[(pauses.len() - 1) / 2] }
    }

    /// The cells, joined wherever the pause between them is at most `gap`.
    pub fn bursts(&self, gap: Micros) -> Vec<Cell> {
        let mut bursts: Vec<Cell> = Vec::new();
        for cell in self.cells() {
            match bursts.last_mut() {
                Some(burst) if cell.span.first - burst.span.last <= gap => burst.absorb(cell),
                _ => bursts.push(cell),
            }
        }
        bursts
    }

    /// The counts in equal parts of `span`. The first part also has all that came before.
    pub fn bins(&self, span: Span, parts: usize) -> Vec<u64> {
        let mut bins = vec![0; parts];
        for cell in self.cells().filter(|cell| cell.span.first <= span.last) {
            let share = (cell.span.first - span.first).max(0) as f64 / (span.length() + 1) as f64;
            bins[((share * parts as f64) as usize).min(parts - 1)] += cell.count;
        }
        bins
    }
}

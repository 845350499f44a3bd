//! Draws who calls whom around an incident: the thing at fault on the right, and its callers to its left.

use maud::{Markup, html};

use super::pieces::shown;
use crate::report::calls::{Call, CallMap, Node, Part};

// In the drawing's own units, which are about pixels.
const WIDTH: i32 = 360;
const GAP_ACROSS: i32 = 22;
const BOX_HEIGHT: i32 = 28;
const GAP_DOWN: i32 = 5;
/// Of a generated name in a wide font, on average.
const CHARACTER_WIDTH: f64 = 6.5;
/// With more the names would not fit, so longer chains of calls share the last column.
const MOST_COLUMNS: i8 = 3;

#[derive(Clone, Copy)]
struct Place {
    x: i32,
    y: i32,
}

struct Layout {
    /// The top left corner of each node.
    places: Vec<Place>,
    box_width: i32,
    height: i32,
}

impl Layout {
    fn of(nodes: &[Node]) -> Self {
        let from_right = |node: &Node| node.distance.min(MOST_COLUMNS - 1);
        let columns = i32::from(nodes.iter().map(from_right).max().unwrap_or(0)) + 1;
        let in_column = |column: i8| nodes.iter().filter(move |node| from_right(node).max(0) == column);
        let rows = |column: i8| in_column(column).count() as i32;
        let height = (0..MOST_COLUMNS).map(rows).max().unwrap_or(1) * (BOX_HEIGHT + GAP_DOWN);
        let box_width = (WIDTH - (columns - 1) * GAP_ACROSS) / columns;
        let place = |node: &Node| {
            let column = from_right(node).max(0);
            let row = in_column(column).position(|other| std::ptr::eq(other, node)).unwrap_or(0) as i32;
            let step = height / rows(column);
            Place {
                x: (columns - 1 - i32::from(column)) * (box_width + GAP_ACROSS),
                y: row * step + (step - BOX_HEIGHT) / 2,
            }
        };
        Self { places: nodes.iter().map(place).collect(), box_width, height }
    }

    /// A call within one column bends around its left side.
    fn line(&self, call: &Call) -> String {
        let [from, to] = [call.caller, call.called].map(|node| self.places[node]);
        let (start, end) = (from.y + BOX_HEIGHT / 2, to.y + BOX_HEIGHT / 2);
        let bend = GAP_ACROSS / 2;
        let curve = match from.x + self.box_width {
            _ if from.x == to.x => format!("M{} {start}C{1} {start} {1} {end} {0} {end}", from.x, from.x - bend),
            right => format!("M{right} {start}C{0} {start} {0} {end} {1} {end}", right + bend, to.x),
        };
        format!("{curve}m-4-3l4 3-4 3")
    }
}

/// Generated names differ at their end.
fn fitted(name: &str, box_width: i32) -> String {
    let (room, letters) = ((f64::from(box_width - 8) / CHARACTER_WIDTH) as usize, name.chars().collect::<Vec<_>>());
    match letters.len().checked_sub(room).filter(|&over| over > 0) {
        Some(over) => letters[..room / 2].iter().chain(&['…']).chain(&letters[room / 2 + over + 1..]).collect(),
        None => name.to_owned(),
    }
}

pub fn svg(map: &CallMap) -> Markup {
    let layout = Layout::of(&map.nodes);
    let is_of_harm = |call: &Call| map.nodes[call.called].part != Part::Unharmed;
    html! {
        @if !map.nodes.is_empty() {
            svg.map viewBox=(format!("-12 0 {} {}", WIDTH + 14, layout.height)) role="group" aria-label="Who calls whom" {
                @for call in &map.calls {
                    path.call.harm[is_of_harm(call)].guess[!call.is_shown] d=(layout.line(call)) {}
                }
                @for (own, place) in map.nodes.iter().zip(&layout.places) { (node(own, *place, layout.box_width)) }
            }
        }
    }
}

fn node(node: &Node, Place { x, y }: Place, width: i32) -> Markup {
    let (class, part) = match node.part {
        Part::AtFault => ("at-fault", "at fault"),
        Part::Harmed => ("harmed", "hit"),
        Part::Unharmed => ("unharmed", "no sign of trouble"),
    };
    let (thing, host) = (&node.thing, node.host.as_deref());
    html! {
        g class={ "node " (class) } role="button" tabindex="0"
            data-thing=(thing.name) data-kind=(thing.kind.noun()) data-host=[host] {
            title { (shown(&thing.to_string())) @if let Some(host) = host { " on " (shown(host)) } ": " (part) }
            rect x=(x) y=(y) width=(width) height=(BOX_HEIGHT) rx="4" {}
            text x=(x + 5) y=(y + 12) { (shown(&fitted(thing.short_name(), width))) }
            text.where x=(x + 5) y=(y + 23) { (shown(&fitted(host.unwrap_or(thing.kind.noun()), width))) }
        }
    }
}

//! Fits the weights of `src/diagnose/weights.rs` to cases whose causes are known. docs/diagnosis.md has the method.
//!
//!     cargo bench --features internals --bench fit -- [--misses] SET...
//!
//! Each `SET` is a folder of cases, as corpus/diagnoses is. Each set is also scored with weights fitted on the others.

mod cases;
mod descent;

use std::path::Path;

use cases::Case;
use logbraid::internals;

fn main() {
    let (flags, mut folders): (Vec<String>, Vec<String>) =
        std::env::args().skip(1).partition(|word| word.starts_with("--"));
    if folders.is_empty() {
        folders.push(concat!(env!("CARGO_MANIFEST_DIR"), "/corpus/diagnoses").to_owned());
    }
    let sets: Vec<Vec<Case>> = folders.iter().map(|folder| cases::in_folder(Path::new(folder))).collect();
    let features = internals::features();
    let (expected, in_use): (Vec<f64>, Vec<f64>) =
        features.iter().map(|&(_, expected, in_use)| (expected, in_use)).unzip();
    let fitted = descent::fit(&sets.iter().collect::<Vec<_>>(), &expected);
    println!(
        "{:>8}{:>10}{:>10}{:>8}{:>10}{:>8}{:>10}  set",
        "cases", "possible", "expected", "in use", "left out", "fitted", "shown"
    );
    for (number, set) in sets.iter().enumerate() {
        let others: Vec<_> =
            sets.iter().enumerate().filter(|(other, _)| *other != number).map(|(_, set)| set).collect();
        let right = |weights: &[f64]| set.iter().filter(|case| case.is_right(weights)).count();
        let possible = set.iter().filter(|case| !case.candidates.is_empty()).count();
        let claims: Vec<bool> = set.iter().filter_map(|case| case.claim).collect();
        let shown = format!("{}/{}", claims.iter().filter(|&&is_right| is_right).count(), claims.len());
        let left_out = right(&descent::fit(&others, &expected));
        println!(
            "{:8}{possible:10}{:10}{:8}{left_out:10}{:8}{shown:>10}  {}",
            set.len(),
            right(&expected),
            right(&in_use),
            right(&fitted),
            folders[number]
        );
    }
    for ((name, expected, _), weight) in features.iter().zip(&fitted) {
        println!("    {name} {expected:.1} => {weight:.1};");
    }
    if flags.iter().any(|flag| flag == "--misses") {
        sets.iter().flatten().filter(|case| !case.is_right(&fitted)).for_each(|case| print_miss(case, &fitted));
    }
}

/// The winner and the best right answer, each with the features in which it differs from the other.
fn print_miss(case: &Case, weights: &[f64]) {
    let best = |is_right| {
        case.candidates
            .iter()
            .filter(|(_, right)| *right == is_right)
            .map(|(found, _)| found)
            .max_by(|a, b| descent::score(a, weights).total_cmp(&descent::score(b, weights)))
    };
    let Some((winner, right)) = best(false).zip(best(true)) else {
        return println!("{}: no hypothesis is right", case.name);
    };
    println!("{}", case.name);
    for (label, own, other) in [("won", winner, right), ("right", right, winner)] {
        let differing = internals::features()
            .into_iter()
            .zip(own.features.iter().zip(&other.features))
            .filter(|(_, (own, other))| **own > **other + 0.2);
        let named: Vec<String> = differing.map(|((name, ..), (value, _))| format!("{name} {value:.1}")).collect();
        println!("  {label} {:.1}: {:.130} [{}]", descent::score(own, weights), own.title, named.join(", "));
    }
}

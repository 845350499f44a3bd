//! What must hold across modules, and how do the benchmarks and fuzz targets reach private code?

#[cfg(feature = "internals")]
pub mod internals;
mod invariants;
#[cfg(test)]
pub mod properties;

//! Holds the engine against dense algebra written straight from the models' definitions.

mod dense;
mod exactness;
mod joint;
mod nearest;
mod sampling;

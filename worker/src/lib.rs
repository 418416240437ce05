//! What acts by itself.

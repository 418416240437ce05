//! Read models and to-do views, and the runner that keeps them current.

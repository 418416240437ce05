//! Load, authorise, decide, append, retry.

//! What is true right now, in Redis.

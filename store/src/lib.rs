//! The event log, its relay to Kafka, its feeds, and position history.

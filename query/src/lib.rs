//! GraphQL types, reads and subscriptions.

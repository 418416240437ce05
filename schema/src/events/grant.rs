//! What happens to a renewable token that an admin issued. The token itself is never stored.

use serde::{Deserialize, Serialize};

use crate::{Event, Fingerprint, GrantId, Role, StreamKind, Subject};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, strum::VariantNames)]
#[cfg_attr(feature = "json-schema", derive(schemars::JsonSchema))]
pub enum GrantEvent {
    GrantIssued { request: Fingerprint, holder: Holder },
    GrantRevoked {},
}

impl Event for GrantEvent {
    const STREAM: StreamKind = StreamKind::Grant;
    type Id = GrantId;
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "json-schema", derive(schemars::JsonSchema))]
pub struct Holder {
    pub role: Role,
    pub subject: Subject,
    pub party: Option<Subject>,
}

//! How long a tenant keeps personal data, and whose it has had erased.

use serde::{Deserialize, Serialize};

use crate::{Event, PrivacyId, ShipperId, StreamKind, Subject};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, strum::VariantNames)]
#[cfg_attr(feature = "json-schema", derive(schemars::JsonSchema))]
pub enum PrivacyEvent {
    RetentionChanged(Retention),
    /// Whoever keeps copies of this person's data should erase theirs too.
    ErasureRequested {
        person: Person,
    },
    ErasureCompleted {
        person: Person,
    },
}

impl Event for PrivacyEvent {
    const STREAM: StreamKind = StreamKind::Privacy;
    type Id = PrivacyId;
}

/// What has no limit is kept until its person is erased.
#[derive(Debug, Default, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "json-schema", derive(schemars::JsonSchema))]
pub struct Retention {
    /// For an order's name, phone, address and notes, from when it ended.
    pub contact_days: Option<u32>,
    pub position_days: Option<u32>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "json-schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Person {
    Customer(Subject),
    Shipper(ShipperId),
}

//! The secrets that Waybill shares with other systems, and their Standard Webhooks signatures.
//!
//! Each is derived from the operator's secret, so none is stored anywhere.

use aws_lc_rs::{constant_time::verify_slices_are_equal, hmac};
use base64::{Engine, prelude::BASE64_STANDARD};
use schema::{TenantId, WebhookId};

#[derive(Clone)]
pub struct Secrets(hmac::Key);

pub struct Secret(hmac::Tag);

/// What a signature covers: the `webhook-id` and `webhook-timestamp` headers, and the body.
pub struct Message<'a> {
    pub id: &'a str,
    pub timestamp: &'a str,
    pub body: &'a [u8],
}

impl Secrets {
    pub fn new(operators: &[u8]) -> Secrets {
        Secrets(hmac::Key::new(hmac::HMAC_SHA256, operators))
    }

    pub fn payment(&self, tenant: &TenantId, generation: u32) -> Secret {
        self.derive(&format!("payment secret {generation} {tenant}"))
    }

    pub fn webhook(&self, webhook: WebhookId, generation: u32) -> Secret {
        self.derive(&format!("webhook secret {generation} {webhook}"))
    }

    /// The same key signs tokens. No token's signed part has a space in it, and every purpose does.
    fn derive(&self, purpose: &str) -> Secret {
        Secret(hmac::sign(&self.0, purpose.as_bytes()))
    }
}

impl Secret {
    /// As the Standard Webhooks libraries take it.
    pub fn reveal(&self) -> String {
        format!("whsec_{}", BASE64_STANDARD.encode(self.0))
    }

    /// One entry of a `webhook-signature` header.
    pub fn sign(&self, Message { id, timestamp, body }: &Message<'_>) -> String {
        let key = hmac::Key::new(hmac::HMAC_SHA256, self.0.as_ref());
        let signed = [id.as_bytes(), timestamp.as_bytes(), body].join(&b'.');
        format!("v1,{}", BASE64_STANDARD.encode(hmac::sign(&key, &signed)))
    }

    /// Whether any entry of a `webhook-signature` header is this secret's.
    pub fn has_signed(&self, message: &Message<'_>, header: &str) -> bool {
        let own = self.sign(message);
        header.split(' ').any(|one| verify_slices_are_equal(one.as_bytes(), own.as_bytes()).is_ok())
    }
}

//! Tokens from the operator's identity provider, checked against the keys that it publishes.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use jsonwebtoken::{
    AlgorithmFamily, DecodingKey, Header, Validation,
    jwk::{Jwk, JwkSet},
};
use parking_lot::RwLock;
use query::{Problem, Result};
use tokio::sync::Mutex;

use super::{Claims, invalid_token};

/// A key that the provider has withdrawn stops working within this time.
const REFRESH_AFTER: Duration = Duration::from_secs(300);
/// A token with an unknown key has the keys fetched again, but no more often than this.
const LEAST_BETWEEN_FETCHES: Duration = Duration::from_secs(1);
const FETCH_TIMEOUT: Duration = Duration::from_secs(5);

pub type ProviderError = reqwest::Error;

pub struct Provider {
    http: reqwest::Client,
    url: String,
    issuer: String,
    audience: String,
    keys: RwLock<Arc<Keys>>,
    fetching: Mutex<()>,
}

struct Keys {
    by_id: Vec<(Option<String>, DecodingKey)>,
    tried_at: Instant,
}

impl Provider {
    pub async fn connect(
        url: &str,
        issuer: &str,
        audience: &str,
    ) -> std::result::Result<Provider, ProviderError> {
        let http = reqwest::Client::builder().timeout(FETCH_TIMEOUT).build()?;
        let keys = Keys { by_id: fetch(&http, url).await?, tried_at: Instant::now() };
        Ok(Provider {
            http,
            url: url.into(),
            issuer: issuer.into(),
            audience: audience.into(),
            keys: RwLock::new(Arc::new(keys)),
            fetching: Mutex::new(()),
        })
    }

    pub(super) async fn verify(&self, token: &str, header: &Header) -> Result<Claims> {
        let mut keys = self.keys.read().clone();
        if keys.find(header).is_none() {
            keys = self.refresh(self.fetching.lock().await, LEAST_BETWEEN_FETCHES).await;
        } else if keys.tried_at.elapsed() > REFRESH_AFTER
            && let Ok(turn) = self.fetching.try_lock()
        {
            keys = self.refresh(turn, REFRESH_AFTER).await;
        }
        let key = keys
            .find(header)
            .ok_or_else(|| Problem::unauthenticated("the token's key is not known"))?;
        let mut validation = Validation::new_for_family(key.family());
        validation.validate_nbf = true;
        validation.set_issuer(&[&self.issuer]);
        validation.set_audience(&[&self.audience]);
        validation.set_required_spec_claims(&["exp", "iss", "aud"]);
        let claims: Claims =
            jsonwebtoken::decode(token, key, &validation).map_err(invalid_token)?.claims;
        // Only Waybill's own tokens are renewable.
        Ok(Claims { grant: None, ..claims })
    }

    /// While the provider cannot be reached, the keys that it last gave go on working.
    async fn refresh(
        &self,
        _turn: tokio::sync::MutexGuard<'_, ()>,
        if_older_than: Duration,
    ) -> Arc<Keys> {
        let old = self.keys.read().clone();
        if old.tried_at.elapsed() < if_older_than {
            return old;
        }
        let by_id = fetch(&self.http, &self.url).await.unwrap_or_else(|error| {
            tracing::warn!(error = %error.without_url(), "cannot fetch the identity provider's keys");
            old.by_id.clone()
        });
        let new = Arc::new(Keys { by_id, tried_at: Instant::now() });
        *self.keys.write() = new.clone();
        new
    }
}

impl Keys {
    fn find(&self, header: &Header) -> Option<&DecodingKey> {
        self.by_id.iter().find(|(id, _)| *id == header.kid).map(|(_, key)| key)
    }
}

/// Keys of kinds that cannot verify a token are left out, and so is any that is a shared secret.
async fn fetch(
    http: &reqwest::Client,
    url: &str,
) -> reqwest::Result<Vec<(Option<String>, DecodingKey)>> {
    let set: JwkSet = http.get(url).send().await?.error_for_status()?.json().await?;
    let usable = |jwk: &Jwk| {
        let key =
            DecodingKey::from_jwk(jwk).ok().filter(|key| key.family() != AlgorithmFamily::Hmac)?;
        Some((jwk.common.key_id.clone(), key))
    };
    Ok(set.keys.iter().filter_map(usable).collect())
}

//! Everything that is made from the operator's secret: tokens, and the secrets derived from it.

use chrono::{DateTime, TimeDelta, Utc};
use command::secrets::Secrets;
use domain::{input, permission::Caller};
use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header, Validation};
use query::Problem;
use schema::{GrantId, Role, Subject, TenantId};
use serde::{Deserialize, Serialize};

use super::Session;

/// As long as the hash that it keys, which RFC 7518 asks for.
const MIN_SECRET_BYTES: usize = 32;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Claims {
    pub sub: Subject,
    pub tenant: TenantId,
    pub role: Role,
    /// In seconds since 1970.
    pub exp: i64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub party: Option<Subject>,
    /// Present in a token that an admin issued, which can be renewed and revoked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub grant: Option<GrantId>,
}

#[derive(Debug, thiserror::Error)]
pub enum SignerError {
    #[error("it must be at least {MIN_SECRET_BYTES} bytes long")]
    ShortSecret,
    #[error(transparent)]
    Claims(#[from] domain::Rejection),
    #[error(transparent)]
    Jwt(#[from] jsonwebtoken::errors::Error),
}

impl Claims {
    /// Tokens live in real time, whatever the business clock says.
    pub fn new(tenant: TenantId, role: Role, sub: Subject, lifetime: TimeDelta) -> Claims {
        let exp = Utc::now().timestamp().saturating_add(lifetime.num_seconds());
        Claims { sub, tenant, role, exp, party: None, grant: None }
    }

    pub fn expires_at(&self) -> DateTime<Utc> {
        DateTime::from_timestamp(self.exp, 0).unwrap_or(DateTime::<Utc>::MAX_UTC)
    }

    /// These go into the log, so they are checked like any other input.
    fn check(&self) -> Result<(), domain::Rejection> {
        input::name("sub", self.sub.as_str())?;
        input::name("tenant", self.tenant.as_str())?;
        input::optional(input::name, "party", self.party.as_ref().map(Subject::as_str))?;
        if self.role.is_issued() || self.role == Role::Follower {
            return Ok(());
        }
        Err(domain::Rejection::invalid("role", "is not one that a token can have"))
    }

    pub(super) fn session(self) -> Result<Session, Problem> {
        self.check().map_err(|fault| Problem::unauthenticated(format!("the token's {fault}")))?;
        let expires_at = self.expires_at();
        let Claims { sub, tenant, role, party, grant, .. } = self;
        let party = party.unwrap_or_else(|| sub.clone());
        Ok(Session { caller: Caller { tenant, role, subject: sub, party, grant }, expires_at })
    }
}

#[derive(Clone)]
pub struct Signer {
    encoding: EncodingKey,
    decoding: DecodingKey,
    pub secrets: Secrets,
}

impl Signer {
    pub fn new(secret: &str) -> Result<Signer, SignerError> {
        let secret = secret.as_bytes();
        if secret.len() < MIN_SECRET_BYTES {
            return Err(SignerError::ShortSecret);
        }
        Ok(Signer {
            encoding: EncodingKey::from_secret(secret)?,
            decoding: DecodingKey::from_secret(secret)?,
            secrets: Secrets::new(secret),
        })
    }

    pub fn sign(&self, claims: &Claims) -> Result<String, SignerError> {
        claims.check()?;
        Ok(jsonwebtoken::encode(&Header::new(Algorithm::HS256), claims, &self.encoding)?)
    }

    pub(super) fn verify(&self, token: &str) -> jsonwebtoken::errors::Result<Claims> {
        let mut validation = Validation::new(Algorithm::HS256);
        validation.validate_nbf = true;
        Ok(jsonwebtoken::decode(token, &self.decoding, &validation)?.claims)
    }
}

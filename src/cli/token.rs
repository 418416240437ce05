//! `waybill token`: a JWT signed with the operator's secret.

use std::io::{self, Write};

use api::Claims;
use chrono::TimeDelta;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use schema::Role;
use strum::IntoEnumIterator;

use crate::settings::Data;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The business that the token is for; it needs no set-up
    #[arg(long)]
    tenant: String,
    #[arg(long, value_parser = roles())]
    role: Role,
    /// Who holds it
    #[arg(long)]
    sub: String,
    /// The id of the restaurant, shipper or vehicle acted for [default: the same as --sub]
    #[arg(long)]
    party: Option<String>,
    /// How long it works
    #[arg(long, default_value_t = 24)]
    hours: u32,
    #[command(flatten)]
    data: Data,
}

fn roles() -> impl TypedValueParser<Value = Role> {
    let names = Role::iter().filter(|role| role.is_issued()).map(<&str>::from);
    PossibleValuesParser::new(names).try_map(|name| name.parse::<Role>())
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let lifetime = TimeDelta::hours(args.hours.into());
    let claims =
        Claims::new(args.tenant.as_str().into(), args.role, args.sub.as_str().into(), lifetime);
    let token = args
        .data
        .signer()?
        .sign(&Claims { party: args.party.as_deref().map(Into::into), ..claims })?;
    Ok(writeln!(io::stdout(), "{token}")?)
}

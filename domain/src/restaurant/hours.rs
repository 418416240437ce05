//! Whether weekly opening hours cover an instant, past midnight and across clock changes.

use chrono::{Datelike, NaiveDate, NaiveDateTime, TimeDelta, TimeZone};
use chrono_tz::{GapInfo, Tz};
use schema::{Timestamp, events::restaurant::OpeningHours};

pub fn is_open(hours: &[OpeningHours], zone: Tz, now: Timestamp) -> bool {
    let today = now.with_timezone(&zone).date_naive();
    let covers = |span: &OpeningHours, date: NaiveDate| {
        let nights = TimeDelta::days((span.closes <= span.opens).into());
        let (opens, _) = instants(zone, date.and_time(span.opens))?;
        let (_, closes) = instants(zone, date.and_time(span.closes) + nights)?;
        Some(opens <= now && now < closes)
    };
    [today, today - TimeDelta::days(1)].into_iter().any(|date| {
        hours.iter().any(|span| span.day == date.weekday() && covers(span, date) == Some(true))
    })
}

/// The first and last instant at which clocks show this time. For a time that they skip, both are
/// the instant of the jump.
fn instants(zone: Tz, local: NaiveDateTime) -> Option<(Timestamp, Timestamp)> {
    let mapped = zone.from_local_datetime(&local);
    let jump = || GapInfo::new(&local, &zone)?.end;
    Some((mapped.earliest().or_else(jump)?.to_utc(), mapped.latest().or_else(jump)?.to_utc()))
}

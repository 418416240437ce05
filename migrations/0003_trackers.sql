-- Tracker messages that were acknowledged but could not be used, counted for the tenant's admin.
CREATE TABLE refusals (
    tenant   text        COLLATE "C",
    device   text        COLLATE "C",
    reason   text        COLLATE "C",
    count    bigint      NOT NULL,
    first_at timestamptz NOT NULL,
    last_at  timestamptz NOT NULL,
    PRIMARY KEY (tenant, device, reason)
);

-- One row for each file in the archive: a vehicle's fixes of one UTC day.
CREATE TABLE archived_days (
    tenant      text    COLLATE "C",
    vehicle     uuid,
    day         date,
    -- How many of the day's rows now in `positions` the file holds. Rows are only ever added, so
    -- the file is current for as long as this is all of them.
    rows        bigint  NOT NULL DEFAULT 0,
    bytes       bigint  NOT NULL DEFAULT 0,
    -- Whether the file holds fixes that have left Postgres.
    dropped     boolean NOT NULL DEFAULT false,
    last_fix_at timestamptz,
    archived_at timestamptz,
    PRIMARY KEY (tenant, vehicle, day)
);
CREATE INDEX ON archived_days (day, archived_at);

-- The event log: the one source of truth. Rows are only ever added, and only by append().
CREATE TABLE events (
    position    bigint      PRIMARY KEY,
    id          uuid        NOT NULL,
    stream_id   uuid        NOT NULL,
    correlation uuid        NOT NULL,
    at          timestamptz NOT NULL,
    version     integer     NOT NULL,
    revision    smallint    NOT NULL,
    stream_kind text        COLLATE "C" NOT NULL,
    tenant      text        COLLATE "C" NOT NULL,
    name        text        NOT NULL,
    role        text        NOT NULL,
    subject     text        NOT NULL,
    data        json        NOT NULL,
    UNIQUE (stream_id, stream_kind, tenant, version)
) WITH (autovacuum_analyze_scale_factor = 1); -- No plan here needs fresh statistics, which are dear.

-- Names, addresses and the like, beside the event that they came with. A row can be erased.
CREATE TABLE personal_data (
    position bigint PRIMARY KEY,
    data     json   NOT NULL
) WITH (autovacuum_analyze_scale_factor = 1);

-- The last position. Writers queue on this row's lock until they commit, so positions have no
-- holes and become visible in order. A sequence would give neither.
CREATE TABLE log_head (
    is_only  boolean PRIMARY KEY DEFAULT true CHECK (is_only),
    log_id   uuid    NOT NULL DEFAULT gen_random_uuid(),
    position bigint  NOT NULL DEFAULT 0
);
INSERT INTO log_head DEFAULT VALUES;

-- Takes many appends at once, each all or nothing. The `check_` arrays have one entry for each
-- stream that an append expects a version of, and the `event_` arrays one for each event. No append
-- in a call may touch a stream that another writes.
--
-- The events of the appends that pass follow `head` in the order given. Those in `stale` expected
-- a version that no longer holds. Of these, those in `landed` are stale only because an earlier
-- try of the same append was committed.
CREATE FUNCTION append(
    check_append integer[], check_stream uuid[], check_kind text[], check_tenant text[],
    check_version integer[], check_first_event uuid[],
    event_append integer[], event_id uuid[], event_stream uuid[], event_correlation uuid[],
    event_at timestamptz[], event_version integer[], event_revision smallint[], event_kind text[],
    event_tenant text[], event_name text[], event_role text[], event_subject text[],
    event_data text[], event_personal text[],
    OUT head bigint, OUT stale integer[], OUT landed integer[]
) LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    SELECT position INTO head FROM log_head FOR UPDATE;

    -- This must be a later statement than the lock: only then does its snapshot hold what the
    -- lock's previous holder committed.
    SELECT coalesce(array_agg(c.append), '{}'),
           coalesce(array_agg(c.append) FILTER (WHERE c.first_event = (
               SELECT id FROM events
               WHERE (stream_id, stream_kind, tenant, version) = (c.stream, c.kind, c.tenant, c.version + 1)
           )), '{}')
    INTO stale, landed
    FROM unnest(check_append, check_stream, check_kind, check_tenant, check_version, check_first_event)
        AS c (append, stream, kind, tenant, version, first_event)
    WHERE c.version <> coalesce((
        SELECT version FROM events
        WHERE (stream_id, stream_kind, tenant) = (c.stream, c.kind, c.tenant)
        ORDER BY version DESC LIMIT 1
    ), 0);

    WITH passed AS (
        SELECT head + row_number() OVER (ORDER BY e.n) AS position, e.*
        FROM unnest(
            event_append, event_id, event_stream, event_correlation, event_at, event_version,
            event_revision, event_kind, event_tenant, event_name, event_role, event_subject,
            event_data, event_personal
        ) WITH ORDINALITY AS e (
            append, id, stream, correlation, at, version,
            revision, kind, tenant, name, role, subject,
            data, personal, n
        )
        WHERE e.append <> ALL (stale)
    ), written AS (
        INSERT INTO events
        SELECT position, id, stream, correlation, at, version,
               revision, kind, tenant, name, role, subject, data::json
        FROM passed
    ), kept_beside AS (
        INSERT INTO personal_data
        SELECT position, personal::json FROM passed WHERE personal IS NOT NULL
    )
    UPDATE log_head SET position = head + (SELECT count(*) FROM passed);
END
$$;

-- How far Kafka has acknowledged the log.
CREATE TABLE relay (
    is_only  boolean PRIMARY KEY DEFAULT true CHECK (is_only),
    position bigint  NOT NULL DEFAULT 0
);
INSERT INTO relay DEFAULT VALUES;

-- When the relay began to publish the log to each topic from the start. Messages carry it.
CREATE TABLE relay_epochs (
    topic text PRIMARY KEY,
    epoch text NOT NULL
);

-- The last event that each partition acknowledged. A partition that ends before `next_offset`
-- has been recreated.
CREATE TABLE relay_partitions (
    topic       text,
    partition   integer,
    next_offset bigint NOT NULL,
    position    bigint NOT NULL,
    PRIMARY KEY (topic, partition)
);

-- What Kafka has yet to acknowledge. As a view it is atomic with every append, and costs it nothing.
CREATE VIEW outbox AS
SELECT * FROM events WHERE position > (SELECT position FROM relay);

-- Where each consumer stands in Kafka. It is here, not in Kafka, so that it commits together with
-- the consumer's rows. Only the latest `owner` can move it.
CREATE TABLE feed_offsets (
    consumer    text,
    partition   integer,
    topic       text   NOT NULL,
    owner       uuid   NOT NULL,
    next_offset bigint,
    position    bigint NOT NULL DEFAULT 0,
    PRIMARY KEY (consumer, partition)
);

-- The views that exist. Each holds at least the log up to `position`. Their own tables are not
-- migrated: a view whose shape has changed is rebuilt from the log.
CREATE TABLE views (
    name     text   PRIMARY KEY,
    shape    uuid   NOT NULL,
    topic    text   NOT NULL,
    position bigint NOT NULL
);

-- How much of the log each view holds, counting what it has had from Kafka: all that was relayed,
-- unless one of its partitions is behind.
CREATE VIEW view_progress AS
SELECT views.name, greatest(views.position, least(relay.position, behind.position)) AS position
FROM views, relay, LATERAL (
    SELECT min(coalesce(fed.position, 0)) AS position
    FROM relay_partitions AS sent
    LEFT JOIN feed_offsets AS fed
        ON (fed.consumer, fed.topic, fed.partition) = (views.name, sent.topic, sent.partition)
    WHERE sent.topic LIKE '%' || views.topic AND coalesce(fed.position, 0) < sent.position
) AS behind;

-- The streams that workers look for in every tenant. They need no view, and so no Kafka.
CREATE INDEX ON events (stream_kind) WHERE version = 1 AND stream_kind IN ('webhooks', 'privacy');
CREATE VIEW tenant_streams AS
SELECT stream_kind, tenant, stream_id FROM events
WHERE version = 1 AND stream_kind IN ('webhooks', 'privacy');

-- How far the log has been read for each webhook. The log beyond is the rest of its queue.
CREATE TABLE webhook_cursors (
    webhook  uuid   PRIMARY KEY,
    position bigint NOT NULL
);

-- One event on its way to one webhook. The body is not kept: it is made from the log each time.
CREATE TABLE webhook_deliveries (
    webhook         uuid        REFERENCES webhook_cursors ON DELETE CASCADE,
    position        bigint,
    stream_id       uuid        NOT NULL,
    status          text        COLLATE "C" NOT NULL DEFAULT 'pending',
    attempts        integer     NOT NULL DEFAULT 0,
    due_at          timestamptz,
    attempted_at    timestamptz,
    response_status integer,
    error           text,
    PRIMARY KEY (webhook, position)
);
CREATE INDEX ON webhook_deliveries (webhook, status, position);

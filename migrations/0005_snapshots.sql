-- The folded state of long streams. Any row can be deleted at any time: it only spares a replay.
CREATE TABLE snapshots (
    stream_id   uuid,
    stream_kind text    COLLATE "C",
    tenant      text    COLLATE "C",
    -- Names the code that folded it. No other code reads it.
    rules       text    NOT NULL,
    version     integer NOT NULL,
    state       bytea   NOT NULL,
    PRIMARY KEY (stream_id, stream_kind, tenant)
);

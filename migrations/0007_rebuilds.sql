-- How far each rebuild has read the log. One whose session is gone was killed.
CREATE TABLE rebuilds (
    name     text    PRIMARY KEY,
    pid      integer NOT NULL,
    position bigint  NOT NULL
);

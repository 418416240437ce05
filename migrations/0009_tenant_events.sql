-- A small tenant reads its own events without passing over everyone else's.
-- The condition always holds. It keeps the index from other queries: without statistics, Postgres
-- would use it to find a stream, and read the whole tenant each time.
CREATE INDEX ON events (tenant, position) WHERE revision > 0;

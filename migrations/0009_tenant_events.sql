-- A small tenant reads its own events without passing over everyone else's.
CREATE INDEX ON events (tenant, position);

-- Which job each `Idempotency-Key` made. There is no foreign key, so that a late retry cannot bring back a deleted job.
create table idempotency_keys (
    -- A digest of the caller and the key.
    key bytea primary key,
    -- A digest of the route and the body.
    request bytea not null,
    job_id uuid not null,
    expires timestamptz not null default now() + interval '24 hours'
);
create index on idempotency_keys (expires);

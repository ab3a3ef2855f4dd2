-- Background jobs of every kind. The queue library's own tables only say which to run next.
create table jobs (
    id uuid primary key,
    kind text not null,
    -- A simulation belongs to no network.
    network_id integer references networks on delete cascade,
    -- json keeps the order of fields and the spelling of numbers, which jsonb does not.
    request json not null,
    status text not null default 'queued'
        check (status in ('queued', 'running', 'succeeded', 'failed', 'cancelled')),
    progress double precision not null default 0,
    -- Only the newest attempt may write, so a worker given up for dead cannot.
    attempt integer not null default 0,
    -- Attempts whose worker vanished.
    interruptions integer not null default 0,
    error text,
    result json,
    created_at timestamptz not null default clock_timestamp(),
    started_at timestamptz,
    finished_at timestamptz
);

create index jobs_listing on jobs (kind, created_at, id);
create index jobs_network on jobs (network_id);
create index jobs_unfinished on jobs (status) where status in ('queued', 'running');

-- A job's frozen inputs and bulky outputs.
create table job_parts (
    job_id uuid not null references jobs on delete cascade,
    name text not null,
    format integer not null,
    bytes bytea not null,
    primary key (job_id, name)
);

-- Floating-point numbers barely compress, so trying only costs time.
alter table job_parts alter column bytes set storage external;

-- Raised by every change to a network's data, so that each process can tell when its copy is stale.
alter table networks add column data_version bigint not null default 0;

create table live_models (
    id uuid primary key,
    name text collate "C" not null unique,
    network_id integer not null references networks on delete cascade,
    definition json not null,
    -- The fit in service. Deferred, so that it can go together with its live model or network.
    fit uuid references jobs deferrable initially deferred,
    previous_fit uuid references jobs on delete set null,
    latest_fit uuid references jobs on delete set null,
    -- The one tick that may start a refit.
    next_refit timestamptz,
    -- Why the last tick started none.
    refusal text
);

alter table jobs add column live_id uuid references live_models on delete cascade;
create index jobs_live on jobs (live_id) where live_id is not null;

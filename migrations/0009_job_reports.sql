-- When a running job's worker last reported. A job that stays silent is queued again.
alter table jobs add column reported_at timestamptz not null default now();

-- An invalidation is numbered among the uploads, and undone in the same way. Only it has a reason.
alter table uploads
    add column reason text,
    add column series integer[] not null default '{}',
    add column undone timestamptz;

-- What readings were before a later upload replaced them. A first upload writes nothing here.
create table history (
    start timestamptz not null,
    value double precision not null,
    series integer not null,
    upload integer not null,
    replaced_by integer not null,
    status smallint not null,
    primary key (series, start, upload)
);

-- What an upload sent without effect, which may count once an earlier upload is undone.
-- Feeds repeat most of their readings every time, so these are packed into arrays.
create table offers (
    series integer not null references series on delete cascade,
    upload integer not null,
    -- Seconds since 1970.
    starts bigint[] not null,
    amounts double precision[] not null,
    statuses smallint[] not null
);
create index on offers (series);

create or replace function delete_readings() returns trigger language plpgsql as $$
begin
    delete from readings where series = old.id;
    delete from history where series = old.id;
    return null;
end $$;

-- Names sort bytewise, as the service's own code sorts them, whatever the database's locale.

create table networks (
    id integer generated always as identity primary key,
    name text collate "C" not null unique,
    time_zone text not null,
    public boolean not null default false
);

create table stations (
    id integer generated always as identity primary key,
    network integer not null references networks on delete cascade,
    code text collate "C" not null,
    lon double precision check (lon between -180 and 180),
    lat double precision check (lat between -90 and 90),
    attributes jsonb not null default '{}',
    unique (network, code),
    check ((lon is null) = (lat is null))
);

create table variables (
    id integer generated always as identity primary key,
    network integer not null references networks on delete cascade,
    name text collate "C" not null,
    unit text,
    unique (network, name)
);

create table uploads (
    id integer generated always as identity primary key,
    network integer not null references networks on delete cascade,
    received timestamptz not null default now(),
    -- What the file was understood to hold, and what it changed.
    report jsonb not null default '{}'
);
create index on uploads (network, id);

-- What a run of readings has in common.
create table series (
    id integer generated always as identity primary key,
    station integer not null references stations on delete cascade,
    variable integer not null references variables on delete cascade,
    instrument text collate "C" not null,
    -- Seconds. 86400 is a calendar day, also where a clock change makes it 23 or 25 hours.
    duration integer not null check (duration between 1 and 86400),
    unique (variable, station, instrument, duration)
);
create index on series (station);

-- A reading is the interval from `start`, for its series' duration.
-- Foreign keys would run two triggers for every row. Instead, whatever writes here holds the
-- network's row lock, and a deleted series takes its readings with it.
create table readings (
    start timestamptz not null,
    value double precision not null,
    series integer not null,
    -- The upload that brought the current value.
    upload integer not null,
    -- 0 provisional, 1 verified, 2 invalid.
    status smallint not null,
    primary key (series, start)
);

create function delete_readings() returns trigger language plpgsql as $$
begin
    delete from readings where series = old.id;
    return null;
end $$;

create trigger delete_readings after delete on series
    for each row execute function delete_readings();

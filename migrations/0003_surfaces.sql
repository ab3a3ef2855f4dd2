-- Uploaded surfaces. A row is never updated: an upload of the same name replaces it, and fits keep their own copy.
create table surfaces (
    network integer not null references networks on delete cascade,
    name text collate "C" not null,
    summary jsonb not null,
    format integer not null,
    bytes bytea not null,
    primary key (network, name)
);

alter table surfaces alter column bytes set storage external;

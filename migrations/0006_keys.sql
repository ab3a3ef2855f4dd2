create table keys (
    id uuid primary key,
    name text not null,
    -- SHA-256. A key is 256 random bits, so a slow or salted hash would add nothing.
    digest bytea not null unique,
    scopes text[] not null check (scopes <@ '{read,write,compute,admin}'),
    -- Null is every network. Ids are never reused, so a new network of an old name is not included.
    networks integer[],
    created_at timestamptz not null default clock_timestamp(),
    expires_at timestamptz,
    revoked_at timestamptz
);

-- A job without a network belongs to the key that submitted it. Null is the admin key of the settings.
alter table jobs add column created_by uuid references keys;

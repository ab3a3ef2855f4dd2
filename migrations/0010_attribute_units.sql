-- The unit of each station attribute whose heading stated one.
alter table networks add column attribute_units jsonb not null default '{}';

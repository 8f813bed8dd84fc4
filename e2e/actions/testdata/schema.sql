create table orders (id bigint);
create table totals as select 0 as orders;

-- A write waits, and does not compute, so that a busy machine does not distort it.
create procedure store(records int, seconds float) language sql as $$
  insert into orders select generate_series(1, records);
  select pg_sleep(seconds);
$$;

-- All writers need the one row of totals, so they take turns however many they are.
create procedure store_and_total(records int, seconds float) language sql as $$
  update totals set orders = orders + records;
  call store(records, seconds);
$$;

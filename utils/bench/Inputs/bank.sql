-- Other statements than pgbench's own, on its tables.
\set first random(1, 400000)
\set amount random(1, 500)
BEGIN;
SELECT count(*), sum(abalance) FROM pgbench_accounts
  WHERE aid BETWEEN :first AND :first + 10;
SELECT tbalance, bid FROM pgbench_tellers WHERE tid = 1 + :first % 50;
UPDATE pgbench_accounts SET abalance = abalance - :amount, filler = 'paid'
  WHERE aid = :first RETURNING abalance;
INSERT INTO pgbench_history (aid, delta, mtime) VALUES (:first, -:amount, now());
COMMIT;

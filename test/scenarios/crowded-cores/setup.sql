-- No one of the twelve is hot, and everything fits in the pool.
SELECT format('CREATE UNLOGGED TABLE journal_%s (id bigserial PRIMARY KEY, amount int)', n)
FROM generate_series(1, 12) AS n \gexec

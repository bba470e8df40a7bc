-- For pgbench: random reads, which evict pages from a small pool, and writes to one hot page.
\set id random(1, 4400)
SELECT sum(length(filler)) FROM traffic WHERE id BETWEEN :id AND :id + 50;
UPDATE traffic SET hits = hits + 1 WHERE id = 1 + :id % 8;
